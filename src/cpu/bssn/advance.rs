//! One Runge-Kutta stage, in a single sweep.

use gridgraft_kernels::bssn::fields::CHI;
use gridgraft_kernels::bssn::{Slot, Step};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::Inputs;
use super::chain::Chain;
use crate::bssn::{Problem, Update};
use crate::cpu::boundary::Wave;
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
    let steps = Step::rates(physics.matter, physics.scheme.gauge);
    let chain = Chain::new(isa, problem, inputs.sources, &steps, (0..count).map(Slot::Rate).collect());
    let (start, frozen_values) = (update.start.slices(), update.frozen_values.slices());
    let outputs = sum.into_iter().take(count).chain(output).collect();

    inputs.sweep(isa, problem, &[inputs.sources, &start].concat()).run(outputs, |row, workspace, outputs| {
        chain.evaluate(row, workspace);
        let frozen = update.frozen.within(grid.shape, row.start, row.points.len());
        for field in 0..count {
            let values = workspace.result(field, row);
            if let Some(radiation) = update.radiation.filter(|radiation| radiation.speed[field] != 0.0) {
                let (speed, parity) = (radiation.speed[field], radiation.parity[field]);
                let wave = Wave {
                    grid,
                    centring: physics.scheme.centring,
                    field: inputs.state[field],
                    speed,
                    parity,
                };
                wave.set_rates(isa, radiation.faces, row.start, values);
            }
            let (start, floor) = (
                &start[field][row.points.clone()],
                if field == CHI { update.chi_floor } else { f64::NEG_INFINITY },
            );
            dispatch!(isa, |simd| step(simd, update, floor, start, outputs.get(field), values));
            let frozen_values = &frozen_values[field][row.points.clone()];
            frozen.clone().for_each(|i| values[i] = frozen_values[i]);
            outputs.get(count + field).copy_from_slice(values);
        }
    })
}

/// Adds the slopes in `values` to `sum`, and replaces them with the stage's result.
#[inline(always)]
fn step<S: Simd>(simd: S, update: &Update, floor: f64, start: &[f64], sum: &mut [f64], values: &mut [f64]) {
    let (stage, lanes) = (update.stage, F64::<S>::LANES);
    let (weight, dt, floor) = (
        F64::splat(simd, stage.weight),
        F64::splat(simd, stage.fraction * update.dt),
        F64::splat(simd, floor),
    );
    for ((start, sum), values) in start.chunks(lanes).zip(sum.chunks_mut(lanes)).zip(values.chunks_mut(lanes))
    {
        let slope = F64::load_partial(simd, values);
        let total = if stage.first { slope } else { weight.mul_add(slope, F64::load_partial(simd, sum)) };
        if !stage.last {
            total.store_partial(sum);
        }
        let result = dt.mul_add(if stage.last { total } else { slope }, F64::load_partial(simd, start));
        F64::select(result.less(floor), floor, result).store_partial(values);
    }
}
