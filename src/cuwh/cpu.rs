//! The wormhole rays on SIMD lanes and threads.

use gridgraft_kernels::wormhole::{Path, Ray};
use gridgraft_runtime::{Result, settings, threads};
use gridgraft_simd::printed::wormhole::rk4_step;
use gridgraft_simd::{F32, Simd, dispatch};

/// The rays that advance together. One vector alone would wait on its own results.
const BUNDLE: usize = 32;
/// The least work, in steps of one ray, that is worth handing to a thread.
const TASK_STEPS: usize = 1 << 13;

/// Advances each ray.
pub fn trace(rays: &mut [Ray], path: Path) -> Result {
    let isa = settings()?.isa;
    let task = TASK_STEPS.div_ceil(path.steps as usize).next_multiple_of(BUNDLE);
    threads::for_each(rays.chunks_mut(task), |rays| {
        for bundle in rays.chunks_mut(BUNDLE) {
            dispatch!(isa, |simd| trace_bundle(simd, bundle, path));
        }
    });
    Ok(())
}

#[inline(always)]
fn trace_bundle<S: Simd>(simd: S, rays: &mut [Ray], Path { steps, throat: [a, rho, mass], h }: Path) {
    // Spare lanes repeat the first ray.
    let mut fields = rays[0].map(|value| [value; BUNDLE]);
    for (lane, ray) in rays.iter().enumerate() {
        fields.iter_mut().zip(ray).for_each(|(field, &value)| field[lane] = value);
    }
    let (throat, h) =
        ([F32::splat(simd, a), F32::splat(simd, rho), F32::splat(simd, mass)], F32::splat(simd, h));
    for _ in 0..steps {
        for lane in (0..rays.len()).step_by(F32::<S>::LANES) {
            let mut ray = [h; 7];
            for i in 0..ray.len() {
                ray[i] = F32::load(simd, &fields[i][lane..]);
            }
            let moved = rk4_step(simd, ray, throat, h);
            for i in 0..moved.len() {
                moved[i].store(&mut fields[i][lane..]);
            }
        }
    }
    for (lane, ray) in rays.iter_mut().enumerate() {
        *ray = fields.each_ref().map(|field| field[lane]);
    }
}
