//! GBS's gradients on the CPU.

use gridgraft_kernels::gradients::{Operator, Sweep};
use gridgraft_simd::printed::gradients as printed;
use gridgraft_simd::{F64, Scalar, Simd, dispatch};

use crate::runtime::{Result, settings, threads};

/// The points that one thread takes at a time.
const TASK_POINTS: usize = 1 << 15;

/// Applies `operator` to the whole field `f`. `out` is the part that `sweep` writes.
pub fn stencil(operator: Operator, sweep: &Sweep, factor: f64, f: &[f64], out: &mut [f64]) -> Result {
    let isa = settings()?.isa;
    threads::for_each(out.chunks_mut(TASK_POINTS).enumerate(), |(task, out)| {
        let f = &f[task * TASK_POINTS..];
        dispatch!(isa, |simd| {
            let done = whole_vectors(simd, operator, sweep.stride, factor, f, out);
            whole_vectors(Scalar, operator, sweep.stride, factor, &f[done..], &mut out[done..]);
        });
    });
    Ok(())
}

/// Fills as much of `out` as whole vectors cover, and says how much that is.
#[inline(always)]
fn whole_vectors<S: Simd>(
    simd: S,
    operator: Operator,
    stride: usize,
    factor: f64,
    f: &[f64],
    out: &mut [f64],
) -> usize {
    let (lanes, factor) = (F64::<S>::LANES, F64::splat(simd, factor));
    macro_rules! fill {
        ($operator:ident, $rule:ident) => {
            for (vector, out) in out.chunks_exact_mut(lanes).enumerate() {
                let window =
                    window::<S, { Operator::$operator.width() }, _>(simd, &f[vector * lanes..], stride);
                printed::$rule(simd, factor, window)[0].store(out);
            }
        };
    }
    match operator {
        Operator::GradxN2n | Operator::GradzN2n => fill!(GradxN2n, grad_n2n),
        Operator::GradyN2n => fill!(GradyN2n, grad_n2n),
        Operator::GradyV2n => fill!(GradyV2n, grady_v2n),
        Operator::GradzV2n => fill!(GradzV2n, gradz_v2n),
        Operator::InterpV2n => fill!(InterpV2n, interp_v2n),
    }
    out.len() / lanes * lanes
}

/// The windows of one vector of points.
#[inline(always)]
fn window<S: Simd, const WIDTH: usize, const N: usize>(simd: S, f: &[f64], stride: usize) -> [F64<S>; N] {
    let mut window = [F64::splat(simd, 0.0); N];
    for row in 0..N / WIDTH {
        let values = &f[row * stride..][..F64::<S>::LANES + WIDTH - 1];
        for i in 0..WIDTH {
            window[row * WIDTH + i] = F64::load(simd, &values[i..]);
        }
    }
    window
}

/// The product of `b` and `gradient`. The two parts of `b_xy` are planes that repeat along z.
///
/// An empty component of the gradient stands for `out` itself.
pub fn parallel(b_xy: [&[f64]; 2], b_z: f64, gradient: [&[f64]; 3], out: &mut [f64]) -> Result {
    let (isa, plane) = (settings()?.isa, b_xy[0].len());
    threads::for_each(out.chunks_mut(TASK_POINTS).enumerate(), |(task, mut rest)| {
        let mut first = task * TASK_POINTS;
        while !rest.is_empty() {
            let in_plane = first % plane;
            let out = rest.split_off_mut(..rest.len().min(plane - in_plane)).expect("the run fits");
            let b_xy = b_xy.map(|b| &b[in_plane..][..out.len()]);
            let gradient = gradient.map(|component| component.get(first..first + out.len()));
            first += out.len();
            dispatch!(isa, |simd| parallel_run(simd, b_xy, b_z, gradient, out));
        }
    });
    Ok(())
}

#[inline(always)]
fn parallel_run<S: Simd>(
    simd: S,
    b_xy: [&[f64]; 2],
    b_z: f64,
    gradient: [Option<&[f64]>; 3],
    out: &mut [f64],
) {
    for i in (0..out.len()).step_by(F64::<S>::LANES) {
        let (mut b, mut components) = ([F64::splat(simd, b_z); 3], [F64::splat(simd, 0.0); 3]);
        for axis in 0..2 {
            b[axis] = F64::load_partial(simd, &b_xy[axis][i..]);
        }
        for axis in 0..3 {
            components[axis] = F64::load_partial(simd, &gradient[axis].unwrap_or(out)[i..]);
        }
        printed::gradpar(simd, b, components)[0].store_partial(&mut out[i..]);
    }
}
