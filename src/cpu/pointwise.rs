//! Routines that treat each point alone, on the CPU. Small arrays stay on the calling thread.

use gridgraft_kernels::bssn::pointwise::RungeKutta;
use gridgraft_simd::printed::pointwise as printed;
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use crate::grid::Shape;
use crate::runtime::threads;

/// The doubles, over all of its arrays, that make a task worth handing to another thread.
const TASK_VALUES: usize = 1 << 18;

/// Runs `work` on matching pieces of `arrays`, with the index at which the pieces start.
#[inline]
fn in_pieces<const N: usize>(arrays: [&mut [f64]; N], work: impl Fn(usize, [&mut [f64]; N]) + Sync) {
    let (points, piece) = (arrays[0].len(), (TASK_VALUES / N).next_multiple_of(8));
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
fn enforce_piece<S: Simd>(simd: S, fields: [&mut [f64]; 12]) {
    for at in (0..fields[0].len()).step_by(F64::<S>::LANES) {
        let (mut metric, mut curvature) = ([F64::splat(simd, 0.0); 6], [F64::splat(simd, 0.0); 6]);
        for n in 0..6 {
            metric[n] = F64::load_partial(simd, &fields[n][at..]);
            curvature[n] = F64::load_partial(simd, &fields[n + 6][at..]);
        }
        let enforced = printed::enforce(simd, metric, curvature);
        for n in 0..12 {
            enforced[n].store_partial(&mut fields[n][at..]);
        }
    }
}

/// Sets `target` to the sum of `sources`, each times its weight.
pub fn weighted_sum<const N: usize>(isa: Isa, target: &mut [f64], weights: [f64; N], sources: [&[f64]; N]) {
    in_pieces([target], |start, [target]| {
        let sources = sources.map(|source| &source[start..][..target.len()]);
        dispatch!(isa, |_simd| {
            for at in 0..target.len() {
                let mut sum = weights[0] * sources[0][at];
                for n in 1..N {
                    sum += weights[n] * sources[n][at];
                }
                target[at] = sum;
            }
        })
    });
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
pub fn copy_box(count: [usize; 3], source: (&[f64], Shape), target: (&mut [f64], Shape)) {
    // The narrow rows of a ghost zone are copied as two pieces of a fixed width, with no call.
    match count[0] {
        0 => {}
        1 => each_row(count, source, target, copy_ends::<1>),
        2..=3 => each_row(count, source, target, copy_ends::<2>),
        4..=8 => each_row(count, source, target, copy_ends::<4>),
        9..=16 => each_row(count, source, target, copy_ends::<8>),
        _ => each_row(count, source, target, <[f64]>::copy_from_slice),
    }
}

#[inline(always)]
fn each_row(
    [nx, ny, nz]: [usize; 3],
    (source, from): (&[f64], Shape),
    (target, to): (&mut [f64], Shape),
    copy: impl Fn(&mut [f64], &[f64]),
) {
    for k in 0..nz {
        for j in 0..ny {
            copy(&mut target[to.index([0, j, k])..][..nx], &source[from.index([0, j, k])..][..nx]);
        }
    }
}

/// Copies a row of `N` to 2`N` values.
#[inline(always)]
fn copy_ends<const N: usize>(target: &mut [f64], source: &[f64]) {
    let tail = source.len() - N;
    target[..N].copy_from_slice(&source[..N]);
    if N > 1 {
        target[tail..].copy_from_slice(&source[tail..]);
    }
}
