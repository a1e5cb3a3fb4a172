//! The BSSN right-hand side on the host's arrays.

use std::ffi::c_int;

use gridgraft_engine::Backend;
use gridgraft_engine::cpu::CPU;
use gridgraft_engine::memory::view_mut;
use gridgraft_runtime::Result;
use gridgraft_store::watch::Moment;

use crate::abi::pointers::{array_mut, arrays, arrays_mut, check_host, finite, keep_apart, value};
use crate::amss::chart::Chart;
use crate::amss::model::Model;
use crate::amss::rhs::RightHandSide;
use crate::amss::symbols::arguments;
use crate::entry::entry;

/// Computes the time derivatives of the 24 fields, with advection and dissipation, and the Christoffel
/// symbols and Ricci tensor. If `co` is 0 it also computes the 7 constraints. Only messages use `t` and `lev`.
///
/// Returns 0. Returns 1 and writes nothing if an argument is bad, or if one of the first 21 fields holds a
/// NaN. As in AMSS-NCKU, a NaN in B is noticed a stage later, when it has reached the shift. On a GPU, with
/// arrays from `gridgraft_array_alloc`, the last such call of a level's step reports for the whole step.
///
/// It is also exported as `compute_rhs_bssn`, `COMPUTE_RHS_BSSN` and `f_compute_rhs_bssn`. Those are for
/// legacy hosts, which declare them with other types, so no header does.
///
/// # Safety
/// `ex` points to three extents, and `x`, `y` and `z` to that many coordinates. Every field has
/// `ex[0] * ex[1] * ex[2]` doubles. The constraints may be null unless `co` is 0.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn compute_rhs_bssn_(
    ex: *const c_int, t: *const f64, x: *const f64, y: *const f64, z: *const f64,
    chi: *const f64, trk: *const f64, gxx: *const f64, gxy: *const f64, gxz: *const f64, gyy: *const f64,
    gyz: *const f64, gzz: *const f64, axx: *const f64, axy: *const f64, axz: *const f64, ayy: *const f64,
    ayz: *const f64, azz: *const f64, gamx: *const f64, gamy: *const f64, gamz: *const f64,
    lapse: *const f64, betax: *const f64, betay: *const f64, betaz: *const f64, bx: *const f64,
    by: *const f64, bz: *const f64,
    chi_rhs: *mut f64, trk_rhs: *mut f64, gxx_rhs: *mut f64, gxy_rhs: *mut f64, gxz_rhs: *mut f64,
    gyy_rhs: *mut f64, gyz_rhs: *mut f64, gzz_rhs: *mut f64, axx_rhs: *mut f64, axy_rhs: *mut f64,
    axz_rhs: *mut f64, ayy_rhs: *mut f64, ayz_rhs: *mut f64, azz_rhs: *mut f64, gamx_rhs: *mut f64,
    gamy_rhs: *mut f64, gamz_rhs: *mut f64, lapse_rhs: *mut f64, betax_rhs: *mut f64, betay_rhs: *mut f64,
    betaz_rhs: *mut f64, bx_rhs: *mut f64, by_rhs: *mut f64, bz_rhs: *mut f64,
    rho: *const f64, sx: *const f64, sy: *const f64, sz: *const f64, sxx: *const f64, sxy: *const f64,
    sxz: *const f64, syy: *const f64, syz: *const f64, szz: *const f64,
    gamxxx: *mut f64, gamxxy: *mut f64, gamxxz: *mut f64, gamxyy: *mut f64, gamxyz: *mut f64,
    gamxzz: *mut f64, gamyxx: *mut f64, gamyxy: *mut f64, gamyxz: *mut f64, gamyyy: *mut f64,
    gamyyz: *mut f64, gamyzz: *mut f64, gamzxx: *mut f64, gamzxy: *mut f64, gamzxz: *mut f64,
    gamzyy: *mut f64, gamzyz: *mut f64, gamzzz: *mut f64, rxx: *mut f64, rxy: *mut f64, rxz: *mut f64,
    ryy: *mut f64, ryz: *mut f64, rzz: *mut f64,
    ham: *mut f64, momx: *mut f64, momy: *mut f64, momz: *mut f64, gresx: *mut f64, gresy: *mut f64,
    gresz: *mut f64,
    symmetry: *const c_int, lev: *const c_int, eps: *const f64, co: *const c_int,
) -> c_int {
    entry("compute_rhs_bssn_", || {
        let state = [
            chi, trk, gxx, gxy, gxz, gyy, gyz, gzz, axx, axy, axz, ayy, ayz, azz, gamx, gamy, gamz, lapse,
            betax, betay, betaz, bx, by, bz,
        ];
        let matter = [rho, sx, sy, sz, sxx, sxy, sxz, syy, syz, szz];
        let outputs = [
            chi_rhs, trk_rhs, gxx_rhs, gxy_rhs, gxz_rhs, gyy_rhs, gyz_rhs, gzz_rhs, axx_rhs, axy_rhs,
            axz_rhs, ayy_rhs, ayz_rhs, azz_rhs, gamx_rhs, gamy_rhs, gamz_rhs, lapse_rhs, betax_rhs,
            betay_rhs, betaz_rhs, bx_rhs, by_rhs, bz_rhs,
            gamxxx, gamxxy, gamxxz, gamxyy, gamxyz, gamxzz, gamyxx, gamyxy, gamyxz, gamyyy, gamyyz, gamyzz,
            gamzxx, gamzxy, gamzxz, gamzyy, gamzyz, gamzzz, rxx, rxy, rxz, ryy, ryz, rzz,
            ham, momx, momy, momz, gresx, gresy, gresz,
        ];
        // SAFETY: `ex` has three extents, each axis that many coordinates, and the others are one value each.
        let call = unsafe {
            RightHandSide {
                model: Model::Bssn,
                chart: Chart::Box,
                geometry: arguments::geometry(ex, [x, y, z], symmetry)?,
                dissipation: finite("eps", eps)?,
                moment: moment(t, lev),
            }
        };
        // SAFETY: it is null or one value.
        let has_constraints = unsafe { value("co", co) }? == 0;
        let outputs = &outputs[..outputs.len() - if has_constraints { 0 } else { 7 }];
        // SAFETY: each field is null or a block of those extents.
        unsafe { evaluate(call, &state, &matter, outputs) }
    })
}

