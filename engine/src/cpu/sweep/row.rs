//! What a sweep hands to its visitor.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use gridgraft_kernels::stencil::TAPS;
use gridgraft_simd::Simd;
use gridgraft_simd::steps::{Plan, RUN, RUNS, Run, Strip, Values, lanes};

use super::mixed::{Inner, InnerRows};
use super::taps::{load, store};
use super::tile::{PLANE_FIELDS, Plane};

/// Adding this changes no number, not even the sign of a zero.
pub const NO_TERM: f64 = -0.0;

/// Up to [`super::tile::LENGTH`] consecutive points along x.
pub struct Row<'a> {
    /// The indices of the first point.
    pub start: [usize; 3],
    /// Where the points are in an array of the block.
    pub points: Range<usize>,
    /// For each group of fields, the planes of the tile by their distance from the row's, which is in the middle.
    pub planes: &'a [[&'a Plane; TAPS]],
    /// The row's number within the tile.
    pub j: usize,
    /// The distance from one field to the next within the tile.
    pub pitch: usize,
    /// The plan of each run.
    pub plans: &'a [&'a Plan],
    /// Whether they are those of the row that the workspace had last.
    pub has_same_plans: bool,
    /// Whether it lies on a top face of a Cartesian block, where no stencil has any weight.
    pub on_top: bool,
    /// The cache lines to fetch while the row is worked on.
    pub prefetches: &'a [*const f64],
}

impl<'a> Row<'a> {
    /// The values of one of the tile's fields.
    #[inline(always)]
    pub fn values(&self, field: usize) -> &'a [f64] {
        &self.padded(field)[..self.points.len()]
    }

    /// The values of a field, with all that follows them in the tile.
    #[inline(always)]
    pub fn padded(&self, field: usize) -> &'a [f64] {
        &self.planes[field / PLANE_FIELDS][TAPS / 2].0[Plane::at(self.j, field, self.pitch)..]
    }
}

/// How many values of each kind a workspace has.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub fields: usize,
    pub sources: usize,
    pub locals: usize,
}

/// A thread's values along a row.
pub struct Workspace<'a> {
    /// The slots.
    pub values: Values<'a>,
    /// Each field's advection and dissipation.
    pub transport: &'a mut [Strip],
    /// Each field's inner derivatives along z.
    pub along_z: &'a mut [InnerRows],
    pub shared: &'a mut Shared,
}

/// What the stencils of all fields use.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Shared {
    /// The weights of the transport, for each run and axis, by their distance from the middle one.
    pub merged: [[[Run; TAPS]; 3]; RUNS],
    /// The inner derivative along y of the field at hand.
    pub along_y: Inner,
}

impl Workspace<'_> {
    /// The two terms of the rate of `field`: the algebra's, and the transport.
    #[inline(always)]
    pub fn rate(&self, field: usize) -> [&[f64]; 2] {
        [cast_slice(&self.values.rates[field]), cast_slice(&self.transport[field])]
    }

    /// Replaces both terms from `x` on along the row.
    #[inline(always)]
    pub fn set_rates(&mut self, field: usize, x: usize, rates: &[f64]) {
        let points = x..x + rates.len();
        cast_slice_mut(&mut self.values.rates[field])[points.clone()].copy_from_slice(rates);
        cast_slice_mut(&mut self.transport[field])[points].fill(NO_TERM);
    }

    /// Adds a field's transport to the slot of its rate, for the first `len` points.
    #[inline(always)]
    pub fn add_transport<S: Simd>(&mut self, simd: S, field: usize, len: usize) {
        let (rate, transport) = (&mut self.values.rates[field], &self.transport[field]);
        for run in 0..len.div_ceil(RUN).min(RUNS) {
            for lane in lanes::<S>() {
                store(load(simd, &rate[run], lane) + load(simd, &transport[run], lane), &mut rate[run], lane);
            }
        }
    }
}
