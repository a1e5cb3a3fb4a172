//! The equations on one block of a shell. The glue defines the host's `_ss` routines as calls of these.

// These are C's types.
#![allow(non_camel_case_types)]

use std::ffi::c_int;

use gridgraft_engine::backend::Equations;
use gridgraft_engine::grid::{Faces, Geometry};
use gridgraft_kernels::bssn::analysis::{MASS, PSI4, tetrad_parameters};
use gridgraft_kernels::bssn::fields::GEOMETRY;
use gridgraft_kernels::bssn::{Matter, Parameter};
use gridgraft_kernels::curvilinear::MAP_ARRAYS;
use gridgraft_kernels::system::System;
use gridgraft_runtime::{Result, ensure};
use gridgraft_store::Op;
use gridgraft_store::op::Radiation;
use gridgraft_store::watch::Moment;

use crate::abi::pointers::{array, host_array, value};
use crate::amss::chart::Chart;
use crate::amss::model::Model;
use crate::amss::queue::submit;
use crate::amss::rhs::RightHandSide;
use crate::amss::scheme::{TETRAD, scheme};
use crate::amss::symbols::fortran::models::MaxwellArrays;
use crate::amss::symbols::fortran::output;
use crate::amss::symbols::{arguments, rhs};
use crate::entry::{entry, entry_or_exit};

/// The 18 Christoffel symbols and the Ricci tensor.
const CURVATURE_ARRAYS: usize = 24;
const CONSTRAINT_ARRAYS: usize = 7;
/// BSSN's, the scalar field and its momentum.
const SCALAR_FIELDS: usize = GEOMETRY + 2;

/// A block of one of the shell's patches, with the map of its coordinates.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_amss_shell_block {
    /// Its three extents.
    pub shape: *const c_int,
    /// Its coordinates: two angles, and the radius.
    pub axes: [*const f64; 3],
    /// 30 arrays: x, y and z, the three derivatives of each coordinate, and the six second derivatives of each.
    pub map: *const *const f64,
    /// 0 for no mirror, 1 for one in z, and 2 for all three.
    pub symmetry: c_int,
    /// The host's `sst`: 0 and 1 for +z and -z, 2 and 3 for x, and 4 and 5 for y.
    pub patch: c_int,
}

/// A block of a shell, checked.
struct Block<'a> {
    chart: Chart,
    geometry: Geometry,
    map: &'a [*const f64],
}

impl Block<'_> {
    /// # Safety
    /// `block` is null or a whole record, with its extents, their coordinates and 30 pointers.
    unsafe fn read(block: *const gridgraft_amss_shell_block) -> Result<Self> {
        // SAFETY: it is null or a whole record.
        let block = unsafe { value("block", block) }?;
        let chart = Chart::of_patch(block.patch)?;
        // SAFETY: the block has three extents, and each axis that many coordinates.
        let mut geometry =
            unsafe { arguments::geometry(block.shape, block.axes, &block.symmetry) }?.curvilinear();
        geometry.mirrors = chart.along_axes(geometry.mirrors, false);
        // SAFETY: the map is null or has that many pointers.
        Ok(Self { chart, geometry, map: unsafe { array("map", block.map, MAP_ARRAYS) }? })
    }

    /// Computes a right-hand side, from the state and from those of its sources that come before the map.
    ///
    /// # Safety
    /// Each pointer is null or a field of the block.
    unsafe fn evaluate(
        &self,
        model: Model,
        time: Option<f64>,
        dissipation: f64,
        [state, sources]: [&[*const f64]; 2],
        outputs: &[*mut f64],
    ) -> Result {
        ensure!(dissipation.is_finite(), "the dissipation is {dissipation}, but must be finite");
        // The shell takes its steps with the coarsest level.
        let moment = time.map(|time| Moment { time, level: 0 });
        let call = RightHandSide { model, chart: self.chart, geometry: self.geometry, dissipation, moment };
        // SAFETY: the caller's contract, and that of `read` for the map.
        unsafe { rhs::evaluate(call, state, &[sources, self.map].concat(), outputs) }
    }

    /// Computes the one output of an analysis. `inputs` are its fields and its sources, without the map.
    ///
    /// # Safety
    /// Each list is null or has a field of the block for each of the system's.
    unsafe fn analyse<const N: usize>(
        &self,
        cartesian: &'static System,
        parameters: Vec<f64>,
        inputs: *const *const f64,
        names: [&str; N],
        results: *const *mut f64,
    ) -> Result {
        let system = cartesian.curvilinear();
        let signs = system.signs().into_iter().map(|signs| self.chart.signs(signs)).collect();
        let discretisation = scheme()?.discretisation();
        let equations = Equations { system, discretisation, dissipation: 0.0, parameters, signs };
        // SAFETY: the caller's contract.
        unsafe {
            let inputs = array("inputs", inputs, cartesian.fields.len() + cartesian.sources)?;
            let results = value("results", results.cast::<[*mut f64; N]>())?;
            output::submit_output(self.geometry, equations, 0, &[inputs, self.map].concat(), names, results)
        }
    }
}

