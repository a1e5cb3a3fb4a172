//! Runs a chain of steps on a row of points.

use std::array;

use gridgraft_kernels::bssn::{Slot, Step, transported};
use gridgraft_simd::bssn::{RUN, Routine, Run, lanes, routine};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::stencils::Stencils;
use super::sweep::{Row, Workspace};
use crate::bssn::Problem;

/// Some steps, the derivatives that they need, and the slots to keep.
pub struct Chain<'a> {
    isa: Isa,
    problem: &'a Problem,
    sources: &'a [&'a [f64]],
    stencils: Stencils,
    routines: Vec<Routine>,
    results: Vec<Slot>,
}

impl<'a> Chain<'a> {
    /// A chain that keeps `results`. A rate is kept with its advection and dissipation added.
    pub fn new(
        isa: Isa,
        problem: &'a Problem,
        sources: &'a [&'a [f64]],
        steps: &[Step],
        results: Vec<Slot>,
    ) -> Self {
        let Problem { grid, physics } = problem;
        let routines: Vec<_> = steps.iter().map(|&step| routine(step)).collect();
        let has_rates = results.iter().any(|slot| matches!(slot, Slot::Rate(_)));
        let stencils = Stencils {
            first: routines.iter().fold(0, |mask, routine| mask | routine.first),
            second: routines.iter().fold(0, |mask, routine| mask | routine.second),
            transported: if has_rates { transported(physics.matter, physics.scheme.gauge) } else { 0 },
            dissipation: physics.dissipation.max(0.0),
            ..Stencils::on(grid, physics.scheme.ghost_width)
        };
        Self { isa, problem, sources, stencils, routines, results }
    }

    /// Fills one row of `workspace.results` for each result.
    pub fn evaluate(&self, row: &Row, workspace: &mut Workspace) {
        for (n, parameter) in self.problem.physics.parameters().into_iter().enumerate() {
            workspace.slots[Slot::Parameter(n).index()] = Run([parameter; RUN]);
        }
        for run in 0..row.plans.len() {
            if self.problem.physics.needs_black_holes() {
                self.set_position(row, run, workspace);
            }
            row.read_ahead(run, 0, 3);
            self.stencils.apply(self.isa, row, run, workspace);
            dispatch!(self.isa, |simd| self.load_sources(simd, row, run, workspace));
            for (part, routines) in (1..).zip([&self.routines[..1], &self.routines[1..]]) {
                row.read_ahead(run, part, 3);
                routines.iter().for_each(|routine| (routine.run)(self.isa, &mut workspace.slots));
            }
            dispatch!(self.isa, |simd| self.keep_results(simd, run, workspace));
        }
    }

    fn set_position(&self, row: &Row, run: usize, workspace: &mut Workspace) {
        for axis in 0..3 {
            let index = |lane| row.start[axis] + if axis == 0 { RUN * run + lane } else { 0 };
            workspace.slots[Slot::Position(axis).index()] =
                Run(array::from_fn(|lane| self.problem.grid.coordinate(axis, index(lane))));
        }
    }

    #[inline(always)]
    fn load_sources<S: Simd>(&self, simd: S, row: &Row, run: usize, workspace: &mut Workspace) {
        for (n, source) in self.sources.iter().enumerate() {
            row.load(simd, source, run, &mut workspace.slots[Slot::Source(n).index()]);
        }
    }

    #[inline(always)]
    fn keep_results<S: Simd>(&self, simd: S, run: usize, workspace: &mut Workspace) {
        for (&slot, results) in self.results.iter().zip(&mut workspace.results) {
            let value = &workspace.slots[slot.index()];
            match slot {
                Slot::Rate(field) if self.stencils.transported >> field & 1 != 0 => {
                    for lane in lanes::<S>() {
                        let transport = F64::load(simd, &workspace.transport[field].0[lane..]);
                        (F64::load(simd, &value.0[lane..]) + transport).store(&mut results[run].0[lane..]);
                    }
                }
                _ => results[run] = *value,
            }
        }
    }
}
