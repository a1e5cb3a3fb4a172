//! `getnp4.o`, the mass integrand of `fadmquantites_bssn.o`, and the norm of `fmisc.o`.

use std::ffi::c_int;
use std::sync::Arc;

use gridgraft_engine::Backend;
use gridgraft_engine::backend::{Equations, Evaluation, Inputs};
use gridgraft_engine::cpu::CPU;
use gridgraft_engine::grid::{Chart, Segment};
use gridgraft_kernels::bssn::analysis::{MASS, PSI4};
use gridgraft_kernels::system::System;
use gridgraft_runtime::{Result, entry_or_exit};

use super::arrays::{input, outputs};
use crate::abi::numbers::at_least;
use crate::abi::pointers::{array, array_mut, value};
use crate::amss::arrays::{self, Formula, HostArray};
use crate::amss::scheme::{scheme, tetrad};
use crate::amss::symbols::arguments::chart;

/// Computes the real and imaginary parts of Ψ₄, in the tetrad of GRIDGRAFT_TETRAD or of the shim.
///
/// The Christoffel symbols and the Ricci tensor are taken as given, and only read at each point itself.
///
/// # Safety
/// Each field holds a block of the extents `ex`, and `x`, `y` and `z` hold its coordinates.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn getnp4_(
    ex: *const c_int, x: *const f64, y: *const f64, z: *const f64, chi: *const f64, trk: *const f64,
    gxx: *const f64, gxy: *const f64, gxz: *const f64, gyy: *const f64, gyz: *const f64, gzz: *const f64,
    axx: *const f64, axy: *const f64, axz: *const f64, ayy: *const f64, ayz: *const f64, azz: *const f64,
    gamxxx: *const f64, gamxxy: *const f64, gamxxz: *const f64, gamxyy: *const f64, gamxyz: *const f64,
    gamxzz: *const f64, gamyxx: *const f64, gamyxy: *const f64, gamyxz: *const f64, gamyyy: *const f64,
    gamyyz: *const f64, gamyzz: *const f64, gamzxx: *const f64, gamzxy: *const f64, gamzxz: *const f64,
    gamzyy: *const f64, gamzyz: *const f64, gamzzz: *const f64,
    rxx: *const f64, rxy: *const f64, rxz: *const f64, ryy: *const f64, ryz: *const f64, rzz: *const f64,
    re: *mut f64, im: *mut f64, symmetry: *const c_int,
) {
    // SAFETY: the caller's contract.
    entry_or_exit("getnp4_", || unsafe {
        let inputs = [
            chi, trk, gxx, gxy, gxz, gyy, gyz, gzz, axx, axy, axz, ayy, ayz, azz,
            gamxxx, gamxxy, gamxxz, gamxyy, gamxyz, gamxzz, gamyxx, gamyxy, gamyxz, gamyyy, gamyyz, gamyzz,
            gamzxx, gamzxy, gamzxz, gamzyy, gamzyz, gamzzz, rxx, rxy, rxz, ryy, ryz, rzz,
        ];
        let chart = chart(ex, [x, y, z], symmetry)?;
        let mut parameters = Vec::new();
        for (axis, extent) in [x, y, z].into_iter().zip(chart.shape.extents()) {
            parameters.extend(array("an axis", axis, extent)?.iter().copied().min_by(|a, b| a.abs().total_cmp(&b.abs())));
        }
        parameters.extend(chart.spacing.map(|spacing| 0.5 * spacing));
        evaluate(chart, &PSI4, tetrad()?, parameters, &inputs, ["re", "im"], [re, im])
    });
}

