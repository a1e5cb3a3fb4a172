//! The finite differences of one field along each axis, on a row of a tile.

use gridgraft_kernels::stencil::{Part, TAPS};
use gridgraft_kernels::system::Slot;
use gridgraft_kernels::system::print::rust::place;
use gridgraft_kernels::tensor::pair;
use gridgraft_simd::steps::{Jet, Jets, Plan, RUN, RUNS, Strip, lanes_up_to};
use gridgraft_simd::{F64, Simd};

use super::row::{Row, Shared};
use super::taps::{Odd, Taps, load, odd, splat, step, store, weights};
use super::transport::CENTRE;

/// What the stencils of a block have in common.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The reciprocal of the spacing.
    pub scale: [f64; 3],
    /// The weights of the first derivative at the full order, by distance.
    pub centred: [f64; TAPS / 2],
}

impl Grid {
    /// The place of a second derivative among a field's jets, and its factor.
    #[inline(always)]
    pub fn second<const A: usize, const B: usize>(&self) -> (usize, f64) {
        (const { place(Slot::Second(0, pair(A, B))).2 }, self.scale[A] * self.scale[B])
    }
}

/// One field along a row. `R` is the radius of the centred stencils. The transport reaches one point further.
#[derive(Clone, Copy)]
pub struct Line<'a, const R: usize> {
    pub row: &'a Row<'a>,
    pub field: usize,
    pub grid: &'a Grid,
}

impl<const R: usize> Line<'_, R> {
    /// The value and, if they are `wanted`, the transport and the first and second derivatives along
    /// each axis. As separate arguments, the arrays are known not to overlap.
    #[inline(always)]
    pub fn along_axes<S: Simd>(
        self,
        simd: S,
        jets: &mut Jets,
        transport: &mut Strip,
        shared: &mut Shared,
        wanted: [bool; 3],
    ) {
        let (plans, len) = (self.row.plans, self.row.points.len());
        let taps = Taps::new(simd, self.row, self.field);
        let axes = Axes::<S, R> { taps, grid: *self.grid, centred: splat(simd, &self.grid.centred), wanted };
        for run in 0..plans.len().min(RUNS) {
            for lane in lanes_up_to::<S>(len - RUN * run) {
                let x = RUN * run + lane;
                let centre = taps.at(x, [0; 3]);
                store(centre, &mut jets.0[run][0], lane);
                let mut moved = [load(simd, &shared.merged[run][0][CENTRE], lane) * centre; 2];
                axes.along::<0>(x, centre, plans[run], (&mut jets.0[run], shared), &mut moved);
                axes.along::<1>(x, centre, plans[run], (&mut jets.0[run], shared), &mut moved);
                axes.along::<2>(x, centre, plans[run], (&mut jets.0[run], shared), &mut moved);
                if wanted[0] {
                    store(moved[0] + moved[1], &mut transport[run], lane);
                }
            }
        }
    }
}

/// What the loop along a row keeps at hand.
struct Axes<'a, S: Simd, const R: usize> {
    taps: Taps<'a, S>,
    grid: Grid,
    centred: Odd<S>,
    wanted: [bool; 3],
}

impl<S: Simd, const R: usize> Axes<'_, S, R> {
    /// Stores the derivatives along axis `A`, and adds its neighbours' share to the transport. That is
    /// `moved`, in two parts that do not wait for each other.
    #[inline(always)]
    fn along<const A: usize>(
        &self,
        x: usize,
        centre: F64<S>,
        plan: &Plan,
        (jets, shared): (&mut Jet, &mut Shared),
        moved: &mut [F64<S>; 2],
    ) {
        let (simd, lane, merged) = (self.taps.simd, x % RUN, &shared.merged[x / RUN][A]);
        let [_, first, second] = self.wanted;
        let mut values = [centre; TAPS];
        for m in 1..R + 2 {
            values[CENTRE + m] = self.taps.at(x, step(A, m as isize));
            values[CENTRE - m] = self.taps.at(x, step(A, -(m as isize)));
        }
        let value = |distance: isize| values[CENTRE.wrapping_add_signed(distance)];
        if first {
            let sum = odd(R, &weights(simd, plan, Part::First, A, R, lane), value);
            let derivative = F64::splat(simd, self.grid.scale[A]) * sum;
            store(derivative, &mut jets[const { place(Slot::First(0, A)).2 }], lane);
        }
        if second {
            let mut sum = load(simd, &plan[Part::Second.at(A, 0)], lane) * centre;
            for m in 1..R + 1 {
                let weight = load(simd, &plan[Part::Second.at(A, m)], lane);
                sum = weight.mul_add(values[CENTRE + m] + values[CENTRE - m], sum);
            }
            let (place, scale) = self.grid.second::<A, A>();
            store(F64::splat(simd, scale) * sum, &mut jets[place], lane);
            if A == 1 {
                odd(R, &self.centred, value).store(&mut shared.along_y[RUN + x..]);
            }
        }
        for m in 1..R + 2 {
            moved[0] = load(simd, &merged[CENTRE + m], lane).mul_add(values[CENTRE + m], moved[0]);
            let (weight, behind) = (load(simd, &merged[CENTRE - m], lane), values[CENTRE - m]);
            moved[1] = if (A, m) == (0, 1) { weight * behind } else { weight.mul_add(behind, moved[1]) };
        }
    }
}
