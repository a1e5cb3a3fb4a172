//! The right-hand side on the host's own arrays.

use gridgraft_kernels::bssn::fields::{DRIVER, GEOMETRY};
use gridgraft_kernels::bssn::pointwise::STAGES;
use gridgraft_kernels::bssn::{Diagnostic, Slot, Step};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::{Problem, Update, advance, diagnose};
use crate::cpu::bssn::Inputs;
use crate::grid::{Faces, Fields};
use crate::runtime::{Backend, BackendChoice, Result, backend, launcher, settings, threads};
use crate::{cpu, cuda, ensure};

/// Under `auto`, more ranks than this on one GPU do better on their own cores: the bus is the limit.
const MOST_RANKS_PER_GPU: usize = 16;

/// Writes the 24 rates, the 24 arrays of [`Diagnostic::Curvature`] and, if there are 7 more outputs,
/// the constraints. A state that has blown up is refused.
pub fn right_hand_side(problem: &Problem, inputs: Inputs, outputs: Vec<&mut [f64]>) -> Result {
    let (isa, physics) = (settings()?.isa, &problem.physics);
    refuse_nan(isa, problem, &inputs.state[..DRIVER])?;
    let wanted =
        &[Diagnostic::Curvature, Diagnostic::Constraints][..1 + usize::from(outputs.len() > 2 * GEOMETRY)];
    match place()? {
        Backend::Cpu => {
            let mut steps = Step::rates(physics.matter, physics.scheme.gauge);
            steps.extend(wanted.contains(&Diagnostic::Constraints).then_some(Step::Constraints));
            let results = (0..GEOMETRY)
                .map(Slot::Rate)
                .chain(wanted.iter().flat_map(|what| what.slots(physics.matter)));
            cpu::bssn::evaluate(isa, problem, inputs, &steps, results.collect(), outputs)
        }
        gpu => through(gpu, problem, inputs, wanted, outputs),
    }
}

fn place() -> Result<Backend> {
    let crowded = |gpus: usize| launcher::local_ranks().div_ceil(gpus) > MOST_RANKS_PER_GPU;
    if settings()?.backend == BackendChoice::Auto && cuda::device_count().is_ok_and(crowded) {
        return Ok(Backend::Cpu);
    }
    backend()
}

fn through(
    gpu: Backend,
    problem: &Problem,
    inputs: Inputs,
    wanted: &[Diagnostic],
    outputs: Vec<&mut [f64]>,
) -> Result {
    let shape = problem.grid.shape;
    let (state, sources) =
        (Fields::from_host(gpu, shape, inputs.state)?, Fields::from_host(gpu, shape, inputs.sources)?);
    // After a first stage, the running sum is the rate itself.
    let mut rates = Fields::new(gpu, shape, GEOMETRY)?;
    let (start, frozen) = (&state, Faces::default());
    let update = Update {
        stage: STAGES[0],
        dt: 0.0,
        chi_floor: 0.0,
        start,
        radiation: None,
        frozen,
        frozen_values: start,
    };
    advance(problem, &state, Some(&sources), &update, &mut rates, &mut Fields::new(gpu, shape, GEOMETRY)?)?;

    let diagnostics = wanted.iter().map(|&what| diagnose(problem, what, &state, Some(&sources)));
    let results = [Ok(rates)].into_iter().chain(diagnostics).collect::<Result<Vec<_>>>()?;
    let mut outputs = outputs.into_iter();
    results.iter().try_for_each(|fields| fields.download((0..fields.count()).zip(&mut outputs)))
}

/// Fails if the sum of the fields is NaN, which is how AMSS-NCKU notices that a run has blown up.
fn refuse_nan(isa: Isa, problem: &Problem, fields: &[&[f64]]) -> Result {
    const WORTH_THREADS: usize = 1 << 13;
    let mut sums = vec![0.0; fields.len()];
    let group = if problem.grid.shape.points() < WORTH_THREADS { fields.len() } else { 1 };
    threads::for_each(fields.chunks(group).zip(sums.chunks_mut(group)), |(fields, sums)| {
        fields.iter().zip(sums).for_each(|(field, sum)| *sum = dispatch!(isa, |simd| total(simd, field)));
    });
    let first_nan = || {
        let found = fields
            .iter()
            .enumerate()
            .find_map(|(field, values)| Some((field, values.iter().position(|v| !v.is_finite())?)));
        found.map_or("their sum overflows".into(), |(field, index)| {
            let (name, point) = (problem.physics.matter.name(field), problem.grid.shape.point(index));
            format!("{name} is {} at index {point:?}, counted from 0", fields[field][index])
        })
    };
    ensure!(!sums.iter().sum::<f64>().is_nan(), "the fields have blown up: {}", first_nan());
    Ok(())
}

#[inline(always)]
fn total<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let lanes = F64::<S>::LANES;
    let (mut sums, groups) = ([F64::splat(simd, 0.0); 4], values.chunks_exact(4 * lanes));
    let rest: f64 = groups.remainder().iter().sum();
    for group in groups {
        for n in 0..4 {
            sums[n] = sums[n] + F64::load(simd, &group[n * lanes..]);
        }
    }
    rest + (sums[0] + sums[1] + sums[2] + sums[3]).lanes().iter().sum::<f64>()
}
