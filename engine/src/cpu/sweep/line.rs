//! The finite differences of one field along a row of a tile.

use gridgraft_kernels::stencil::{Part, TAPS};
use gridgraft_kernels::system::Slot;
use gridgraft_kernels::system::print::rust::place;
use gridgraft_kernels::tensor::pair;
use gridgraft_simd::steps::{Jet, Jets, Plan, RUN, RUNS, Run, Strip, lanes_up_to};
use gridgraft_simd::{F64, Simd};

use super::row::{Row, Shared};
use super::tile::{FIELD, LENGTH, PLANE_FIELDS, Plane, ROW};

/// One field along a row. `R` is the radius of the centred stencils, and `W` the span of the widest.
#[derive(Clone, Copy)]
pub struct Line<'a, const R: usize, const W: usize> {
    pub row: &'a Row<'a>,
    pub field: usize,
    /// The reciprocal of the spacing.
    pub scale: &'a [f64; 3],
}

/// Where a field's results go.
pub struct Results<'a> {
    pub jets: &'a mut Jets,
    pub transport: &'a mut Strip,
    pub shared: &'a mut Shared,
}

impl<'a, const R: usize, const W: usize> Line<'a, R, W> {
    /// The value and, if they are `wanted`, the transport and the first and second derivatives along
    /// each axis.
    #[inline(always)]
    pub fn along_axes<S: Simd>(self, simd: S, results: &mut Results, wanted: [bool; 3]) {
        self.along_axes_into(simd, results.jets, results.transport, results.shared, wanted);
    }

    /// As separate arguments, the arrays are known not to overlap.
    #[inline(always)]
    fn along_axes_into<S: Simd>(
        self,
        simd: S,
        jets: &mut Jets,
        transport: &mut Strip,
        shared: &mut Shared,
        wanted: [bool; 3],
    ) {
        let (taps, plans, len) = (self.taps(simd), self.row.plans, self.row.points.len());
        for run in 0..plans.len().min(RUNS) {
            for lane in lanes_up_to::<S>(len - RUN * run) {
                let x = RUN * run + lane;
                let centre = taps.at(x, [0; 3]);
                store(centre, &mut jets.0[run][0], lane);
                let mut moved = [load(simd, &shared.merged[run][0][W], lane) * centre; 2];
                taps.along::<0>(x, centre, plans[run], (&mut jets.0[run], shared), wanted, &mut moved);
                taps.along::<1>(x, centre, plans[run], (&mut jets.0[run], shared), wanted, &mut moved);
                taps.along::<2>(x, centre, plans[run], (&mut jets.0[run], shared), wanted, &mut moved);
                if wanted[0] {
                    store(moved[0] + moved[1], &mut transport[run], lane);
                }
            }
        }
    }

    /// The three mixed derivatives.
    ///
    /// Away from the row's ends, all points have the same weights. So those along x share the inner
    /// derivatives that `along_axes` has left: the same arithmetic as at the ends, in a quarter of the time.
    #[inline(always)]
    pub fn across_axes<S: Simd>(self, simd: S, results: &mut Results) {
        let (jets, inner) = (&mut results.jets.0, &results.shared.inner);
        let (taps, width, len) = (self.taps(simd), F64::<S>::LANES, self.row.points.len().min(LENGTH));
        let first = R.next_multiple_of(width).min(len);
        let middle = first..first.max(len.saturating_sub(R) / width * width);
        for end in [0..middle.start, middle.end..len] {
            for x in end.step_by(width) {
                let (plan, jets) = (self.row.plans[x / RUN], &mut jets[x / RUN]);
                taps.mixed::<0, 1>(x, &weights::<S, R>(simd, plan, Part::Mixed, 2, x % RUN), jets);
                taps.mixed::<0, 2>(x, &weights::<S, R>(simd, plan, Part::Mixed, 1, x % RUN), jets);
                taps.mixed::<1, 2>(x, &weights::<S, R>(simd, plan, Part::Mixed, 0, x % RUN), jets);
            }
        }
        for vector in middle.start / width..middle.end.min(LENGTH) / width {
            let (x, jets) = (vector * width, &mut jets[vector * width / RUN]);
            taps.mixed::<1, 2>(x, &taps.uniform[0], jets);
            taps.keep_second::<0, 1>(taps.along_x(&inner[1], x, &taps.uniform[2]), jets, x % RUN);
            taps.keep_second::<0, 2>(taps.along_x(&inner[2], x, &taps.uniform[1]), jets, x % RUN);
        }
    }

