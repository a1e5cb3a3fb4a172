//! One Runge-Kutta stage, in a single sweep.

use gridgraft_kernels::bssn::fields::CHI;
use gridgraft_kernels::bssn::{Slot, Step};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::Inputs;
use super::chain::Chain;
use crate::bssn::{Problem, Update};
use crate::cpu::boundary::{Boundary, Wave};
use crate::grid::Faces;
use crate::runtime::Result;

/// See [`crate::bssn::advance`].
pub fn advance<'a>(
    isa: Isa,
    problem: &Problem,
    inputs: Inputs,
    update: &Update,
    sum: Vec<&'a mut [f64]>,
    output: Vec<&'a mut [f64]>,
) -> Result {
    let Problem { grid, physics } = problem;
    let count = physics.matter.fields();
    let rates = Vec::from_iter((0..count).map(Slot::Rate));
    let chain = Chain::new(isa, problem, inputs, &Step::rates(physics.matter, physics.scheme.gauge), &rates);
    let (start, frozen_values) = (update.start.slices(), update.frozen_values.slices());
    let outputs = sum.into_iter().zip(output).take(count).flat_map(<[_; 2]>::from).collect();

    let faces = update.radiation.map(|radiation| radiation.faces).unwrap_or_default();
    let boundary = Boundary::new(grid, physics.scheme.centring, faces);
    let wave = |field: usize| {
        let (speed, parity) = update.radiation.map(|r| (r.speed[field], r.parity[field]))?;
        (speed != 0.0).then_some((field, Wave { field: inputs.state[field], speed, parity }))
    };
    let (radiated, waves): (Vec<_>, Vec<_>) = (0..count).filter_map(wave).unzip();

    inputs.sweep(isa, problem, &[inputs.sources, &start].concat()).run(outputs, |row, workspace, outputs| {
        let len = row.points.len();
        chain.evaluate(row, workspace);
        boundary.rates(isa, &waves, row.start, len, |wave, i, rate| {
            workspace.result(radiated[wave], row)[i] = rate
        });
        dispatch!(isa, |simd| {
            for field in 0..count {
                let floor = if field == CHI { update.chi_floor } else { f64::NEG_INFINITY };
                let start = &start[field][row.points.clone()];
                step(simd, update, floor, start, workspace.result(field, row), outputs.pair(field));
            }
        });
        let frozen = update.frozen.within(grid.shape, row.start, len);
        for field in (0..count).filter(|_| update.frozen != Faces::default()) {
            let ([_, output], values) = (outputs.pair(field), &frozen_values[field][row.points.clone()]);
            frozen.clone().for_each(|i| output[i] = values[i]);
        }
    })
}

/// Adds `slopes` to `sum`, and writes the stage's result.
#[inline(always)]
fn step<S: Simd>(
    simd: S,
    update: &Update,
    floor: f64,
    start: &[f64],
    slopes: &[f64],
    [sum, output]: [&mut [f64]; 2],
) {
    let (stage, lanes, len) = (update.stage, F64::<S>::LANES, slopes.len());
    let (weight, dt) = (F64::splat(simd, stage.weight), F64::splat(simd, stage.fraction * update.dt));
    let (floor, start, sum, output) =
        (F64::splat(simd, floor), &start[..len], &mut sum[..len], &mut output[..len]);
    for x in (0..len).step_by(lanes) {
        let slope = F64::load_partial(simd, &slopes[x..]);
        let total =
            if stage.first { slope } else { weight.mul_add(slope, F64::load_partial(simd, &sum[x..])) };
        if !stage.last {
            total.store_partial(&mut sum[x..]);
        }
        let result = dt.mul_add(if stage.last { total } else { slope }, F64::load_partial(simd, &start[x..]));
        F64::select(result.less(floor), floor, result).store_partial(&mut output[x..]);
    }
}
