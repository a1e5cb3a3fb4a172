//! A GPU as a back end.

use std::ptr::{self, NonNull};

use gridgraft_kernels::pass::Pass;
use gridgraft_kernels::pointwise::{Pointwise, RungeKutta};
use gridgraft_kernels::scheme::{Centring, Discretisation};
use gridgraft_kernels::system::{Output, Signs};
use gridgraft_runtime::Result;

use super::{
    Device, DeviceBuffer, Program, boundary, gather, layers, measure, pass, pointwise, segments, strided,
    summary, sweep,
};
use crate::backend::{
    Backend, Blocks, Equations, Evaluation, LayeredBoundary, NanSearch, OutgoingWave, Rim, Side, Stage,
    StageBlock, Update, Wave,
};
use crate::gather::{Places, Samples};
use crate::grid::{
    Array, ArrayMut, Faces, Geometry, Norm, PassJob, Point, Sampling, Segment, Shape, Space, StridedCopy,
    Summary,
};
use crate::memory::{Allocation, Buffer};

/// The programs of every operation that does not depend on a system.
pub fn programs(discretisation: Discretisation) -> Vec<Program> {
    let programs = [boundary::program(), measure::program(), pointwise::program()];
    programs.into_iter().chain(segments::programs(discretisation)).collect()
}

/// The further programs of a host that stores its ghost and boundary points.
pub fn layer_programs() -> [Program; 3] {
    [layers::program(), strided::program(), summary::program()]
}

// SAFETY: the driver's memory is the buffer's until the drop, and a kernel may read whatever it holds.
unsafe impl Allocation for DeviceBuffer {
    fn array(&mut self) -> ArrayMut<'_> {
        let start = NonNull::new(ptr::with_exposed_provenance_mut(self.address() as usize));
        // SAFETY: the range is the allocation, and `&mut self` is the only way to it.
        unsafe {
            ArrayMut::new(self.device().space(), start.expect("memory has an address"), self.bytes() / 8)
        }
    }
}

impl Backend for Device {
    fn space(&self) -> Space {
        Space::Device(self.ordinal as u32)
    }

    fn name(&self) -> String {
        format!("cuda ({self})")
    }

    fn allocate(&'static self, len: usize, count: usize) -> Result<Vec<Buffer>> {
        // The arrays are aligned, and do not share the cache's sets.
        let stride = len.next_multiple_of(32) | 32;
        self.pool.take([len, stride], count, |doubles| DeviceBuffer::new(self, doubles.saturating_mul(8)))
    }

    fn trim(&self) {
        self.pool.trim();
    }

    fn copy_in(&'static self, arrays: Vec<(ArrayMut, &[f64])>) -> Result {
        let pairs = arrays.into_iter().map(|(mut to, from)| (from, to.address(self.space(), from.len())));
        // SAFETY: `address` checks that each range is the array.
        unsafe { self.upload(pairs) }
    }

    fn copy_out(&'static self, arrays: Vec<(&mut [f64], Array)>) -> Result {
        let pairs = arrays.into_iter().map(|(to, from)| (from.address(self.space(), to.len()), to));
        // SAFETY: `address` checks that each range is the array.
        unsafe { self.download(pairs.map(|(from, to)| (to, from))) }
    }

    fn fill(&'static self, arrays: &mut [(ArrayMut, Option<Array>)]) -> Result {
        arrays.iter_mut().try_for_each(|(target, source)| {
            let len = target.read().points();
            let (target, source) =
                (target.address(self.space(), len), source.map(|source| source.address(self.space(), len)));
            // SAFETY: `address` checks that each range is its array.
            unsafe {
                source.map_or_else(|| self.zero(target, 8 * len), |source| self.copy(target, source, 8 * len))
            }
        })
    }

    fn stage(&'static self, equations: &Equations, stage: &Stage, blocks: &mut [StageBlock]) -> Result {
        sweep::stage(self, equations, stage, blocks, None)
    }

    fn stage_rim_first(
        &'static self,
        equations: &Equations,
        stage: &Stage,
        blocks: &mut [StageBlock],
        rim: &mut Rim,
    ) -> Result {
        sweep::stage(self, equations, stage, blocks, Some(rim))
    }

    fn evaluate(
        &'static self,
        equations: &Equations,
        outputs: &[&Output],
        blocks: &mut [Evaluation],
    ) -> Result {
        sweep::evaluate(self, equations, outputs, blocks)
    }

    fn radiate(
        &'static self,
        geometry: &Geometry,
        centring: Centring,
        faces: Faces,
        waves: &mut [(Wave, ArrayMut)],
    ) -> Result {
        boundary::radiate(self, geometry, centring, faces, waves)
    }

    fn radiate_layers(
        &'static self,
        boundary: &LayeredBoundary,
        waves: &mut [(OutgoingWave, ArrayMut)],
    ) -> Result {
        layers::radiate_layers(self, boundary, waves)
    }

    fn update(&'static self, stage: RungeKutta, dt: f64, fields: &mut [Update]) -> Result {
        pointwise::update(self, stage, dt, fields)
    }

    fn clamp_below(&'static self, floor: f64, fields: &mut [ArrayMut]) -> Result {
        pointwise::clamp_below(self, floor, fields)
    }

    fn apply(&'static self, function: &'static Pointwise, arrays: &mut [ArrayMut]) -> Result {
        pointwise::apply(self, function, arrays)
    }

    fn load_passes(&'static self, passes: &[&Pass]) -> Result {
        pass::load(self, passes)
    }

    fn run_pass(&'static self, job: &PassJob, outputs: &mut [ArrayMut]) -> Result {
        pass::run(self, job, outputs)
    }

    fn average(&'static self, weights: &[f64], fields: &mut [(ArrayMut, &[Array])]) -> Result {
        pointwise::average(self, weights, fields)
    }

    fn transfer(
        &'static self,
        sampling: Sampling,
        source: Side<&[Array]>,
        target: Side<&mut [ArrayMut]>,
        signs: &[Signs],
        segments: &[Segment],
    ) -> Result {
        segments::transfer(self, sampling, source, target, signs, segments)
    }

    fn copy_strided(&'static self, blocks: &mut Blocks, signs: &[Signs], copies: &[StridedCopy]) -> Result {
        strided::copy(self, blocks, signs, copies)
    }

    fn interpolate(
        &'static self,
        fields: &[(Array, Signs)],
        locate: &(dyn Fn(usize) -> Point + Sync),
        values: &mut [f64],
    ) -> Result {
        measure::interpolate(self, fields, locate, values)
    }

    fn sample(&'static self, samples: &Samples, fields: &[(Array, Signs)], values: ArrayMut) -> Result {
        gather::sample(self, samples, fields, values)
    }

    fn scatter(&'static self, places: &Places, values: Array, fields: &mut [ArrayMut]) -> Result {
        gather::scatter(self, places, values, fields)
    }

    fn norms(&'static self, shape: Shape, fields: &[Array], region: &Segment) -> Result<Vec<Norm>> {
        measure::norms(self, shape, fields, region)
    }

    fn summarise(
        &'static self,
        shape: Shape,
        field: Array,
        weights: Array,
        region: &Segment,
    ) -> Result<Summary> {
        summary::summarise(self, shape, field, weights, region)
    }

    fn search_for_nan(&'static self, arrays: &[Array]) -> Result<NanSearch> {
        measure::search_for_nan(self, arrays)
    }
}
