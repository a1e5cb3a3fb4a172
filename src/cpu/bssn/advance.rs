//! One Runge-Kutta stage, in a single sweep.

use std::ptr;

use gridgraft_kernels::bssn::Step;
use gridgraft_kernels::bssn::fields::CHI;
use gridgraft_simd::{Isa, dispatch};

use super::Inputs;
use super::chain::Chain;
use crate::bssn::{Problem, Update};
use crate::cpu::boundary::{Boundary, Wave};
use crate::cpu::stage::{Slope, take_stage};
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
    let chain = Chain::new(isa, problem, inputs, &Step::rates(physics.matter, physics.scheme.gauge));
    let (start, frozen_values) = (update.start.slices(), update.frozen_values.slices());
    let follows_input = ptr::eq(frozen_values[0], inputs.state[0]);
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
            workspace.rate(radiated[wave], row)[i] = rate
        });
        dispatch!(isa, |simd| {
            for field in 0..count {
                let floor = if field == CHI { update.chi_floor } else { f64::NEG_INFINITY };
                let start = &start[field][row.points.clone()];
                let slope = Slope::Apart(workspace.rate(field, row));
                take_stage(simd, update.stage, update.dt, floor, start, slope, outputs.pair(field));
            }
        });
        let frozen = update.frozen.stretches(grid.shape, row.start, len);
        for points in frozen.iter().filter(|points| !points.is_empty()) {
            for (field, values) in frozen_values.iter().enumerate().take(count) {
                match &mut outputs.get(2 * field + 1)[points.clone()] {
                    // The input's values are at hand, but its arrays have left the cache.
                    [point] if follows_input => *point = workspace.value(field, points.start),
                    output => output.copy_from_slice(&values[row.points.clone()][points.clone()]),
                }
            }
        }
    })
}
