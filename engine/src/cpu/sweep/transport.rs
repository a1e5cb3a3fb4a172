//! Advection and dissipation along a row, as weights that all fields share.

use gridgraft_kernels::stencil::{Part, TAPS};
use gridgraft_simd::steps::{RUN, Run, lanes};
use gridgraft_simd::{F64, Simd};

use super::row::{Row, Workspace};
use super::taps::{Taps, load, step, store};

/// The place of the point itself among the merged weights.
pub const CENTRE: usize = TAPS / 2;

/// The transport on one row, whose widest stencil has the span `W`.
#[derive(Clone, Copy)]
pub struct Transport<'a, const W: usize> {
    pub row: &'a Row<'a>,
    /// The advecting velocity along the row, if there is one.
    pub shift: Option<[&'a [f64]; 3]>,
    /// The strength of the dissipation.
    pub dissipation: f64,
    /// The reciprocal of the spacing.
    pub scale: [f64; 3],
}

impl<const W: usize> Transport<'_, W> {
    /// Merges advection and dissipation into one weight for each tap. The centre's three weights are added up in that of x.
    #[inline(always)]
    pub fn merge<S: Simd>(self, simd: S, workspace: &mut Workspace) {
        let zero = F64::splat(simd, 0.0);
        for (run, (plan, merged)) in self.row.plans.iter().zip(&mut workspace.shared.merged).enumerate() {
            for lane in lanes::<S>() {
                let mut centre = zero;
                for axis in 0..3 {
                    let scale = F64::splat(simd, self.scale[axis]);
                    let dissipation = F64::splat(simd, self.dissipation) * scale;
                    let along = self.shift.and_then(|shift| shift[axis].get(RUN * run + lane..));
                    let velocity = F64::load_partial(simd, along.unwrap_or_default()) * scale;
                    for tap in 0..2 * W + 1 {
                        let backward = load(simd, &plan[Part::Backward.at(axis, tap)], lane);
                        let forward = load(simd, &plan[Part::Forward.at(axis, tap)], lane);
                        let damping = dissipation * load(simd, &plan[Part::Dissipation.at(axis, tap)], lane);
                        let weight =
                            velocity.mul_add(F64::select(velocity.less(zero), backward, forward), damping);
                        store(weight, &mut merged[axis][CENTRE - W + tap], lane);
                        if tap == W {
                            centre = centre + weight;
                        }
                    }
                }
                store(centre, &mut merged[0][CENTRE], lane);
            }
        }
    }

    /// Adds the outermost taps to the transport of some fields. Only a point beside an edge weighs one, where its
    /// stencil leans inwards.
    #[inline(always)]
    pub fn add_outermost<S: Simd>(self, simd: S, fields: &[usize], workspace: &mut Workspace) {
        let has_weight =
            |run: &Run, lane: usize| run.0[lane..][..F64::<S>::LANES].iter().any(|&weight| weight != 0.0);
        for (run, merged) in workspace.shared.merged.iter().enumerate().take(self.row.plans.len()) {
            for axis in 0..3 {
                for distance in [W as isize, -(W as isize)] {
                    let weights = &merged[axis][CENTRE.wrapping_add_signed(distance)];
                    for lane in lanes::<S>() {
                        if !has_weight(weights, lane) {
                            continue;
                        }
                        let weight = load(simd, weights, lane);
                        for &field in fields {
                            let value =
                                Taps::new(simd, self.row, field).at(RUN * run + lane, step(axis, distance));
                            let transport = &mut workspace.transport[field][run];
                            store(weight.mul_add(value, load(simd, transport, lane)), transport, lane);
                        }
                    }
                }
            }
        }
    }
}
