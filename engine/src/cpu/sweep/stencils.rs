//! Which finite differences to take along a row.

use std::array;

use gridgraft_kernels::stencil::{self, span};
use gridgraft_simd::steps::{RUN, Run};
use gridgraft_simd::{Isa, dispatch};

use super::line::{Grid, Line};
use super::mixed::Sharing;
use super::row::{Row, Workspace};
use super::transport::Transport;
use crate::grid::Geometry;

/// What to work out for a field, beside its value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// Its advection and dissipation.
    pub transport: bool,
    pub first: bool,
    pub second: bool,
}

/// What to work out.
pub struct Stencils {
    /// For each field.
    pub wanted: Vec<Wanted>,
    /// The strength of the dissipation.
    dissipation: f64,
    /// The fields whose transport is wanted.
    transported: Vec<usize>,
    grid: Grid,
    /// The ghost width.
    width: usize,
}

impl Stencils {
    pub fn new(geometry: &Geometry, width: usize, wanted: Vec<Wanted>, dissipation: f64) -> Self {
        let transported = (0..wanted.len()).filter(|&field| wanted[field].transport).collect();
        let weights = stencil::centred(1, width - 1);
        let centred = array::from_fn(|distance| weights.get(distance).copied().unwrap_or(0.0));
        let grid = Grid { scale: geometry.spacing.map(f64::recip), centred };
        Self { wanted, dissipation, transported, grid, width }
    }

    /// Fills in the fields' values and derivatives, and works out their transport.
    /// `shift` holds the advecting velocity along the row, if there is one. A plane's rows must come in their order.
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
        let transport = Transport::<W> { row, shift, dissipation: self.dissipation, scale: self.grid.scale };
        // With no shift, the weights depend on the plans alone.
        if !self.transported.is_empty() && (shift.is_some() || !row.has_same_plans) {
            dispatch!(isa, |simd| transport.merge(simd, workspace));
        }
        let mut sharing = None;
        for (field, &wanted) in self.wanted.iter().enumerate() {
            let line = Line::<R> { row, field, grid: &self.grid };
            along_axes(isa, line, wanted, workspace);
            if wanted.second {
                let sharing = sharing.get_or_insert_with(|| Sharing::of::<R>(row));
                let Workspace { values, along_z, shared, .. } = workspace;
                let (jets, along_z) = (&mut values.jets[field], &mut along_z[field]);
                dispatch!(isa, |simd| line.across_axes(simd, sharing, jets, &mut shared.along_y, along_z));
            }
        }
        if W > R + 1 && shift.is_some() && !self.transported.is_empty() {
            dispatch!(isa, |simd| transport.add_outermost(simd, &self.transported, workspace));
        }
    }

    /// Copies the values from the tile, and sets all else to zero.
    #[inline(always)]
    fn set_without_stencils(row: &Row, workspace: &mut Workspace) {
        let zero = Run([0.0; RUN]);
        for (field, jets) in workspace.values.jets.iter_mut().enumerate() {
            for (jet, &values) in jets.0.iter_mut().zip(row.padded(field).as_chunks().0).take(row.plans.len())
            {
                jet[0] = Run(values);
                jet[1..].fill(zero);
            }
            workspace.transport[field][..row.plans.len()].fill(zero);
        }
    }
}

/// Runs [`Line::along_axes`]. The usual cases get loops of their own.
#[inline(always)]
fn along_axes<const R: usize>(isa: Isa, line: Line<R>, wanted: Wanted, workspace: &mut Workspace) {
    let Workspace { values, transport, shared, .. } = workspace;
    let (jets, transport) = (&mut values.jets[line.field], &mut transport[line.field]);
    macro_rules! with {
        ($wanted:expr) => {
            dispatch!(isa, |simd| line.along_axes(simd, jets, transport, shared, $wanted))
        };
    }
    match [wanted.transport, wanted.first, wanted.second] {
        [true, true, true] => with!([true, true, true]),
        [true, true, false] => with!([true, true, false]),
        [true, false, false] => with!([true, false, false]),
        [false, true, true] => with!([false, true, true]),
        [false, true, false] => with!([false, true, false]),
        [false, false, false] => with!([false, false, false]),
        other => with!(other),
    }
}
