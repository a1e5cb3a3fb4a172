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
use super::taps::{Taps, odd, splat, step, store, weights};
use super::tile::{FIELD, LENGTH};

/// An inner derivative along a row, for a spacing of 1. It has a run of padding at both ends.
pub type Inner = [f64; FIELD];

/// A field's inner derivatives along z, on the rows around the present one. The rows take the places in turn.
pub type InnerRows = [Inner; TAPS - 2];

/// How a row shares its inner derivatives. That is the same for all fields.
pub struct Sharing {
    /// For the mixed derivative that leaves out each axis, the points that have the full order. They go on past the row's end if they reach it.
    full_order: [Range<usize>; 3],
    /// Whether any of those reads an inner derivative beyond the ends of the row.
    reads_padding: bool,
    /// The place among [`InnerRows`] of each row that a stencil reads, from the lowest on.
    places: [usize; TAPS - 2],
}

impl Sharing {
    /// That of `row`, where the full order has the radius `R`.
    pub fn of<const R: usize>(row: &Row) -> Self {
        let len = row.points.len();
        let full_order: [_; 3] = array::from_fn(|axis| {
            let is_full = |&x: &usize| row.plans[x / RUN][Part::Mixed.at(axis, R)].0[x % RUN] != 0.0;
            let mut points = 0..len;
            let Some(first) = points.find(is_full) else { return 0..0 };
            let end = 1 + points.rfind(is_full).unwrap_or(first);
            first..if end == len { usize::MAX } else { end }
        });
        let reaches_out = |points: &Range<usize>| {
            !points.is_empty() && (points.start < R || points.end > len.saturating_sub(R))
        };
        let reads_padding = full_order[1..].iter().any(reaches_out);
        Self { full_order, reads_padding, places: array::from_fn(|n| (row.j + n) % (2 * R + 1)) }
    }

    /// Whether the whole vector at `x` has the full order, in the derivative that leaves out `axis`.
    #[inline(always)]
    fn is_at_full_order<S: Simd>(&self, axis: usize, x: usize) -> bool {
        self.full_order[axis].start <= x && x + F64::<S>::LANES <= self.full_order[axis].end
    }
}

impl<const R: usize> Line<'_, R> {
    /// Stores the three mixed derivatives. `along_y` is from [`Self::along_axes`], and `along_z` from the row before.
    #[inline(always)]
    pub fn across_axes<S: Simd>(
        self,
        simd: S,
        sharing: &Sharing,
        jets: &mut Jets,
        along_y: &mut Inner,
        along_z: &mut InnerRows,
    ) {
        let (taps, centred) = (Taps::new(simd, self.row, self.field), splat(simd, &self.grid.centred));
        let places = sharing.places.map(|place| place.min(2 * R));
        if self.row.j == 0 {
            self.begin_plane(taps, along_z);
        }
        if sharing.reads_padding {
            self.fill_padding(taps, along_y, &mut along_z[places[R]]);
        }
        let seconds = [self.grid.second::<1, 2>(), self.grid.second::<0, 2>(), self.grid.second::<0, 1>()];
        for vector in 0..self.vectors::<S>() {
            let x = vector * F64::<S>::LANES;
            let furthest = taps.derivative::<2>(x, step(1, R as isize), R, &centred);
            furthest.store(&mut along_z[places[2 * R]][RUN + x..]);
            let mut sums = [
                odd(
                    R,
                    &centred,
                    #[inline(always)]
                    |m| match m == R as isize {
                        true => furthest,
                        false => inner_at(simd, &along_z[places[R.wrapping_add_signed(m)]], x, 0),
                    },
                ),
                odd(
                    R,
                    &centred,
                    #[inline(always)]
                    |m| inner_at(simd, &along_z[places[R]], x, m),
                ),
                odd(
                    R,
                    &centred,
                    #[inline(always)]
                    |m| inner_at(simd, along_y, x, m),
                ),
            ];
            if !sharing.is_at_full_order::<S>(0, x) {
                sums[0] = self.near_edge::<S, 1, 2>(taps, x, sums[0]);
            }
            if !sharing.is_at_full_order::<S>(1, x) {
                sums[1] = self.near_edge::<S, 0, 2>(taps, x, sums[1]);
            }
            if !sharing.is_at_full_order::<S>(2, x) {
                sums[2] = self.near_edge::<S, 0, 1>(taps, x, sums[2]);
            }
            for n in 0..3 {
                let (place, scale) = seconds[n];
                store(F64::splat(simd, scale) * sums[n], &mut jets.0[x / RUN][place], x % RUN);
            }
        }
    }

    /// The number of vectors in the row.
    #[inline(always)]
    fn vectors<S: Simd>(self) -> usize {
        self.row.points.len().min(LENGTH).div_ceil(F64::<S>::LANES)
    }

    /// Works out the inner derivatives along z that earlier rows would have left.
    #[inline(always)]
    fn begin_plane<S: Simd>(self, taps: Taps<S>, along_z: &mut InnerRows) {
        let centred = splat(taps.simd, &self.grid.centred);
        for (place, inner) in along_z.iter_mut().enumerate().take(2 * R) {
            let offset = step(1, place as isize - R as isize);
            for vector in 0..self.vectors::<S>() {
                let x = vector * F64::<S>::LANES;
                taps.derivative::<2>(x, offset, R, &centred).store(&mut inner[RUN + x..]);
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

    /// The derivative along `A` of that along `B`, for a spacing of 1. Points that have the full order keep `at_full_order`.
    #[inline(always)]
    fn near_edge<S: Simd, const A: usize, const B: usize>(
        self,
        taps: Taps<S>,
        x: usize,
        at_full_order: F64<S>,
    ) -> F64<S> {
        let own = weights(taps.simd, self.row.plans[x / RUN], Part::Mixed, 3 - A - B, R, x % RUN);
        let (radius, zero) = (R - 1, F64::splat(taps.simd, 0.0));
        let at_lower_order = match radius {
            0 => zero,
            _ => odd(
                radius,
                &own,
                #[inline(always)]
                |m| taps.derivative::<B>(x, step(A, m), radius, &own),
            ),
        };
        F64::select(zero.less(own[R].fabs()), at_full_order, at_lower_order)
    }
}

/// The vector of an inner derivative at `x`, moved along the row.
#[inline(always)]
fn inner_at<S: Simd>(simd: S, inner: &Inner, x: usize, by: isize) -> F64<S> {
    F64::load(simd, &inner[(RUN + x).wrapping_add_signed(by)..])
}
