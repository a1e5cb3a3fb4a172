//! The right-hand sides of `Z4c_rhs.o`, `bssnEScalar_rhs.o` and `empart.o`. They run where BSSN's does.

use std::ffi::c_int;

use gridgraft_runtime::Result;
use gridgraft_store::watch::Moment;

use crate::abi::pointers::{finite, value};
use crate::amss::chart::Chart;
use crate::amss::model::Model;
use crate::amss::rhs::RightHandSide;
use crate::amss::symbols::arguments::geometry;
use crate::amss::symbols::rhs::{evaluate, moment};
use crate::entry::entry;

/// Computes the rates of Z4c's 25 fields, and on the first 24 all that `compute_rhs_bssn_` gives with `co` 0.
/// `trk` holds K - 2 Theta. Only messages use `t` and `lev`, and `co` is unused.
///
/// The host's `get_z4cparameters_` gives the constants, if it is there. Returns 0, or 1 with nothing written if
/// an argument is bad or a field holds a NaN.
///
/// # Safety
/// Each field holds a block of the extents `ex`, and `x`, `y` and `z` hold its coordinates.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn compute_rhs_z4c_(
    ex: *const c_int, t: *const f64, x: *const f64, y: *const f64, z: *const f64,
    chi: *const f64, trk: *const f64, gxx: *const f64, gxy: *const f64, gxz: *const f64, gyy: *const f64,
    gyz: *const f64, gzz: *const f64, axx: *const f64, axy: *const f64, axz: *const f64, ayy: *const f64,
    ayz: *const f64, azz: *const f64, gamx: *const f64, gamy: *const f64, gamz: *const f64, lapse: *const f64,
    betax: *const f64, betay: *const f64, betaz: *const f64, bx: *const f64, by: *const f64, bz: *const f64,
    theta: *const f64,
    chi_rhs: *mut f64, trk_rhs: *mut f64, gxx_rhs: *mut f64, gxy_rhs: *mut f64, gxz_rhs: *mut f64,
    gyy_rhs: *mut f64, gyz_rhs: *mut f64, gzz_rhs: *mut f64, axx_rhs: *mut f64, axy_rhs: *mut f64,
    axz_rhs: *mut f64, ayy_rhs: *mut f64, ayz_rhs: *mut f64, azz_rhs: *mut f64, gamx_rhs: *mut f64,
    gamy_rhs: *mut f64, gamz_rhs: *mut f64, lapse_rhs: *mut f64, betax_rhs: *mut f64, betay_rhs: *mut f64,
    betaz_rhs: *mut f64, bx_rhs: *mut f64, by_rhs: *mut f64, bz_rhs: *mut f64, theta_rhs: *mut f64,
    rho: *const f64, sx: *const f64, sy: *const f64, sz: *const f64, sxx: *const f64, sxy: *const f64,
    sxz: *const f64, syy: *const f64, syz: *const f64, szz: *const f64,
    gamxxx: *mut f64, gamxxy: *mut f64, gamxxz: *mut f64, gamxyy: *mut f64, gamxyz: *mut f64,
    gamxzz: *mut f64, gamyxx: *mut f64, gamyxy: *mut f64, gamyxz: *mut f64, gamyyy: *mut f64,
    gamyyz: *mut f64, gamyzz: *mut f64, gamzxx: *mut f64, gamzxy: *mut f64, gamzxz: *mut f64,
    gamzyy: *mut f64, gamzyz: *mut f64, gamzzz: *mut f64, rxx: *mut f64, rxy: *mut f64, rxz: *mut f64,
    ryy: *mut f64, ryz: *mut f64, rzz: *mut f64, ham: *mut f64, momx: *mut f64, momy: *mut f64,
    momz: *mut f64, gresx: *mut f64, gresy: *mut f64, gresz: *mut f64,
    symmetry: *const c_int, lev: *const c_int, eps: *const f64, co: *const c_int,
) -> c_int {
    entry("compute_rhs_z4c_", || {
        _ = co;
        let state = [
            chi, trk, gxx, gxy, gxz, gyy, gyz, gzz, axx, axy, axz, ayy, ayz, azz, gamx, gamy, gamz, lapse,
            betax, betay, betaz, bx, by, bz, theta,
        ];
        let matter = [rho, sx, sy, sz, sxx, sxy, sxz, syy, syz, szz];
        let outputs = [
            chi_rhs, trk_rhs, gxx_rhs, gxy_rhs, gxz_rhs, gyy_rhs, gyz_rhs, gzz_rhs, axx_rhs, axy_rhs, axz_rhs,
            ayy_rhs, ayz_rhs, azz_rhs, gamx_rhs, gamy_rhs, gamz_rhs, lapse_rhs, betax_rhs, betay_rhs,
            betaz_rhs, bx_rhs, by_rhs, bz_rhs, theta_rhs, gamxxx, gamxxy, gamxxz, gamxyy, gamxyz, gamxzz,
            gamyxx, gamyxy, gamyxz, gamyyy, gamyyz, gamyzz, gamzxx, gamzxy, gamzxz, gamzyy, gamzyz, gamzzz,
            rxx, rxy, rxz, ryy, ryz, rzz, ham, momx, momy, momz, gresx, gresy, gresz,
        ];
        // SAFETY: each field is a block of the extents `ex`, and each axis has its coordinates.
        unsafe { evaluate(read(Model::Z4c, moment(t, lev), ex, [x, y, z], symmetry, eps)?, &state, &matter, &outputs) }
    })
}

