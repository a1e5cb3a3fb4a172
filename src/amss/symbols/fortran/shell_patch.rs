//! The routines of `fmisc.o` that move single points between the blocks of a Shell-Patch grid.
//!
//! `patch` is -1 for a box, or the number of a shell's patch. Nodes beyond an angular end of a patch, or below a
//! box, are mirror images with the Cartesian signs `soa`. No other node may lie outside the block.

use std::ffi::c_int;

use gridgraft_engine::grid::Segment;
use gridgraft_engine::grid::Shape;
use gridgraft_kernels::interpolation::MAX_NODES;
use gridgraft_runtime::{Result, profile};

use super::transfer::check_dimensions;
use crate::abi::numbers::within;
use crate::abi::pointers::{array, array_mut, finite, host_array, value};
use crate::amss::chart::Chart;
use crate::amss::queue::with_windows;
use crate::amss::scheme::scheme;
use crate::amss::shell_patch::{Field, Nodes, Span, reach, windows_around};
use crate::amss::symbols::arguments::{self, geometry, shape};
use crate::entry::entry_or_exit;

/// Interpolates `f` to the point (px, py, pz), with `order` Lagrange nodes on each axis, up to 16. `patch` is -1
/// for a box, or the number of a shell's patch, whose two angular axes are mirrored at both ends.
///
/// # Safety
/// `f` holds a block of the extents `ex`, and `x`, `y` and `z` hold its coordinates.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn global_interp_ss_(
    ex: *const c_int, x: *const f64, y: *const f64, z: *const f64, f: *const f64, result: *mut f64,
    px: *const f64, py: *const f64, pz: *const f64, order: *const c_int, soa: *const f64,
    _symmetry: *const c_int, patch: *const c_int,
) {
    // SAFETY: the caller's contract.
    entry_or_exit("global_interp_ss_", || unsafe {
        let (geometry, at) = (geometry(ex, [x, y, z], &0)?, [finite("x", px)?, finite("y", py)?, finite("z", pz)?]);
        let (shape, centring) = (geometry.shape, scheme()?.centring);
        let (chart, signs) = (Chart::numbered(value("sst", patch)?)?, arguments::soa(soa)?);
        let count = within("the order", value("order", order)?, 1..=MAX_NODES)?;
        let windows = windows_around(&geometry, chart, at, count);
        let sum = |corner: [usize; 3], shape, values: &[f64]| {
            let nodes = |axis: usize| -> Nodes { (windows[axis].first - corner[axis] as isize, &windows[axis].weights[..count]) };
            Field { values, shape, centring, chart, signs }.sum([0, 1, 2].map(nodes))
        };
        let field = host_array("f", f, shape.points())?;
        let needed = || [0, 1, 2].map(|axis| reach(&windows[axis], centring, shape.extents()[axis]));
        let mut found = 0.0;
        let from_window = |_, part: &Segment, values: &[f64]| sum(part.to, part.shape(), values).map(|sum| found = sum);
        if field.guarded().is_none() || !with_windows(&[field], shape, needed(), from_window)? {
            found = sum([0; 3], shape, array("f", f, shape.points())?)?;
        }
        array_mut("result", result, 1)?[0] = found;
        profile::points(1);
        Ok(())
    });
}

/// Interpolates `f` on given nodes: they start at the indices `first`, from 0, and `weights` has `order` for
/// each axis. The coordinates and the point are not read.
///
/// # Safety
/// `f` holds a block of the extents `ex`.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn global_interpind_(
    ex: *const c_int, _x: *const f64, _y: *const f64, _z: *const f64, f: *const f64, result: *mut f64,
    _px: *const f64, _py: *const f64, _pz: *const f64, order: *const c_int, soa: *const f64,
    _symmetry: *const c_int, first: *const c_int, weights: *const f64, patch: *const c_int,
) {
    // SAFETY: the caller's contract.
    entry_or_exit("global_interpind_", || unsafe {
        interpolate(shape(ex)?, f, result, order, soa, patch, |field, count| {
            let (first, weights) = (array("inds", first, 3)?, array("coef", weights, 3 * count)?);
            field.sum([0, 1, 2].map(|axis| (first[axis] as isize, &weights[axis * count..][..count])))
        })
    });
}

/// Interpolates `f` on one angular axis: the first if `dummy` is 1, and the second if it is 0. `first` has the index of
/// the first node on it, the index on the other one, and the radial index.
///
/// # Safety
/// `f` holds a block of the extents `ex`.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn global_interpind1d_(
    ex: *const c_int, _x: *const f64, _y: *const f64, _z: *const f64, f: *const f64, result: *mut f64,
    _px: *const f64, _py: *const f64, _pz: *const f64, order: *const c_int, soa: *const f64,
    _symmetry: *const c_int, first: *const c_int, weights: *const f64, patch: *const c_int, dummy: *const c_int,
) {
    // SAFETY: the caller's contract.
    entry_or_exit("global_interpind1d_", || unsafe {
        interpolate(shape(ex)?, f, result, order, soa, patch, |field, count| {
            let [start, other, radial] = value("inds", first.cast::<[c_int; 3]>())?.map(|index| index as isize);
            let (line, [other, radial]) = ((start, array("coef", weights, count)?), [other, radial].map(|at| (at, &[1.0][..])));
            match within("dumyd", value("dumyd", dummy)?, 0..=1)? {
                0 => field.sum([other, line, radial]),
                _ => field.sum([line, other, radial]),
            }
        })
    });
}

/// Sets `result` to what `sum` makes of the field and the number of nodes.
///
/// # Safety
/// That of the symbols.
#[inline(always)]
unsafe fn interpolate(
    shape: Shape,
    f: *const f64,
    result: *mut f64,
    order: *const c_int,
    soa: *const f64,
    patch: *const c_int,
    sum: impl FnOnce(&Field, usize) -> Result<f64>,
) -> Result {
    // SAFETY: the caller's contract. `result` is borrowed once `f` no longer is.
    unsafe {
        let (values, count) =
            (array("f", f, shape.points())?, within("the order", value("order", order)?, 1..=MAX_NODES)?);
        let chart = Chart::numbered(value("sst", patch)?)?;
        let field = Field { values, shape, centring: scheme()?.centring, chart, signs: arguments::soa(soa)? };
        let found = sum(&field, count)?;
        array_mut("result", result, 1)?[0] = found;
    }
    profile::points(1);
    Ok(())
}

/// Sets the point (px, py, pz) of `target`, whose box runs from `lo` to `hi`, to `given`. `dimensions` is 3.
///
/// # Safety
/// Corners and extents hold three values each, and `target` a block of the extents `ex`.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pointcopy_(
    dimensions: *const c_int, lo: *const f64, hi: *const f64, ex: *const c_int, target: *mut f64,
    px: *const f64, py: *const f64, pz: *const f64, given: *const f64,
) {
    // SAFETY: the caller's contract.
    entry_or_exit("pointcopy_", || unsafe {
        check_dimensions(dimensions)?;
        let (shape, given) = (shape(ex)?, value("dv", given)?);
        let span = Span { shape, centring: scheme()?.centring, low: value("lo", lo.cast())?, high: value("hi", hi.cast())? };
        let index = span.index_of([value("x", px)?, value("y", py)?, value("z", pz)?])?;
        array_mut("target", target, shape.points())?[index] = given;
        profile::points(1);
        Ok(())
    });
}
