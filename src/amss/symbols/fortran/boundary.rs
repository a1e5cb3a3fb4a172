//! `sommerfeld_rout.o`.

use std::ffi::c_int;

use gridgraft_engine::cpu::boundary::{Boundary, Wave};
use gridgraft_engine::cpu::copy::copy_box;
use gridgraft_engine::cpu::interpolation::Point;
use gridgraft_engine::grid::{Faces, Grid, Shape};
use gridgraft_kernels::interpolation::Window;
use gridgraft_kernels::scheme::Centring;
use gridgraft_runtime::{Result, entry_or_exit, settings};
use gridgraft_simd::Isa;

use super::arrays::input;
use crate::abi::pointers::{array_mut, value};
use crate::amss::scheme::scheme;
use crate::amss::symbols::arguments::grid;

/// The mode of `sommerfeld_rout_` that keeps the boundary as it was.
const FREEZE: c_int = 1;

/// The nodes on each axis from which a ray's foot is interpolated, at any order.
const RAY_NODES: usize = 6;

/// Sets `rhs` to the rate of `f` as an outgoing spherical wave, on the faces of the block that lie on
/// the box from (xmin, ymin, zmin) to (xmax, ymax, zmax).
///
/// # Safety
/// Each field holds a block of the extents `ex`, and `x`, `y` and `z` hold its coordinates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sommerfeld_routbam_(
    ex: *const c_int,
    x: *const f64,
    y: *const f64,
    z: *const f64,
    xmin: *const f64,
    ymin: *const f64,
    zmin: *const f64,
    xmax: *const f64,
    ymax: *const f64,
    zmax: *const f64,
    rhs: *mut f64,
    f: *const f64,
    speed: *const f64,
    soa: *const f64,
    symmetry: *const c_int,
) {
    // SAFETY: the caller's contract. `rhs` is borrowed after the inputs.
    entry_or_exit("sommerfeld_routbam_", || unsafe {
        let grid = &grid(ex, [x, y, z], symmetry)?;
        let (faces, len) = (faces(grid, [xmin, ymin, zmin, xmax, ymax, zmax])?, grid.shape.points());
        let (field, speed, parity) =
            (&input("f", f, len, &[rhs], len)?, value("speed", speed)?, value("SoA", soa.cast())?);
        let boundary = Boundary::new(grid, scheme()?.centring, faces);
        boundary.radiate(settings()?.isa, Wave { field, speed, parity }, array_mut("rhs", rhs, len)?);
        Ok(())
    });
}

/// Sets `f` on the faces of the block that lie on the box from (xmin, ymin, zmin) to (xmax, ymax, zmax).
///
/// Mode 1 copies `f0`. Any other mode follows an outgoing light ray back by `dt`, and interpolates
/// `f0` there. `chi` and `lap` are stored minus 1.
///
/// # Safety
/// Each field holds a block of the extents `ex`, and `x`, `y` and `z` hold its coordinates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sommerfeld_rout_(
    ex: *const c_int,
    x: *const f64,
    y: *const f64,
    z: *const f64,
    xmin: *const f64,
    ymin: *const f64,
    zmin: *const f64,
    xmax: *const f64,
    ymax: *const f64,
    zmax: *const f64,
    dt: *const f64,
    chi: *const f64,
    lap: *const f64,
    f0: *const f64,
    f: *mut f64,
    soa: *const f64,
    symmetry: *const c_int,
    mode: *const c_int,
) {
    // SAFETY: the caller's contract. `f` is borrowed after the inputs.
    entry_or_exit("sommerfeld_rout_", || unsafe {
        let grid = grid(ex, [x, y, z], symmetry)?;
        let (faces, len) = (faces(&grid, [xmin, ymin, zmin, xmax, ymax, zmax])?, grid.shape.points());
        let old = input("f0", f0, len, &[f], len)?;
        if value("mode", mode)? == FREEZE {
            freeze(settings()?.isa, grid.shape, faces, &old, array_mut("f", f, len)?);
            return Ok(());
        }
        let (chi, lapse) = (input("chi", chi, len, &[f], len)?, input("Lap", lap, len, &[f], len)?);
        let rays =
            Rays { grid, centring: scheme()?.centring, dt: value("dt", dt)?, chi: &chi, lapse: &lapse };
        rays.trace(faces, &old, value("SoA", soa.cast())?, array_mut("f", f, len)?)
    });
}

