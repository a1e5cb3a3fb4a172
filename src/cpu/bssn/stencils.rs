//! Finite differences along a row of points, one field at a time.

use std::ops::Range;

use gridgraft_kernels::bssn::Slot;
use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_kernels::bssn::stencil::{Part, TAPS, span};
use gridgraft_kernels::tensor::pair;
use gridgraft_simd::bssn::{Jets, Plan, RUN, Run, lanes, lanes_up_to};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::row::{RUNS, Row, Workspace};
use super::tile::{FIELD, LENGTH, Plane, ROW};
use crate::cpu::prefetch;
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
        if row.on_top {
            return Self::set_without_stencils(row, row.planes[W], workspace);
        }
        if self.transported != 0 {
            self.merge_transport::<S, W>(simd, row, shift, workspace);
        }
        // Away from the row's ends, all points have the same weights for their mixed derivatives.
        let (width, len) = (F64::<S>::LANES, row.points.len());
        let first = R.next_multiple_of(width).min(len);
        let middle = first..first.max(len.saturating_sub(R) / width * width);
        let mut uniform = [[F64::splat(simd, 0.0); TAPS / 2]; 3];
        for axis in (0..3).filter(|_| !middle.is_empty()) {
            uniform[axis] = weights::<S, R>(simd, row.plans[first / RUN], Part::Mixed, axis, first % RUN);
        }
        let mut shares = row.ahead.chunks(row.ahead.len().div_ceil(row.count).max(1));
        for field in 0..row.count.min(MAX_FIELDS) {
            let (at, ahead) = (Plane::at(row.j, field, row.pitch), shares.next().unwrap_or_default());
            let line = Line::<S, R, W> {
                simd,
                planes: *row.planes,
                at,
                field,
                scale: self.scale,
                uniform: &uniform,
                ahead,
            };

            let wanted = |mask: u32| mask >> field & 1 != 0;
            // The usual cases get loops of their own.
            match [wanted(self.transported), wanted(self.first), wanted(self.second)] {
                [true, true, true] => line.along_axes(row, workspace, [true, true, true]),
                [true, true, false] => line.along_axes(row, workspace, [true, true, false]),
                [true, false, false] => line.along_axes(row, workspace, [true, false, false]),
                [false, true, false] => line.along_axes(row, workspace, [false, true, false]),
                other => line.along_axes(row, workspace, other),
            }
            if wanted(self.second) {
                line.across_axes(row, middle.clone(), workspace);
            }
        }
    }

    /// Copies the values from the row's own `plane`, and sets all else to zero.
    #[inline(always)]
    fn set_without_stencils(row: &Row, plane: &Plane, workspace: &mut Workspace) {
        let zero = Run([0.0; RUN]);
        for field in 0..row.count {
            let runs = plane.0[Plane::at(row.j, field, row.pitch)..].as_chunks().0;
            for (jets, &values) in workspace.jets.iter_mut().zip(runs).take(row.plans.len()) {
                jets[Slot::Value(field).index()] = Run(values);
                jets[Slot::First(field, 0).index()..][..3].fill(zero);
                jets[Slot::Second(field, 0).index()..][..6].fill(zero);
            }
            workspace.results[field].fill(zero);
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
                    let mut weights = [zero; TAPS];
                    if self.dissipation != 0.0 {
                        for tap in 0..2 * W + 1 {
                            weights[tap] =
                                dissipation * load(simd, &plan[Part::Dissipation.at(axis, tap)], lane);
                        }
                    }
                    if let Some(shift) = shift {
                        let velocity = row.load(simd, shift[axis], RUN * run + lane) * scale;
                        for tap in 0..2 * W + 1 {
                            let backward = load(simd, &plan[Part::Backward.at(axis, tap)], lane);
                            let forward = load(simd, &plan[Part::Forward.at(axis, tap)], lane);
                            weights[tap] = velocity
                                .mul_add(F64::select(velocity.less(zero), backward, forward), weights[tap]);
                        }
                    }
                    centre = centre + weights[W];
                    for tap in 0..2 * W + 1 {
                        store(weights[tap], &mut merged[axis][tap], lane);
                    }
                }
                store(centre, &mut merged[0][W], lane);
            }
        }
    }
}

