//! Finite differences of many fields at one run of points.
//!
//! Each loop holds one axis's weights in registers and goes through the fields.

use gridgraft_kernels::bssn::Slot;
use gridgraft_kernels::bssn::fields::{MAX_FIELDS, SHIFT};
use gridgraft_kernels::bssn::stencil::{Part, TAPS, span};
use gridgraft_kernels::tensor::pair;
use gridgraft_simd::bssn::{Plan, RUN, lanes};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::sweep::{Row, Workspace};
use super::tile::{FIELD, Plane, ROW};
use crate::cpu::prefetch;
use crate::grid::Grid;

/// What to work out. Each mask has a bit for each field.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stencils {
    /// The fields whose first derivatives are wanted.
    pub first: u32,
    /// The fields whose second derivatives are wanted.
    pub second: u32,
    /// The fields whose advection and dissipation are wanted. The velocity is in the shift's slots.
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

    /// Fills the slots of the fields' values and derivatives, and their transport.
    pub fn apply(&self, isa: Isa, row: &Row, run: usize, workspace: &mut Workspace) {
        match self.width {
            2 => dispatch!(isa, |simd| self.all::<_, 1, { span(2) }>(simd, row, run, workspace)),
            3 => dispatch!(isa, |simd| self.all::<_, 2, { span(3) }>(simd, row, run, workspace)),
            4 => dispatch!(isa, |simd| self.all::<_, 3, { span(4) }>(simd, row, run, workspace)),
            _ => dispatch!(isa, |simd| self.all::<_, 4, { span(5) }>(simd, row, run, workspace)),
        }
    }

    /// `R` is the radius of the centred stencils, and `W` the span of the widest.
    #[inline(always)]
    fn all<S: Simd, const R: usize, const W: usize>(
        &self,
        simd: S,
        row: &Row,
        run: usize,
        workspace: &mut Workspace,
    ) {
        for field in 0..row.count.min(MAX_FIELDS) {
            let values = &row.planes[W].0[Plane::at(RUN * run, row.j) + field * FIELD..][..RUN];
            workspace.slots[Slot::Value(field).index()].0.copy_from_slice(values);
        }
        // The vectors of a run share their cache lines, so each loop takes all of them in turn.
        for lane in lanes::<S>() {
            let points = Points::<S, R, W>::new(simd, row, run, lane);
            self.along::<S, R, W, 0>(points, workspace);
            self.along::<S, R, W, 1>(points, workspace);
            self.across::<S, R, W, 0, 1>(points, workspace);
        }
        for lane in lanes::<S>() {
            let points = Points::<S, R, W>::new(simd, row, run, lane);
            self.along::<S, R, W, 2>(points, workspace);
            self.across::<S, R, W, 0, 2>(points, workspace);
        }
        for lane in lanes::<S>() {
            self.across::<S, R, W, 1, 2>(Points::new(simd, row, run, lane), workspace);
        }
    }

    /// The first and second derivatives along axis `A`, and that axis's share of the transport.
    #[inline(always)]
    fn along<S: Simd, const R: usize, const W: usize, const A: usize>(
        &self,
        p: Points<S, R, W>,
        workspace: &mut Workspace,
    ) {
        let (zero, scale) = (F64::splat(p.simd, 0.0), F64::splat(p.simd, self.scale[A]));
        let (first, second) = (p.weights(Part::First, A, scale), p.weights(Part::Second, A, scale * scale));
        let velocity =
            F64::load(p.simd, &workspace.slots[Slot::Value(SHIFT + A).index()].0[p.lane..]) * scale;
        let (forward, backward) =
            (p.weights(Part::Forward, A, velocity), p.weights(Part::Backward, A, velocity));
        let mut transport = p.weights(Part::Dissipation, A, F64::splat(p.simd, self.dissipation) * scale);
        for tap in 0..2 * W + 1 {
            transport[tap] = transport[tap] + F64::select(velocity.less(zero), backward[tap], forward[tap]);
        }

        let Self { first: wants_first, second: wants_second, transported, .. } = *self;
        for field in 0..p.count {
            let field = field % MAX_FIELDS;
            // A ring of planes outgrows the L2 cache, so the rows that come next are asked for early.
            if A == 2 && p.lane == 0 {
                for tap in 0..2 * W + 1 {
                    prefetch(p.values(field, [0, R as isize + 1, tap as isize - W as isize]).as_ptr());
                }
            }
            let mut f = [zero; TAPS];
            for tap in 0..2 * W + 1 {
                f[tap] = p.tap(field, step(A, tap as isize - W as isize));
            }
            if transported >> field & 1 != 0 {
                let total = &mut workspace.transport[field].0[p.lane..];
                let mut sum = if A == 0 { zero } else { F64::load(p.simd, total) };
                for tap in 0..2 * W + 1 {
                    sum = transport[tap].mul_add(f[tap], sum);
                }
                sum.store(total);
            }
            if wants_first >> field & 1 != 0 {
                let mut sum = first[1] * (f[W + 1] - f[W - 1]);
                for m in 2..R + 1 {
                    sum = first[m].mul_add(f[W + m] - f[W - m], sum);
                }
                p.store(sum, workspace, Slot::First(field, A));
            }
            if wants_second >> field & 1 != 0 {
                let mut sum = second[0] * f[W];
                for m in 1..R + 1 {
                    sum = second[m].mul_add(f[W + m] + f[W - m], sum);
                }
                p.store(sum, workspace, Slot::Second(field, pair(A, A)));
            }
        }
    }

    /// The mixed derivative along axes `A` and `B`.
    #[inline(always)]
    fn across<S: Simd, const R: usize, const W: usize, const A: usize, const B: usize>(
        &self,
        p: Points<S, R, W>,
        workspace: &mut Workspace,
    ) {
        let outer = p.weights(Part::Mixed, 3 - A - B, F64::splat(p.simd, self.scale[A]));
        let inner = p.weights(Part::Mixed, 3 - A - B, F64::splat(p.simd, self.scale[B]));
        let mut fields = self.second;
        while let field = fields.trailing_zeros() as usize
            && field < p.count
        {
            fields &= fields - 1;
            let mut sum = F64::splat(p.simd, 0.0);
            for m in 1..R + 1 {
                let mut line = F64::splat(p.simd, 0.0);
                for n in 1..R + 1 {
                    let (a, b) = (m as isize, n as isize);
                    let ahead = p.tap(field, both(A, a, B, b)) - p.tap(field, both(A, a, B, -b));
                    let behind = p.tap(field, both(A, -a, B, b)) - p.tap(field, both(A, -a, B, -b));
                    line = inner[n].mul_add(ahead - behind, line);
                }
                sum = outer[m].mul_add(line, sum);
            }
            p.store(sum, workspace, Slot::Second(field % MAX_FIELDS, pair(A, B)));
        }
    }
}

