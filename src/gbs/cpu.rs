//! GBS's gradients on the CPU.

use gridgraft_kernels::gradients::{Operator, Sweep, Taps};
use gridgraft_runtime::{Result, settings, threads};
use gridgraft_simd::printed::gradients as printed;
use gridgraft_simd::{F64, Scalar, Simd, dispatch, prefetch};

/// The points that one thread takes at a time.
const TASK_POINTS: usize = 1 << 15;
/// The points that go through both rules of an operator together. With so few, the arithmetic of the
/// second rule hides behind the loads of the next batch.
const BATCH_POINTS: usize = 128;
/// How far ahead memory is asked for.
const AHEAD_POINTS: usize = BATCH_POINTS;

/// A batch between its two rules, with the points that the second one reaches.
#[repr(align(64))]
struct Scratch([f64; BATCH_POINTS + 8]);

/// Applies `operator` to the whole field `f`. `out` is the part that `sweep` writes.
pub fn stencil(operator: Operator, sweep: &Sweep, factor: f64, f: &[f64], out: &mut [f64]) -> Result {
    let isa = settings()?.isa;
    threads::for_each(out.chunks_mut(TASK_POINTS).enumerate(), |(task, out)| {
        let f = &f[task * TASK_POINTS..];
        dispatch!(isa, |simd| stencil_run(simd, operator, sweep.stride, factor, f, out));
    });
    Ok(())
}

#[inline(always)]
fn stencil_run<S: Simd>(simd: S, operator: Operator, stride: usize, factor: f64, f: &[f64], out: &mut [f64]) {
    match operator.taps() {
        (Taps::Same, across) => apply(simd, across, factor, f, stride, out),
        (along, Taps::Same) => apply(simd, along, factor, f, 1, out),
        (along, across) => {
            let (mut scratch, (left, right)) = (Scratch([0.0; _]), along.reach());
            for (batch, out) in out.chunks_mut(BATCH_POINTS).enumerate() {
                let row = &mut scratch.0[..left + out.len() + right];
                apply(simd, across, 1.0, &f[batch * BATCH_POINTS..], stride, row);
                apply(simd, along, factor, row, 1, out);
            }
        }
    }
}

/// Sets each `out[i]` from `f[i]`, `f[i + stride]` and so on.
#[inline(always)]
fn apply<S: Simd>(simd: S, taps: Taps, factor: f64, f: &[f64], stride: usize, out: &mut [f64]) {
    let (len, lanes) = (out.len(), F64::<S>::LANES);
    macro_rules! fill {
        ($rule:ident) => {{
            let lines = lines(f, stride, len);
            for vector in 0..len / lanes {
                // Only the last line is new. The others were read for earlier points.
                let ahead = vector * lanes + AHEAD_POINTS;
                prefetch::<1>(lines[lines.len() - 1].as_ptr().wrapping_add(ahead));
                prefetch::<1>(out.as_ptr().wrapping_add(ahead));
                fill!($rule, simd, lines, vector * lanes);
            }
            if len < lanes {
                for i in 0..len {
                    fill!($rule, Scalar, lines, i);
                }
            } else if len % lanes != 0 {
                // The last vector overlaps the one before it, which costs less than masks.
                fill!($rule, simd, lines, len - lanes);
            }
        }};
        ($rule:ident, $simd:expr, $lines:expr, $i:expr) => {
            printed::$rule($simd, F64::splat($simd, factor), load($simd, $lines, $i))[0].store(&mut out[$i..])
        };
    }
    match taps {
        Taps::Same => fill!(same),
        Taps::Centred => fill!(centred),
        Taps::Staggered => fill!(staggered),
        Taps::Midpoint => fill!(midpoint),
    }
}

/// `N` runs of `len` values that start `stride` apart.
#[inline(always)]
fn lines<const N: usize>(f: &[f64], stride: usize, len: usize) -> [&[f64]; N] {
    let mut lines = [f; N];
    for k in 0..N {
        lines[k] = &f[k * stride..][..len];
    }
    lines
}

#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, lines: [&[f64]; N], at: usize) -> [F64<S>; N] {
    let mut values = [F64::splat(simd, 0.0); N];
    for k in 0..N {
        values[k] = F64::load(simd, &lines[k][at..]);
    }
    values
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