    #[inline(always)]
    fn taps<S: Simd>(self, simd: S) -> Taps<'a, S, R, W> {
        let (row, field, halfway) = (self.row, self.field, self.row.points.len() / 2);
        let mut uniform = [[F64::splat(simd, 0.0); TAPS / 2]; 3];
        if let Some(plan) = row.plans.get(halfway / RUN) {
            for axis in 0..3 {
                for m in 1..R + 1 {
                    uniform[axis][m] = F64::splat(simd, plan[Part::Mixed.at(axis, m)].0[halfway % RUN]);
                }
            }
        }
        Taps {
            simd,
            planes: row.planes[field / PLANE_FIELDS],
            start: Plane::at(row.j, field, row.pitch),
            scale: *self.scale,
            uniform,
        }
    }
}

/// The values around a line, and the stencils on them.
struct Taps<'a, S: Simd, const R: usize, const W: usize> {
    simd: S,
    planes: [&'a Plane; TAPS],
    /// Where the row's first point is in each plane.
    start: usize,
    scale: [f64; 3],
    /// The weights of the mixed derivatives in the middle of the row, by the axis that each leaves out.
    uniform: [Odd<S>; 3],
}

/// The weights of a first derivative, by distance.
type Odd<S> = [F64<S>; TAPS / 2];