unsafe fn faces(grid: &Grid, pointers: [*const f64; 6]) -> Result<Faces> {
    let mut bounds = [0.0; 6];
    for (n, name) in ["xmin", "ymin", "zmin", "xmax", "ymax", "zmax"].into_iter().enumerate() {
        // SAFETY: the contract of the exported symbols.
        bounds[n] = unsafe { value(name, pointers[n]) }?;
    }
    Ok(grid.faces_on(bounds))
}

fn points_on(faces: Faces, shape: Shape) -> impl Iterator<Item = [usize; 3]> {
    let [_, ny, nz] = shape.extents();
    let rows = (0..nz).flat_map(move |k| (0..ny).map(move |j| (j, k)));
    rows.flat_map(move |(j, k)| faces.in_row(shape, j, k).map(move |i| [i, j, k]))
}

fn freeze(isa: Isa, shape: Shape, faces: Faces, old: &[f64], new: &mut [f64]) {
    for axis in 0..3 {
        let mut count = shape.extents();
        let last = std::mem::replace(&mut count[axis], 1) - 1;
        for (_, layer) in [(faces.low[axis], 0), (faces.high[axis], last)].into_iter().filter(|face| face.0) {
            let start = layer * shape.strides()[axis];
            copy_box(isa, count, (&old[start..], shape), (&mut new[start..], shape));
        }
    }
}

/// The outgoing light rays of a block over one time step.
struct Rays<'a> {
    grid: Grid,
    centring: Centring,
    dt: f64,
    chi: &'a [f64],
    lapse: &'a [f64],
}

impl Rays<'_> {
    /// Carries r times the field along the rays that end on `faces`.
    fn trace(&self, faces: Faces, old: &[f64], signs: [f64; 3], new: &mut [f64]) -> Result {
        let (shape, isa) = (self.grid.shape, settings()?.isa);
        // A refused call writes nothing.
        points_on(faces, shape).try_for_each(|end| self.foot(end).map(drop))?;
        for end in points_on(faces, shape) {
            let (foot, shrink) = self.foot(end)?;
            new[shape.index(end)] = shrink * foot.value(isa, old, signs);
        }
        Ok(())
    }

    /// Where the ray through the point `end` started, and the ratio of the radius there to that at `end`.
    fn foot(&self, end: [usize; 3]) -> Result<(Point, f64)> {
        let Grid { shape, spacing, symmetry, .. } = self.grid;
        let x = [0, 1, 2].map(|axis| self.grid.coordinate(axis, end[axis]));
        let speed = (self.lapse[shape.index(end)] + 1.0) * (self.chi[shape.index(end)] + 1.0).sqrt();
        let travelled = speed * self.dt / x.iter().map(|x| x * x).sum::<f64>().sqrt();
        let mirrored = [0, 1, 2].map(|axis| symmetry.covers(axis));
        let windows = [0, 1, 2].map(|axis| {
            let cells = travelled * x[axis] / spacing[axis];
            let below = end[axis] as isize - cells as i32 as isize - isize::from(cells > 0.0);
            let centred = below + 1 - RAY_NODES as isize / 2;
            let raised = if mirrored[axis] { centred } else { centred.max(0) };
            let first = raised.min(shape.extents()[axis] as isize - RAY_NODES as isize);
            Window::at(first, RAY_NODES, end[axis] as f64 - cells)
        });
        let foot = Point::with_windows(shape, self.centring, mirrored, windows)
            .map_err(|error| error.about(format_args!("the ray back from {x:?} by dt = {}", self.dt)))?;
        Ok((foot, 1.0 - travelled))
    }
}
