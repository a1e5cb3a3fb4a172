//! A working rank's cells, and the back end that their values are on.

use gridgraft_engine::Backend;
use gridgraft_engine::grid::{Operand, Segment, Shape};
use gridgraft_engine::memory::Buffer;
use gridgraft_kernels::flow::Scheme;
use gridgraft_runtime::Result;

use super::layout::Patch;
use super::pieces::zeros;
use super::problem::Problem;

pub struct Block {
    pub backend: &'static dyn Backend,
    pub scheme: Scheme,
    pub gamma: f64,
    pub patch: Patch,
    /// That of each field, with the ghosts.
    pub shape: Shape,
    pub interior: Segment,
    /// For each axis, whether a boundary that is not periodic lies below the block, and above it.
    pub walls: [[bool; 2]; 3],
    /// For each axis, one over the width at each index.
    inverse_widths: Vec<Buffer>,
}

impl Block {
    pub fn new(backend: &'static dyn Backend, problem: &Problem, patch: Patch) -> Result<Self> {
        let shape = patch.shape()?;
        let mut inverse_widths = Vec::new();
        for (axis, whole) in problem.inverse_widths.iter().enumerate() {
            // Beyond either end of the grid, HyPar repeats the last width.
            let at = |index: usize| (patch.cells[axis].start + index).saturating_sub(patch.ghosts[axis]);
            let own =
                Vec::from_iter((0..shape.extents()[axis]).map(|index| whole[at(index).min(whole.len() - 1)]));
            inverse_widths.extend(backend.import(&[&own])?);
        }
        let walls = [0, 1, 2].map(|axis| {
            let (cells, extent) = (&patch.cells[axis], problem.inverse_widths[axis].len());
            [cells.start == 0, cells.end == extent].map(|is_at_end| is_at_end && !problem.is_periodic[axis])
        });
        let (scheme, gamma, interior) = (problem.scheme, problem.gamma, patch.interior());
        Ok(Self { backend, scheme, gamma, patch, shape, interior, walls, inverse_widths })
    }

    /// So many new fields, of zeros.
    pub fn fields(&self, count: usize) -> Result<Vec<Buffer>> {
        zeros(self.backend, self.shape, count)
    }

    /// A copy on the back end of some arrays in the CPU's memory.
    pub fn import(&self, arrays: &[Buffer]) -> Result<Vec<Buffer>> {
        let copies = arrays.iter().map(|array| self.backend.import(&[array.array().host()]));
        Ok(copies.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Some fields, for a pass over a box that starts at `corner`.
    pub fn operands<'a>(&self, fields: &'a [Buffer], corner: [usize; 3]) -> Vec<Operand<'a>> {
        fields.iter().map(|field| Operand::at(field.array(), self.shape, corner)).collect()
    }

    /// An axis's inverse widths, for a pass over a box that starts at `corner`.
    pub fn inverse_width(&self, axis: usize, corner: [usize; 3]) -> Operand<'_> {
        Operand::along(self.inverse_widths[axis].array(), axis, corner)
    }

    /// Those of each of the flow's axes.
    pub fn inverse_widths(&self, corner: [usize; 3]) -> impl Iterator<Item = Operand<'_>> {
        (0..self.scheme.dimensions).map(move |axis| self.inverse_width(axis, corner))
    }
}

/// A box or a corner, with one of its numbers changed.
pub fn with(mut numbers: [usize; 3], axis: usize, number: usize) -> [usize; 3] {
    numbers[axis] = number;
    numbers
}
