//! What a sweep hands to its visitor.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use gridgraft_kernels::bssn::Slot;
use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_kernels::bssn::stencil::TAPS;
use gridgraft_simd::bssn::{Jets, Plan, RUN, RUNS, Run, Slots, Strip, lanes_up_to};
use gridgraft_simd::{F64, Simd};

use super::ahead::Ahead;
use super::tile::{FIELD, LENGTH, Plane};
use crate::cpu::copy::copy_in_runs;
use crate::cpu::prefetch;

/// Up to [`LENGTH`] consecutive points along x.
pub struct Row<'a> {
    /// The indices of the first point.
    pub start: [usize; 3],
    /// Where the points are in an array of the block.
    pub points: Range<usize>,
    /// The planes of the tile, from the lowest that a stencil reads to the highest.
    pub planes: &'a [&'a Plane; TAPS],
    /// The number of fields.
    pub count: usize,
    /// The row's number within the tile.
    pub j: usize,
    /// The distance from one field to the next within the tile.
    pub pitch: usize,
    /// The plan of each run.
    pub plans: &'a [&'a Plan],
    /// Whether it lies on a top face, where no stencil has any weight.
    pub on_top: bool,
    /// What to fetch while the row is worked on.
    pub ahead: Ahead<'a>,
}

impl Row<'_> {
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

    /// Writes each of `results` to the output of the same number. `results` are indices into `slots`.
    #[inline(always)]
    pub fn write(&mut self, slots: &Slots, results: &[usize]) {
        let (start, len) = (self.points.start, self.points.len().min(LENGTH));
        for (n, &slot) in results.iter().enumerate() {
            // A host's arrays tend to share the L1 cache's sets, so each is fetched just in time.
            if let Some(later) = self.bands.get(n + 2) {
                for at in (0..LENGTH + RUN).step_by(RUN).take_while(|&at| at < len + RUN) {
                    prefetch::<1>(later.as_ptr().wrapping_add(start + at));
                }
            }
            let (target, source) = (&mut self.get(n)[..len], &bytemuck::cast_slice(&slots[slot])[..len]);
            if len < RUN { target.copy_from_slice(source) } else { copy_in_runs(target, source) }
        }
    }

    /// Writes output `n` from the values of each run.
    #[inline(always)]
    pub fn write_runs<'r, S: Simd>(&mut self, simd: S, n: usize, values: impl Fn(usize) -> &'r Run) {
        let (whole, tail) = self.get(n).as_chunks_mut::<RUN>();
        for (run, target) in whole.iter_mut().enumerate().take(RUNS) {
            *target = values(run).0;
        }
        for lane in lanes_up_to::<S>(tail.len()) {
            F64::load(simd, &values(whole.len()).0[lane..]).store_partial(&mut tail[lane..]);
        }
    }
}

/// A thread's values along a row.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Workspace {
    /// The fields and their derivatives, for each run.
    pub jets: [Jets; RUNS],
    /// The other slots.
    pub slots: Slots,
    /// Each field's advection and dissipation.
    pub transport: [Strip; MAX_FIELDS],
    /// The weights of the transport, for each run, axis and tap.
    pub merged: [[[Run; TAPS]; 3]; RUNS],
    /// The inner derivatives of the field at hand, along y and z, laid out as a row of a tile.
    pub inner: [[f64; FIELD]; 3],
}

impl Workspace {
    /// The value of `field` at `x` along the row.
    #[inline(always)]
    pub fn value(&self, field: usize, x: usize) -> f64 {
        self.jets[x / RUN][Slot::Value(field).index()].0[x % RUN]
    }

    /// The rate of `field` at the points of `row`.
    #[inline(always)]
    pub fn rate(&mut self, field: usize, row: &Row) -> &mut [f64] {
        &mut bytemuck::cast_slice_mut(&mut self.slots[Slot::Rate(field).index()])[..row.points.len()]
    }
}
