//! The interpolation to a point of `fmisc.o`.

use std::cell::RefCell;
use std::ffi::c_int;

use gridgraft_engine::cpu::value_at;
use gridgraft_engine::grid::{Geometry, Point, Shape};
use gridgraft_kernels::interpolation::MAX_NODES;
use gridgraft_kernels::system::Signs;
use gridgraft_runtime::{Result, profile, settings};
use gridgraft_store::HostArray;

use crate::abi::numbers::within;
use crate::abi::pointers::{array, array_mut, finite, host_array, value};
use crate::amss::queue::values_on_backend;
use crate::amss::scheme::scheme;
use crate::amss::symbols::arguments::{self, geometry};
use crate::entry::entry_or_exit;

/// Interpolates `f` to the point (px, py, pz), with `order` Lagrange nodes on each axis, up to 16.
///
/// `soa` holds the field's signs under the three mirrors. Calls in a row at one point of one block
/// share their weights.
///
/// # Safety
/// `f` holds a block of the extents `ex`, and `x`, `y` and `z` hold its coordinates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn global_interp_(
    ex: *const c_int,
    x: *const f64,
    y: *const f64,
    z: *const f64,
    f: *const f64,
    result: *mut f64,
    px: *const f64,
    py: *const f64,
    pz: *const f64,
    order: *const c_int,
    soa: *const f64,
    symmetry: *const c_int,
) {
    entry_or_exit("global_interp_", || {
        // SAFETY: the caller's contract. `result` is borrowed once `f` no longer is.
        unsafe {
            let request = Request {
                geometry: geometry(ex, [x, y, z], symmetry)?,
                at: [finite("x", px)?, finite("y", py)?, finite("z", pz)?],
                order: within("the order", value("order", order)?, 1..=MAX_NODES)?,
            };
            let (shape, signs) = (request.geometry.shape, arguments::soa(soa)?);
            let field = host_array("f", f, shape.points())?;
            let found = request.with_point(|point| value_of(field, signs, shape, point))?;
            array_mut("result", result, 1)?[0] = found;
        }
        profile::points(1);
        Ok(())
    });
}

/// A field's value at a point: from a window if a back end has the field, and else from the host's pages.
///
/// # Safety
/// Nothing writes the field meanwhile.
#[inline]
pub(crate) unsafe fn value_of(field: HostArray, signs: Signs, shape: Shape, point: &Point) -> Result<f64> {
    let mut found = [0.0];
    if values_on_backend(&[field], &[signs], shape, point, &mut found)? {
        return Ok(found[0]);
    }
    // SAFETY: a host array has that many doubles, and the caller's contract.
    let values = unsafe { array("f", field.pointer(), field.points()) }?;
    Ok(value_at(settings()?.isa, point, values, signs))
}

/// Everything that the weights depend on.
#[derive(Clone, Copy, PartialEq)]
struct Request {
    at: [f64; 3],
    geometry: Geometry,
    order: usize,
}

thread_local!(static LATEST: RefCell<Option<(Request, Point)>> = const { RefCell::new(None) });

impl Request {
    #[inline]
    fn with_point(&self, answer: impl FnOnce(&Point) -> Result<f64>) -> Result<f64> {
        LATEST.with_borrow_mut(|latest| {
            let point = match latest {
                Some((request, point)) if request == self => point,
                _ => {
                    let point = Point::new(&self.geometry, scheme()?.centring, self.at, self.order)?;
                    &mut latest.insert((*self, point)).1
                }
            };
            answer(point)
        })
    }
}
