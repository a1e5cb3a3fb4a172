//! One Runge-Kutta stage, in a single sweep.

use std::ptr;

use gridgraft_kernels::bssn::Step;
use gridgraft_kernels::bssn::fields::CHI;
use gridgraft_simd::{Isa, dispatch};

use super::Inputs;
use super::ahead::fetch_row;
use super::chain::Chain;
use super::row::Row;
use crate::bssn::{Problem, Update};
use crate::cpu::boundary::{Boundary, Wave};
use crate::cpu::stage::{Slope, take_stage};
use crate::grid::Fields;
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
    let [start, frozen_values] = [update.start, update.frozen_values].map(|state| State::new(state, inputs));
    let outputs = sum.into_iter().zip(output).take(count).flat_map(<[_; 2]>::from).collect();

    let faces = update.radiation.map(|radiation| radiation.faces).unwrap_or_default();
    let boundary = Boundary::new(grid, physics.scheme.centring, faces);
    let wave = |field: usize| {
        let (speed, parity) = update.radiation.map(|r| (r.speed[field], r.parity[field]))?;
        (speed != 0.0).then_some((field, Wave { field: inputs.state[field], speed, parity }))
    };
    let (radiated, waves): (Vec<_>, Vec<_>) = (0..count).filter_map(wave).unzip();

    let also_read = [inputs.sources, start.arrays()].concat();
    inputs.sweep(isa, problem, &also_read).run(outputs, |row, workspace, outputs| {
        let len = row.points.len();
        chain.evaluate(row, workspace);
        boundary
            .rates(isa, &waves, row.start, len, |wave, i, rate| workspace.set_rate(radiated[wave], i, rate));
        let frozen = update.frozen.stretches(grid.shape, row.start, len);
        dispatch!(isa, |simd| {
            for field in 0..count {
                if field + 1 < count {
                    let [algebra, transport] = workspace.rate(field + 1);
                    let [sum, output] = outputs.pair(field + 1);
                    for array in [start.along(row, field + 1), algebra, transport, sum, output] {
                        fetch_row(&array[..len]);
                    }
                }
                let floor = if field == CHI { update.chi_floor } else { f64::NEG_INFINITY };
                let (slope, [sum, output]) = (Slope::Apart(workspace.rate(field)), outputs.pair(field));
                take_stage(
                    simd,
                    update.stage,
                    update.dt,
                    floor,
                    start.along(row, field),
                    slope,
                    [sum, output],
                );
                for points in frozen.iter().filter(|points| !points.is_empty()) {
                    match (&mut output[points.clone()], &frozen_values.along(row, field)[points.clone()]) {
                        ([point], [value]) => *point = *value,
                        (stretch, values) => stretch.copy_from_slice(values),
                    }
                }
            }
        });
    })
}

/// A state that the update reads.
enum State<'a> {
    /// The stage's own input. Its arrays have left the cache by now, but the tile holds their values.
    Input,
    Other(Vec<&'a [f64]>),
}

impl<'a> State<'a> {
    fn new(fields: &'a Fields, inputs: Inputs) -> Self {
        let arrays = fields.slices();
        if ptr::eq(arrays[0], inputs.state[0]) { Self::Input } else { Self::Other(arrays) }
    }

    /// The arrays that must be fetched for it.
    fn arrays(&self) -> &[&'a [f64]] {
        match self {
            Self::Input => &[],
            Self::Other(arrays) => arrays,
        }
    }

    #[inline(always)]
    fn along(&self, row: &Row<'a>, field: usize) -> &[f64] {
        match self {
            Self::Input => row.values(field),
            Self::Other(arrays) => &arrays[field][row.points.clone()],
        }
    }
}