/// Does the work of `compute_rhs_bssn_` on a block of the shell, with the same result for a NaN. Advection is centred,
/// and the trace of A's rate is taken out. Only messages use `time`.
///
/// `state` and `rates` list 24 arrays, `matter` 10, `curvature` 24 and `constraints` 7, in the order of that symbol.
/// `constraints` may be NULL.
///
/// # Safety
/// The lists have those lengths, and each array has the block's shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_shell_rates(
    block: *const gridgraft_amss_shell_block,
    time: f64,
    dissipation: f64,
    state: *const *const f64,
    matter: *const *const f64,
    rates: *const *mut f64,
    curvature: *const *mut f64,
    constraints: *const *mut f64,
) -> c_int {
    // SAFETY: the caller's contract.
    entry("gridgraft_amss_shell_rates", || unsafe {
        let outputs = [array("rates", rates, GEOMETRY)?, &diagnostics(curvature, constraints)?].concat();
        let (state, matter) =
            (array("state", state, GEOMETRY)?, array("matter", matter, Matter::Given.sources())?);
        Block::read(block)?.evaluate(Model::Bssn, Some(time), dissipation, [state, matter], &outputs)
    })
}

/// As `gridgraft_amss_shell_rates`, for `compute_rhs_bssn_escalar_`. `state` and `rates` list 26 arrays, and `matter` is
/// written. The dissipation is along the block's own axes.
///
/// # Safety
/// The lists have those lengths, and each array has the block's shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_shell_scalar_rates(
    block: *const gridgraft_amss_shell_block,
    time: f64,
    dissipation: f64,
    state: *const *const f64,
    matter: *const *mut f64,
    rates: *const *mut f64,
    curvature: *const *mut f64,
    constraints: *const *mut f64,
) -> c_int {
    // SAFETY: the caller's contract.
    entry("gridgraft_amss_shell_scalar_rates", || unsafe {
        let (state, rates) = (array("state", state, SCALAR_FIELDS)?, array("rates", rates, SCALAR_FIELDS)?);
        let outputs =
            [rates, array("matter", matter, Matter::Given.sources())?, &diagnostics(curvature, constraints)?]
                .concat();
        Block::read(block)?.evaluate(Model::Scalar, Some(time), dissipation, [state, &[]], &outputs)
    })
}

/// Does the work of `compute_rhs_empart_` on a block of the shell, with centred advection. `inputs` lists that symbol's
/// 24 input fields, and `outputs` its 18 others.
///
/// # Safety
/// The lists have those lengths, and each array has the block's shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_shell_maxwell_rates(
    block: *const gridgraft_amss_shell_block,
    dissipation: f64,
    inputs: *const *const f64,
    outputs: *const *mut f64,
) -> c_int {
    // SAFETY: the caller's contract.
    entry("gridgraft_amss_shell_maxwell_rates", || unsafe {
        let arrays = MaxwellArrays::new(value("inputs", inputs.cast())?, value("outputs", outputs.cast())?);
        let inputs = [&arrays.state[..], &arrays.sources];
        Block::read(block)?.evaluate(Model::Maxwell, None, dissipation, inputs, &arrays.outputs)
    })
}

