//! The memory that a sweep will need soon.
//!
//! A row touches over fifty arrays, which are too many for the hardware to follow. So the sweep
//! lists their cache lines, and the loops that work on the row fetch a few at each turn.

use std::array;
use std::cell::Cell;

use gridgraft_simd::bssn::{RUN, RUNS};

use crate::cpu::prefetch;

/// Lines are listed this many at a time.
const GROUP: usize = 4;
/// The most lines that a row lies on.
const MOST_LINES: usize = (RUNS + 1).next_multiple_of(GROUP);

/// A list of cache lines.
#[derive(Default)]
pub struct Wishes {
    /// It has room past `len`, for the rest of the last group.
    lines: Vec<usize>,
    len: usize,
}

impl Wishes {
    /// Empties the list, and makes room for this many pieces of arrays.
    pub fn start(&mut self, pieces: usize) {
        self.lines.resize(self.lines.len().max(pieces * MOST_LINES), 0);
        self.len = 0;
    }

    /// Adds `len` doubles from index `first` of each array. They need not lie within it.
    #[inline(always)]
    pub fn add<'a>(&mut self, arrays: impl Iterator<Item = &'a [f64]>, first: usize, len: usize) {
        let Some(last) = len.checked_sub(1) else { return };
        // One line more than they fill, as they need not start on one.
        let offsets: [usize; MOST_LINES] =
            array::from_fn(|line| (first + last.min(RUN * line)) * size_of::<f64>());
        let (step, lines, mut count) = (last.div_ceil(RUN) + 1, &mut self.lines[..], self.len);
        for array in arrays {
            let start = array.as_ptr().addr();
            let groups = lines[count..count + MOST_LINES].as_chunks_mut::<GROUP>().0.iter_mut();
            for (group, offsets) in groups.zip(offsets.as_chunks::<GROUP>().0).take(step.div_ceil(GROUP)) {
                for n in 0..GROUP {
                    group[n] = start + offsets[n];
                }
            }
            count += step;
        }
        self.len = count;
    }

    /// The whole list, to be fetched.
    pub fn ahead(&self) -> Ahead<'_> {
        Ahead { lines: &self.lines[..self.len], taken: Cell::new(0) }
    }
}

/// The lines that are still to be fetched.
pub struct Ahead<'a> {
    lines: &'a [usize],
    taken: Cell<usize>,
}

impl<'a> Ahead<'a> {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.lines.len() - self.taken.get()
    }

    /// Hands over the next `count` lines, or all if there are fewer.
    #[inline(always)]
    pub fn take(&self, count: usize) -> &'a [usize] {
        let end = self.lines.len().min(self.taken.get() + count);
        &self.lines[self.taken.replace(end)..end]
    }
}

/// Asks for each line to be brought into the L2 cache.
#[inline(always)]
pub fn fetch(lines: &[usize]) {
    lines.iter().for_each(|&line| prefetch::<2>(std::ptr::without_provenance(line)));
}

/// Asks for a row's part of an array to be brought into the L1 cache. Arrays tend to share that cache's
/// sets, so this must come just before the row is used.
#[inline(always)]
pub fn fetch_row(row: &[f64]) {
    for line in (0..RUNS + 1).take_while(|line| RUN * line < row.len() + RUN) {
        prefetch::<1>(row.as_ptr().wrapping_add(RUN * line));
    }
}
