//! Interpolation to points, and the shell pack.

use std::array;
use std::ffi::{c_int, c_void};

use gridgraft_engine::cpu::HostBuffer;
use gridgraft_engine::cpu::interpolation::Point;
use gridgraft_engine::grid::{Grid, Shape, Symmetry};
use gridgraft_kernels::interpolation::{MAX_NODES, Window};
use gridgraft_kernels::scheme::Centring;
use gridgraft_runtime::{Result, ensure, entry, entry_or_exit, profile, settings, threads};

use super::arguments::{field, subset, tag};
use super::measure::probe;
use crate::abi::numbers::within;
use crate::abi::pointers::{self, array_mut, check, value};
use crate::amss::banks;
use crate::amss::banks::{MAX_BLOCKS, MAX_SAMPLES};
use crate::amss::symbols::arguments::shape;

/// The most nodes along an axis that the legacy symbols take.
const MAX_ORDN: usize = 8;

/// The most variables in a shell pack.
const MAX_VARIABLES: usize = 1 << 12;

/// Interpolates three fields of a bank to one point, with `ordn` nodes along each axis, from 1 to 8.
///
/// The block's first point is (x0, y0, z0). The bank is the one that has the three arrays of
/// `state_host_key` for these fields. The current bank stays as it is.
///
/// # Safety
/// `soa3` has three mirror signs for each field. `out3` holds 3 doubles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bssn_cuda_interp_state_point3(
    block_tag: *mut c_void,
    ex: *const c_int,
    state0: c_int,
    state1: c_int,
    state2: c_int,
    x0: f64,
    y0: f64,
    z0: f64,
    dx: f64,
    dy: f64,
    dz: f64,
    px: f64,
    py: f64,
    pz: f64,
    ordn: c_int,
    symmetry: c_int,
    state_host_key: *const *mut f64,
    soa3: *const f64,
    out3: *mut f64,
) -> c_int {
    // SAFETY: the caller's contract.
    entry("bssn_cuda_interp_state_point3", || unsafe {
        ensure!(!block_tag.is_null(), "block_tag is null");
        let (grid, points) =
            (uniform_grid(shape(ex)?, [x0, y0, z0], [dx, dy, dz], symmetry)?, [[px, py, pz]]);
        let probe = probe(grid, "ordn", ordn, MAX_ORDN, &points)?;
        let numbers = [field("state0", state0)?, field("state1", state1)?, field("state2", state2)?];
        let arrays: [*mut f64; 3] = value("state_host_key", state_host_key.cast())?;
        (0..3).try_for_each(|n| check(format_args!("state_host_key[{n}]"), arrays[n]))?;
        let subset = subset("state_host_key", &numbers, &arrays, grid.shape)?;
        let signs: [_; 3] = value("soa3", soa3.cast())?;
        let fields: [_; 3] = array::from_fn(|n| (numbers[n], signs[n]));
        banks::peek(tag(block_tag), &subset, &probe, &fields, array_mut("out3", out3, 3)?)
    })
}

/// Interpolates two host arrays to some points, with `ordn` nodes along each axis, from 1 to 8.
///
/// The block's first point is (x0, y0, z0). This runs on the CPU.
///
/// # Safety
/// `px`, `py` and `pz` hold `npoints` doubles, and `out_interleaved` two for each point. `soa6` has three
/// mirror signs for each field.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bssn_cuda_interp_host_two_fields(
    _block_tag: *mut c_void,
    ex: *const c_int,
    field0: *const f64,
    field1: *const f64,
    x0: f64,
    y0: f64,
    z0: f64,
    dx: f64,
    dy: f64,
    dz: f64,
    px: *const f64,
    py: *const f64,
    pz: *const f64,
    npoints: c_int,
    ordn: c_int,
    symmetry: c_int,
    soa6: *const f64,
    out_interleaved: *mut f64,
) -> c_int {
    // SAFETY: the caller's contract.
    entry("bssn_cuda_interp_host_two_fields", || unsafe {
        let grid = uniform_grid(shape(ex)?, [x0, y0, z0], [dx, dy, dz], symmetry)?;
        let count = within("npoints", npoints, 1..=MAX_SAMPLES)?;
        let mut coordinates = HostBuffer::new(3 * count)?;
        let points = coordinates.as_chunks_mut::<3>().0;
        for (axis, (name, along)) in [("px", px), ("py", py), ("pz", pz)].into_iter().enumerate() {
            points
                .iter_mut()
                .zip(pointers::array(name, along, count)?)
                .for_each(|(point, &x)| point[axis] = x);
        }
        let [signs0, signs1] = value("soa6", soa6.cast())?;
        let whole = |name, field| pointers::array(name, field, grid.shape.points());
        let arrays = [(whole("field0", field0)?, signs0), (whole("field1", field1)?, signs1)];
        let values = array_mut("out_interleaved", out_interleaved, 2 * count)?;
        probe(grid, "ordn", ordn, MAX_ORDN, points)?.sample_arrays(&arrays, values)
    })
}

fn uniform_grid(shape: Shape, origin: [f64; 3], spacing: [f64; 3], symmetry: c_int) -> Result<Grid> {
    ensure!(origin.iter().all(|x| x.is_finite()), "x0, y0 and z0 are {origin:?}, but must be finite");
    ensure!(
        spacing.iter().all(|&h| h.is_normal() && h > 0.0),
        "dx, dy and dz are {spacing:?}, but must be positive"
    );
    Ok(Grid { shape, origin, spacing, symmetry: Symmetry::new(symmetry)? })
}

