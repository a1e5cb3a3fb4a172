//! Copying, restriction, prolongation and norms of boxes of points, on the CPU.

use gridgraft_kernels::system::Signs;
use gridgraft_runtime::threads;
use gridgraft_simd::Isa;

use super::copy::copy_box;
use super::interpolation::{Source, Target, TransferPlan};
use crate::backend::Side;
use crate::grid::{Array, ArrayMut, Norm, Sampling, Segment, Shape};

/// The values that a copy must move to be worth more than one thread.
const WORTH_THREADS: usize = 1 << 16;

/// How many copied values an interpolated one costs.
const INTERPOLATION_COST: usize = 8;

/// Runs `work` on each task, on several threads if they cost as much as copying many values.
#[inline(always)]
pub fn share_out<T: Send>(cost: usize, tasks: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    if cost < WORTH_THREADS { tasks.for_each(work) } else { threads::for_each(tasks, work) }
}

/// A transfer, but for its target.
pub struct Job<'a> {
    pub isa: Isa,
    pub sampling: Sampling,
    pub source: Side<&'a [Array<'a>]>,
    pub signs: &'a [Signs],
    pub segments: &'a [Segment],
}

impl Job<'_> {
    /// Where segments overlap in a block, the last one wins.
    #[inline(always)]
    pub fn fill(&self, target: Side<&mut [ArrayMut]>) {
        let weight = if self.sampling == Sampling::Copy { 1 } else { INTERPOLATION_COST };
        match target {
            Side::Block(shape, fields) => {
                let cost = weight * fields.len() * self.segments.iter().map(Segment::points).sum::<usize>();
                share_out(cost, fields.iter_mut().enumerate(), |(field, array)| {
                    for (n, segment) in self.segments.iter().enumerate() {
                        self.fill_box(n, field, &mut array.host()[shape.index(segment.to)..], shape);
                    }
                });
            }
            Side::Packed(pieces) => {
                let cost = weight * pieces.iter().map(|piece| piece.read().points()).sum::<usize>();
                let boxes =
                    pieces.iter_mut().zip(self.segments).enumerate().flat_map(|(n, (piece, segment))| {
                        piece
                            .host()
                            .chunks_mut(segment.points())
                            .enumerate()
                            .map(move |(field, target)| (n, field, target))
                    });
                share_out(cost, boxes, |(n, field, target)| {
                    self.fill_box(n, field, target, self.segments[n].shape())
                });
            }
        }
    }

    /// Fills one field of segment `n`. `target` starts at its first point, in a block of this shape.
    #[inline(always)]
    fn fill_box(&self, n: usize, field: usize, target: &mut [f64], target_shape: Shape) {
        let segment = &self.segments[n];
        let source = match (self.source, self.sampling) {
            (Side::Packed(pieces), Sampling::Copy) => {
                (&pieces[n].host()[field * segment.points()..], segment.shape())
            }
            (Side::Block(shape, fields), Sampling::Copy) => {
                (&fields[field].host()[segment.start_in(shape)..], shape)
            }
            (Side::Block(shape, fields), Sampling::Between(transfer, discretisation)) => {
                let source = Source { values: fields[field].host(), shape, signs: self.signs[field] };
                let [_, row, plane] = target_shape.strides();
                let plan = TransferPlan { transfer, discretisation, segment: *segment };
                return plan.apply(self.isa, source, Target { values: target, strides: [row, plane] });
            }
            (Side::Packed(_), _) => panic!("only a block can be interpolated"),
        };
        copy_box(self.isa, segment.size, source, (target, target_shape));
    }
}

/// See [`crate::Backend::norms`].
pub fn norms(shape: Shape, fields: &[Array], region: &Segment) -> Vec<Norm> {
    let (mut norms, [nx, ny, nz]) = (vec![Norm::default(); fields.len()], region.size);
    let join = |norm: Norm, &value: &f64| norm.join(Norm { squares: value * value, largest: value.abs() });
    share_out(fields.len() * region.points(), norms.iter_mut().zip(fields), |(norm, field)| {
        let values = &field.host()[region.start_in(shape)..];
        let rows = (0..nz).flat_map(|k| (0..ny).map(move |j| &values[shape.index([0, j, k])..][..nx]));
        // Several running norms do not wait for each other.
        let mut lanes = [Norm::default(); 4];
        for row in rows {
            let (whole, rest) = row.as_chunks::<4>();
            whole.iter().for_each(|values| lanes = std::array::from_fn(|n| join(lanes[n], &values[n])));
            lanes[0] = rest.iter().fold(lanes[0], join);
        }
        *norm = lanes.into_iter().fold(Norm::default(), Norm::join);
    });
    norms
}
