//! Finite differences along a row of points, one field at a time.

use gridgraft_kernels::bssn::Slot;
use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_kernels::bssn::stencil::{Part, TAPS, span};
use gridgraft_kernels::tensor::pair;
use gridgraft_simd::bssn::{Jets, Plan, RUN, Run, lanes};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::row::{RUNS, Row, Workspace};
use super::tile::{FIELD, LENGTH, Plane, ROW};
use crate::grid::Grid;

/// What to work out. Each mask has a bit for each field.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stencils {
    /// The fields whose first derivatives are wanted.
    pub first: u32,
    /// The fields whose second derivatives are wanted.
    pub second: u32,
    /// The fields whose advection and dissipation are wanted.
    pub transported: u32,
    /// The strength of the dissipation.
    pub dissipation: f64,
    /// The reciprocal of the spacing.
    pub scale: [f64; 3],
    /// The ghost width.
    pub width: usize,
}

impl Stencils {
    /// Stencils on `grid` that work out nothing yet.
    pub fn on(grid: &Grid, width: usize) -> Self {
        Self { scale: grid.spacing.map(f64::recip), width, ..Self::default() }
    }

    /// Fills in the fields' values and derivatives, and works out their transport.
    /// `shift` holds the advecting velocity on the whole block, if there is one.
    pub fn apply(&self, isa: Isa, row: &Row, shift: Option<[&[f64]; 3]>, workspace: &mut Workspace) {
        match self.width {
            2 => dispatch!(isa, |simd| self.all::<_, 1, { span(2) }>(simd, row, shift, workspace)),
            3 => dispatch!(isa, |simd| self.all::<_, 2, { span(3) }>(simd, row, shift, workspace)),
            4 => dispatch!(isa, |simd| self.all::<_, 3, { span(4) }>(simd, row, shift, workspace)),
            _ => dispatch!(isa, |simd| self.all::<_, 4, { span(5) }>(simd, row, shift, workspace)),
        }
    }

    /// `R` is the radius of the centred stencils, and `W` the span of the widest.
    #[inline(always)]
    fn all<S: Simd, const R: usize, const W: usize>(
        &self,
        simd: S,
        row: &Row,
        shift: Option<[&[f64]; 3]>,
        workspace: &mut Workspace,
    ) {
        if self.transported != 0 {
            self.merge_transport::<S, W>(simd, row, shift, workspace);
        }
        for field in 0..row.count.min(MAX_FIELDS) {
            let line = Line::<S, R, W> {
                simd,
                planes: *row.planes,
                at: Plane::at(row.j, field),
                field,
                scale: self.scale,
            };
            row.read_ahead(field, 2 * row.count);
            let wanted = |mask: u32| mask >> field & 1 != 0;
            // The usual cases get loops of their own.
            match [self.transported, self.first, self.second].map(wanted) {
                [true, true, true] => line.along_axes(row.plans, workspace, [true, true, true]),
                [true, true, false] => line.along_axes(row.plans, workspace, [true, true, false]),
                [true, false, false] => line.along_axes(row.plans, workspace, [true, false, false]),
                [false, true, false] => line.along_axes(row.plans, workspace, [false, true, false]),
                other => line.along_axes(row.plans, workspace, other),
            }
            if wanted(self.second) {
                line.across_axes(row, &mut workspace.jets);
            }
        }
    }

    /// Merges advection and dissipation into one weight for each tap, which all fields share. The
    /// centre's three weights are added up in that of x.
    #[inline(always)]
    fn merge_transport<S: Simd, const W: usize>(
        &self,
        simd: S,
        row: &Row,
        shift: Option<[&[f64]; 3]>,
        workspace: &mut Workspace,
    ) {
        let zero = F64::splat(simd, 0.0);
        for (run, (plan, merged)) in row.plans.iter().zip(&mut workspace.merged).enumerate() {
            for lane in lanes::<S>() {
                let mut centre = zero;
                for axis in 0..3 {
                    let scale = F64::splat(simd, self.scale[axis]);
                    let dissipation = F64::splat(simd, self.dissipation) * scale;
                    let velocity = match shift {
                        Some(shift) => row.load(simd, shift[axis], RUN * run + lane) * scale,
                        None => zero,
                    };
                    for tap in 0..2 * W + 1 {
                        let backward = load(simd, &plan[Part::Backward.at(axis, tap)], lane);
                        let forward = load(simd, &plan[Part::Forward.at(axis, tap)], lane);
                        let damping = dissipation * load(simd, &plan[Part::Dissipation.at(axis, tap)], lane);
                        let weight =
                            velocity.mul_add(F64::select(velocity.less(zero), backward, forward), damping);
                        if tap == W {
                            centre = centre + weight;
                        } else {
                            store(weight, &mut merged[axis][tap], lane);
                        }
                    }
                }
                store(centre, &mut merged[0][W], lane);
            }
        }
    }
}

