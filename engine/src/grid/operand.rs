//! What one run of a pass reads, and where it writes.

use gridgraft_kernels::pass::{Input, Pass};
use gridgraft_runtime::{Result, ensure};

use super::{Array, ArrayMut, Sampling, Segment, Shape};

/// An array, and where it has the value for each point of a box.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    /// The values.
    pub array: Array<'a>,
    /// The index for the box's first point.
    pub start: usize,
    /// How far the index moves with each point along x, y and z. It may stand still, or run backwards.
    pub strides: [isize; 3],
}

impl<'a> Operand<'a> {
    /// A field of a block, for a box that starts at `corner`.
    pub fn at(array: Array<'a>, shape: Shape, corner: [usize; 3]) -> Self {
        Self { array, start: shape.index(corner), strides: shape.strides().map(|stride| stride as isize) }
    }

    /// A table with an entry for each index along one axis, for a box that starts at `corner`.
    pub fn along(array: Array<'a>, axis: usize, corner: [usize; 3]) -> Self {
        Self { array, start: corner[axis], strides: [0, 1, 2].map(|each| (each == axis).into()) }
    }

    /// The same, with its stride along an axis times `factor`: −1 for a mirror image, and 0 to repeat one layer.
    pub fn stepping(mut self, axis: usize, factor: isize) -> Self {
        self.strides[axis] *= factor;
        self
    }
}

/// One run of a pass, but for the arrays that it writes.
#[derive(Clone, Debug)]
pub struct PassJob<'a> {
    /// What is computed.
    pub pass: &'a Pass,
    /// The pass's inputs.
    pub inputs: Vec<Operand<'a>>,
    /// The pass's constants.
    pub constants: Vec<f64>,
    /// The grid's axis that each of the pass's own stands for.
    pub axes: [usize; 3],
    /// The shape of each array that is written.
    pub shape: Shape,
    /// The box that is written.
    pub region: Segment,
}

impl<'a> PassJob<'a> {
    /// A job whose pass has the grid's own axes.
    pub fn new(
        pass: &'a Pass,
        inputs: Vec<Operand<'a>>,
        constants: &[f64],
        shape: Shape,
        region: Segment,
    ) -> Self {
        Self { pass, inputs, constants: constants.into(), axes: [0, 1, 2], shape, region }
    }

    /// The index at which one of the pass's reads finds its value for the box's first point.
    pub(crate) fn start_of(&self, Input(input): Input, offset: [isize; 3]) -> isize {
        let Operand { start, strides, .. } = self.inputs[input];
        start as isize + (0..3).map(|axis| offset[axis] * strides[self.axes[axis]]).sum::<isize>()
    }

    /// Refuses a job that does not fit its pass, or that would leave an array.
    pub(crate) fn check(&self, outputs: &[ArrayMut]) -> Result {
        let Self { pass, inputs, constants, shape, region, .. } = self;
        let name = &pass.name;
        let counts = [inputs.len(), constants.len(), outputs.len()];
        ensure!(
            counts == [pass.inputs, pass.constants, pass.outputs.len()],
            "{name} cannot take {counts:?} operands"
        );
        Segment::at(region.to, region.size).check(*shape, Sampling::Copy)?;
        ensure!(
            outputs.iter().all(|output| output.read().points() == shape.points()),
            "{name} needs arrays of {shape}"
        );
        for (input, offset) in pass.reads() {
            let Operand { array, strides, .. } = inputs[input.0];
            let spans = [0, 1, 2].map(|axis| strides[axis] * (region.size[axis] as isize - 1));
            let start = self.start_of(input, offset);
            let least = start + spans.iter().map(|&span| span.min(0)).sum::<isize>();
            let greatest = start + spans.iter().map(|&span| span.max(0)).sum::<isize>();
            ensure!(
                least >= 0 && greatest < array.points() as isize,
                "{name} would read outside its input {}",
                input.0
            );
        }
        Ok(())
    }
}
