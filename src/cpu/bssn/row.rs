//! What a sweep hands to its visitor.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice};
use gridgraft_kernels::bssn::Slot;
use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_kernels::bssn::stencil::TAPS;
use gridgraft_simd::bssn::{Jets, Plan, RUN, RUNS, Run, Slots, Strip, lanes, lanes_up_to};
use gridgraft_simd::{F64, Simd};

use super::ahead::{Ahead, fetch_row};
use super::line::{load, store};
use super::tile::{FIELD, LENGTH, Plane};
use crate::cpu::copy::copy_in_runs;

/// Adding this changes no number, not even the sign of a zero.
pub const NO_TERM: f64 = -0.0;

/// Up to [`LENGTH`] consecutive points along x.
pub struct Row<'a> {
    /// The indices of the first point.
    pub start: [usize; 3],
    /// Where the points are in an array of the block.
    pub points: Range<usize>,
    /// The planes of the tile, from the lowest that a stencil reads to the highest.
    pub planes: &'a [&'a Plane; TAPS],
    /// The one that the row lies in.
    pub plane: &'a Plane,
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

impl<'a> Row<'a> {
    /// The values of one of the tile's fields.
    #[inline(always)]
    pub fn values(&self, field: usize) -> &'a [f64] {
        &self.plane.0[Plane::at(self.j, field, self.pitch)..][..self.points.len()]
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
    pub fn write<S: Simd>(&mut self, simd: S, workspace: &mut Workspace, results: &[Slot]) {
        let len = self.points.len().min(LENGTH);
        for (n, &slot) in results.iter().enumerate() {
            if n + 2 < results.len() {
                fetch_row(self.get(n + 2));
            }
            let (target, source) = (&mut self.get(n)[..len], workspace.result(simd, slot, len));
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
    /// The two terms of the rate of `field`: the algebra's, and the transport.
    #[inline(always)]
    pub fn rate(&self, field: usize) -> [&[f64]; 2] {
        [cast_slice(&self.slots[Slot::Rate(field).index()]), cast_slice(&self.transport[field])]
    }

    /// Replaces both terms at `x` along the row.
    #[inline(always)]
    pub fn set_rate(&mut self, field: usize, x: usize, rate: f64) {
        self.slots[Slot::Rate(field).index()][x / RUN].0[x % RUN] = rate;
        self.transport[field][x / RUN].0[x % RUN] = NO_TERM;
    }

    /// The first `len` values of a slot. A rate gets its transport here, so ask for it only once.
    #[inline(always)]
    fn result<S: Simd>(&mut self, simd: S, slot: Slot, len: usize) -> &[f64] {
        let values = &mut self.slots[slot.index()];
        if let Slot::Rate(field) = slot {
            for run in 0..len.div_ceil(RUN) {
                for lane in lanes::<S>() {
                    let sum = load(simd, &values[run], lane) + load(simd, &self.transport[field][run], lane);
                    store(sum, &mut values[run], lane);
                }
            }
        }
        &cast_slice(values)[..len]
    }
}