/// One vector of points in a tile.
#[derive(Clone, Copy)]
struct Points<'a, S, const R: usize, const W: usize> {
    simd: S,
    planes: [&'a Plane; TAPS],
    count: usize,
    at: usize,
    plan: &'a Plan,
    /// Where the vector starts within its run.
    lane: usize,
}

impl<'a, S: Simd, const R: usize, const W: usize> Points<'a, S, R, W> {
    #[inline(always)]
    fn new(simd: S, row: &Row<'a>, run: usize, lane: usize) -> Self {
        let (at, lane) = (Plane::at(RUN * run + lane, row.j), lane.min(RUN - F64::<S>::LANES));
        Self { simd, planes: row.planes, count: row.count.min(MAX_FIELDS), at, plan: row.plans[run], lane }
    }

    #[inline(always)]
    fn values(&self, field: usize, [i, j, k]: [isize; 3]) -> &[f64] {
        let at = (self.at + field % MAX_FIELDS * FIELD).wrapping_add_signed(i + j * ROW as isize);
        // SAFETY: `Plane::at` clamps its point to the tile, and a plane has room around that for the
        // widest stencil of every field, which is all that the loops above ask for.
        unsafe { self.planes[W.wrapping_add_signed(k)].0.get_unchecked(at..at + F64::<S>::LANES) }
    }

    #[inline(always)]
    fn tap(&self, field: usize, offset: [isize; 3]) -> F64<S> {
        F64::load(self.simd, self.values(field, offset))
    }

    #[inline(always)]
    fn store(&self, value: F64<S>, workspace: &mut Workspace, slot: Slot) {
        value.store(&mut workspace.slots[slot.index()].0[self.lane..]);
    }

    #[inline(always)]
    fn weights(&self, part: Part, axis: usize, factor: F64<S>) -> [F64<S>; TAPS] {
        let mut weights = [factor; TAPS];
        for entry in 0..2 * W + 1 {
            weights[entry] = F64::load(self.simd, &self.plan[part.at(axis, entry)].0[self.lane..]) * factor;
        }
        weights
    }
}

#[inline(always)]
fn step(axis: usize, by: isize) -> [isize; 3] {
    let mut offset = [0; 3];
    offset[axis] = by;
    offset
}

#[inline(always)]
fn both(axis: usize, by: isize, other: usize, other_by: isize) -> [isize; 3] {
    let mut offset = step(axis, by);
    offset[other] = other_by;
    offset
}
