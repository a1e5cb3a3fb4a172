//! Runs a chain of steps on a row of points.

use std::array;
use std::ops::Range;

use gridgraft_kernels::bssn::fields::SHIFT;
use gridgraft_kernels::bssn::{Parameter, Slot, Step, transported};
use gridgraft_simd::bssn::{RUN, Routine, Run, Slots, lanes, routine};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::Inputs;
use super::ahead::fetch;
use super::row::{RUNS, Row, Workspace};
use super::stencils::Stencils;
use crate::bssn::Problem;

/// Some steps, and the derivatives that they need.
pub struct Chain<'a> {
    isa: Isa,
    problem: &'a Problem,
    inputs: Inputs<'a>,
    parameters: [f64; Parameter::COUNT],
    stencils: Stencils,
    routines: Vec<Routine>,
    results: Vec<Stretch>,
}

impl<'a> Chain<'a> {
    /// A chain of `steps` that keeps `results`. Rates come first, in order, and get their transport added.
    pub fn new(isa: Isa, problem: &'a Problem, inputs: Inputs<'a>, steps: &[Step], results: &[Slot]) -> Self {
        let Problem { grid, physics } = problem;
        let routines: Vec<_> = steps.iter().map(|&step| routine(step)).collect();
        let has_rates = results.first() == Some(&Slot::Rate(0));
        let stencils = Stencils {
            first: routines.iter().fold(0, |mask, routine| mask | routine.first),
            second: routines.iter().fold(0, |mask, routine| mask | routine.second),
            transported: if has_rates { transported(physics.matter, physics.scheme.gauge) } else { 0 },
            dissipation: physics.dissipation.max(0.0),
            ..Stencils::on(grid, physics.scheme.ghost_width)
        };
        Self {
            isa,
            problem,
            inputs,
            parameters: physics.parameters(),
            stencils,
            routines,
            results: Stretch::all(results, stencils.transported),
        }
    }

    /// Fills the workspace with the results along `row`.
    pub fn evaluate(&self, row: &Row, workspace: &mut Workspace) {
        let shift = array::from_fn(|axis| self.inputs.state[SHIFT + axis]);
        self.stencils.apply(self.isa, row, Some(shift), workspace);
        for (slot, parameter) in workspace.slots[Slot::Parameter(0).index()..].iter_mut().zip(self.parameters)
        {
            *slot = Run([parameter; RUN]);
        }
        // Each run fetches its share of what the stencils have left.
        let share = row.ahead.count().div_ceil(row.plans.len());
        dispatch!(self.isa, |simd| for run in 0..row.plans.len().min(RUNS) {
            self.load_inputs(simd, row, run, &mut workspace.slots);
            fetch(row.ahead.take(share));
            for routine in &self.routines {
                (routine.run)(
                    self.isa,
                    &workspace.jets[run],
                    &mut workspace.slots,
                    row.points.len() - RUN * run,
                );
            }
            self.keep_results(simd, run, workspace);
        });
    }

    #[inline(always)]
    fn load_inputs<S: Simd>(&self, simd: S, row: &Row, run: usize, slots: &mut Slots) {
        let Problem { grid, physics } = self.problem;
        let points = row.points.start + RUN * run..row.points.end;
        for (slot, source) in slots[Slot::Source(0).index()..].iter_mut().zip(self.inputs.sources) {
            if let Some(whole) = source[points.clone()].first_chunk() {
                slot.0 = *whole;
                continue;
            }
            for lane in lanes::<S>() {
                row.load(simd, source, RUN * run + lane).store(&mut slot.0[lane..]);
            }
        }

        for axis in (0..3).filter(|_| physics.needs_black_holes()) {
            let index = |lane| row.start[axis] + if axis == 0 { RUN * run + lane } else { 0 };
            slots[Slot::Position(axis).index()] =
                Run(array::from_fn(|lane| grid.coordinate(axis, index(lane))));
        }
    }

    #[inline(always)]
    fn keep_results<S: Simd>(&self, simd: S, run: usize, workspace: &mut Workspace) {
        for Stretch { first, slots, is_transported } in &self.results {
            let pairs = workspace.results[*first..].iter_mut().zip(&workspace.slots[slots.clone()]);
            if !is_transported {
                pairs.for_each(|(results, value)| results[run] = *value);
                continue;
            }
            for (results, value) in pairs {
                for lane in lanes::<S>() {
                    let transport = &mut results[run].0[lane..];
                    (F64::load(simd, &value.0[lane..]) + F64::load(simd, transport)).store(transport);
                }
            }
        }
    }
}

/// Consecutive results that come from consecutive slots.
struct Stretch {
    /// The number of the first result.
    first: usize,
    slots: Range<usize>,
    is_transported: bool,
}

impl Stretch {
    fn all(results: &[Slot], transported: u32) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for (n, slot) in results.iter().map(|slot| slot.index()).enumerate() {
            let is_transported = u64::from(transported) >> n & 1 != 0;
            match all.last_mut() {
                Some(last) if last.slots.end == slot && last.is_transported == is_transported => {
                    last.slots.end += 1
                }
                _ => all.push(Self { first: n, slots: slot..slot + 1, is_transported }),
            }
        }
        all
    }
}
