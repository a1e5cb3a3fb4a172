//! Routines that treat each point alone, on the CPU. Small arrays stay on the calling thread.

use std::slice;

use gridgraft_kernels::bssn::pointwise::RungeKutta;
use gridgraft_simd::printed::pointwise as printed;
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use crate::grid::Shape;
use crate::runtime::threads;

/// The doubles, over all of its arrays, that make a task worth handing to another thread.
const TASK_VALUES: usize = 1 << 18;

/// The points in a whole number of vectors, on every instruction set.
const RUN: usize = 8;

/// Runs `work` on matching pieces of `arrays`, with the index at which the pieces start.
#[inline]
fn in_pieces<const N: usize>(arrays: [&mut [f64]; N], work: impl Fn(usize, [&mut [f64]; N]) + Sync) {
    let (points, piece) = (arrays[0].len(), (TASK_VALUES / N).next_multiple_of(RUN));
    assert!(arrays.iter().all(|array| array.len() == points), "the arrays must have one length");
    let mut pieces = arrays.map(|array| array.chunks_mut(piece));
    let next = |start| (start, pieces.each_mut().map(|pieces| pieces.next().unwrap_or_default()));
    threads::for_each((0..points).step_by(piece).map(next), |(start, pieces)| work(start, pieces));
}

/// Gives the metric a unit determinant, and takes the trace out of A.
///
/// `fields` holds the six components of the metric, less the flat one, and then the six of A.
pub fn enforce(isa: Isa, fields: [&mut [f64]; 12]) {
    in_pieces(fields, |_, fields| dispatch!(isa, |simd| enforce_piece(simd, fields)));
}

#[inline(always)]
fn enforce_piece<S: Simd>(simd: S, mut fields: [&mut [f64]; 12]) {
    let points = fields[0].len();
    let whole = points - points % RUN;
    let mut tails = [[0.0; RUN]; 12];
    for (tail, field) in tails.iter_mut().zip(&fields) {
        tail[..points - whole].copy_from_slice(&field[whole..]);
    }
    enforce_runs(simd, fields.each_mut().map(|field| field.as_chunks_mut().0));
    enforce_runs(simd, tails.each_mut().map(slice::from_mut));
    for (tail, field) in tails.iter().zip(fields) {
        field[whole..].copy_from_slice(&tail[..points - whole]);
    }
}

#[inline(always)]
fn enforce_runs<S: Simd>(simd: S, fields: [&mut [[f64; RUN]]; 12]) {
    let runs = fields.iter().fold(usize::MAX, |runs, field| runs.min(field.len()));
    for run in 0..runs {
        // The vectors of a run are independent, which hides the latency of the cube root.
        let mut state = [[F64::splat(simd, 0.0); 12]; RUN];
        for vector in 0..RUN / F64::<S>::LANES {
            let (mut metric, mut curvature) = ([F64::splat(simd, 0.0); 6], [F64::splat(simd, 0.0); 6]);
            for n in 0..6 {
                metric[n] = F64::load(simd, &fields[n][run][vector * F64::<S>::LANES..]);
                curvature[n] = F64::load(simd, &fields[n + 6][run][vector * F64::<S>::LANES..]);
            }
            state[vector] = printed::enforce(simd, metric, curvature);
        }
        for vector in 0..RUN / F64::<S>::LANES {
            for n in 0..12 {
                state[vector][n].store(&mut fields[n][run][vector * F64::<S>::LANES..]);
            }
        }
    }
}

/// Sets `target` to the sum of `sources`, each times its weight.
pub fn weighted_sum<const N: usize>(isa: Isa, target: &mut [f64], weights: [f64; N], sources: [&[f64]; N]) {
    in_pieces([target], |start, [target]| dispatch!(isa, |_simd| sum_piece(target, weights, sources, start)));
}

#[inline(always)]
fn sum_piece<const N: usize>(target: &mut [f64], weights: [f64; N], mut sources: [&[f64]; N], start: usize) {
    for source in &mut sources {
        *source = &source[start..][..target.len()];
    }
    for at in 0..target.len() {
        let mut sum = weights[0] * sources[0][at];
        for n in 1..N {
            sum += weights[n] * sources[n][at];
        }
        target[at] = sum;
    }
}

/// Takes one Runge-Kutta stage from `start` into `next`.
///
/// The slope comes in `sum` at the first stage, and in `next` at the others.
pub fn runge_kutta(isa: Isa, stage: RungeKutta, dt: f64, start: &[f64], next: &mut [f64], sum: &mut [f64]) {
    let (step, weight) = (stage.fraction * dt, stage.weight);
    in_pieces([next, sum], |offset, [next, sum]| {
        let points = start[offset..].iter().zip(next).zip(sum);
        dispatch!(isa, |_simd| {
            if stage.first {
                for ((start, next), slope) in points {
                    *next = start + step * *slope;
                }
            } else if stage.last {
                for ((start, next), sum) in points {
                    *next = start + step * (*sum + weight * *next);
                }
            } else {
                for ((start, next), sum) in points {
                    (*sum, *next) = (*sum + weight * *next, start + step * *next);
                }
            }
        })
    });
}

/// Raises each value below `lowest` to it. A NaN stays.
pub fn raise_to(isa: Isa, field: &mut [f64], lowest: f64) {
    in_pieces([field], |_, [field]| {
        dispatch!(isa, |_simd| {
            // Most runs hold no such value, and so are only read.
            for run in field.chunks_mut(64) {
                if run.iter().fold(false, |any, &value| any | (value < lowest)) {
                    run.iter_mut().filter(|value| **value < lowest).for_each(|value| *value = lowest);
                }
            }
        })
    });
}

/// Copies a box of `count` points. Each slice starts at the box's first point, in a block of its shape.
pub fn copy_box(isa: Isa, count: [usize; 3], source: (&[f64], Shape), target: (&mut [f64], Shape)) {
    // Short rows are copied in pieces of a fixed width, with no call.
    dispatch!(isa, |_simd| match count[0] {
        0 => {}
        1 => each_row(count, source, target, copy_in_pieces::<1>),
        2..=3 => each_row(count, source, target, copy_in_pieces::<2>),
        4..=8 => each_row(count, source, target, copy_in_pieces::<4>),
        9..=128 => each_row(count, source, target, copy_in_pieces::<8>),
        _ => each_row(count, source, target, <[f64]>::copy_from_slice),
    })
}

#[inline(always)]
fn each_row(
    [nx, ny, nz]: [usize; 3],
    (source, from): (&[f64], Shape),
    (target, to): (&mut [f64], Shape),
    copy: impl Fn(&mut [f64], &[f64]),
) {
    let (from, to) = (from.strides(), to.strides());
    for k in 0..nz {
        let (mut read, mut written) = (k * from[2], k * to[2]);
        for _ in 0..ny {
            copy(&mut target[written..][..nx], &source[read..][..nx]);
            (read, written) = (read + from[1], written + to[1]);
        }
    }
}

/// Copies a row of at least `N` values. The last piece overlaps the one before.
#[inline(always)]
fn copy_in_pieces<const N: usize>(target: &mut [f64], source: &[f64]) {
    let (mut at, last) = (0, source.len() - N);
    loop {
        target[at..][..N].copy_from_slice(&source[at..][..N]);
        if at == last {
            return;
        }
        at = last.min(at + N);
    }
}
