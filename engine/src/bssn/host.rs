//! The right-hand side on the host's own arrays.

use gridgraft_kernels::bssn::fields::GEOMETRY;
use gridgraft_kernels::bssn::pointwise::STAGES;
use gridgraft_kernels::bssn::{Diagnostic, Matter, Slot, Step};
use gridgraft_runtime::{BackendChoice, Result, launcher, settings};

use super::scan::{all_zero, refuse_nan};
use super::{Physics, Problem, Update, advance, diagnose};
use crate::cpu::bssn::Inputs;
use crate::grid::{Faces, Fields};
use crate::{Backend, cpu, cuda};

/// Under `auto`, more ranks than this on one GPU do better on their own cores: the bus is the limit.
const MOST_RANKS_PER_GPU: usize = 16;

/// Writes the 24 rates, the 24 arrays of [`Diagnostic::Curvature`] and, if there are 7 more outputs,
/// the constraints. A state that has blown up is refused.
pub fn right_hand_side(
    placement: &crate::Placement,
    problem: &Problem,
    inputs: Inputs,
    outputs: Vec<&mut [f64]>,
) -> Result {
    let with_constraints = outputs.len() > 2 * GEOMETRY;
    match place(placement)? {
        Backend::Cpu => on_cpu(problem, inputs, with_constraints, outputs),
        gpu => on_gpu(gpu, problem, inputs, with_constraints, outputs),
    }
}

fn place(placement: &crate::Placement) -> Result<Backend> {
    let crowded = |gpus: usize| launcher::local_ranks().div_ceil(gpus) > MOST_RANKS_PER_GPU;
    if settings()?.backend == BackendChoice::Auto && cuda::device_count().is_ok_and(crowded) {
        return Ok(Backend::Cpu);
    }
    placement.backend()
}

/// Matter that is all zero takes less time to scan, one array after another, than to sweep over.
fn on_cpu(problem: &Problem, inputs: Inputs, with_constraints: bool, outputs: Vec<&mut [f64]>) -> Result {
    let (problem, inputs) = if all_zero(inputs.sources) {
        (&in_vacuum(problem), Inputs { sources: &[], ..inputs })
    } else {
        (problem, inputs)
    };
    let Physics { matter, scheme, .. } = problem.physics;
    let mut steps = Step::rates(matter, scheme.gauge);
    let mut results =
        Vec::from_iter((0..GEOMETRY).map(Slot::Rate).chain(Diagnostic::Curvature.slots(matter)));
    if with_constraints {
        steps.push(Step::Constraints);
        results.extend(Diagnostic::Constraints.slots(matter));
    }
    refuse_nan(problem, inputs.state)?;
    cpu::bssn::evaluate(settings()?.isa, problem, inputs, &steps, results, outputs)
}

/// The bus is the limit. So zeros do not cross it, and the CPU scans the arrays while kernels run.
fn on_gpu(
    gpu: Backend,
    problem: &Problem,
    inputs: Inputs,
    with_constraints: bool,
    outputs: Vec<&mut [f64]>,
) -> Result {
    let shape = problem.grid.shape;
    let state = Fields::from_host(gpu, shape, inputs.state)?;
    let curvature = diagnose(&in_vacuum(problem), Diagnostic::Curvature, &state, None)?;
    let mut sources = Fields::new(gpu, shape, inputs.sources.len())?;
    if all_zero(inputs.sources) {
        sources.clear()?;
    } else {
        sources.upload(inputs.sources.iter().copied().enumerate())?;
    }
    let mut results = vec![rates(problem, &state, &sources)?, curvature];
    if with_constraints {
        results.push(diagnose(problem, Diagnostic::Constraints, &state, Some(&sources))?);
    }
    refuse_nan(problem, inputs.state)?;
    Fields::download_all(&results, outputs)
}

fn in_vacuum(problem: &Problem) -> Problem {
    Problem { physics: Physics { matter: Matter::Vacuum, ..problem.physics }, ..*problem }
}

/// After a first stage, the running sum is the rate itself.
fn rates(problem: &Problem, state: &Fields, sources: &Fields) -> Result<Fields> {
    let room = || Fields::new(state.backend(), state.shape(), GEOMETRY);
    let update = Update {
        stage: STAGES[0],
        dt: 0.0,
        chi_floor: 0.0,
        start: state,
        radiation: None,
        frozen: Faces::default(),
        frozen_values: state,
    };
    let mut sum = room()?;
    advance(problem, state, Some(sources), &update, &mut sum, &mut room()?)?;
    Ok(sum)
}
