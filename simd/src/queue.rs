//! The memory that printed steps fetch as they go.
//!
//! The algebra of a row leaves the caches nearly idle, while the loops around it keep them busy. So it
//! is the steps that fetch, a line every few statements, what those loops will need.

use crate::steps::RUN;
use crate::{F64, Simd, prefetch};

/// The cache lines that are still to be fetched.
pub struct PrefetchQueue<'a>(pub &'a [*const f64]);

impl<'a> PrefetchQueue<'a> {
    /// Fetches what the steps have left.
    pub fn finish(self) {
        self.0.iter().for_each(|&line| prefetch::<2>(line));
    }

    /// One vector's share, in a step with `PLACES` places to fetch at. A run gets a line for each.
    #[inline(always)]
    pub(crate) fn share<S: Simd, const PLACES: usize>(&mut self) -> Share<'a> {
        // When the lines run out, one that is at hand stands in. So a step needs no branch.
        let idle: &[*const f64] = const { &[&0.0 as *const f64; PLACES] };
        let spacing = RUN / F64::<S>::LANES;
        let count = PLACES.div_ceil(spacing);
        Share { lines: self.0.split_off(..count).unwrap_or(&idle[..count]), spacing }
    }
}

/// The lines that are fetched during one vector.
pub(crate) struct Share<'a> {
    lines: &'a [*const f64],
    /// A vector that is narrower than a run uses only one place in this many.
    spacing: usize,
}

impl Share<'_> {
    /// Called at each of the step's places, with its number.
    #[inline(always)]
    pub(crate) fn fetch(&self, place: usize) {
        if place.is_multiple_of(self.spacing) {
            prefetch::<2>(self.lines[place / self.spacing]);
        }
    }
}
