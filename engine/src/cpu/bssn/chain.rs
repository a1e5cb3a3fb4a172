//! Runs a chain of steps on a row of points.

use std::array;

use gridgraft_kernels::bssn::fields::SHIFT;
use gridgraft_kernels::bssn::{Parameter, Slot, Step, transported};
use gridgraft_simd::bssn::{Ahead, RUN, RUNS, Routine, Run, Slots, routine};
use gridgraft_simd::{Isa, Simd, dispatch};

use super::Inputs;
use super::row::{NO_TERM, Row, Workspace};
use super::stencils::Stencils;
use super::tile::copy_row;
use crate::bssn::Problem;

/// Some steps, and the derivatives that they need.
pub struct Chain<'a> {
    isa: Isa,
    problem: &'a Problem,
    inputs: Inputs<'a>,
    parameters: [f64; Parameter::COUNT],
    stencils: Stencils,
    routines: Vec<Routine>,
}

impl<'a> Chain<'a> {
    /// A chain of `steps`. If they give rates, the transport is worked out too.
    pub fn new(isa: Isa, problem: &'a Problem, inputs: Inputs<'a>, steps: &[Step]) -> Self {
        let Problem { grid, physics } = problem;
        let routines: Vec<_> = steps.iter().map(|&step| routine(step)).collect();
        let has_rates = steps.contains(&Step::Evolution);
        let stencils = Stencils {
            first: routines.iter().fold(0, |mask, routine| mask | routine.first),
            second: routines.iter().fold(0, |mask, routine| mask | routine.second),
            transported: if has_rates { transported(physics.matter, physics.scheme.gauge) } else { 0 },
            dissipation: physics.dissipation.max(0.0),
            ..Stencils::on(grid, physics.scheme.ghost_width)
        };
        Self { isa, problem, inputs, parameters: physics.parameters(), stencils, routines }
    }

    /// Fills the workspace's slots along `row`.
    pub fn evaluate(&self, row: &Row, workspace: &mut Workspace) {
        let shift = array::from_fn(|axis| row.values(SHIFT + axis));
        self.stencils.apply(self.isa, row, Some(shift), workspace);
        dispatch!(self.isa, |simd| self.load_inputs(simd, row, &mut workspace.slots));
        // A step takes the whole row, so that its code stays in the cache of decoded instructions.
        let mut ahead = Ahead(row.ahead);
        for routine in &self.routines {
            (routine.run)(self.isa, &workspace.jets, &mut workspace.slots, row.points.len(), &mut ahead);
        }
        ahead.finish();
        for field in (0..row.count).filter(|field| self.stencils.transported >> field & 1 == 0) {
            workspace.transport[field].fill(Run([NO_TERM; RUN]));
        }
    }

    #[inline(always)]
    fn load_inputs<S: Simd>(&self, simd: S, row: &Row, slots: &mut Slots) {
        let (Problem { grid, physics }, runs) = (self.problem, row.plans.len().min(RUNS));
        for (strip, source) in slots[Slot::Source(0).index()..].iter_mut().zip(self.inputs.sources) {
            copy_row(simd, bytemuck::cast_slice_mut(strip), &source[row.points.clone()], 1.0);
        }
        for (strip, parameter) in slots[Slot::Parameter(0).index()..].iter_mut().zip(self.parameters) {
            // Most rows find what the row before has left.
            if strip[0].0[0].to_bits() != parameter.to_bits() {
                strip.fill(Run([parameter; RUN]));
            }
        }
        for axis in (0..3).filter(|_| physics.needs_black_holes()) {
            for (run, values) in slots[Slot::Position(axis).index()][..runs].iter_mut().enumerate() {
                let index = |lane| row.start[axis] + if axis == 0 { RUN * run + lane } else { 0 };
                *values = Run(array::from_fn(|lane| grid.coordinate(axis, index(lane))));
            }
        }
    }
}