/// Computes the rates of BSSN's fields and the scalar field's two, its matter, and the other outputs of
/// `compute_rhs_bssn_`, whose rules it follows. The shift always follows gauge 0.
///
/// # Safety
/// Each field holds a block of the extents `ex`, and `x`, `y` and `z` hold its coordinates.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn compute_rhs_bssn_escalar_(
    ex: *const c_int, t: *const f64, x: *const f64, y: *const f64, z: *const f64,
    chi: *const f64, trk: *const f64, gxx: *const f64, gxy: *const f64, gxz: *const f64, gyy: *const f64,
    gyz: *const f64, gzz: *const f64, axx: *const f64, axy: *const f64, axz: *const f64, ayy: *const f64,
    ayz: *const f64, azz: *const f64, gamx: *const f64, gamy: *const f64, gamz: *const f64, lapse: *const f64,
    betax: *const f64, betay: *const f64, betaz: *const f64, bx: *const f64, by: *const f64, bz: *const f64,
    phi: *const f64, pi: *const f64,
    chi_rhs: *mut f64, trk_rhs: *mut f64, gxx_rhs: *mut f64, gxy_rhs: *mut f64, gxz_rhs: *mut f64,
    gyy_rhs: *mut f64, gyz_rhs: *mut f64, gzz_rhs: *mut f64, axx_rhs: *mut f64, axy_rhs: *mut f64,
    axz_rhs: *mut f64, ayy_rhs: *mut f64, ayz_rhs: *mut f64, azz_rhs: *mut f64, gamx_rhs: *mut f64,
    gamy_rhs: *mut f64, gamz_rhs: *mut f64, lapse_rhs: *mut f64, betax_rhs: *mut f64, betay_rhs: *mut f64,
    betaz_rhs: *mut f64, bx_rhs: *mut f64, by_rhs: *mut f64, bz_rhs: *mut f64, phi_rhs: *mut f64,
    pi_rhs: *mut f64,
    rho: *mut f64, sx: *mut f64, sy: *mut f64, sz: *mut f64, sxx: *mut f64, sxy: *mut f64, sxz: *mut f64,
    syy: *mut f64, syz: *mut f64, szz: *mut f64, gamxxx: *mut f64, gamxxy: *mut f64, gamxxz: *mut f64,
    gamxyy: *mut f64, gamxyz: *mut f64, gamxzz: *mut f64, gamyxx: *mut f64, gamyxy: *mut f64,
    gamyxz: *mut f64, gamyyy: *mut f64, gamyyz: *mut f64, gamyzz: *mut f64, gamzxx: *mut f64,
    gamzxy: *mut f64, gamzxz: *mut f64, gamzyy: *mut f64, gamzyz: *mut f64, gamzzz: *mut f64, rxx: *mut f64,
    rxy: *mut f64, rxz: *mut f64, ryy: *mut f64, ryz: *mut f64, rzz: *mut f64, ham: *mut f64, momx: *mut f64,
    momy: *mut f64, momz: *mut f64, gresx: *mut f64, gresy: *mut f64, gresz: *mut f64,
    symmetry: *const c_int, lev: *const c_int, eps: *const f64, co: *const c_int,
) -> c_int {
    entry("compute_rhs_bssn_escalar_", || {
        let state = [
            chi, trk, gxx, gxy, gxz, gyy, gyz, gzz, axx, axy, axz, ayy, ayz, azz, gamx, gamy, gamz, lapse,
            betax, betay, betaz, bx, by, bz, phi, pi,
        ];
        let outputs = [
            chi_rhs, trk_rhs, gxx_rhs, gxy_rhs, gxz_rhs, gyy_rhs, gyz_rhs, gzz_rhs, axx_rhs, axy_rhs, axz_rhs,
            ayy_rhs, ayz_rhs, azz_rhs, gamx_rhs, gamy_rhs, gamz_rhs, lapse_rhs, betax_rhs, betay_rhs,
            betaz_rhs, bx_rhs, by_rhs, bz_rhs, phi_rhs, pi_rhs, rho, sx, sy, sz, sxx, sxy, sxz, syy, syz, szz,
            gamxxx, gamxxy, gamxxz, gamxyy, gamxyz, gamxzz, gamyxx, gamyxy, gamyxz, gamyyy, gamyyz, gamyzz,
            gamzxx, gamzxy, gamzxz, gamzyy, gamzyz, gamzzz, rxx, rxy, rxz, ryy, ryz, rzz, ham, momx, momy,
            momz, gresx, gresy, gresz,
        ];
        // SAFETY: each field is a block of the extents `ex`, and each axis has its coordinates.
        unsafe {
            let outputs = &outputs[..outputs.len() - if value("co", co)? == 0 { 0 } else { 7 }];
            evaluate(read(Model::Scalar, moment(t, lev), ex, [x, y, z], symmetry, eps)?, &state, &[], outputs)
        }
    })
}