/// Computes the vector whose flux through a sphere is the ADM mass. K and A are not read.
///
/// # Safety
/// Each field holds a block of the extents `ex`, and `x`, `y` and `z` hold its coordinates.
#[rustfmt::skip]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn admmass_bssn_(
    ex: *const c_int, x: *const f64, y: *const f64, z: *const f64, chi: *const f64, _trk: *const f64,
    gxx: *const f64, gxy: *const f64, gxz: *const f64, gyy: *const f64, gyz: *const f64, gzz: *const f64,
    _axx: *const f64, _axy: *const f64, _axz: *const f64, _ayy: *const f64, _ayz: *const f64, _azz: *const f64,
    gamx: *const f64, gamy: *const f64, gamz: *const f64,
    massx: *mut f64, massy: *mut f64, massz: *mut f64, symmetry: *const c_int,
) {
    // SAFETY: the caller's contract.
    entry_or_exit("admmass_bssn_", || unsafe {
        // χ stands in for the fields that are not read.
        let inputs = [chi, chi, gxx, gxy, gxz, gyy, gyz, gzz, chi, chi, chi, chi, chi, chi, gamx, gamy, gamz];
        let chart = chart(ex, [x, y, z], symmetry)?;
        evaluate(chart, &MASS, 0, Vec::new(), &inputs, ["massx", "massy", "massz"], [massx, massy, massz])
    });
}

/// Computes one output of `system`. `inputs` are its fields and then its sources.
///
/// # Safety
/// Each pointer is null or a field on the chart.
unsafe fn evaluate<const N: usize>(
    chart: Chart,
    system: &'static System,
    output: usize,
    parameters: Vec<f64>,
    inputs: &[*const f64],
    names: [&str; N],
    results: [*mut f64; N],
) -> Result {
    let (discretisation, signs) = (scheme()?.discretisation(), system.signs());
    let equations = Equations { system, discretisation, dissipation: 0.0, parameters, signs };
    let (formula, output, len) =
        (Arc::new(Formula { equations, chart }), &system.outputs[output], chart.shape.points());
    if arrays::record_output(&formula, output, inputs, &results)? {
        return Ok(());
    }
    // SAFETY: the caller's contract. The results are borrowed after the inputs.
    let (inputs, results) = unsafe {
        let read = |(n, &field): (usize, _)| {
            input(format_args!("input {n}, counted from 0,"), field, len, &results, len)
        };
        (inputs.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?, outputs(names, results, len)?)
    };
    let mut state = Vec::from_iter(inputs.iter().map(|values| (**values).into()));
    let inputs = Inputs { chart, sources: state.split_off(system.fields.len()), state };
    CPU.evaluate(
        &formula.equations,
        &[output],
        &mut [Evaluation { inputs, results: results.map(Into::into).into() }],
    )
}

/// Sets `total` to the integral of the square of `f`, with no root taken. `gw` layers are left out on each
/// face, unless the face lies on the box from (xmin, ymin, zmin) to (xmax, ymax, zmax).
///
/// # Safety
/// `f` holds a block of the extents `ex`, and `x`, `y` and `z` hold its coordinates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn l2normhelper_(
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
    f: *const f64,
    total: *mut f64,
    gw: *const c_int,
) {
    // SAFETY: the caller's contract. `total` is borrowed once `f` no longer is.
    entry_or_exit("l2normhelper_", || unsafe {
        let (chart, width) = (chart(ex, [x, y, z], &0)?, at_least("gw", value("gw", gw)?, 0)?);
        let faces = super::boundary::faces(&chart, [xmin, ymin, zmin, xmax, ymax, zmax])?;
        let [low, high] =
            [faces.low, faces.high].map(|outer| outer.map(|is_outer| if is_outer { 0 } else { width }));
        let size = [0, 1, 2].map(|axis| chart.shape.extents()[axis].saturating_sub(low[axis] + high[axis]));
        let (field, region) = (HostArray::new("f", f, chart.shape.points())?, Segment::at(low, size));
        let squares = match region.points() {
            0 => 0.0,
            _ => {
                arrays::read(&[field], |backend, field| backend.norms(chart.shape, field, &region))?[0]
                    .squares
            }
        };
        array_mut("total", total, 1)?[0] = squares * chart.spacing.iter().product::<f64>();
        Ok(())
    });
}
