//! The memory that a sweep will need soon.
//!
//! A row touches over fifty arrays, which are too many for the hardware to follow. So the sweep
//! lists their cache lines, and the printed steps fetch them.

use std::{array, ptr};

use gridgraft_simd::prefetch;
use gridgraft_simd::steps::{RUN, RUNS};

use crate::memory::CACHE_LINE;

/// Lines are listed this many at a time.
const GROUP: usize = 4;
/// The most lines that a row lies on.
const MOST_LINES: usize = (RUNS + 1).next_multiple_of(GROUP);

/// A list of cache lines.
pub struct PrefetchList {
    /// It has room past `len`, for the rest of the last group.
    lines: Vec<*const f64>,
    len: usize,
}

impl PrefetchList {
    /// An empty list, with room for a row of this many arrays.
    pub fn new(arrays: usize) -> Self {
        Self { lines: vec![ptr::null(); arrays * MOST_LINES], len: 0 }
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds `len` doubles from index `first` of each array. They need not lie within it.
    #[inline(always)]
    pub fn add(&mut self, arrays: &[impl AsRef<[f64]>], first: usize, len: usize) {
        let Some(last) = len.checked_sub(1) else { return };
        // One line more than they fill, as they need not start on one.
        let offsets: [usize; MOST_LINES] = array::from_fn(|line| first + last.min(RUN * line));
        let (step, lines, mut count) = (last.div_ceil(RUN) + 1, &mut self.lines[..], self.len);
        for array in arrays {
            let start = array.as_ref().as_ptr();
            let groups = lines[count..count + MOST_LINES].as_chunks_mut::<GROUP>().0.iter_mut();
            for (group, offsets) in groups.zip(offsets.as_chunks::<GROUP>().0).take(step.div_ceil(GROUP)) {
                for n in 0..GROUP {
                    group[n] = start.wrapping_add(offsets[n]);
                }
            }
            count += step;
        }
        self.len = count;
    }

    /// Adds only those of the same lines that also hold other points.
    #[inline(always)]
    pub fn add_shared(&mut self, arrays: &[impl AsRef<[f64]>], first: usize, len: usize) {
        for array in arrays {
            for end in [first, first + len] {
                let end = array.as_ref().as_ptr().wrapping_add(end);
                self.lines[self.len] = end;
                self.len += usize::from(!end.addr().is_multiple_of(CACHE_LINE));
            }
        }
    }

    pub fn lines(&self) -> &[*const f64] {
        &self.lines[..self.len]
    }
}

/// Asks for a row's part of an array to be brought into the L1 cache. Arrays tend to share that cache's
/// sets, so this must come just before the row is used.
#[inline(always)]
pub fn fetch_row(row: &[f64]) {
    for line in (0..RUNS + 1).take_while(|line| RUN * line < row.len() + RUN) {
        prefetch::<1>(row.as_ptr().wrapping_add(RUN * line));
    }
}