/// Computes the rates of the electric and magnetic fields and of their two cleaners, and their matter. `kphi` is
/// odd under every mirror. `lev` is unused.
///
/// Returns 0, or 1 with nothing written if an argument is bad or one of those 8 fields holds a NaN.
///
/// # Safety
/// Each field holds a block of the extents `ex`, and `x`, `y` and `z` hold its coordinates.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn compute_rhs_empart_(
    ex: *const c_int, x: *const f64, y: *const f64, z: *const f64,
    chi: *const f64, gxx: *const f64, gxy: *const f64, gxz: *const f64, gyy: *const f64, gyz: *const f64,
    gzz: *const f64, lapse: *const f64, betax: *const f64, betay: *const f64, betaz: *const f64,
    trk: *const f64, e_x: *const f64, e_y: *const f64, e_z: *const f64, h_x: *const f64, h_y: *const f64,
    h_z: *const f64, kpsi: *const f64, kphi: *const f64, jx: *const f64, jy: *const f64, jz: *const f64,
    charge: *const f64,
    e_x_rhs: *mut f64, e_y_rhs: *mut f64, e_z_rhs: *mut f64, h_x_rhs: *mut f64, h_y_rhs: *mut f64,
    h_z_rhs: *mut f64, kpsi_rhs: *mut f64, kphi_rhs: *mut f64, rho: *mut f64, sx: *mut f64, sy: *mut f64,
    sz: *mut f64, sxx: *mut f64, sxy: *mut f64, sxz: *mut f64, syy: *mut f64, syz: *mut f64, szz: *mut f64,
    symmetry: *const c_int, lev: *const c_int, eps: *const f64,
) -> c_int {
    entry("compute_rhs_empart_", || {
        _ = lev;
        let inputs = [
            chi, gxx, gxy, gxz, gyy, gyz, gzz, lapse, betax, betay, betaz, trk, e_x, e_y, e_z, h_x, h_y, h_z,
            kpsi, kphi, jx, jy, jz, charge,
        ];
        let outputs = [
            e_x_rhs, e_y_rhs, e_z_rhs, h_x_rhs, h_y_rhs, h_z_rhs, kpsi_rhs, kphi_rhs, rho, sx, sy, sz, sxx,
            sxy, sxz, syy, syz, szz,
        ];
        let MaxwellArrays { state, sources, outputs } = MaxwellArrays::new(inputs, outputs);
        // SAFETY: each field is a block of the extents `ex`, and each axis has its coordinates.
        unsafe { evaluate(read(Model::Maxwell, None, ex, [x, y, z], symmetry, eps)?, &state, &sources, &outputs) }
    })
}

/// The arrays of Maxwell's right-hand side, in the order of its system.
pub(crate) struct MaxwellArrays {
    pub state: [*const f64; 32],
    pub sources: [*const f64; 4],
    pub outputs: [*mut f64; 18],
}

impl MaxwellArrays {
    /// From the arrays in the order of [`compute_rhs_empart_`].
    #[rustfmt::skip]
    pub fn new(inputs: [*const f64; 24], mut outputs: [*mut f64; 18]) -> Self {
        let [
            chi, gxx, gxy, gxz, gyy, gyz, gzz, lapse, betax, betay, betaz, trk, e_x, e_y, e_z, h_x, h_y, h_z,
            kpsi, kphi, sources @ ..,
        ] = inputs;
        // χ stands in for the fields that are not read.
        let state = [
            chi, trk, gxx, gxy, gxz, gyy, gyz, gzz, chi, chi, chi, chi, chi, chi, chi, chi, chi, lapse, betax,
            betay, betaz, chi, chi, chi, kpsi, kphi, e_x, e_y, e_z, h_x, h_y, h_z,
        ];
        // The rates of the two cleaners come before those of E and H.
        outputs[..8].rotate_right(2);
        Self { state, sources, outputs }
    }
}

/// # Safety
/// That of the symbols.
unsafe fn read(
    model: Model,
    moment: Option<Moment>,
    ex: *const c_int,
    axes: [*const f64; 3],
    symmetry: *const c_int,
    eps: *const f64,
) -> Result<RightHandSide> {
    // SAFETY: `ex` has three extents, each axis that many coordinates, and the others are one value each.
    unsafe {
        Ok(RightHandSide {
            model,
            chart: Chart::Box,
            geometry: geometry(ex, axes, symmetry)?,
            dissipation: finite("eps", eps)?,
            moment,
        })
    }
}
