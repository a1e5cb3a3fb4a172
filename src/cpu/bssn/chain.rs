//! Runs a chain of steps on a row of points.

use std::array;

use gridgraft_kernels::bssn::fields::SHIFT;
use gridgraft_kernels::bssn::{Parameter, Slot, Step, transported};
use gridgraft_simd::bssn::{RUN, Routine, Run, Slots, lanes, routine};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::Inputs;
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
    /// The indices of the slots to keep.
    results: Vec<usize>,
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
            results: results.iter().map(|slot| slot.index()).collect(),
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
        for run in 0..row.plans.len() {
            let points = row.points.len() - RUN * run;

            dispatch!(self.isa, |simd| self.load_inputs(simd, row, run, &mut workspace.slots));
            self.routines.iter().for_each(|routine| {
                (routine.run)(self.isa, &workspace.jets[run], &mut workspace.slots, points)
            });
            dispatch!(self.isa, |simd| self.keep_results(simd, run, workspace));
        }
    }

    #[inline(always)]
    fn load_inputs<S: Simd>(&self, simd: S, row: &Row, run: usize, slots: &mut Slots) {
        let Problem { grid, physics } = self.problem;
        for (slot, source) in slots[Slot::Source(0).index()..].iter_mut().zip(self.inputs.sources) {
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
        for (n, (results, &slot)) in workspace.results.iter_mut().zip(&self.results).enumerate() {
            let (result, value) = (&mut results[run % RUNS], &workspace.slots[slot]);
            if u64::from(self.stencils.transported) >> n & 1 == 0 {
                *result = *value;
                continue;
            }
            for lane in lanes::<S>() {
                let transport = &mut result.0[lane..];
                (F64::load(simd, &value.0[lane..]) + F64::load(simd, transport)).store(transport);
            }
        }
    }
}