/// The time and the level, unless the host passes null for one.
///
/// # Safety
/// Each pointer is null or valid.
pub(super) unsafe fn moment(t: *const f64, lev: *const c_int) -> Option<Moment> {
    // SAFETY: each pointer is null or one value.
    unsafe { Some(Moment { time: value("t", t).ok()?, level: value("lev", lev).ok()? }) }
}

/// Queues a right-hand side, or works it out on the host's arrays.
///
/// # Safety
/// Each pointer is null or a field of the block.
pub(super) unsafe fn evaluate(
    call: RightHandSide,
    state: &[*const f64],
    matter: &[*const f64],
    outputs: &[*mut f64],
) -> Result {
    #[cfg(feature = "amss-fortran")]
    if crate::amss::queue::queue_rates(&call, state, matter, outputs)? {
        return Ok(());
    }
    let points = call.geometry.shape.points();
    let write = |outputs: Vec<&mut [f64]>| {
        // SAFETY: the caller's contract, and nothing that is written here overlaps them.
        let (state, matter) =
            unsafe { (&arrays("state", state, points)?, &arrays("matter", matter, points)?) };
        call.write(state, matter, outputs)
    };
    if keep_apart(outputs, &[state, matter].concat(), points).is_ok() {
        // SAFETY: the caller's contract, and they overlap nothing.
        return write(unsafe { arrays_mut("outputs", outputs, points) }?);
    }
    // The legacy CUDA file works on copies, so its hosts may pass one array for several purposes.
    outputs
        .iter()
        .enumerate()
        .try_for_each(|(n, &output)| check_host(format_args!("outputs[{n}]"), output))?;
    let mut results = CPU.allocate(points, outputs.len())?;
    write(view_mut(&mut results).iter_mut().map(|result| result.host()).collect())?;
    for (result, &output) in results.iter().zip(outputs) {
        // SAFETY: the caller's contract, and no other array of the host is borrowed now.
        unsafe { array_mut("output", output, points) }?.copy_from_slice(result.array().host());
    }
    Ok(())
}

/// Exports `compute_rhs_bssn_` under the other names that a host's `f_compute_rhs_bssn` macro can pick.
/// Each is one jump, so that the 98 arguments are written out once.
macro_rules! aliases {
    ($($name:ident),*) => {$(
        /// Another name of [`compute_rhs_bssn_`].
        ///
        /// # Safety
        /// It takes the arguments of [`compute_rhs_bssn_`], under the same contract.
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!("jmp {}", sym compute_rhs_bssn_);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!("b {}", sym compute_rhs_bssn_);
        }
    )*};
}

aliases!(f_compute_rhs_bssn, compute_rhs_bssn, COMPUTE_RHS_BSSN);