/// Does nothing: a shell pack reads the host's arrays where they are, and so needs no cache.
#[unsafe(no_mangle)]
pub extern "C" fn bssn_cuda_shell_pack_cache_begin() {
    entry_or_exit("bssn_cuda_shell_pack_cache_begin", || Ok(()));
}

/// Does nothing: a shell pack reads the host's arrays where they are, and so needs no cache.
#[unsafe(no_mangle)]
pub extern "C" fn bssn_cuda_shell_pack_cache_end() {
    entry_or_exit("bssn_cuda_shell_pack_cache_end", || Ok(()));
}

/// Interpolates host arrays of several blocks to some points, with the host's own weights, on the CPU.
///
/// With s its three entries of `point_sind`, a point whose `point_dimh` is 3 takes the tensor product from
/// s on. One whose `point_dimh` is 1 runs along x from (s0, s1, s2) if its `point_dumyd` is 1, and along y
/// from (s1, s0, s2) if that is 0. Any other point gets 0.
///
/// # Safety
/// `block_var_fields` has `nvars` arrays for each block, and `block_shapes` three extents. For each point,
/// `point_coef` has `3 * ordn` weights, and `out` holds `nvars` doubles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bssn_cuda_shell_pack_host_fields(
    npoints: c_int,
    nvars: c_int,
    nblocks: c_int,
    ordn: c_int,
    block_var_fields: *const *mut f64,
    block_shapes: *const c_int,
    point_block: *const c_int,
    point_dimh: *const c_int,
    point_dumyd: *const c_int,
    point_sind: *const c_int,
    point_coef: *const f64,
    out: *mut f64,
) -> c_int {
    // SAFETY: the caller's contract.
    entry("bssn_cuda_shell_pack_host_fields", || unsafe {
        let (count, nodes) =
            (within("npoints", npoints, 1..=MAX_SAMPLES)?, within("ordn", ordn, 1..=MAX_ORDN)?);
        let (variables, blocks) =
            (within("nvars", nvars, 1..=MAX_VARIABLES)?, within("nblocks", nblocks, 1..=MAX_BLOCKS)?);
        let lists =
            pointers::array("block_var_fields", block_var_fields.cast::<*const f64>(), blocks * variables)?;
        let block = |(&ex, list)| {
            let shape = Shape::new(ex)?;
            Ok((shape, pointers::arrays("its part of block_var_fields", list, shape.points())?))
        };
        let blocks =
            pointers::array("block_shapes", block_shapes.cast(), blocks)?.iter().zip(lists.chunks(variables));
        let about =
            |(n, result): (usize, Result<_>)| result.map_err(|error| error.about(format_args!("block {n}")));
        let shell = Shell {
            blocks: blocks.map(block).enumerate().map(about).collect::<Result<_>>()?,
            nodes,
            point_block: pointers::array("point_block", point_block, count)?,
            point_dimh: pointers::array("point_dimh", point_dimh, count)?,
            point_dumyd: pointers::array("point_dumyd", point_dumyd, count)?,
            point_sind: pointers::array("point_sind", point_sind.cast(), count)?,
            point_coef: pointers::array("point_coef", point_coef, 3 * nodes * count)?,
        };
        profile::points(count);
        shell.pack(variables, array_mut("out", out, count * variables)?)
    })
}

/// The tables of a shell pack.
struct Shell<'a> {
    blocks: Vec<(Shape, Vec<&'a [f64]>)>,
    nodes: usize,
    point_block: &'a [c_int],
    point_dimh: &'a [c_int],
    point_dumyd: &'a [c_int],
    point_sind: &'a [[c_int; 3]],
    point_coef: &'a [f64],
}

impl Shell<'_> {
    /// The block of a point, and its nodes there if it has any.
    fn locate(&self, point: usize) -> Result<(usize, Option<Point>)> {
        let block = within("point_block", self.point_block[point], 0..=self.blocks.len() - 1)?;
        let window = |first: c_int, weights: &[f64]| {
            let mut window =
                Window { first: first as isize, nodes: weights.len(), weights: [0.0; MAX_NODES] };
            window.weights[..weights.len()].copy_from_slice(weights);
            window
        };
        let along = |first, set: usize| {
            window(first, &self.point_coef[(3 * point + set) * self.nodes..][..self.nodes])
        };
        let at = |index| window(index, &[1.0]);
        let [s0, s1, s2] = self.point_sind[point];
        let windows = match (self.point_dimh[point], self.point_dumyd[point]) {
            (3, _) => [along(s0, 0), along(s1, 1), along(s2, 2)],
            (1, 1) => [along(s0, 0), at(s1), at(s2)],
            (1, 0) => [at(s1), along(s0, 0), at(s2)],
            _ => return Ok((block, None)),
        };
        Ok((block, Some(Point::with_windows(self.blocks[block].0, Centring::Cell, [false; 3], windows)?)))
    }

    fn pack(&self, variables: usize, out: &mut [f64]) -> Result {
        const POINTS_A_TASK: usize = 256;
        for point in 0..self.point_block.len() {
            self.locate(point).map_err(|error| error.about(format_args!("point {point}")))?;
        }
        let isa = settings()?.isa;
        threads::for_each(out.chunks_mut(POINTS_A_TASK * variables).enumerate(), |(task, out)| {
            for (point, values) in (task * POINTS_A_TASK..).zip(out.chunks_mut(variables)) {
                let (block, nodes) = self.locate(point).expect("every point was checked");
                for (value, array) in values.iter_mut().zip(&self.blocks[block].1) {
                    *value = nodes.as_ref().map_or(0.0, |nodes| nodes.value(isa, array, [1.0; 3]));
                }
            }
        });
        Ok(())
    }
}
