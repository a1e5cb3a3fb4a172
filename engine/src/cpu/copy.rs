//! Copies of short rows, for which a call to `memcpy` would cost too much.

use std::hint::black_box;

use gridgraft_simd::steps::RUN;
use gridgraft_simd::{Isa, dispatch, prefetch};

use crate::grid::Shape;

/// The most points in a short row.
const SHORT: usize = 32;

/// How far ahead the rows of a thin face are fetched.
const ROWS_AHEAD: usize = 8;

/// Copies a box of `count` points. Each slice starts at the box's first point, in a block of its shape.
/// A box `is_cold` if the nearer caches are unlikely to hold it.
#[inline(always)]
pub fn copy_box(
    isa: Isa,
    count: [usize; 3],
    source: (&[f64], Shape),
    target: (&mut [f64], Shape),
    is_cold: bool,
) {
    let ([nx, ny, nz], widths) = (count, [source.1.extents()[0], target.1.extents()[0]]);
    if nx > SHORT && widths == [nx; 2] {
        // Whole rows follow each other in both blocks, and so make one.
        copy_rows::<false>(isa, [nx * ny, 1, nz], source, target);
    } else if is_cold && nx <= RUN && ny > ROWS_AHEAD && widths[0].max(widths[1]) > SHORT {
        // The hardware does not fetch ahead across the gaps of a face that is thin in x.
        copy_rows::<true>(isa, count, source, target);
    } else {
        copy_rows::<false>(isa, count, source, target);
    }
}

fn copy_rows<const FETCH: bool>(
    isa: Isa,
    count: [usize; 3],
    source: (&[f64], Shape),
    target: (&mut [f64], Shape),
) {
    // Short rows are copied in pieces of a fixed width, with no call.
    dispatch!(isa, |_simd| match count[0] {
        0 => {}
        1..=2 => each_row::<FETCH>(count, source, target, copy_ends::<1, 1>),
        3..=4 => each_row::<FETCH>(count, source, target, copy_ends::<2, 2>),
        5..=6 => each_row::<FETCH>(count, source, target, copy_ends::<4, 2>),
        7..=8 => each_row::<FETCH>(count, source, target, copy_ends::<4, 4>),
        9..=12 => each_row::<false>(count, source, target, copy_ends::<8, 4>),
        13..=16 => each_row::<false>(count, source, target, copy_ends::<8, 8>),
        17..=20 => each_row::<false>(count, source, target, copy_ends::<16, 4>),
        21..=24 => each_row::<false>(count, source, target, copy_ends::<16, 8>),
        25..=SHORT => each_row::<false>(count, source, target, copy_ends::<16, 16>),
        long if long <= 4096 => each_row::<false>(count, source, target, copy_in_runs),
        _ => each_row::<false>(count, source, target, <[f64]>::copy_from_slice),
    })
}

#[inline(always)]
fn each_row<const FETCH: bool>(
    [nx, ny, nz]: [usize; 3],
    (source, from): (&[f64], Shape),
    (target, to): (&mut [f64], Shape),
    copy: impl Fn(&mut [f64], &[f64]),
) {
    let (from, to) = (from.strides(), to.strides());
    for k in 0..nz {
        let (mut read, mut written) = (k * from[2], k * to[2]);
        for _ in 0..ny {
            if FETCH {
                prefetch::<1>(source.as_ptr().wrapping_add(read + ROWS_AHEAD * from[1]));
                prefetch::<1>(target.as_ptr().wrapping_add(written + ROWS_AHEAD * to[1]));
            }
            copy(&mut target[written..][..nx], &source[read..][..nx]);
            (read, written) = (read + from[1], written + to[1]);
        }
    }
}

/// Copies a row of `HEAD` to `HEAD + TAIL` values, as two pieces that may overlap.
#[inline(always)]
fn copy_ends<const HEAD: usize, const TAIL: usize>(target: &mut [f64], source: &[f64]) {
    let last = source.len() - TAIL;
    target[..HEAD].copy_from_slice(&source[..HEAD]);
    target[last..][..TAIL].copy_from_slice(&source[last..][..TAIL]);
}

/// Copies a row of at least [`RUN`] values. The first and the last run overlap the others, so that
/// those are stored at multiples of 32 bytes.
#[inline(always)]
pub fn copy_in_runs(target: &mut [f64], source: &[f64]) {
    let (head, last) = (target.as_ptr().addr().wrapping_neg() % 32 / size_of::<f64>(), source.len() - RUN);
    let target = &mut target[..source.len()];
    target[..RUN / 2].copy_from_slice(&source[..RUN / 2]);
    let mut at = head;
    while at < last {
        target[at..][..RUN].copy_from_slice(&source[at..][..RUN]);
        // This keeps the loop as it is. Unrolled, it would take longer to start than a short row takes.
        black_box(());
        at += RUN;
    }
    target[last..].copy_from_slice(&source[last..]);
}