impl<S: Simd, const R: usize, const W: usize> Taps<'_, S, R, W> {
    /// The vector at `x`, moved by `[i, j, k]`.
    #[inline(always)]
    fn at(&self, x: usize, [i, j, k]: [isize; 3]) -> F64<S> {
        debug_assert!(x < LENGTH && [i, j, k].iter().all(|step| step.unsigned_abs() <= W));
        let at = (self.start + x).wrapping_add_signed(i + j * ROW as isize);
        // SAFETY: `Plane::at` gives the start of a row of the tile, `x` lies within that row, and a
        // plane has room around it for the widest stencil.
        F64::load(self.simd, unsafe {
            self.planes[W.wrapping_add_signed(k)].0.get_unchecked(at..at + F64::<S>::LANES)
        })
    }

    /// Stores the derivatives along axis `A`, and adds its neighbours' share to the transport. That is
    /// `moved`, in two parts that do not wait for each other.
    #[inline(always)]
    fn along<const A: usize>(
        &self,
        x: usize,
        centre: F64<S>,
        plan: &Plan,
        (jets, shared): (&mut Jet, &mut Shared),
        [_, first, second]: [bool; 3],
        moved: &mut [F64<S>; 2],
    ) {
        let (simd, lane, merged) = (self.simd, x % RUN, &shared.merged[x / RUN][A]);
        let (mut ahead, mut behind) = ([centre; TAPS], [centre; TAPS]);
        for m in 1..W + 1 {
            (ahead[m], behind[m]) = (self.at(x, step(A, m as isize)), self.at(x, step(A, -(m as isize))));
        }
        if first {
            let sum = Self::odd(&weights::<S, R>(simd, plan, Part::First, A, lane), &ahead, &behind);
            store(
                F64::splat(simd, self.scale[A]) * sum,
                &mut jets[const { place(Slot::First(0, A)).2 }],
                lane,
            );
        }
        if second {
            let mut sum = load(simd, &plan[Part::Second.at(A, 0)], lane) * centre;
            for m in 1..R + 1 {
                sum = load(simd, &plan[Part::Second.at(A, m)], lane).mul_add(ahead[m] + behind[m], sum);
            }
            self.keep_second::<A, A>(sum, jets, lane);
            if A != 0 {
                Self::odd(&self.uniform[3 - A], &ahead, &behind).store(&mut shared.inner[A][RUN + x..]);
            }
        }
        for m in 1..W + 1 {
            moved[0] = load(simd, &merged[W + m], lane).mul_add(ahead[m], moved[0]);
            let weight = load(simd, &merged[W - m], lane);
            moved[1] =
                if (A, m) == (0, 1) { weight * behind[m] } else { weight.mul_add(behind[m], moved[1]) };
        }
    }

    /// The derivative at `x` of a line of values that has a run of padding.
    #[inline(always)]
    fn along_x(&self, line: &[f64; FIELD], x: usize, weights: &Odd<S>) -> F64<S> {
        let (mut ahead, mut behind) = ([weights[0]; TAPS], [weights[0]; TAPS]);
        for m in 1..R + 1 {
            (ahead[m], behind[m]) =
                (F64::load(self.simd, &line[RUN + x + m..]), F64::load(self.simd, &line[RUN + x - m..]));
        }
        Self::odd(weights, &ahead, &behind)
    }

    /// Stores the derivative along `A` of the derivative along `B`.
    #[inline(always)]
    fn mixed<const A: usize, const B: usize>(&self, x: usize, weights: &Odd<S>, jets: &mut Jet) {
        let (mut ahead, mut behind) = ([weights[0]; TAPS], [weights[0]; TAPS]);
        for m in 1..R + 1 {
            ahead[m] = self.inner::<B>(x, step(A, m as isize), weights);
            behind[m] = self.inner::<B>(x, step(A, -(m as isize)), weights);
        }
        self.keep_second::<A, B>(Self::odd(weights, &ahead, &behind), jets, x % RUN);
    }

    /// The derivative along `B` at `x` moved by `offset`, for a spacing of 1.
    #[inline(always)]
    fn inner<const B: usize>(&self, x: usize, mut offset: [isize; 3], weights: &Odd<S>) -> F64<S> {
        let (mut ahead, mut behind) = ([weights[0]; TAPS], [weights[0]; TAPS]);
        for m in 1..R + 1 {
            offset[B] = m as isize;
            ahead[m] = self.at(x, offset);
            offset[B] = -(m as isize);
            behind[m] = self.at(x, offset);
        }
        Self::odd(weights, &ahead, &behind)
    }

    #[inline(always)]
    fn keep_second<const A: usize, const B: usize>(&self, unscaled: F64<S>, jets: &mut Jet, lane: usize) {
        let scale = F64::splat(self.simd, self.scale[A] * self.scale[B]);
        store(scale * unscaled, &mut jets[const { place(Slot::Second(0, pair(A, B))).2 }], lane);
    }

    /// A first derivative, from the values at each distance ahead and behind.
    #[inline(always)]
    fn odd(weights: &Odd<S>, ahead: &[F64<S>; TAPS], behind: &[F64<S>; TAPS]) -> F64<S> {
        let mut sum = weights[1] * (ahead[1] - behind[1]);
        for m in 2..R + 1 {
            sum = weights[m].mul_add(ahead[m] - behind[m], sum);
        }
        sum
    }
}

#[inline(always)]
fn weights<S: Simd, const R: usize>(simd: S, plan: &Plan, part: Part, axis: usize, lane: usize) -> Odd<S> {
    let mut weights = [F64::splat(simd, 0.0); TAPS / 2];
    for m in 1..R + 1 {
        weights[m] = load(simd, &plan[part.at(axis, m)], lane);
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

#[inline(always)]
fn step(axis: usize, by: isize) -> [isize; 3] {
    let mut offset = [0; 3];
    offset[axis] = by;
    offset
}
