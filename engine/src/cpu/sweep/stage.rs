//! One Runge-Kutta stage, in a single sweep.

use std::ops::Range;

use gridgraft_kernels::system::Slot;
use gridgraft_runtime::Result;
use gridgraft_simd::{Isa, dispatch};

use super::chain::Chain;
use super::prefetch::fetch_row;
use super::row::Row;
use crate::backend::{Equations, Stage, StageBlock};
use crate::cpu::boundary::Boundary;
use crate::cpu::update::{Slope, take_stage};
use crate::grid::ArrayMut;

/// See [`crate::Backend::stage`].
pub fn stage(isa: Isa, equations: &Equations, stage: &Stage, block: &mut StageBlock) -> Result {
    let StageBlock { inputs, start, sum, output, radiative, frozen, frozen_at_start } = block;
    let (system, chart, count) = (equations.system, &inputs.chart, equations.system.fields.len());
    let chain =
        Chain::new(isa, equations, inputs, &system.steps, &Vec::from_iter((0..count).map(Slot::Rate)));
    let start =
        State(if *start == inputs.state { vec![] } else { start.iter().map(|array| array.host()).collect() });
    let frozen_values = if *frozen_at_start { &start } else { &State(vec![]) };
    let boundary = Boundary::new(chart, equations.discretisation.centring, *radiative);
    let (radiated, waves): (Vec<_>, Vec<_>) = inputs.waves(equations, stage.speeds).into_iter().unzip();
    let [sum, output] = [sum, output].map(|view| view.iter_mut().map(ArrayMut::host).collect());

    chain.sweep(&start.0).run(sum, output, |row, workspace, outputs| {
        let len = row.points.len();
        chain.evaluate(row, workspace);
        boundary
            .rates(isa, &waves, row.start, len, |wave, i, rate| workspace.set_rate(radiated[wave], i, rate));
        let frozen = frozen.stretches(chart.shape, row.start, len);
        dispatch!(isa, |simd| {
            for field in 0..count {
                let next = field + 1;
                if next < count {
                    fetch_row(start.along(row, next));
                    outputs.fetch(next);
                    outputs.fetch(count + next);
                }
                let floor = if system.fields[field].floored { stage.floor } else { f64::NEG_INFINITY };
                let (start, slope) = (start.along(row, field), Slope::Apart(workspace.rate(field)));
                outputs.with_pair(
                    simd,
                    field,
                    #[inline(always)]
                    |[sum, output]| {
                        take_stage(simd, stage.rule, stage.dt, floor, start, slope, [sum, output]);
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

/// A state that the update reads. It has no arrays if it is the stage's own input: those have left the
/// cache by then, but the tile holds their values.
struct State<'a>(Vec<&'a [f64]>);

impl<'a> State<'a> {
    #[inline(always)]
    fn along(&self, row: &Row<'a>, field: usize) -> &[f64] {
        match self.0.get(field) {
            Some(array) => &array[row.points.clone()],
            None => row.values(field),
        }
    }
}
