//! The inviscid flux at each face.

use gridgraft_engine::grid::{PassJob, Segment};
use gridgraft_engine::memory::{Buffer, view_mut};
use gridgraft_kernels::flow::face;
use gridgraft_kernels::pass::Pass;
use gridgraft_runtime::Result;

use super::block::{Block, with};

/// The faces across one axis.
pub struct Faces {
    axis: usize,
    eps: f64,
    pub pass: Pass,
    /// What the pass writes, with the momenta in the order of the grid's axes.
    arrays: Vec<Buffer>,
    variables: usize,
}

impl Faces {
    pub fn new(block: &Block, axis: usize, eps: f64) -> Result<Self> {
        let pass = face::pass(block.scheme, block.scheme.gravity[axis]);
        let arrays = block.fields(pass.outputs.len())?;
        Ok(Self { axis, eps, pass, arrays, variables: block.scheme.variables() })
    }

    /// The flux of each variable.
    pub fn flux(&self) -> &[Buffer] {
        &self.arrays[..self.variables]
    }

    /// The same arrays, for other work between steps.
    pub fn as_scratch(&mut self) -> &mut [Buffer] {
        &mut self.arrays[..self.variables]
    }

    /// The atmosphere's pressure, twice, if gravity acts along the axis.
    pub fn pressures(&self) -> &[Buffer] {
        &self.arrays[self.variables..]
    }

    /// Computes them from a state whose ghosts are filled.
    pub fn compute(&mut self, block: &Block, state: &[Buffer], atmosphere: &[Buffer]) -> Result {
        let Segment { to: corner, size, .. } = block.interior;
        let faces = Segment::at(corner, with(size, self.axis, size[self.axis] + 1));
        let mut inputs = [block.operands(state, corner), block.operands(atmosphere, corner)].concat();
        let mut outputs = view_mut(&mut self.arrays);
        // The pass takes the normal momentum first.
        let momenta = 1..=block.scheme.dimensions;
        inputs[momenta.clone()].rotate_left(self.axis);
        outputs[momenta].rotate_left(self.axis);
        let job = PassJob::new(&self.pass, inputs, &[block.gamma, self.eps], block.shape, faces);
        block.backend.run_pass(&PassJob { axes: block.scheme.axes_from(self.axis), ..job }, &mut outputs)
    }
}
