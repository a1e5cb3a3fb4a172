//! The BSSN equations on whole fields, on whichever back end holds them.
//!
//! On a GPU these functions only queue their work.

mod host;
mod physics;
mod scan;

pub use gridgraft_kernels::bssn::Diagnostic;
use gridgraft_kernels::bssn::fields::{MAX_FIELDS, METRIC};
use gridgraft_kernels::bssn::pointwise::RungeKutta;

pub use gridgraft_kernels::bssn::weyl::{WEYL_FIELDS, WEYL_PARITY, psi4};
pub use host::right_hand_side;
pub use physics::{BlackHoles, Physics, set_damping};
pub use scan::all_zero;

use crate::Backend;
use crate::cpu;
use crate::cpu::bssn::Inputs;
use crate::cuda;
use crate::grid::{Faces, Fields, Grid};
use gridgraft_runtime::Result;
use gridgraft_runtime::settings;

/// Some equations on a block.
#[derive(Clone, Copy, Debug)]
pub struct Problem {
    /// The block.
    pub grid: Grid,
    /// The equations.
    pub physics: Physics,
}

/// The radiative outer boundary.
#[derive(Clone, Copy, Debug)]
pub struct Radiation {
    /// Where it is.
    pub faces: Faces,
    /// The speed of each field. A field with no speed keeps its own rate.
    pub speed: [f64; MAX_FIELDS],
    /// The signs of each field under the mirrors.
    pub parity: [[f64; 3]; MAX_FIELDS],
}

/// What a Runge-Kutta stage does with the rates.
#[derive(Clone, Copy, Debug)]
pub struct Update<'a> {
    /// Which stage it is.
    pub stage: RungeKutta,
    /// The whole time step.
    pub dt: f64,
    /// The least stored value of χ.
    pub chi_floor: f64,
    /// The state at the start of the step.
    pub start: &'a Fields,
    /// The outer boundary, if it is radiative.
    pub radiation: Option<&'a Radiation>,
    /// The faces that do not evolve.
    pub frozen: Faces,
    /// The state that those faces are copied from.
    pub frozen_values: &'a Fields,
}

impl Problem {
    /// Panics unless the arrays are the ones that the back ends will take them for.
    fn assert_fits<'a>(&self, states: impl IntoIterator<Item = &'a Fields>, sources: Option<&Fields>) {
        let holds =
            |fields: &Fields, count: usize| fields.shape() == self.grid.shape && fields.count() >= count;
        let matter = self.physics.matter;
        assert!(states.into_iter().all(|state| holds(state, matter.fields())));
        assert!(sources.map_or(matter.sources() == 0, |sources| holds(sources, matter.sources())));
    }

    /// Calls `work` with the arrays that the equations read, which must be on the CPU.
    fn with_inputs<T>(&self, state: &Fields, sources: Option<&Fields>, work: impl FnOnce(Inputs) -> T) -> T {
        let sources = sources.map(Fields::slices).unwrap_or_default();
        let matter = self.physics.matter;
        work(Inputs { state: &state.slices()[..matter.fields()], sources: &sources[..matter.sources()] })
    }
}

/// Gives the metric a unit determinant and takes the trace out of A, in place.
pub fn enforce(state: &mut Fields) -> Result {
    match state.backend() {
        Backend::Cpu => {
            let tensors: Vec<_> = state.slices_mut().into_iter().skip(METRIC).take(12).collect();
            cpu::pointwise::enforce(settings()?.isa, tensors.try_into().expect("a state has a metric and A"));
            Ok(())
        }
        Backend::Cuda(device) => cuda::bssn::enforce(device, state),
    }
}

/// Takes one stage from `input` to `output`: the rates, the radiative boundary, the update, the floor
/// on χ and the frozen faces. `sum` is the running sum of the slopes.
pub fn advance(
    problem: &Problem,
    input: &Fields,
    sources: Option<&Fields>,
    update: &Update,
    sum: &mut Fields,
    output: &mut Fields,
) -> Result {
    problem.assert_fits([input, update.start, update.frozen_values, sum, output], sources);
    match input.backend() {
        Backend::Cpu => problem.with_inputs(input, sources, |inputs| {
            cpu::bssn::advance(
                settings()?.isa,
                problem,
                inputs,
                update,
                sum.slices_mut(),
                output.slices_mut(),
            )
        }),
        Backend::Cuda(device) => cuda::bssn::advance(device, problem, input, sources, update, sum, output),
    }
}

/// Computes `what` at every point of a state.
pub fn diagnose(
    problem: &Problem,
    what: Diagnostic,
    state: &Fields,
    sources: Option<&Fields>,
) -> Result<Fields> {
    problem.assert_fits([state], sources);
    let matter = problem.physics.matter;
    let slots = what.slots(matter);
    let mut results = Fields::new(state.backend(), state.shape(), slots.len())?;
    match state.backend() {
        Backend::Cpu => problem.with_inputs(state, sources, |inputs| {
            cpu::bssn::evaluate(
                settings()?.isa,
                problem,
                inputs,
                &what.steps(matter),
                slots,
                results.slices_mut(),
            )
        }),
        Backend::Cuda(device) => cuda::bssn::diagnose(device, problem, what, state, sources, &mut results),
    }?;
    Ok(results)
}
