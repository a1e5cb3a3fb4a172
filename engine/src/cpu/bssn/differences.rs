//! The finite differences of one field, with the same stencils and edge rules as the equations.

use gridgraft_kernels::bssn::Slot;
use gridgraft_kernels::scheme::Scheme;
use gridgraft_runtime::Result;
use gridgraft_simd::{Isa, dispatch};

use super::outputs::Outputs;
use super::row::{Row, Workspace};
use super::stencils::Stencils;
use super::sweep::Sweep;
use crate::grid::Grid;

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
        self.derivatives(
            Stencils { first: 1, ..self.stencils() },
            &[0, 1, 2].map(|axis| Slot::First(0, axis)),
            outputs,
        )
    }

    /// Writes the six second derivatives.
    pub fn second(&self, outputs: Vec<&mut [f64]>) -> Result {
        self.derivatives(
            Stencils { second: 1, ..self.stencils() },
            &[0, 1, 2, 3, 4, 5].map(|axes| Slot::Second(0, axes)),
            outputs,
        )
    }

    /// Adds advection by `shift`, if there is one, and dissipation of this strength.
    pub fn add_transport(&self, shift: Option<[&[f64]; 3]>, dissipation: f64, rate: &mut [f64]) -> Result {
        let stencils = Stencils { transported: 1, dissipation, ..self.stencils() };
        self.sweep(vec![rate], |row, workspace, outputs| {
            let shift = shift.map(|shift| shift.map(|component| &component[row.points.clone()]));
            stencils.apply(self.isa, row, shift, workspace);
            let terms: &[f64] = bytemuck::cast_slice(&workspace.transport[0]);
            outputs.get(0).iter_mut().zip(terms).for_each(|(rate, term)| *rate += *term);
        })
    }

    fn stencils(&self) -> Stencils {
        Stencils::on(self.grid, self.scheme.ghost_width)
    }

    fn derivatives(&self, stencils: Stencils, results: &[Slot], outputs: Vec<&mut [f64]>) -> Result {
        self.sweep(outputs, |row, workspace, outputs| {
            stencils.apply(self.isa, row, None, workspace);
            dispatch!(self.isa, |simd| {
                for (n, slot) in results.iter().enumerate() {
                    outputs.write_runs(simd, n, |run| &workspace.jets[run][slot.index()]);
                }
            });
        })
    }

    fn sweep(
        &self,
        outputs: Vec<&mut [f64]>,
        visit: impl Fn(&Row, &mut Workspace, &mut Outputs) + Sync,
    ) -> Result {
        let Self { isa, scheme, grid, values, parity } = *self;
        let sweep = Sweep {
            isa,
            scheme,
            grid,
            fields: &[values],
            parity: &[parity],
            read_early: &[],
            read_late: &[],
        };
        sweep.run(outputs, vec![], visit)
    }
}
