//! One Runge-Kutta stage, in a single sweep.

use std::ops::Range;
use std::ptr;

use gridgraft_kernels::bssn::Step;
use gridgraft_kernels::bssn::fields::CHI;
use gridgraft_runtime::Result;
use gridgraft_simd::{Isa, dispatch};

use super::Inputs;
use super::chain::Chain;
use super::row::Row;
use super::wishes::fetch_row;
use crate::bssn::{Problem, Update};
use crate::cpu::boundary::{Boundary, Wave};
use crate::cpu::stage::{Slope, take_stage};
use crate::grid::Fields;

/// See [`crate::bssn::advance`].
pub fn advance<'a>(
    isa: Isa,
    problem: &Problem,
    inputs: Inputs,
    update: &Update,
    mut sum: Vec<&'a mut [f64]>,
    mut output: Vec<&'a mut [f64]>,
) -> Result {
    let Problem { grid, physics } = problem;
    let count = physics.matter.fields();
    let chain = Chain::new(isa, problem, inputs, &Step::rates(physics.matter, physics.scheme.gauge));
    let [start, frozen_values] = [update.start, update.frozen_values].map(|state| State::new(state, inputs));
    sum.truncate(count);
    output.truncate(count);

    let faces = update.radiation.map(|radiation| radiation.faces).unwrap_or_default();
    let boundary = Boundary::new(grid, physics.scheme.centring, faces);
    let wave = |field: usize| {
        let (speed, parity) = update.radiation.map(|r| (r.speed[field], r.parity[field]))?;
        (speed != 0.0).then_some((field, Wave { field: inputs.state[field], speed, parity }))
    };
    let (radiated, waves): (Vec<_>, Vec<_>) = (0..count).filter_map(wave).unzip();

    inputs.sweep(isa, problem, start.arrays()).run(sum, output, |row, workspace, outputs| {
        let len = row.points.len();
        chain.evaluate(row, workspace);
        boundary
            .rates(isa, &waves, row.start, len, |wave, i, rate| workspace.set_rate(radiated[wave], i, rate));
        let frozen = update.frozen.stretches(grid.shape, row.start, len);
        dispatch!(isa, |simd| {
            for field in 0..count {
                let next = field + 1;
                if next < count {
                    fetch_row(start.along(row, next));
                    outputs.fetch(next);
                    outputs.fetch(count + next);
                }
                let floor = if field == CHI { update.chi_floor } else { f64::NEG_INFINITY };
                let (start, slope) = (start.along(row, field), Slope::Apart(workspace.rate(field)));
                outputs.with_pair(
                    simd,
                    field,
                    #[inline(always)]
                    |[sum, output]| {
                        take_stage(simd, update.stage, update.dt, floor, start, slope, [sum, output]);
                        copy_stretches(&frozen, frozen_values.along(row, field), output);
                    },
                );
            }
        });
    })
}

#[inline(always)]
fn copy_stretches(stretches: &[Range<usize>], source: &[f64], target: &mut [f64]) {
    for points in stretches.iter().filter(|points| !points.is_empty()) {
        match (&mut target[points.clone()], &source[points.clone()]) {
            ([point], [value]) => *point = *value,
            (stretch, values) => stretch.copy_from_slice(values),
        }
    }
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
