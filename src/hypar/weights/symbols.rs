//! HyPar's WENO5 weights, as one flat function. `include/gridgraft/hypar_shim.c` gives it HyPar's name.

use std::array;
use std::ffi::c_int;
use std::ops::Range;

use gridgraft_kernels::weno::{REACH, Scheme, Sweep};
use gridgraft_runtime::{Result, ensure, profile};

use super::{PLACEMENT, cpu, cuda};
use crate::abi::numbers::{at_least, within};
use crate::abi::operands::{self, Input, Output};
use crate::abi::pointers;
use crate::entry::entry;

/// Computes the WENO5 weights of `f` and `u` at every face along `dir`. Returns 0 on success.
///
/// The grid has `ndims` (1 to 3) extents in `dim`, the first fastest, and `ghosts` (3 or more) further
/// cells on every side. Its faces form a grid of `dim` with one more along `dir`, and no ghosts.
///
/// - `layout` is 0 if the `nvars` variables of a point lie together, and 1 if each has its own array.
/// - `scheme` is 0 for Jiang-Shu, 1 for mapped, 2 for Z and 3 for Yamaleev-Carpenter.
/// - `crweno` picks the optimal weights of the compact scheme. They do not hold at the first face if
///   `low_end` is set, nor at the last if `high_end` is.
///
/// Each of `w1`, `w2` and `w3` gets four runs of `faces * nvars` weights, at `offset + k * size`: the
/// left-biased ones of `f` and of `u`, then the right-biased ones. Nothing else in them changes.
///
/// # Safety
/// `dim` is host memory. The other arrays are host, managed or device memory. `f` and `u` cover the
/// cells, ghosts included, and may be the same. Each array of weights has `4 * size` doubles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_weno5_weights(
    ndims: c_int,
    dim: *const c_int,
    ghosts: c_int,
    nvars: c_int,
    dir: c_int,
    layout: c_int,
    scheme: c_int,
    eps: f64,
    crweno: c_int,
    low_end: c_int,
    high_end: c_int,
    f: *const f64,
    u: *const f64,
    w1: *mut f64,
    w2: *mut f64,
    w3: *mut f64,
    offset: i64,
    size: i64,
) -> c_int {
    entry("gridgraft_weno5_weights", || {
        // SAFETY: the caller's contract.
        let dim = unsafe { pointers::array("dim", dim, within("ndims", ndims, 1..=3)?) }?;
        let grid = Grid::new(dim, ghosts, nvars, layout)?;
        let compact_except = (crweno != 0).then_some([low_end != 0, high_end != 0]);
        let sweep = grid.sweep(within("dir", dir, 0..=dim.len() - 1)?, compact_except);
        let scheme = Scheme::ALL[within("scheme", scheme, 0..=3)?];
        ensure!(eps.is_finite() && eps >= 0.0, "eps is {eps}, but must be finite and not negative");
        let runs = runs(offset, size, sweep.count())?;
        profile::points(sweep.count() / grid.variables);

        let mut outputs = Vec::new();
        // The back ends take the left and right runs of `f`, then those of `u`.
        for run in [0, 2, 1, 3] {
            for (name, weights) in [("w1", w1), ("w2", w2), ("w3", w3)] {
                // SAFETY: the caller's contract, as each run ends within `4 * size`.
                outputs.push(unsafe { Output::filled(name, weights, runs[run].clone()) }?);
            }
        }
        // SAFETY: the caller's contract. `operands::run` hands over arrays of the sizes that it was given.
        unsafe {
            operands::run(
                &PLACEMENT,
                [Input::new("f", f, grid.values())?, Input::new("u", u, grid.values())?],
                outputs.try_into().expect("there are twelve runs"),
                |fields, weights| cpu::weights(scheme, &sweep, eps, fields, weights),
                |device, fields, weights| cuda::weights(device, scheme, &sweep, eps, fields, weights),
            )
        }
    })
}

/// HyPar's cells, as three dimensions. One that HyPar lacks has one cell and no ghosts.
struct Grid {
    inner: [usize; 3],
    ghosts: [usize; 3],
    variables: usize,
    /// Whether the variables of a cell lie together.
    is_interleaved: bool,
}

impl Grid {
    fn new(dim: &[c_int], ghosts: c_int, nvars: c_int, layout: c_int) -> Result<Self> {
        ensure!(dim.iter().all(|&extent| extent >= 1), "dim is {dim:?}, but each extent must be at least 1");
        let ghosts = at_least("ghosts", ghosts, REACH)?;
        let grid = Self {
            inner: array::from_fn(|axis| dim.get(axis).map_or(1, |&extent| extent as usize)),
            ghosts: array::from_fn(|axis| if axis < dim.len() { ghosts } else { 0 }),
            variables: at_least("nvars", nvars, 1)?,
            is_interleaved: within("layout", layout, 0..=1)? == 0,
        };
        ensure!(
            grid.values() <= isize::MAX as usize / size_of::<f64>(),
            "dim is {dim:?}, ghosts is {ghosts} and nvars is {nvars}, which is more than memory can hold"
        );
        Ok(grid)
    }

    fn padded(&self) -> [usize; 3] {
        array::from_fn(|axis| self.inner[axis] + 2 * self.ghosts[axis])
    }

    /// The length of `f` and of `u`.
    fn values(&self) -> usize {
        self.padded().into_iter().fold(self.variables, usize::saturating_mul)
    }

    /// The faces along `axis`. With `compact_except` they are CRWENO's, but for the ends that it marks.
    fn sweep(&self, axis: usize, compact_except: Option<[bool; 2]>) -> Sweep {
        let (together, apart) = if self.is_interleaved { (self.variables, 1) } else { (1, self.variables) };
        let [x, y, z] = self.padded();
        let steps = [together, together * x, together * x * y];
        let mut extents = [together * self.inner[0], self.inner[1], self.inner[2], apart];
        let one_face = if axis == 0 { together } else { 1 };
        extents[axis] += one_face;
        let margins = compact_except.map(|ends| ends.map(|is_end| if is_end { one_face } else { 0 }));
        Sweep {
            extents,
            strides: [1, steps[1], steps[2], x * y * z],
            origin: (0..3).map(|d| self.ghosts[d] * steps[d]).sum::<usize>() - REACH * steps[axis],
            step: steps[axis],
            axis,
            compact: margins.map_or(0..0, |[low, high]| low..extents[axis] - high),
        }
    }
}

/// The four runs of `count` weights in each array.
fn runs(offset: i64, size: i64, count: usize) -> Result<[Range<usize>; 4]> {
    ensure!(offset >= 0, "offset is {offset}, but must not be negative");
    let (start, end) = (offset as usize, offset as usize + count);
    ensure!(
        size >= 0 && end <= size as usize,
        "size is {size}, but offset {offset} and {count} weights need {end}"
    );
    ensure!(size <= i64::MAX / 32, "size is {size}, which is more than memory can hold");
    Ok(array::from_fn(|k| start + k * size as usize..end + k * size as usize))
}
