//! The mixed derivatives of one field, on a row of a tile.
//!
//! Each is the derivative of an inner one. Points at the full order all have the same weights, and so share their
//! inner derivatives: along the row, and from row to row. The few points near an edge then get their own.

use std::array;
use std::ops::Range;

use gridgraft_kernels::stencil::{Part, TAPS};
use gridgraft_simd::steps::{Jets, RUN};
use gridgraft_simd::{F64, Simd};

use super::line::Line;
use super::row::Row;
use super::taps::{Taps, load, odd, splat, step, store, weights};
use super::tile::{FIELD, LENGTH};

/// An inner derivative along a row, for a spacing of 1. It has a run of padding at both ends.
pub type Inner = [f64; FIELD];

/// A field's inner derivatives along z, on the rows around the present one. The rows take the places in turn.
pub type InnerRows = [Inner; TAPS - 2];

/// For the mixed derivative that leaves out each axis, the points of a row that have the full order.
pub struct FullOrder([Range<usize>; 3]);

impl FullOrder {
    /// Those of `row`, where the full order has this radius.
    pub fn of(row: &Row, radius: usize) -> Self {
        Self(array::from_fn(|axis| {
            let is_full = |&x: &usize| row.plans[x / RUN][Part::Mixed.at(axis, radius)].0[x % RUN] != 0.0;
            let mut points = 0..row.points.len();
            let Some(first) = points.find(is_full) else { return 0..0 };
            first..1 + points.rfind(is_full).unwrap_or(first)
        }))
    }

    /// Whether any of them reads an inner derivative beyond the ends of a row of `len` points.
    fn reads_padding(&self, radius: usize, len: usize) -> bool {
        let along_x = self.0[1..].iter().filter(|points| !points.is_empty());
        along_x.into_iter().any(|points| points.start < radius || points.end + radius > len)
    }
}

