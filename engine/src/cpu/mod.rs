//! The CPU back end: loops over SIMD lanes and threads, around the printed functions.

mod boundary;
mod cache;
mod copy;
mod gather;
mod interpolation;
mod layers;
mod pass;
mod pointwise;
mod segments;
mod stream;
mod strided;
mod sweep;
mod update;

use gridgraft_kernels::pass::Pass;
use gridgraft_kernels::pointwise::{Pointwise, RungeKutta};
use gridgraft_kernels::scheme::Centring;
use gridgraft_kernels::system::{Output, Signs};
use gridgraft_runtime::{Result, settings};
use gridgraft_simd::Isa;

use self::boundary::Boundary;
pub use self::cache::{l2_cache_bytes, read_on};
pub use self::interpolation::value_at;
use self::segments::share_out;
pub use self::stream::copy_past_cache;
pub use self::sweep::Differences;
use crate::backend::{
    Backend, Blocks, Equations, Evaluation, LayeredBoundary, NanSearch, OutgoingWave, Side, Stage,
    StageBlock, Update, Wave,
};
use crate::gather::{Places, Samples};
use crate::grid::{
    Array, ArrayMut, Faces, Geometry, Norm, PassJob, Point, Sampling, Segment, Shape, Space, StridedCopy,
    Summary,
};
use crate::memory::{Buffer, HostBuffer, Pool};

/// The CPU. A small operation stays on the calling thread, and allocates nothing.
pub struct Cpu(Pool);

/// The one CPU.
pub static CPU: Cpu = Cpu(Pool::new());

#[inline]
fn isa() -> Result<Isa> {
    Ok(settings()?.isa)
}

fn copy(pairs: Vec<(&mut [f64], &[f64])>) {
    let values = pairs.iter().map(|(_, source)| source.len()).sum();
    share_out(values, pairs.into_iter(), |(target, source)| target.copy_from_slice(source));
}

impl Backend for Cpu {
    fn space(&self) -> Space {
        Space::Host
    }

    fn name(&self) -> String {
        settings().map_or("cpu".into(), |cpu| format!("cpu ({}, threads: {})", cpu.isa.name(), cpu.threads()))
    }

    fn allocate(&'static self, len: usize, count: usize) -> Result<Vec<Buffer>> {
        // A sweep works on a few rows of each field, which must not share the sets of the L2 or the L1 cache.
        let stride = (len.next_multiple_of(256) | 256) + 8;
        self.0.take([len, stride], count, HostBuffer::new)
    }

    fn trim(&self) {
        self.0.trim();
    }

    fn copy_in(&'static self, mut arrays: Vec<(ArrayMut, &[f64])>) -> Result {
        copy(arrays.iter_mut().map(|(target, source)| (target.host(), *source)).collect());
        Ok(())
    }

    fn copy_out(&'static self, arrays: Vec<(&mut [f64], Array)>) -> Result {
        copy(arrays.into_iter().map(|(target, source)| (target, source.host())).collect());
        Ok(())
    }

    fn fill(&'static self, arrays: &mut [(ArrayMut, Option<Array>)]) -> Result {
        let values = arrays.iter().map(|(target, _)| target.read().points()).sum();
        share_out(values, arrays.iter_mut(), |(target, source)| match source {
            Some(source) => target.host().copy_from_slice(source.host()),
            None => target.host().fill(0.0),
        });
        Ok(())
    }

    fn stage(&'static self, equations: &Equations, stage: &Stage, blocks: &mut [StageBlock]) -> Result {
        sweep::stage(isa()?, equations, stage, blocks)
    }

    fn evaluate(
        &'static self,
        equations: &Equations,
        outputs: &[&Output],
        blocks: &mut [Evaluation],
    ) -> Result {
        sweep::evaluate(isa()?, equations, outputs, blocks)
    }

    #[inline]
    fn radiate(
        &'static self,
        geometry: &Geometry,
        centring: Centring,
        faces: Faces,
        waves: &mut [(Wave, ArrayMut)],
    ) -> Result {
        let (isa, boundary) = (isa()?, Boundary::new(geometry, centring, faces));
        waves.iter_mut().for_each(|(wave, rates)| boundary.radiate(isa, *wave, rates.host()));
        Ok(())
    }

