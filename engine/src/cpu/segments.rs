//! Packing, restriction, prolongation, norms and weighted sums of states on the CPU.

use gridgraft_runtime::{Result, threads};
use gridgraft_simd::Isa;

use super::interpolation::{Region, Source, Target, TransferPlan};
use super::pointwise::weighted_sum;
use crate::grid::{Norm, Sampling, Segment, Shape};

/// The values that a copy must move to be worth more than one thread.
const WORTH_THREADS: usize = 1 << 16;

/// How many copied values an interpolated one costs.
const INTERPOLATION_COST: usize = 8;

fn share_out<T: Send>(cost: usize, tasks: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    if cost < WORTH_THREADS { tasks.for_each(work) } else { threads::for_each(tasks, work) }
}

/// Fills each piece with its segment of `fields`, whose signs under the mirrors are `signs`.
pub fn gather(
    isa: Isa,
    shape: Shape,
    fields: &[&[f64]],
    signs: &[[f64; 3]],
    sampling: Sampling,
    segments: &[Segment],
    pieces: Vec<&mut [f64]>,
) -> Result {
    let values: usize = pieces.iter().map(|piece| piece.len()).sum();
    let tasks = pieces.into_iter().enumerate().flat_map(|(n, piece)| {
        piece.chunks_mut(segments[n].points()).enumerate().map(move |(field, target)| (n, field, target))
    });
    let Sampling::Between(transfer, scheme) = sampling else {
        share_out(values, tasks, |(n, field, target)| pack(shape, fields[field], &segments[n], target));
        return Ok(());
    };
    let plan = |s: &Segment| {
        TransferPlan::new(transfer, scheme, shape, Region { first: s.first(), count: s.size() })
    };
    let plans = segments.iter().map(plan).collect::<Result<Vec<_>>>()?;
    share_out(INTERPOLATION_COST * values, tasks, |(n, field, target)| {
        let [sx, sy, _] = segments[n].size();
        let source = Source { values: fields[field], shape, signs: signs[field] };
        plans[n].apply(isa, source, Target { values: target, strides: [sx, sx * sy] });
    });
    Ok(())
}

/// Copies each piece to its segment of `fields`. Where segments overlap, the last one wins.
pub fn scatter(shape: Shape, fields: &mut [&mut [f64]], segments: &[Segment], pieces: &[&[f64]]) {
    let values = pieces.iter().map(|piece| piece.len()).sum();
    share_out(values, fields.iter_mut().enumerate(), |(number, field)| {
        for (segment, piece) in segments.iter().zip(pieces) {
            unpack(shape, field, segment, &piece[number * segment.points()..][..segment.points()]);
        }
    });
}

/// Copies a segment of one field to `packed`.
pub fn pack(shape: Shape, field: &[f64], segment: &Segment, packed: &mut [f64]) {
    let (width, mut at) = (segment.size()[0], 0);
    segment.rows(shape).for_each(|row| {
        copy_row(&mut packed[at..at + width], &field[row..row + width]);
        at += width;
    });
}

/// Copies `packed` to a segment of one field.
pub fn unpack(shape: Shape, field: &mut [f64], segment: &Segment, packed: &[f64]) {
    let (width, mut at) = (segment.size()[0], 0);
    segment.rows(shape).for_each(|row| {
        copy_row(&mut field[row..row + width], &packed[at..at + width]);
        at += width;
    });
}

/// The rows of an x face are a few points long. Two moves that overlap cost less than a call of `memcpy`.
#[inline(always)]
fn copy_row(target: &mut [f64], source: &[f64]) {
    let len = source.len();
    if (2..=4).contains(&len) {
        target[..2].copy_from_slice(&source[..2]);
        target[len - 2..].copy_from_slice(&source[len - 2..]);
    } else {
        target.copy_from_slice(source);
    }
}

/// The norm of each field over a segment. The order of the sums depends on the segment's size alone.
pub fn norms(shape: Shape, fields: &[&[f64]], segment: &Segment) -> Vec<Norm> {
    let mut norms = vec![Norm::default(); fields.len()];
    let join = |norm: Norm, &value: &f64| norm.join(Norm { squares: value * value, largest: value.abs() });
    share_out(fields.len() * segment.points(), norms.iter_mut().zip(fields), |(norm, field)| {
        let of_row = |row: usize| field[row..][..segment.size()[0]].iter().fold(Norm::default(), join);
        *norm = segment.rows(shape).map(of_row).fold(Norm::default(), Norm::join);
    });
    norms
}

/// Sets each of `fields` to the weighted sum of that field of the `sources`.
pub fn mix<const N: usize>(
    isa: Isa,
    fields: &mut [&mut [f64]],
    weights: [f64; N],
    sources: &[Vec<&[f64]>; N],
) {
    share_out(fields.len() * fields[0].len(), fields.iter_mut().enumerate(), |(number, field)| {
        weighted_sum(isa, field, weights, sources.each_ref().map(|source| source[number]));
    });
}
