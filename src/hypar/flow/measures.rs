//! The numbers that show how a run is doing, on one block.

use std::mem;

use gridgraft_engine::grid::{Operand, PassJob, Segment, Shape};
use gridgraft_engine::memory::{Buffer, view, view_mut};
use gridgraft_kernels::flow::measures::{crossing_pass, difference_pass};
use gridgraft_kernels::pass::Pass;
use gridgraft_runtime::{Result, memory};

use super::block::{Block, with};
use super::inviscid::Faces;
use super::pieces::zeros;
use super::problem::Problem;

/// Measures a step's size.
pub struct Progress {
    pub passes: [Pass; 2],
}

impl Progress {
    pub fn new(block: &Block) -> Self {
        Self { passes: [crossing_pass(block.scheme), difference_pass(block.scheme, false)] }
    }

    /// The CFL number of a unit of time.
    pub fn crossing_rate(&self, block: &Block, state: &[Buffer], scratch: &mut [Buffer]) -> Result<f64> {
        let Block { backend, shape, interior, .. } = *block;
        let mut inputs = block.operands(state, interior.to);
        inputs.extend(block.inverse_widths(interior.to));
        let job = PassJob::new(&self.passes[0], inputs, &[block.gamma], shape, interior);
        backend.run_pass(&job, &mut view_mut(&mut scratch[..1]))?;
        Ok(backend.norms(shape, &view(&scratch[..1]), &interior)?[0].largest)
    }

    /// The sum of the squares of the differences between two states.
    pub fn squared_change(
        &self,
        block: &Block,
        states: [&[Buffer]; 2],
        scratch: &mut [Buffer],
    ) -> Result<f64> {
        let Block { backend, shape, interior, .. } = *block;
        let inputs = states.map(|state| block.operands(state, interior.to)).concat();
        backend.run_pass(
            &PassJob::new(&self.passes[1], inputs, &[1.0], shape, interior),
            &mut view_mut(scratch),
        )?;
        Ok(backend.norms(shape, &view(scratch), &interior)?.iter().map(|norm| norm.squares).sum())
    }
}

/// Keeps count of how much of each variable a block has, and how much the inviscid flux has carried out of it.
pub struct Accounts {
    pub pass: Pass,
    volumes: Buffer,
    ends: Vec<Ends>,
}

/// The two faces of a block across one axis.
struct Ends {
    shape: Shape,
    areas: Buffer,
    /// What has left through a unit of area so far, and room for its next value.
    outflow: [Vec<Buffer>; 2],
}

impl Accounts {
    pub fn new(block: &Block, problem: &Problem) -> Result<Self> {
        let Block { backend, scheme, interior, ref patch, .. } = *block;
        // The product of the widths of each cell of a box, but for that along `across`.
        let sizes = |shape: Shape, corner: [usize; 3], across: Option<usize>| {
            let width = |axis: usize, index: usize| {
                let cell = (patch.cells[axis].start + index).checked_sub(corner[axis]);
                let inverse = cell.and_then(|cell| problem.inverse_widths[axis].get(cell));
                inverse.filter(|_| Some(axis) != across).map_or(1.0, |inverse| 1.0 / inverse)
            };
            let size = |index| {
                shape.point(index).into_iter().enumerate().map(|(axis, at)| width(axis, at)).product()
            };
            Result::Ok(backend.import(&[&memory::collect((0..shape.points()).map(size))?])?.remove(0))
        };
        let ends = |axis: usize| {
            let shape = Segment::at([0; 3], with(interior.size, axis, 1)).shape();
            let outflow =
                [zeros(backend, shape, scheme.variables())?, zeros(backend, shape, scheme.variables())?];
            Ok(Ends { shape, areas: sizes(shape, [0; 3], Some(axis))?, outflow })
        };
        Ok(Self {
            pass: difference_pass(scheme, true),
            volumes: sizes(block.shape, interior.to, None)?,
            ends: (0..scheme.dimensions).map(ends).collect::<Result<_>>()?,
        })
    }

    /// Counts what the present fluxes carry out in this time.
    pub fn add(&mut self, block: &Block, faces: &[Faces], duration: f64) -> Result {
        let low = block.interior.to;
        for (axis, Ends { shape, outflow: [sums, next], .. }) in self.ends.iter_mut().enumerate() {
            let high = with(low, axis, block.interior.ranges()[axis].end);
            let so_far = sums.iter().map(|sum| Operand::at(sum.array(), *shape, [0; 3]));
            let fluxes =
                [high, low].into_iter().flat_map(|corner| block.operands(faces[axis].flux(), corner));
            let job = PassJob::new(
                &self.pass,
                so_far.chain(fluxes).collect(),
                &[duration],
                *shape,
                Segment::whole(*shape),
            );
            block.backend.run_pass(&job, &mut view_mut(next))?;
            mem::swap(sums, next);
        }
        Ok(())
    }

    /// How much of one variable a state has, and how much has left.
    pub fn totals(&self, block: &Block, state: &[Buffer], variable: usize) -> Result<[f64; 2]> {
        let integral = |shape: Shape, field: &Buffer, weights: &Buffer, region: Segment| {
            let [_, sum, ..] = block.backend.summarise(shape, field.array(), weights.array(), &region)?.sums;
            Result::Ok(sum)
        };
        let through = |ends: &Ends| {
            integral(ends.shape, &ends.outflow[0][variable], &ends.areas, Segment::whole(ends.shape))
        };
        let inside = integral(block.shape, &state[variable], &self.volumes, block.interior)?;
        Ok([inside, self.ends.iter().map(through).sum::<Result<f64>>()?])
    }
}