/// One field along a row of a tile.
struct Line<'a, S, const R: usize, const W: usize> {
    simd: S,
    planes: [&'a Plane; TAPS],
    /// Where the row's first point is in each plane.
    at: usize,
    field: usize,
    scale: [f64; 3],
}

/// The weights of a first derivative, by distance.
type Odd<S> = [F64<S>; TAPS / 2];

impl<S: Simd, const R: usize, const W: usize> Line<'_, S, R, W> {
    /// The vector at `x`, moved by `[i, j, k]`.
    #[inline(always)]
    fn tap(&self, x: usize, [i, j, k]: [isize; 3]) -> F64<S> {
        debug_assert!(x < LENGTH && [i, j, k].iter().all(|step| step.unsigned_abs() <= W));
        let at = (self.at + x).wrapping_add_signed(i + j * ROW as isize);
        // SAFETY: `Plane::at` gives the start of a row of the tile, `x` lies within that row, and a
        // plane has room around it for the widest stencil.
        F64::load(self.simd, unsafe {
            self.planes[W.wrapping_add_signed(k)].0.get_unchecked(at..at + F64::<S>::LANES)
        })
    }

    /// The value, the transport, and the first and second derivatives along each axis.
    #[inline(always)]
    fn along_axes(&self, plans: &[&Plan], workspace: &mut Workspace, [transport, first, second]: [bool; 3]) {
        let (simd, field) = (self.simd, self.field % MAX_FIELDS);
        let [mut scale, mut scale_squared] = [[F64::splat(simd, 0.0); 3]; 2];
        for axis in 0..3 {
            scale[axis] = F64::splat(simd, self.scale[axis]);
            scale_squared[axis] = scale[axis] * scale[axis];
        }
        for run in 0..plans.len().min(RUNS) {
            let (plan, jets, merged) = (plans[run], &mut workspace.jets[run], &workspace.merged[run]);
            for lane in lanes::<S>() {
                let x = RUN * run + lane;
                let centre = self.tap(x, [0; 3]);
                store(centre, &mut jets[Slot::Value(field).index()], lane);
                let mut moved = [F64::splat(simd, 0.0); 3];
                for axis in 0..3 {
                    let (mut ahead, mut behind) = ([centre; TAPS], [centre; TAPS]);
                    for m in 1..W + 1 {
                        (ahead[m], behind[m]) =
                            (self.tap(x, step(axis, m as isize)), self.tap(x, step(axis, -(m as isize))));
                    }
                    if transport {
                        let mut sum =
                            if axis == 0 { load(simd, &merged[0][W], lane) * centre } else { moved[axis] };
                        for m in 1..W + 1 {
                            sum = load(simd, &merged[axis][W + m], lane).mul_add(ahead[m], sum);
                            sum = load(simd, &merged[axis][W - m], lane).mul_add(behind[m], sum);
                        }
                        moved[axis] = sum;
                    }
                    if first {
                        let sum = Self::odd(&self.weights(plan, Part::First, axis, lane), &ahead, &behind);
                        store(scale[axis] * sum, &mut jets[Slot::First(field, axis).index()], lane);
                    }
                    if second {
                        let mut sum = load(simd, &plan[Part::Second.at(axis, 0)], lane) * centre;
                        for m in 1..R + 1 {
                            sum = load(simd, &plan[Part::Second.at(axis, m)], lane)
                                .mul_add(ahead[m] + behind[m], sum);
                        }
                        store(
                            scale_squared[axis] * sum,
                            &mut jets[Slot::Second(field, pair(axis, axis)).index()],
                            lane,
                        );
                    }
                }
                if transport {
                    store(moved[0] + moved[1] + moved[2], &mut workspace.results[field][run], lane);
                }
            }
        }
    }

    /// The three mixed derivatives.
    #[inline(always)]
    fn across_axes(&self, row: &Row, jets: &mut [Jets; RUNS]) {
        self.across_x::<1>(row, jets);
        self.across_x::<2>(row, jets);
        for (run, (plan, jets)) in row.plans.iter().zip(jets).enumerate() {
            for lane in lanes::<S>() {
                let derivative =
                    self.mixed::<1, 2>(RUN * run + lane, &self.weights(plan, Part::Mixed, 0, lane));
                self.keep_mixed::<1, 2>(derivative, jets, lane);
            }
        }
    }

    /// The mixed derivative along x and axis `B`.
    ///
    /// Away from the row's ends all points have the same weights, so they share the inner derivative.
    /// That is the same arithmetic as at the ends, in a quarter of the time.
    #[inline(always)]
    fn across_x<const B: usize>(&self, row: &Row, jets: &mut [Jets; RUNS]) {
        let (simd, width, len) = (self.simd, F64::<S>::LANES, row.points.len().min(LENGTH));
        let middle = R.next_multiple_of(width)..len.saturating_sub(R) / width * width;
        let mut inner = [0.0; FIELD];
        if !middle.is_empty() {
            let weights = self.weights(row.plans[middle.start / RUN], Part::Mixed, 3 - B, middle.start % RUN);
            for vector in 0..len.div_ceil(width) {
                self.inner::<B>(vector * width, [0; 3], &weights).store(&mut inner[RUN + vector * width..]);
            }
            let (mut ahead, mut behind) = ([weights[0]; TAPS], [weights[0]; TAPS]);
            for x in (middle.start / width..middle.end / width).map(|vector| vector * width % LENGTH) {
                for m in 1..R + 1 {
                    (ahead[m], behind[m]) =
                        (F64::load(simd, &inner[RUN + x + m..]), F64::load(simd, &inner[RUN + x - m..]));
                }
                self.keep_mixed::<0, B>(Self::odd(&weights, &ahead, &behind), &mut jets[x / RUN], x % RUN);
            }
        }
        for end in [0..middle.start.min(len), middle.end.max(middle.start)..len] {
            for x in end.step_by(width) {
                let weights = self.weights(row.plans[x / RUN], Part::Mixed, 3 - B, x % RUN);
                self.keep_mixed::<0, B>(self.mixed::<0, B>(x, &weights), &mut jets[x / RUN], x % RUN);
            }
        }
    }

    /// The derivative along `A` of the derivative along `B`, for a spacing of 1.
    #[inline(always)]
    fn mixed<const A: usize, const B: usize>(&self, x: usize, weights: &Odd<S>) -> F64<S> {
        let (mut ahead, mut behind) = ([weights[0]; TAPS], [weights[0]; TAPS]);
        for m in 1..R + 1 {
            ahead[m] = self.inner::<B>(x, step(A, m as isize), weights);
            behind[m] = self.inner::<B>(x, step(A, -(m as isize)), weights);
        }
        Self::odd(weights, &ahead, &behind)
    }

    /// The derivative along `B` at `x` moved by `offset`, for a spacing of 1.
    #[inline(always)]
    fn inner<const B: usize>(&self, x: usize, mut offset: [isize; 3], weights: &Odd<S>) -> F64<S> {
        let (mut ahead, mut behind) = ([weights[0]; TAPS], [weights[0]; TAPS]);
        for m in 1..R + 1 {
            offset[B] = m as isize;
            ahead[m] = self.tap(x, offset);
            offset[B] = -(m as isize);
            behind[m] = self.tap(x, offset);
        }
        Self::odd(weights, &ahead, &behind)
    }

    #[inline(always)]
    fn keep_mixed<const A: usize, const B: usize>(&self, unscaled: F64<S>, jets: &mut Jets, lane: usize) {
        let scale = F64::splat(self.simd, self.scale[A] * self.scale[B]);
        store(scale * unscaled, &mut jets[Slot::Second(self.field % MAX_FIELDS, pair(A, B)).index()], lane);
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

    #[inline(always)]
    fn weights(&self, plan: &Plan, part: Part, axis: usize, lane: usize) -> Odd<S> {
        let mut weights = [F64::splat(self.simd, 0.0); TAPS / 2];
        for m in 1..R + 1 {
            weights[m] = load(self.simd, &plan[part.at(axis, m)], lane);
        }
        weights
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, run: &Run, lane: usize) -> F64<S> {
    F64::load(simd, &run.0[lane.min(RUN - F64::<S>::LANES)..])
}

#[inline(always)]
fn store<S: Simd>(value: F64<S>, run: &mut Run, lane: usize) {
    value.store(&mut run.0[lane.min(RUN - F64::<S>::LANES)..]);
}

#[inline(always)]
fn step(axis: usize, by: isize) -> [isize; 3] {
    let mut offset = [0; 3];
    offset[axis] = by;
    offset
}
