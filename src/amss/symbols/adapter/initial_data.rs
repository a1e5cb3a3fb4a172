//! The interpolation of the punctures' spectral solution, which the host asks for at each point of its mesh.

use std::ffi::c_int;

use gridgraft_engine::cpu::value_at;
use gridgraft_engine::grid::{Point, Shape};
use gridgraft_kernels::interpolation::MAX_NODES;
use gridgraft_runtime::{ensure, settings};

use crate::abi::numbers::within;
use crate::abi::pointers::{self, array_mut, value};
use crate::entry::entry;

/// Interpolates a table to the point `at`, by Lagrange's polynomials through the nearest `nodes` points of each axis,
/// or through all of a shorter one. `nodes` is from 1 to 16. A value that is not finite is an error.
/// Returns 0, or 1 with nothing written.
///
/// # Safety
/// `extents`, `axes` and `at` have three entries. Each axis has the rising positions of its points, and `table` has a
/// value for each point, with the first axis running fastest. `result` has room for one number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_look_up(
    extents: *const c_int,
    axes: *const *const f64,
    table: *const f64,
    nodes: c_int,
    at: *const f64,
    result: *mut f64,
) -> c_int {
    entry("gridgraft_amss_look_up", || {
        let nodes = within("nodes", nodes, 1..=MAX_NODES)?;
        // SAFETY: each list has three entries.
        let (extents, axes, at): (_, [*const f64; 3], [f64; 3]) = unsafe {
            (value("extents", extents.cast())?, value("axes", axes.cast())?, value("at", at.cast())?)
        };
        let shape = Shape::named("extents", extents)?;
        // SAFETY: each axis has a position for each of its points.
        let axis =
            |number: usize| unsafe { pointers::array("an axis", axes[number], shape.extents()[number]) };
        let axes = [axis(0)?, axis(1)?, axis(2)?];
        // SAFETY: the table has this shape.
        let table = unsafe { pointers::array("table", table, shape.points()) }?;

        let point = Point::among(shape, axes, at, nodes)?;
        let found = value_at(settings()?.isa, &point, table, [1.0; 3]);
        ensure!(found.is_finite(), "the table gives {found} at {at:?}");
        // SAFETY: it has room for one number, and the inputs are no longer used.
        let result = unsafe { array_mut("result", result, 1) }?;
        result[0] = found;
        Ok(())
    })
}