impl<const R: usize> Line<'_, R> {
    /// Stores the three mixed derivatives. `along_y` is from [`Self::along_axes`], and `along_z` from the row before.
    #[inline(always)]
    pub fn across_axes<S: Simd>(
        self,
        simd: S,
        full: &FullOrder,
        jets: &mut Jets,
        along_y: &mut Inner,
        along_z: &mut InnerRows,
    ) {
        let taps = Taps::new(simd, self.row, self.field);
        self.look_ahead(taps, along_z);
        if full.reads_padding(R, self.row.points.len()) {
            self.fill_padding(taps, along_y, &mut along_z[self.place(0)]);
        }
        self.at_full_order(simd, jets, along_y, along_z);
        self.near_edges::<S, 0, 1>(taps, &full.0[2], jets);
        self.near_edges::<S, 0, 2>(taps, &full.0[1], jets);
        self.near_edges::<S, 1, 2>(taps, &full.0[0], jets);
    }

    /// The place among [`InnerRows`] of the row at this distance.
    #[inline(always)]
    fn place(self, distance: isize) -> usize {
        (self.row.j + R).wrapping_add_signed(distance) % (2 * R + 1)
    }

    /// The number of vectors in the row.
    #[inline(always)]
    fn vectors<S: Simd>(self) -> usize {
        self.row.points.len().min(LENGTH).div_ceil(F64::<S>::LANES)
    }

    /// Works out the inner derivatives along z that the rows before have not: one row of them, or all for a plane's first.
    #[inline(always)]
    fn look_ahead<S: Simd>(self, taps: Taps<S>, along_z: &mut InnerRows) {
        let (centred, radius) = (splat(taps.simd, &self.grid.centred), R as isize);
        let nearest = if self.row.j == 0 { -radius } else { radius };
        for distance in nearest..radius + 1 {
            let inner = &mut along_z[self.place(distance)];
            for vector in 0..self.vectors::<S>() {
                let x = vector * F64::<S>::LANES;
                taps.derivative::<2>(x, step(1, distance), R, &centred).store(&mut inner[RUN + x..]);
            }
        }
    }

    /// Extends the row's own inner derivatives beyond its ends, where a mirror or a cut leaves room.
    #[inline(always)]
    fn fill_padding<S: Simd>(self, taps: Taps<S>, along_y: &mut Inner, along_z: &mut Inner) {
        let (centred, lanes) = (splat(taps.simd, &self.grid.centred), F64::<S>::LANES);
        for vector in 0..R.div_ceil(lanes) {
            let below = -(((vector + 1) * lanes) as isize);
            let above = ((self.vectors::<S>() + vector) * lanes) as isize;
            for x in [below, above] {
                let at = RUN.wrapping_add_signed(x);
                taps.derivative::<1>(0, step(0, x), R, &centred).store(&mut along_y[at..]);
                taps.derivative::<2>(0, step(0, x), R, &centred).store(&mut along_z[at..]);
            }
        }
    }

    /// Stores what each point would have at the full order.
    #[inline(always)]
    fn at_full_order<S: Simd>(self, simd: S, jets: &mut Jets, along_y: &Inner, along_z: &InnerRows) {
        let centred = splat(simd, &self.grid.centred);
        let mut rows = [&along_z[self.place(0)]; TAPS];
        for m in 1..R + 1 {
            rows[TAPS / 2 + m] = &along_z[self.place(m as isize)];
            rows[TAPS / 2 - m] = &along_z[self.place(-(m as isize))];
        }
        let seconds = [self.grid.second::<0, 1>(), self.grid.second::<0, 2>(), self.grid.second::<1, 2>()];
        for vector in 0..self.vectors::<S>() {
            let x = vector * F64::<S>::LANES;
            let sums = [
                odd(
                    R,
                    &centred,
                    #[inline(always)]
                    |m| inner_at(simd, along_y, x, m),
                ),
                odd(
                    R,
                    &centred,
                    #[inline(always)]
                    |m| inner_at(simd, rows[TAPS / 2], x, m),
                ),
                odd(
                    R,
                    &centred,
                    #[inline(always)]
                    |m| inner_at(simd, rows[(TAPS / 2).wrapping_add_signed(m)], x, 0),
                ),
            ];
            for n in 0..3 {
                let (place, scale) = seconds[n];
                store(F64::splat(simd, scale) * sums[n], &mut jets.0[x / RUN][place], x % RUN);
            }
        }
    }

    /// Corrects the derivative along `A` of that along `B`, at the points of the row that are not among `full`.
    #[inline(always)]
    fn near_edges<S: Simd, const A: usize, const B: usize>(
        self,
        taps: Taps<S>,
        full: &Range<usize>,
        jets: &mut Jets,
    ) {
        let (simd, lanes, vectors) = (taps.simd, F64::<S>::LANES, self.vectors::<S>());
        let (place, scale) = self.grid.second::<A, B>();
        let below = full.start.div_ceil(lanes).min(vectors);
        let above = if full.end == self.row.points.len() { vectors } else { below.max(full.end / lanes) };
        let (radius, zero) = (R - 1, F64::splat(simd, 0.0));
        for end in [0..below, above..vectors] {
            for vector in end {
                let x = vector * lanes;
                let (plan, result) = (self.row.plans[x / RUN], &mut jets.0[x / RUN][place]);
                let own = weights(simd, plan, Part::Mixed, 3 - A - B, R, x % RUN);
                let lower = match radius {
                    0 => zero,
                    _ => odd(
                        radius,
                        &own,
                        #[inline(always)]
                        |m| taps.derivative::<B>(x, step(A, m), radius, &own),
                    ),
                };
                let is_full = zero.less(own[R] * own[R]);
                let chosen =
                    F64::select(is_full, load(simd, result, x % RUN), F64::splat(simd, scale) * lower);
                store(chosen, result, x % RUN);
            }
        }
    }
}

/// The vector of an inner derivative at `x`, moved along the row.
#[inline(always)]
fn inner_at<S: Simd>(simd: S, inner: &Inner, x: usize, by: isize) -> F64<S> {
    F64::load(simd, &inner[(RUN + x).wrapping_add_signed(by)..])
}