/// One field along a row of a tile.
struct Line<'a, S: Simd, const R: usize, const W: usize> {
    simd: S,
    planes: [&'a Plane; TAPS],
    /// Where the row's first point is in each plane.
    at: usize,
    field: usize,
    scale: [f64; 3],
    /// The weights of the mixed derivatives in the middle of the row, by the axis that each leaves out.
    uniform: &'a [Odd<S>; 3],
    /// This field's share of [`Row::ahead`].
    ahead: &'a [*const f64],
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
    fn along_axes(&self, row: &Row, workspace: &mut Workspace, wanted: [bool; 3]) {
        let field = self.field % MAX_FIELDS;
        // A row need not start on a cache line, so it may touch one more than it has runs.
        let read_ahead =
            |line: usize| self.ahead.iter().for_each(|start| prefetch::<2>(start.wrapping_add(RUN * line)));
        read_ahead(0);
        for run in 0..row.plans.len().min(RUNS) {
            let plan = row.plans[run];
            read_ahead(run + 1);
            for lane in lanes_up_to::<S>(row.points.len() - RUN * run) {
                let x = RUN * run + lane;
                let centre = self.tap(x, [0; 3]);
                store(centre, &mut workspace.jets[run][Slot::Value(field).index()], lane);
                let moved = [
                    self.along::<0>(x, centre, plan, workspace, wanted),
                    self.along::<1>(x, centre, plan, workspace, wanted),
                    self.along::<2>(x, centre, plan, workspace, wanted),
                ];
                if wanted[0] {
                    let sum = load(self.simd, &workspace.merged[run][0][W], lane).mul_add(centre, moved[0])
                        + (moved[1] + moved[2]);
                    store(sum, &mut workspace.results[field][run], lane);
                }
            }
        }
    }

    /// Stores the derivatives along axis `A`, and returns its neighbours' share of the transport.
    #[inline(always)]
    fn along<const A: usize>(
        &self,
        x: usize,
        centre: F64<S>,
        plan: &Plan,
        workspace: &mut Workspace,
        [_, first, second]: [bool; 3],
    ) -> F64<S> {
        let (simd, field, lane) = (self.simd, self.field % MAX_FIELDS, x % RUN);
        let (jets, merged) = (&mut workspace.jets[x / RUN], &workspace.merged[x / RUN][A]);
        let (mut ahead, mut behind) = ([centre; TAPS], [centre; TAPS]);
        for m in 1..W + 1 {
            (ahead[m], behind[m]) = (self.tap(x, step(A, m as isize)), self.tap(x, step(A, -(m as isize))));
        }
        if first {
            let sum = Self::odd(&weights::<S, R>(simd, plan, Part::First, A, lane), &ahead, &behind);
            store(F64::splat(simd, self.scale[A]) * sum, &mut jets[Slot::First(field, A).index()], lane);
        }
        if second {
            let mut sum = load(simd, &plan[Part::Second.at(A, 0)], lane) * centre;
            for m in 1..R + 1 {
                sum = load(simd, &plan[Part::Second.at(A, m)], lane).mul_add(ahead[m] + behind[m], sum);
            }
            self.keep_second::<A, A>(sum, jets, lane);
            if A != 0 {
                Self::odd(&self.uniform[3 - A], &ahead, &behind).store(&mut workspace.inner[A][RUN + x..]);
            }
        }
        let mut sums =
            [load(simd, &merged[W + 1], lane) * ahead[1], load(simd, &merged[W - 1], lane) * behind[1]];
        for m in 2..W + 1 {
            sums[0] = load(simd, &merged[W + m], lane).mul_add(ahead[m], sums[0]);
            sums[1] = load(simd, &merged[W - m], lane).mul_add(behind[m], sums[1]);
        }
        sums[0] + sums[1]
    }

    /// The three mixed derivatives.
    ///
    /// In the `middle` of the row, those along x share the inner derivatives that `along` has left. That
    /// is the same arithmetic as at the ends, in a quarter of the time.
    #[inline(always)]
    fn across_axes(&self, row: &Row, middle: Range<usize>, workspace: &mut Workspace) {
        let (simd, width, Workspace { jets, inner, .. }) = (self.simd, F64::<S>::LANES, workspace);
        for end in [0..middle.start, middle.end..row.points.len()] {
            for x in end.step_by(width) {
                let (plan, jets) = (row.plans[x / RUN], &mut jets[x / RUN]);
                self.mixed::<0, 1>(x, &weights::<S, R>(simd, plan, Part::Mixed, 2, x % RUN), jets);
                self.mixed::<0, 2>(x, &weights::<S, R>(simd, plan, Part::Mixed, 1, x % RUN), jets);
                self.mixed::<1, 2>(x, &weights::<S, R>(simd, plan, Part::Mixed, 0, x % RUN), jets);
            }
        }
        let uniform = *self.uniform;
        for vector in middle.start / width..middle.end.min(LENGTH) / width {
            let (x, jets) = (vector * width, &mut jets[vector * width / RUN]);
            self.mixed::<1, 2>(x, &uniform[0], jets);
            self.keep_second::<0, 1>(self.along_x(&inner[1], x, &uniform[2]), jets, x % RUN);
            self.keep_second::<0, 2>(self.along_x(&inner[2], x, &uniform[1]), jets, x % RUN);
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
    fn mixed<const A: usize, const B: usize>(&self, x: usize, weights: &Odd<S>, jets: &mut Jets) {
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
            ahead[m] = self.tap(x, offset);
            offset[B] = -(m as isize);
            behind[m] = self.tap(x, offset);
        }
        Self::odd(weights, &ahead, &behind)
    }

    #[inline(always)]
    fn keep_second<const A: usize, const B: usize>(&self, unscaled: F64<S>, jets: &mut Jets, lane: usize) {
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