/// The arrays of the curvature, and then those of the constraints unless their list is null.
///
/// # Safety
/// Each list is null or has its length.
unsafe fn diagnostics(curvature: *const *mut f64, constraints: *const *mut f64) -> Result<Vec<*mut f64>> {
    // SAFETY: the caller's contract.
    unsafe {
        let mut arrays = array("curvature", curvature, CURVATURE_ARRAYS)?.to_vec();
        if !constraints.is_null() {
            arrays.extend(array("constraints", constraints, CONSTRAINT_ARRAYS)?);
        }
        Ok(arrays)
    }
}

/// Sets `rate` on the faces of a block that lie at the shell's `inner` and `outer` radius: to 0 on the first, and
/// on the second to that of `field` as an outgoing wave. An error is handled as in a Fortran symbol.
///
/// # Safety
/// `shape` has three extents, `axes` three lists of that many coordinates, and each array the block's shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_shell_boundary(
    shape: *const c_int,
    axes: *const *const f64,
    inner: f64,
    outer: f64,
    speed: f64,
    field: *const f64,
    rate: *mut f64,
) {
    entry_or_exit("gridgraft_amss_shell_boundary", || {
        ensure!(speed.is_finite(), "the speed is {speed}, but must be finite");
        ensure!(
            inner <= outer,
            "the radii are {inner} and {outer}, but must be the inner and then the outer"
        );
        // SAFETY: there are three extents, and three axes with that many coordinates.
        let geometry = unsafe { arguments::geometry(shape, value("axes", axes.cast())?, &0) }?.curvilinear();
        let on_radii = geometry.faces_on([inner, inner, inner, outer, outer, outer]);
        let faces = Faces { low: [false, false, on_radii.low[2]], high: [false, false, on_radii.high[2]] };
        let boundary = Radiation { geometry, centring: scheme()?.centring, faces, speed, signs: [1.0; 3] };
        // SAFETY: each field is a block of those extents.
        let array = |name, pointer| unsafe { host_array(name, pointer, geometry.shape.points()) };
        submit(Op::Radiate { boundary, field: array("field", field)?, rate: array("rate", rate)? })
    });
}

/// Does the work of `getnp4_` on a block of the shell. `inputs` lists that symbol's 38 arrays, and `results` its two.
/// An error is handled as there.
///
/// # Safety
/// The lists have those lengths, and each array has the block's shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_shell_psi4(
    block: *const gridgraft_amss_shell_block,
    inputs: *const *const f64,
    results: *const *mut f64,
) {
    // SAFETY: the caller's contract.
    entry_or_exit("gridgraft_amss_shell_psi4", || unsafe {
        // The map has the host's own positions, so none needs to be mended near the z axis.
        let parameters = tetrad_parameters([0.0; 3], [0.0; 3], TETRAD.get()?);
        Block::read(block)?.analyse(
            &PSI4,
            parameters,
            inputs,
            ["the real part", "the imaginary part"],
            results,
        )
    });
}

/// Does the work of `admmass_bssn_` on a block of the shell. `inputs` lists that symbol's 17 arrays, and `results` its
/// three. An error is handled as there.
///
/// # Safety
/// The lists have those lengths, and each array has the block's shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_amss_shell_mass(
    block: *const gridgraft_amss_shell_block,
    inputs: *const *const f64,
    results: *const *mut f64,
) {
    // SAFETY: the caller's contract.
    entry_or_exit("gridgraft_amss_shell_mass", || unsafe {
        let parameters = vec![0.0; Parameter::COUNT];
        Block::read(block)?.analyse(&MASS, parameters, inputs, ["massx", "massy", "massz"], results)
    });
}
