//! What a back end can do. Each operation takes a batch, and every array is in the back end's own memory.
//!
//! On a GPU, an operation only queues its work, unless it gives numbers to the CPU.

use std::ptr;

use gridgraft_kernels::pass::Pass;
use gridgraft_kernels::pointwise::{Pointwise, RungeKutta};
use gridgraft_kernels::scheme::{Centring, Discretisation};
use gridgraft_kernels::system::{Output, Signs, System};
use gridgraft_runtime::{Result, ensure};

use crate::gather::{Places, Samples};
use crate::grid::{
    Array, ArrayMut, Faces, Geometry, Layers, Norm, PassJob, Point, Sampling, Segment, Shape, Space,
    StridedCopy, Summary, View, ViewMut,
};
use crate::memory::{Buffer, view_mut};

/// Waits for a search, but not for work that was queued after it, and says whether it has found a NaN.
pub type NanSearch = Box<dyn FnOnce() -> Result<bool>>;

/// The CPU, or one GPU.
pub trait Backend: Sync {
    /// Where its arrays are.
    fn space(&self) -> Space;

    /// What it is, for a person.
    fn name(&self) -> String;

    /// `count` arrays of `len` doubles, with any content.
    fn allocate(&'static self, len: usize, count: usize) -> Result<Vec<Buffer>>;

    /// Gives back the memory of the arrays that have been dropped.
    fn trim(&self);

    /// Fills each array from the CPU's memory.
    fn copy_in(&'static self, arrays: Vec<(ArrayMut, &[f64])>) -> Result;

    /// Copies each array to the CPU's memory.
    fn copy_out(&'static self, arrays: Vec<(&mut [f64], Array)>) -> Result;

    /// Fills each array from another of its length, or with zeros.
    fn fill(&'static self, arrays: &mut [(ArrayMut, Option<Array>)]) -> Result;

    /// Takes a Runge-Kutta stage of each block: the rates, the radiative boundary, the update, the floor
    /// and the frozen faces.
    fn stage(&'static self, equations: &Equations, stage: &Stage, blocks: &mut [StageBlock]) -> Result;

    /// [`Self::stage`], which calls `rim.when_done` as soon as later work can read the outputs outside the interiors.
    fn stage_rim_first(
        &'static self,
        equations: &Equations,
        stage: &Stage,
        blocks: &mut [StageBlock],
        rim: &mut Rim,
    ) -> Result {
        self.stage(equations, stage, blocks)?;
        (rim.when_done)(blocks);
        Ok(())
    }

    /// Computes `outputs` at every point of each block. A block's results are theirs, one after another.
    fn evaluate(
        &'static self,
        equations: &Equations,
        outputs: &[&Output],
        blocks: &mut [Evaluation],
    ) -> Result;

    /// Sets the rate of each wave on these faces. A point at the origin has no outward direction, and is left out.
    fn radiate(
        &'static self,
        geometry: &Geometry,
        centring: Centring,
        faces: Faces,
        waves: &mut [(Wave, ArrayMut)],
    ) -> Result;

    /// Sets the rate of each wave on the layers of the outer boundary, from its rates on the other points.
    fn radiate_layers(
        &'static self,
        boundary: &LayeredBoundary,
        waves: &mut [(OutgoingWave, ArrayMut)],
    ) -> Result;

    /// Takes a Runge-Kutta stage of each field, from a slope that is given.
    fn update(&'static self, stage: RungeKutta, dt: f64, fields: &mut [Update]) -> Result;

    /// Raises each value that is below `floor` to it. A NaN stays.
    fn clamp_below(&'static self, floor: f64, fields: &mut [ArrayMut]) -> Result;

    /// Changes each point of some blocks by `function`. `arrays` holds one block's arrays after another's.
    fn apply(&'static self, function: &'static Pointwise, arrays: &mut [ArrayMut]) -> Result;

    /// Makes ready to run some passes, so that a lack of their code shows before any array is trusted to them.
    fn load_passes(&'static self, passes: &[&Pass]) -> Result;

    /// Fills a box of each of `outputs` by a pass.
    fn run_pass(&'static self, job: &PassJob, outputs: &mut [ArrayMut]) -> Result;

    /// Sets each target to the sum of its two or three terms, each times its weight.
    fn average(&'static self, weights: &[f64], fields: &mut [(ArrayMut, &[Array])]) -> Result;

    /// Fills segments of `target` from `source`, whose fields have these signs. Segments that overlap in the
    /// target must agree there. At most one side is packed, and only a block can be interpolated.
    fn transfer(
        &'static self,
        sampling: Sampling,
        source: Side<&[Array]>,
        target: Side<&mut [ArrayMut]>,
        signs: &[Signs],
        segments: &[Segment],
    ) -> Result;

    /// Makes `copies` of fields that have these signs. They run at once, so none may read what another writes.
    fn copy_strided(&'static self, blocks: &mut Blocks, signs: &[Signs], copies: &[StridedCopy]) -> Result;

    /// Fills `values` with `fields`, for each point in turn. `locate` gives the point of each number.
    fn interpolate(
        &'static self,
        fields: &[(Array, Signs)],
        locate: &(dyn Fn(usize) -> Point + Sync),
        values: &mut [f64],
    ) -> Result;

    /// Fills `values` with `fields`, for each of the `samples` in turn. The signs are those under each axis's mirrors.
    fn sample(&'static self, samples: &Samples, fields: &[(Array, Signs)], values: ArrayMut) -> Result;

    /// Stores `values`, which hold each field for each of the `places` in turn.
    fn scatter(&'static self, places: &Places, values: Array, fields: &mut [ArrayMut]) -> Result;

    /// The norm of each field over the source of `region`. Its size alone fixes the order of the sums.
    fn norms(&'static self, shape: Shape, fields: &[Array], region: &Segment) -> Result<Vec<Norm>>;

    /// The summary of a field over the source of `region`. Its size alone fixes the order of the sums.
    fn summarise(
        &'static self,
        shape: Shape,
        field: Array,
        weights: Array,
        region: &Segment,
    ) -> Result<Summary>;

    /// Begins to search the arrays for a NaN, or for infinities of both signs, whose sum is one.
    fn search_for_nan(&'static self, arrays: &[Array]) -> Result<NanSearch>;

    /// Copies of some of the CPU's arrays, which have one length.
    fn import(&'static self, arrays: &[&[f64]]) -> Result<Vec<Buffer>> {
        let mut buffers = self.allocate(arrays.first().map_or(0, |array| array.len()), arrays.len())?;
        self.copy_in(view_mut(&mut buffers).into_iter().zip(arrays.iter().copied()).collect())?;
        Ok(buffers)
    }

    /// Copies of the source of `region` in each of `fields`.
    fn crop(&'static self, shape: Shape, fields: &[Array], region: &Segment) -> Result<Vec<Buffer>> {
        let (mut copies, segment) =
            (self.allocate(region.points(), fields.len())?, Segment { to: [0; 3], ..*region });
        let target = Side::Block(region.shape(), &mut view_mut(&mut copies)[..]);
        self.transfer(Sampling::Copy, Side::Block(shape, fields), target, &[], &[segment])?;
        Ok(copies)
    }
}

/// A system, with all that its equations need beside the fields and the grid.
#[derive(Clone, Debug)]
pub struct Equations {
    /// The system.
    pub system: &'static System,
    /// The order, the centring and the edge rule.
    pub discretisation: Discretisation,
    /// The strength of the Kreiss-Oliger dissipation. There is none unless it is positive.
    pub dissipation: f64,
    /// The system's parameters.
    pub parameters: Vec<f64>,
    /// The signs that each field is mirrored with.
    pub signs: Vec<Signs>,
}

impl PartialEq for Equations {
    fn eq(&self, other: &Self) -> bool {
        let Self { system, discretisation, dissipation, parameters, signs } = self;
        ptr::eq(*system, other.system)
            && (discretisation, dissipation) == (&other.discretisation, &other.dissipation)
            && (parameters, signs) == (&other.parameters, &other.signs)
    }
}

/// What a Runge-Kutta stage does with the rates, on every block.
#[derive(Clone, Copy, Debug)]
pub struct Stage<'a> {
    /// Which stage it is.
    pub rule: RungeKutta,
    /// The whole time step.
    pub dt: f64,
    /// The least value of the fields that have a floor.
    pub floor: f64,
    /// The speed of each field through a radiative face. A field with no speed keeps its own rate.
    pub speeds: &'a [f64],
}

/// What the equations read of a block.
#[derive(Clone, Debug)]
pub struct Inputs<'a> {
    /// Where it lies.
    pub geometry: Geometry,
    /// The evolved fields.
    pub state: View<'a>,
    /// The system's sources.
    pub sources: View<'a>,
}

/// One block of a stage.
#[derive(Debug)]
pub struct StageBlock<'a> {
    /// The state that the slope is taken at.
    pub inputs: Inputs<'a>,
    /// The points whose results are wanted. At the others, `sum` and `output` may be left or changed.
    pub region: Segment,
    /// The state at the start of the step.
    pub start: View<'a>,
    /// The running sum of the slopes.
    pub sum: ViewMut<'a>,
    /// The result.
    pub output: ViewMut<'a>,
    /// The faces that waves leave through.
    pub radiative: Faces,
    /// The faces that do not evolve.
    pub frozen: Faces,
    /// What the frozen faces get.
    pub frozen_values: FrozenValues,
}

/// The points of a stage that other work is waiting for.
pub struct Rim<'a> {
    /// For each block, a box of the points that can wait.
    pub interiors: &'a [Segment],
    /// Queues that other work.
    pub when_done: &'a mut dyn FnMut(&[StageBlock]),
}

/// What a stage leaves on the faces that do not evolve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrozenValues {
    /// The stage's input.
    Input,
    /// The values at the start of the step.
    Start,
    /// The values at the start of the step, raised to the floor like any other result.
    ClampedStart,
}

/// One block to compute outputs on.
#[derive(Debug)]
pub struct Evaluation<'a> {
    /// The state.
    pub inputs: Inputs<'a>,
    /// An array for each slot of the outputs.
    pub results: ViewMut<'a>,
}

/// A field that leaves the domain as a spherical wave.
#[derive(Clone, Copy, Debug)]
pub struct Wave<'a> {
    /// Its values.
    pub field: Array<'a>,
    /// Its speed.
    pub speed: f64,
    /// Its signs under the mirrors.
    pub signs: Signs,
}

/// An outer boundary of several layers, through which fields leave as spherical waves.
///
/// A point gets the rate of such a wave, by second-order differences that are one-sided across its layers.
#[derive(Clone, Copy, Debug)]
pub struct LayeredBoundary {
    /// The block.
    pub geometry: Geometry,
    /// Where its boundary lies.
    pub layers: Layers,
    /// If given, a point also gets what its inner neighbour's rate has beyond a wave's, as if that fell with this power
    /// of the radius.
    pub fall_off: Option<usize>,
}

/// A field that leaves through a [`LayeredBoundary`].
#[derive(Clone, Copy, Debug)]
pub struct OutgoingWave<'a> {
    /// Its values.
    pub field: Array<'a>,
    /// Its speed.
    pub speed: f64,
    /// The value that it tends to far away.
    pub at_infinity: f64,
}

/// The blocks of some [`StridedCopy`]s, each with its shape and its fields. They are numbered through both lists.
#[derive(Debug, Default)]
pub struct Blocks<'a> {
    /// Those that may be written, and read too.
    pub written: Vec<(Shape, ViewMut<'a>)>,
    /// Those that are only read.
    pub read: Vec<(Shape, View<'a>)>,
}

impl Blocks<'_> {
    /// The shape of each.
    pub fn shapes(&self) -> Vec<Shape> {
        self.written.iter().map(|block| block.0).chain(self.read.iter().map(|block| block.0)).collect()
    }

    /// One field of one of them.
    pub fn array(&self, block: usize, field: usize) -> Array<'_> {
        match self.written.get(block) {
            Some((_, fields)) => fields[field].read(),
            None => self.read[block - self.written.len()].1[field],
        }
    }

    /// Refuses a copy that leaves its blocks, or whose target cannot be written.
    pub(crate) fn check(&self, copies: &[StridedCopy]) -> Result {
        let shapes = self.shapes();
        copies.iter().try_for_each(|copy| {
            ensure!(copy.target < self.written.len(), "block {} cannot be written", copy.target);
            copy.check(shapes[copy.source], shapes[copy.target])
        })
    }
}

/// One field of a stage whose slope is given: in `sum` at the first stage, and in `next` at the others.
#[derive(Debug)]
pub struct Update<'a> {
    /// The field at the start of the step.
    pub start: Array<'a>,
    /// The result.
    pub next: ArrayMut<'a>,
    /// The running sum of the slopes.
    pub sum: ArrayMut<'a>,
}

/// One end of a transfer.
#[derive(Clone, Copy, Debug)]
pub enum Side<Arrays> {
    /// An array for each field, on a block of this shape.
    Block(Shape, Arrays),
    /// An array for each segment, with its fields one after another.
    Packed(Arrays),
}

impl<Arrays> Side<Arrays> {
    /// The block's shape, unless it is packed.
    pub fn shape(&self) -> Option<Shape> {
        if let Self::Block(shape, _) = self { Some(*shape) } else { None }
    }
}

impl Inputs<'_> {
    /// The fields that leave through a radiative face, each with its number.
    pub(crate) fn waves(&self, equations: &Equations, speeds: &[f64]) -> Vec<(usize, Wave<'_>)> {
        let moving = speeds.iter().enumerate().filter(|&(_, &speed)| speed != 0.0);
        moving
            .map(|(n, &speed)| (n, Wave { field: self.state[n], speed, signs: equations.signs[n] }))
            .collect()
    }
}
