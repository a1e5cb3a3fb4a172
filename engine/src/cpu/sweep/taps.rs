//! The values of one field around a row of a tile, and the weights of a plan, as vectors.

use gridgraft_kernels::stencil::{Part, TAPS};
use gridgraft_simd::steps::{Plan, RUN, Run};
use gridgraft_simd::{F64, Simd};

use super::row::Row;
use super::tile::{LENGTH, PLANE_FIELDS, Plane, ROW};

/// The weights of a first derivative, by distance.
pub type Odd<S> = [F64<S>; TAPS / 2];

/// The values of one field around a row.
#[derive(Clone, Copy)]
pub struct Taps<'a, S: Simd> {
    pub simd: S,
    /// The planes by their distance from the row's, which is in the middle.
    planes: [&'a Plane; TAPS],
    /// Where the row's first point is in each plane.
    start: usize,
}

impl<'a, S: Simd> Taps<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, row: &Row<'a>, field: usize) -> Self {
        Self { simd, planes: row.planes[field / PLANE_FIELDS], start: Plane::at(row.j, field, row.pitch) }
    }

    /// The vector at `x`, moved by `[i, j, k]`.
    #[inline(always)]
    pub fn at(&self, x: usize, [i, j, k]: [isize; 3]) -> F64<S> {
        let lanes = F64::<S>::LANES;
        debug_assert!((-(RUN as isize)..=(LENGTH + RUN - lanes) as isize).contains(&(x as isize + i)));
        debug_assert!(j.unsigned_abs() <= TAPS / 2);
        let at = (self.start + x).wrapping_add_signed(i + j * ROW as isize);
        let plane = self.planes[(TAPS / 2).wrapping_add_signed(k)];
        // SAFETY: `Plane::at` gives the start of a row of the tile. The vector lies within a run of that row's
        // greatest length, and a plane has that much room around it, and rows for the widest stencil.
        F64::load(self.simd, unsafe { plane.0.get_unchecked(at..at + lanes) })
    }

    /// The derivative along `AXIS` at `x` moved by `offset`, for a spacing of 1.
    #[inline(always)]
    pub fn derivative<const AXIS: usize>(
        &self,
        x: usize,
        mut offset: [isize; 3],
        radius: usize,
        weights: &Odd<S>,
    ) -> F64<S> {
        odd(
            radius,
            weights,
            #[inline(always)]
            |distance| {
                offset[AXIS] = distance;
                self.at(x, offset)
            },
        )
    }
}

/// A first derivative of this radius, from the `value` at each signed distance.
#[inline(always)]
pub fn odd<S: Simd>(radius: usize, weights: &Odd<S>, mut value: impl FnMut(isize) -> F64<S>) -> F64<S> {
    let mut sum = weights[1] * (value(1) - value(-1));
    for m in 2..radius + 1 {
        sum = weights[m].mul_add(value(m as isize) - value(-(m as isize)), sum);
    }
    sum
}

/// A plan's weights for a first derivative of this radius.
#[inline(always)]
pub fn weights<S: Simd>(simd: S, plan: &Plan, part: Part, axis: usize, radius: usize, lane: usize) -> Odd<S> {
    let mut weights = [F64::splat(simd, 0.0); TAPS / 2];
    for m in 1..radius + 1 {
        weights[m] = load(simd, &plan[part.at(axis, m)], lane);
    }
    weights
}

/// The same weights at every point.
#[inline(always)]
pub fn splat<S: Simd>(simd: S, numbers: &[f64; TAPS / 2]) -> Odd<S> {
    let mut weights = [F64::splat(simd, 0.0); TAPS / 2];
    for m in 1..TAPS / 2 {
        weights[m] = F64::splat(simd, numbers[m]);
    }
    weights
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, run: &Run, lane: usize) -> F64<S> {
    F64::load(simd, &run.0[lane.min(RUN - F64::<S>::LANES)..])
}

#[inline(always)]
pub fn store<S: Simd>(value: F64<S>, run: &mut Run, lane: usize) {
    value.store(&mut run.0[lane.min(RUN - F64::<S>::LANES)..]);
}

/// An offset of so many points along one axis.
#[inline(always)]
pub fn step(axis: usize, by: isize) -> [isize; 3] {
    let mut offset = [0; 3];
    offset[axis] = by;
    offset
}
