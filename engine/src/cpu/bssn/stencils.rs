//! Which finite differences to take along a row, and the weights that its fields share.

use gridgraft_kernels::bssn::Slot;
use gridgraft_kernels::bssn::stencil::{Part, TAPS, span};
use gridgraft_simd::bssn::{RUN, Run, lanes};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::line::{Line, load, store};
use super::row::{Row, Workspace};
use super::tile::Plane;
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
    /// `shift` holds the advecting velocity along the row, if there is one.
    pub fn apply(&self, isa: Isa, row: &Row, shift: Option<[&[f64]; 3]>, workspace: &mut Workspace) {
        match self.width {
            2 => self.all::<1, { span(2) }>(isa, row, shift, workspace),
            3 => self.all::<2, { span(3) }>(isa, row, shift, workspace),
            4 => self.all::<3, { span(4) }>(isa, row, shift, workspace),
            _ => self.all::<4, { span(5) }>(isa, row, shift, workspace),
        }
    }

    /// `R` is the radius of the centred stencils, and `W` the span of the widest.
    fn all<const R: usize, const W: usize>(
        &self,
        isa: Isa,
        row: &Row,
        shift: Option<[&[f64]; 3]>,
        workspace: &mut Workspace,
    ) {
        if row.on_top {
            return dispatch!(isa, |_simd| Self::set_without_stencils(row, workspace));
        }
        if self.transported != 0 {
            dispatch!(isa, |simd| self.merge_transport::<_, W>(simd, row, shift, workspace));
        }
        for field in 0..row.count {
            let wanted = [self.transported, self.first, self.second].map(|mask| mask >> field & 1 != 0);
            let line = Line::<R, W> { row, field, scale: &self.scale };
            // The usual cases get loops of their own.
            match wanted {
                [true, true, true] => {
                    dispatch!(isa, |simd| line.along_axes(simd, workspace, [true, true, true]))
                }
                [true, true, false] => {
                    dispatch!(isa, |simd| line.along_axes(simd, workspace, [true, true, false]))
                }
                [true, false, false] => {
                    dispatch!(isa, |simd| line.along_axes(simd, workspace, [true, false, false]))
                }
                [false, true, false] => {
                    dispatch!(isa, |simd| line.along_axes(simd, workspace, [false, true, false]))
                }
                other => dispatch!(isa, |simd| line.along_axes(simd, workspace, other)),
            }
            if wanted[2] {
                dispatch!(isa, |simd| line.across_axes(simd, workspace));
            }
        }
    }

    /// Copies the values from the tile, and sets all else to zero.
    #[inline(always)]
    fn set_without_stencils(row: &Row, workspace: &mut Workspace) {
        let zero = Run([0.0; RUN]);
        for field in 0..row.count {
            let runs = row.plane.0[Plane::at(row.j, field, row.pitch)..].as_chunks().0;
            for (jets, &values) in workspace.jets.iter_mut().zip(runs).take(row.plans.len()) {
                jets[Slot::Value(field).index()] = Run(values);
                jets[Slot::First(field, 0).index()..][..3].fill(zero);
                jets[Slot::Second(field, 0).index()..][..6].fill(zero);
            }
            workspace.transport[field].fill(zero);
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
                        let velocity =
                            F64::load_partial(simd, shift[axis].get(RUN * run + lane..).unwrap_or_default())
                                * scale;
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
