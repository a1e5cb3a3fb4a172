//! The finite differences of one field, with the same stencils and edge rules as the equations.

use gridgraft_kernels::bssn::Slot;
use gridgraft_kernels::bssn::fields::SHIFT;
use gridgraft_kernels::scheme::Scheme;
use gridgraft_simd::bssn::{RUN, Run};
use gridgraft_simd::{Isa, dispatch};

use super::stencils::Stencils;
use super::sweep::{Outputs, Row, Sweep, Workspace};
use crate::grid::Grid;
use crate::runtime::Result;

/// A field to differentiate.
pub struct Field<'a> {
    /// The instruction set to use.
    pub isa: Isa,
    /// The order and the centring.
    pub scheme: Scheme,
    /// Where it lives.
    pub grid: &'a Grid,
    /// Its values.
    pub values: &'a [f64],
    /// Its signs under the mirrors.
    pub parity: [f64; 3],
}

impl Field<'_> {
    /// Writes the three first derivatives.
    pub fn first(&self, outputs: Vec<&mut [f64]>) -> Result {
        self.derivatives(Stencils { first: 1, ..self.stencils() }, Slot::First, outputs)
    }

    /// Writes the six second derivatives.
    pub fn second(&self, outputs: Vec<&mut [f64]>) -> Result {
        self.derivatives(Stencils { second: 1, ..self.stencils() }, Slot::Second, outputs)
    }

    /// Adds advection by `shift`, if there is one, and dissipation of this strength.
    pub fn add_transport(&self, shift: Option<[&[f64]; 3]>, dissipation: f64, rate: &mut [f64]) -> Result {
        let stencils = Stencils { transported: 1, dissipation, ..self.stencils() };
        self.sweep(vec![rate], |row, workspace, outputs| {
            for run in 0..row.plans.len() {
                for axis in 0..3 {
                    let velocity = &mut workspace.slots[Slot::Value(SHIFT + axis).index()];
                    match shift {
                        Some(shift) => dispatch!(self.isa, |simd| row.load(simd, shift[axis], run, velocity)),
                        None => *velocity = Run([0.0; RUN]),
                    }
                }
                stencils.apply(self.isa, row, run, workspace);
                workspace.results[0][run] = workspace.transport[0];
            }
            outputs.get(0).iter_mut().zip(workspace.result(0, row)).for_each(|(rate, term)| *rate += *term);
        })
    }

    fn stencils(&self) -> Stencils {
        Stencils::on(self.grid, self.scheme.ghost_width)
    }

    fn derivatives(
        &self,
        stencils: Stencils,
        kind: fn(usize, usize) -> Slot,
        outputs: Vec<&mut [f64]>,
    ) -> Result {
        let (first, count) = (kind(0, 0).index(), outputs.len());
        self.sweep(outputs, |row, workspace, outputs| {
            for run in 0..row.plans.len() {
                stencils.apply(self.isa, row, run, workspace);
                (0..count).for_each(|n| workspace.results[n][run] = workspace.slots[first + n]);
            }
            (0..count).for_each(|n| outputs.get(n).copy_from_slice(workspace.result(n, row)));
        })
    }

    fn sweep(
        &self,
        outputs: Vec<&mut [f64]>,
        visit: impl Fn(&Row, &mut Workspace, &mut Outputs) + Sync,
    ) -> Result {
        let Self { isa, scheme, grid, values, parity } = *self;
        Sweep { isa, scheme, grid, fields: &[values], parity: &[parity], also_read: &[] }.run(outputs, visit)
    }
}