    fn radiate_layers(
        &'static self,
        boundary: &LayeredBoundary,
        waves: &mut [(OutgoingWave, ArrayMut)],
    ) -> Result {
        boundary.layers.check(boundary.geometry.shape)?;
        layers::radiate_layers(boundary, waves);
        Ok(())
    }

    #[inline]
    fn update(&'static self, stage: RungeKutta, dt: f64, fields: &mut [Update]) -> Result {
        let isa = isa()?;
        for Update { start, next, sum } in fields {
            pointwise::runge_kutta(isa, stage, dt, start.host(), next.host(), sum.host());
        }
        Ok(())
    }

    #[inline]
    fn clamp_below(&'static self, floor: f64, fields: &mut [ArrayMut]) -> Result {
        let isa = isa()?;
        fields.iter_mut().for_each(|field| pointwise::raise_to(isa, field.host(), floor));
        Ok(())
    }

    fn apply(&'static self, function: &'static Pointwise, arrays: &mut [ArrayMut]) -> Result {
        pointwise::apply(isa()?, function, arrays)
    }

    fn load_passes(&'static self, passes: &[&Pass]) -> Result {
        passes.iter().try_for_each(|pass| pass::load(pass))
    }

    fn run_pass(&'static self, job: &PassJob, outputs: &mut [ArrayMut]) -> Result {
        pass::run(isa()?, job, outputs)
    }

    #[inline]
    fn average(&'static self, weights: &[f64], fields: &mut [(ArrayMut, &[Array])]) -> Result {
        let (isa, values) = (isa()?, fields.iter().map(|(target, _)| target.read().points()).sum());
        share_out(values, fields.iter_mut(), |(target, terms)| match (weights, *terms) {
            (&[u, v], &[a, b]) => {
                pointwise::weighted_sum(isa, target.host(), [u, v], [a, b].map(Array::host))
            }
            (&[u, v, w], &[a, b, c]) => {
                pointwise::weighted_sum(isa, target.host(), [u, v, w], [a, b, c].map(Array::host));
            }
            _ => panic!("an average has two or three terms"),
        });
        Ok(())
    }

    #[inline(always)]
    fn transfer(
        &'static self,
        sampling: Sampling,
        source: Side<&[Array]>,
        target: Side<&mut [ArrayMut]>,
        signs: &[Signs],
        segments: &[Segment],
    ) -> Result {
        segments::Job { isa: isa()?, sampling, source, signs, segments }.fill(target);
        Ok(())
    }

    fn copy_strided(&'static self, blocks: &mut Blocks, signs: &[Signs], copies: &[StridedCopy]) -> Result {
        blocks.check(copies)?;
        strided::copy(blocks, signs, copies);
        Ok(())
    }

    fn interpolate(
        &'static self,
        fields: &[(Array, Signs)],
        locate: &(dyn Fn(usize) -> Point + Sync),
        values: &mut [f64],
    ) -> Result {
        const POINTS_A_TASK: usize = 256;
        let isa = isa()?;
        let tasks = values.chunks_mut(POINTS_A_TASK * fields.len()).enumerate();
        gridgraft_runtime::threads::for_each(tasks, |(task, values)| {
            for (number, values) in (task * POINTS_A_TASK..).zip(values.chunks_mut(fields.len())) {
                let point = locate(number);
                for (value, &(field, signs)) in values.iter_mut().zip(fields) {
                    *value = value_at(isa, &point, field.host(), signs);
                }
            }
        });
        Ok(())
    }

    fn sample(&'static self, samples: &Samples, fields: &[(Array, Signs)], values: ArrayMut) -> Result {
        gather::sample(isa()?, samples, fields, values.into_host());
        Ok(())
    }

    fn scatter(&'static self, places: &Places, values: Array, fields: &mut [ArrayMut]) -> Result {
        gather::scatter(places, values.host(), fields);
        Ok(())
    }

    fn norms(&'static self, shape: Shape, fields: &[Array], region: &Segment) -> Result<Vec<Norm>> {
        Ok(segments::norms(shape, fields, region))
    }

    fn summarise(
        &'static self,
        shape: Shape,
        field: Array,
        weights: Array,
        region: &Segment,
    ) -> Result<Summary> {
        Ok(segments::summarise(shape, field.host(), weights.host(), region))
    }

    fn search_for_nan(&'static self, arrays: &[Array]) -> Result<NanSearch> {
        let has_nan = pointwise::has_nan(isa()?, arrays);
        Ok(Box::new(move || Ok(has_nan)))
    }
}
