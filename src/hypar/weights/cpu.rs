//! HyPar's WENO5 weights on the CPU.

use gridgraft_kernels::weno::{OPTIMAL, Scheme, Sweep};
use gridgraft_runtime::{Result, settings, threads};
use gridgraft_simd::printed::weno as printed;
use gridgraft_simd::{F64, Simd, dispatch};

/// The weights of each kind that one thread takes at a time.
const TASK_WEIGHTS: usize = 1 << 12;

/// Consecutive weights whose cells are consecutive too, and whose optimal weights are the same.
struct Run {
    first_cell: usize,
    len: usize,
    optimal: [f64; 3],
}

/// Computes the weights of two fields. Each has three left-biased runs, then three right-biased ones.
pub fn weights(
    scheme: Scheme,
    sweep: &Sweep,
    eps: f64,
    fields: [&[f64]; 2],
    weights: [&mut [f64]; 12],
) -> Result {
    let isa = settings()?.isa;
    let mut parts = weights.map(|weights| weights.chunks_mut(TASK_WEIGHTS));
    let tasks = (0..sweep.count())
        .step_by(TASK_WEIGHTS)
        .map(|first| (first, parts.each_mut().map(|part| part.next().unwrap_or_default())));
    threads::for_each(tasks, |(first, mut weights)| {
        for (field, weights) in fields.iter().zip(weights.as_chunks_mut::<6>().0) {
            let mut index = first;
            while !weights[0].is_empty() {
                let Run { first_cell, len, optimal } = run_from(sweep, index, weights[0].len());
                let cells = std::array::from_fn(|i| &field[first_cell + i * sweep.step..][..len]);
                let out = weights.each_mut().map(|rest| rest.split_off_mut(..len).expect("the run fits"));
                dispatch!(isa, |simd| weigh(simd, scheme, cells, optimal, eps, out));
                index += len;
            }
        }
    });
    Ok(())
}

/// The longest run that starts at weight `index`, up to `limit`.
fn run_from(sweep: &Sweep, index: usize, limit: usize) -> Run {
    let mut rest = index;
    let at = sweep.extents.map(|extent| {
        let coordinate = rest % extent;
        rest /= extent;
        coordinate
    });
    let changes = if sweep.axis == 0 { [sweep.compact.start, sweep.compact.end] } else { [0; 2] };
    let end = changes.into_iter().find(|&change| change > at[0]).unwrap_or(sweep.extents[0]);
    Run {
        first_cell: sweep.origin + (0..4).map(|axis| at[axis] * sweep.strides[axis]).sum::<usize>(),
        len: limit.min(end - at[0]),
        optimal: OPTIMAL[usize::from(sweep.compact.contains(&at[sweep.axis]))],
    }
}

#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    scheme: Scheme,
    cells: [&[f64]; 6],
    optimal: [f64; 3],
    eps: f64,
    out: [&mut [f64]; 6],
) {
    let (len, eps) = (cells[0].len(), F64::splat(simd, eps));
    let optimal = [F64::splat(simd, optimal[0]), F64::splat(simd, optimal[1]), F64::splat(simd, optimal[2])];
    for i in (0..len).step_by(F64::<S>::LANES) {
        // The last vector overlaps the one before it, which costs less than masks.
        let i = i.min(len.saturating_sub(F64::<S>::LANES));
        let mut values = [eps; 6];
        for k in 0..6 {
            values[k] = F64::load_partial(simd, &cells[k][i..len]);
        }
        let weights = match scheme {
            Scheme::JiangShu => printed::jiang_shu(simd, values, optimal, eps),
            Scheme::Mapped => printed::mapped(simd, values, optimal, eps),
            Scheme::Z => printed::z(simd, values, optimal, eps),
            Scheme::YamaleevCarpenter => printed::yamaleev_carpenter(simd, values, optimal, eps),
        };
        for k in 0..6 {
            weights[k].store_partial(&mut out[k][i..len]);
        }
    }
}
