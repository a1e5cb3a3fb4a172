//! What a sweep hands to its visitor.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use gridgraft_kernels::bssn::Slot;
use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_kernels::bssn::stencil::TAPS;
use gridgraft_simd::bssn::{Plan, RUN, Run, Slots, lanes};
use gridgraft_simd::{F64, Simd};

use super::tile::{LENGTH, Plane};
use crate::cpu::prefetch;

/// The most runs in a row.
pub const RUNS: usize = LENGTH / RUN;

/// Up to [`LENGTH`] consecutive points along x.
pub struct Row<'a> {
    /// The indices of the first point.
    pub start: [usize; 3],
    /// Where the points are in an array of the block.
    pub points: Range<usize>,
    /// The planes of the tile, from the lowest that a stencil reads to the highest.
    pub planes: [&'a Plane; TAPS],
    /// The number of fields.
    pub count: usize,
    /// The row's number within the tile.
    pub j: usize,
    /// The plan of each run. Its first and second derivatives are scaled by the spacing.
    pub plans: &'a [&'a Plan],
    /// The starts of rows in memory that will be needed soon.
    pub ahead: &'a [*const f64],
}

impl Row<'_> {
    /// Fetches one part of what is needed soon. There are too many streams for the hardware to follow,
    /// so a visitor calls this for each of `parts`, with arithmetic in between.
    #[inline(always)]
    pub fn read_ahead(&self, part: usize, parts: usize) {
        for start in &self.ahead[part * self.ahead.len() / parts..(part + 1) * self.ahead.len() / parts] {
            // A row need not start on a cache line, so it may touch one more.
            (0..self.plans.len() + 1).for_each(|line| prefetch(start.wrapping_add(RUN * line)));
        }
    }

    /// The vector at `x` along the row, from an array of the block. Points past the row's end are zero.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, array: &[f64], x: usize) -> F64<S> {
        F64::load_partial(simd, &array[self.points.end.min(self.points.start + x)..self.points.end])
    }
}

/// The part of each output array that belongs to a row.
pub struct Outputs<'a, 'b> {
    pub bands: &'a mut [&'b mut [f64]],
    pub points: Range<usize>,
}

impl Outputs<'_, '_> {
    /// The row's part of output `n`.
    #[inline(always)]
    pub fn get(&mut self, n: usize) -> &mut [f64] {
        &mut self.bands[n][self.points.clone()]
    }

    /// The row's part of outputs `2n` and `2n + 1`.
    #[inline(always)]
    pub fn pair(&mut self, n: usize) -> [&mut [f64]; 2] {
        let [first, second] = &mut self.bands.as_chunks_mut().0[n];
        [&mut first[self.points.clone()], &mut second[self.points.clone()]]
    }

    /// Writes each of `results` to the output of the same number.
    #[inline(always)]
    pub fn write<S: Simd>(&mut self, simd: S, workspace: &Workspace, results: &[Slot]) {
        for (n, &slot) in results.iter().enumerate() {
            let (runs, distance) = workspace.runs_of(slot);
            let (whole, tail) = self.get(n).as_chunks_mut::<RUN>();
            for (run, target) in whole.iter_mut().enumerate() {
                *target = runs[run * distance].0;
            }
            let len = tail.len();
            for lane in lanes::<S>().take_while(|&lane| lane < len) {
                F64::load(simd, &runs[whole.len() * distance].0[lane..]).store_partial(&mut tail[lane..]);
            }
        }
    }
}

/// A thread's values along a row.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Workspace {
    /// The slots of each run.
    pub slots: [Slots; RUNS],
    /// Each field's transport, and in the end its whole rate.
    pub rates: [[Run; RUNS]; MAX_FIELDS],
    /// The weights of the transport, for each run, axis and tap.
    pub merged: [[[Run; TAPS]; 3]; RUNS],
}

impl Workspace {
    /// The whole rate of a field at the points of `row`.
    #[inline(always)]
    pub fn rate(&mut self, field: usize, row: &Row) -> &mut [f64] {
        &mut bytemuck::cast_slice_mut(&mut self.rates[field])[..row.points.len()]
    }

    /// Runs that start with the first of `slot`, and how far apart its runs are. A rate is the whole rate.
    #[inline(always)]
    fn runs_of(&self, slot: Slot) -> (&[Run], usize) {
        match slot {
            Slot::Rate(field) => (&self.rates[field], 1),
            _ => (&self.slots.as_flattened()[slot.index()..], Slot::COUNT),
        }
    }
}
