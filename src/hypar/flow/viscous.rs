//! The viscous flux, in a block's cells and in its two nearest layers of ghosts.

use std::array;

use gridgraft_engine::grid::{PassJob, Segment};
use gridgraft_engine::memory::{Buffer, view_mut};
use gridgraft_kernels::flow::viscous::{self, REACH, WINDOW};
use gridgraft_kernels::pass::Pass;
use gridgraft_kernels::stencil;
use gridgraft_runtime::Result;

use super::block::{Block, with};
use super::layout::PIECE_GHOSTS;
use super::problem::Viscosity;

pub struct ViscousFlux {
    /// For the primitives, for the flux, and for the flux in a wall's ghosts.
    pub passes: [Pass; 3],
    /// 1/Re and 1/((γ − 1) Pr).
    coefficients: [f64; 2],
    /// Those of the central difference's two pairs of cells.
    pub weights: [f64; REACH],
    /// The weights of the difference in each layer of a low wall's ghosts, from the nearest. The window starts at the
    /// outermost ghost that a boundary fills.
    wall_weights: Vec<[f64; WINDOW]>,
    primitives: Vec<Buffer>,
    pub parts: Vec<Buffer>,
}

impl ViscousFlux {
    pub fn new(block: &Block, Viscosity { reynolds, prandtl, order }: Viscosity) -> Result<Self> {
        let (scheme, radius) = (block.scheme, order / 2);
        let centred = stencil::centred(1, radius);
        let in_layer = |depth: usize| {
            // The stencil is centred unless it would leave the ghosts.
            let cell = PIECE_GHOSTS - depth;
            let first = cell.saturating_sub(radius);
            let lowest = first as i32 - cell as i32;
            let mut window = [0.0; WINDOW];
            window[first..=first + order]
                .copy_from_slice(&stencil::first_derivative(lowest..=lowest + order as i32));
            window
        };
        Ok(Self {
            passes: [viscous::primitives_pass, viscous::flux_pass, viscous::wall_pass]
                .map(|pass| pass(scheme)),
            coefficients: [1.0 / reynolds, 1.0 / ((block.gamma - 1.0) * prandtl)],
            weights: array::from_fn(|pair| centred.get(1 + pair).copied().unwrap_or(0.0)),
            wall_weights: (1..=radius).map(in_layer).collect(),
            primitives: block.fields(scheme.dimensions + 1)?,
            parts: block.fields(viscous::part_count(scheme.dimensions))?,
        })
    }

    /// Computes it from a state whose ghosts are filled, those along the edges too.
    pub fn compute(&mut self, block: &Block, state: &[Buffer]) -> Result {
        let Block { backend, shape, interior, walls, .. } = *block;
        let dimensions = block.scheme.dimensions;
        let job = PassJob::new(
            &self.passes[0],
            block.operands(state, [0; 3]),
            &[block.gamma],
            shape,
            Segment::whole(shape),
        );
        backend.run_pass(&job, &mut view_mut(&mut self.primitives))?;

        // Ghosts that stand for other cells get just what those do.
        let region = Segment::spanning(array::from_fn(|axis| {
            let [below, above] =
                walls[axis].map(|is_wall| if is_wall || axis >= dimensions { 0 } else { REACH });
            interior.to[axis] - below..interior.ranges()[axis].end + above
        }));
        let mut inputs = block.operands(&self.primitives, region.to);
        inputs.extend(block.inverse_widths(region.to));
        let job =
            PassJob::new(&self.passes[1], inputs, &[self.coefficients, self.weights].concat(), shape, region);
        backend.run_pass(&job, &mut view_mut(&mut self.parts))?;

        for axis in 0..dimensions {
            for is_high in [false, true].into_iter().filter(|&is_high| walls[axis][usize::from(is_high)]) {
                (1..=self.wall_weights.len())
                    .try_for_each(|depth| self.in_wall(block, axis, is_high, depth))?;
            }
        }
        Ok(())
    }

    /// Computes the normal flux in one layer of a wall's ghosts. The nearest has a `depth` of 1.
    fn in_wall(&mut self, block: &Block, axis: usize, is_high: bool, depth: usize) -> Result {
        let (dimensions, interior) = (block.scheme.dimensions, block.interior);
        let cells = &interior.ranges()[axis];
        let ghost = |depth| {
            with(interior.to, axis, if is_high { cells.end - 1 + depth } else { cells.start - depth })
        };
        let inward = if is_high { -1 } else { 1 };
        let axes = block.scheme.axes_from(axis);

        let rotated = |corner| {
            let mut primitives = block.operands(&self.primitives, corner);
            primitives[..dimensions].rotate_left(axis);
            primitives
        };
        let mut inputs = rotated(ghost(depth));
        inputs.extend(rotated(ghost(PIECE_GHOSTS)).into_iter().map(|window| window.stepping(axis, inward)));
        inputs.push(block.inverse_width(axis, ghost(depth)));
        let weights = self.wall_weights[depth - 1].map(|weight| inward as f64 * weight);

        let mut parts = Vec::from_iter(view_mut(&mut self.parts).into_iter().map(Some));
        let carried = axes[..dimensions].iter().chain([&dimensions]);
        let mut outputs =
            Vec::from_iter(carried.filter_map(|&each| parts[viscous::part(dimensions, axis, each)].take()));
        let layer = Segment::at(ghost(depth), with(interior.size, axis, 1));
        let job = PassJob::new(
            &self.passes[2],
            inputs,
            &[&self.coefficients[..], &weights].concat(),
            block.shape,
            layer,
        );
        block.backend.run_pass(&PassJob { axes, ..job }, &mut outputs)
    }
}
