//! The BSSN steps, built once for each instruction set.

use gridgraft_kernels::bssn::Slot;
use gridgraft_kernels::bssn::stencil::PLAN_LENGTH;

pub use self::printed::routine;
pub use crate::ahead::Ahead;
use crate::{F64, Isa, Simd};

/// The number of consecutive points that are worked on together: one cache line.
pub const RUN: usize = 8;

/// One value at each point of a run.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Run(pub [f64; RUN]);

/// The fields and their derivatives at a run: the slots for which [`Slot::is_jet`] holds. The length
/// is odd, so that an array of these spreads over the cache's sets.
pub type Jets = [Run; Slot::JETS | 1];

/// The most runs in a row.
pub const RUNS: usize = 16;

/// One value at each point of a row. Its length is odd for the same reason.
pub type Strip = [Run; RUNS | 1];

/// The distance from one slot to the next.
const STRIP: usize = size_of::<Strip>() / size_of::<f64>();

/// The other slots of a row.
pub type Slots = [Strip; Slot::OTHERS];

/// The stencil weights of a run.
pub type Plan = [Run; PLAN_LENGTH];

/// The printed form of a step.
#[derive(Clone, Copy, Debug)]
pub struct Routine {
    /// Reads the step's inputs, and writes its outputs to the slots, for at least that many points of a row.
    pub run: fn(Isa, &[Jets; RUNS], &mut Slots, usize, &mut Ahead),
    /// The fields whose first derivatives it reads, as a bit for each.
    pub first: u32,
    /// The same for second derivatives.
    pub second: u32,
}

/// Where each vector of a run starts.
#[inline(always)]
pub fn lanes<S: Simd>() -> impl Iterator<Item = usize> {
    (0..RUN / F64::<S>::LANES).map(|vector| vector * F64::<S>::LANES)
}

/// The same, for the vectors that hold the first `points`.
#[inline(always)]
pub fn lanes_up_to<S: Simd>(points: usize) -> impl Iterator<Item = usize> {
    lanes::<S>().take_while(move |&lane| lane < points)
}

/// The number of vectors that hold the first `points` of a row.
#[inline(always)]
fn vectors<S: Simd>(points: usize) -> usize {
    points.min(RUNS * RUN).div_ceil(F64::<S>::LANES)
}

/// The jets and the slots from one vector of a row on. Each value then lies at a constant offset.
#[inline(always)]
fn at<'a, S: Simd>(
    vector: usize,
    jets: &'a [Jets; RUNS],
    slots: &'a mut Slots,
) -> (&'a [f64], &'a mut [f64]) {
    let x = vector % (RUNS * RUN / F64::<S>::LANES) * F64::<S>::LANES;
    (&bytemuck::cast_slice(&jets[x / RUN])[x % RUN..], &mut bytemuck::cast_slice_mut(slots)[x..])
}

/// Fills the plan of a run from the three kinds of room that its points have along each axis.
pub fn make_plan(isa: Isa, ghost_width: usize, room: &[[Run; 3]; 3], plan: &mut Plan) {
    crate::dispatch!(isa, |simd| make_plan_with(simd, ghost_width, room, plan));
}

#[inline(always)]
fn make_plan_with<S: Simd>(simd: S, ghost_width: usize, room: &[[Run; 3]; 3], plan: &mut Plan) {
    for lane in lanes::<S>() {
        let mut loaded = [[F64::splat(simd, 0.0); 3]; 3];
        for (value, run) in loaded.as_flattened_mut().iter_mut().zip(room.as_flattened()) {
            *value = F64::load(simd, &run.0[lane..]);
        }
        let [below, above, with_mirror] = loaded;
        let weights = match ghost_width {
            2 => printed::plan_w2(simd, below, above, with_mirror),
            3 => printed::plan_w3(simd, below, above, with_mirror),
            4 => printed::plan_w4(simd, below, above, with_mirror),
            _ => printed::plan_w5(simd, below, above, with_mirror),
        };
        for (weight, run) in weights.iter().zip(&mut *plan) {
            weight.store(&mut run.0[lane..]);
        }
    }
}

#[allow(missing_docs, unused, clippy::all)]
mod printed {
    use std::ops::{Add, Div, Mul, Neg};

    use gridgraft_kernels::bssn::{Matter, Step};

    use super::{Ahead, Jets, RUN, RUNS, Routine, STRIP, Slots, at, vectors};
    use crate::{F64, Simd, dispatch};

    include!(concat!(env!("OUT_DIR"), "/bssn.rs"));
}
