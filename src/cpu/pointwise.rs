//! Routines that treat each point alone, on the CPU. Small arrays stay on the calling thread.

use gridgraft_simd::printed::pointwise as printed;
use gridgraft_simd::{F64, Isa, Simd, dispatch};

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
