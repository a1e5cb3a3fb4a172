//! The C structs that describe a flow.

// These are C's types.
#![allow(non_camel_case_types)]

use std::ffi::c_int;

/// The gas, and how its equations are discretised.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_flow_scheme {
    /// The ratio of the specific heats.
    pub gamma: f64,
    /// The WENO5 weights, numbered as for `gridgraft_weno5_weights`, or -1 for the linear scheme.
    pub weights: c_int,
    /// What is added to each smoothness indicator.
    pub eps: f64,
    /// Whether waves are reconstructed, and not the variables themselves.
    pub is_characteristic: c_int,
    /// A `GRIDGRAFT_FLOW_UPWIND_` constant.
    pub upwinding: c_int,
    /// The Reynolds number of the speed of sound. There is no viscosity unless it is positive.
    pub reynolds: f64,
    /// The Prandtl number.
    pub prandtl: f64,
    /// The order of the viscous terms: 2 or 4.
    pub viscous_order: c_int,
}

/// Roe's flux.
pub const GRIDGRAFT_FLOW_UPWIND_ROE: c_int = 0;
/// Rusanov's flux.
pub const GRIDGRAFT_FLOW_UPWIND_RUSANOV: c_int = 1;
/// The Roe-fixed flux of characteristic variables.
pub const GRIDGRAFT_FLOW_UPWIND_ROE_FIXED: c_int = 2;

/// The Butcher table of an explicit method.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_flow_tableau {
    /// The number of stages, at most `GRIDGRAFT_FLOW_MOST_STAGES`.
    pub stages: c_int,
    /// The square matrix, row by row. Only the part below the diagonal is read.
    pub a: *const f64,
    /// The weight of each stage.
    pub b: *const f64,
    /// The time of each stage.
    pub c: *const f64,
}

/// The most stages of a method.
pub const GRIDGRAFT_FLOW_MOST_STAGES: c_int = 10;

/// One axis of the whole grid. It is cut into parts, and each rank has a piece that lies in one part of each axis.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_flow_axis {
    /// The number of its parts.
    pub parts: c_int,
    /// The first cell of each, and then the number of all cells. A part has at least 3.
    pub cuts: *const c_int,
    /// One over the width of each cell.
    pub inverse_widths: *const f64,
    /// Whether its two ends are joined.
    pub is_periodic: c_int,
}

/// The whole grid, and its ranks. Pieces are numbered as the ranks are, with x fastest.
///
/// An array of a piece has 3 ghost cells on each side, with x fastest. A cell's variables lie together: its density, its
/// momentum along each axis, and its total energy.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_flow_grid {
    /// 2 or 3.
    pub dimensions: c_int,
    /// Each of those axes.
    pub axes: [gridgraft_flow_axis; 3],
    /// The caller's rank.
    pub rank: c_int,
    /// The ranks that may work, in rising order. The others only hand over their pieces, and get them back.
    pub workers: *const c_int,
    /// Their number.
    pub worker_count: c_int,
}

/// An atmosphere in hydrostatic balance, which the scheme keeps at rest.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_flow_atmosphere {
    /// Its specific volume on this rank's piece, over that at the ground.
    pub volume: *const f64,
    /// Its pressure there, over that at the ground.
    pub pressure: *const f64,
    /// Its pressure over its density, at the ground.
    pub pressure_over_density: f64,
    /// Whether gravity has a part along each axis.
    pub has_gravity: [c_int; 3],
}

/// A part of one face of the domain. Each ghost cell there follows from its mirror image.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_flow_zone {
    /// A `GRIDGRAFT_FLOW_ZONE_` constant.
    pub kind: c_int,
    /// The axis that crosses the face. It must not be periodic.
    pub axis: c_int,
    /// Whether the face is at that axis's high end.
    pub is_high: c_int,
    /// The first cell that it lies beside, along each of the other axes.
    pub first: [c_int; 3],
    /// The cell after the last.
    pub end: [c_int; 3],
    /// The density, if the kind gives one.
    pub density: f64,
    /// The velocity of the gas or the wall, if the kind gives one.
    pub velocity: [f64; 3],
    /// The pressure, if the kind gives one.
    pub pressure: f64,
}

/// Nothing is given.
pub const GRIDGRAFT_FLOW_ZONE_EXTRAPOLATED: c_int = 0;
/// The normal velocity is the wall's.
pub const GRIDGRAFT_FLOW_ZONE_SLIP_WALL: c_int = 1;
/// The whole velocity is the wall's.
pub const GRIDGRAFT_FLOW_ZONE_NO_SLIP_WALL: c_int = 2;
/// The density and the velocity are given.
pub const GRIDGRAFT_FLOW_ZONE_SUBSONIC_INFLOW: c_int = 3;
/// The pressure is given.
pub const GRIDGRAFT_FLOW_ZONE_SUBSONIC_OUTFLOW: c_int = 4;
/// One of those two, as the gas flows at each place.
pub const GRIDGRAFT_FLOW_ZONE_SUBSONIC: c_int = 5;
/// All three are given.
pub const GRIDGRAFT_FLOW_ZONE_SUPERSONIC_INFLOW: c_int = 6;

/// A cell just inside a body. Indices are those of the whole grid.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_flow_body_cell {
    /// Its index.
    pub index: [c_int; 3],
    /// The lowest of the eight cells around its probe. All are in the flow, and within its piece or that one's ghosts.
    pub probe: [c_int; 3],
    /// Their trilinear weights, with x fastest.
    pub weights: [f64; 8],
    /// Its distance from the surface, over the probe's.
    pub depth: f64,
}

/// An immersed body, in three dimensions.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_flow_body {
    /// 1 in the flow and 0 in the body, on this rank's piece.
    pub mask: *const f64,
    /// The cells of all ranks.
    pub cells: *const gridgraft_flow_body_cell,
    /// Their number.
    pub cell_count: c_int,
    /// Whether the wall has a temperature. If not, no heat crosses it.
    pub is_isothermal: c_int,
    /// That temperature, as a pressure over a density.
    pub temperature: f64,
    /// A cell whose temperature would differ from it by a larger factor than this gets the wall's own.
    pub temperature_tolerance: f64,
    /// A `GRIDGRAFT_FLOW_RAMP_` constant.
    pub ramp: c_int,
    /// The time over which a ramp brings the body in.
    pub ramp_time: f64,
    /// The width in time of a logistic ramp.
    pub ramp_width: f64,
}

/// The body acts in full from the start.
pub const GRIDGRAFT_FLOW_RAMP_NONE: c_int = 0;
/// Its strength is the time over `ramp_time`.
pub const GRIDGRAFT_FLOW_RAMP_LINEAR: c_int = 1;
/// Its strength is a logistic function, which is ½ at half of `ramp_time`.
pub const GRIDGRAFT_FLOW_RAMP_LOGISTIC: c_int = 2;
/// Its cells keep their values.
pub const GRIDGRAFT_FLOW_RAMP_OFF: c_int = 3;

/// All that a flow is made from. It is the same on every rank, but for `grid.rank` and the arrays of the piece.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct gridgraft_flow_problem {
    /// The equations.
    pub scheme: gridgraft_flow_scheme,
    /// The time integrator.
    pub tableau: gridgraft_flow_tableau,
    /// The grid.
    pub grid: gridgraft_flow_grid,
    /// The boundaries. Where two overlap, the later holds. A ghost in none keeps the value that it was loaded with.
    pub zones: *const gridgraft_flow_zone,
    /// Their number.
    pub zone_count: c_int,
    /// The atmosphere, or NULL.
    pub atmosphere: *const gridgraft_flow_atmosphere,
    /// The body, or NULL.
    pub body: *const gridgraft_flow_body,
    /// Whether to measure `totals` and `outflow`.
    pub keeps_accounts: c_int,
}

/// What a step has done, on one rank's cells. Combine the working ranks' by a maximum for `cfl`, and sums for the rest.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct gridgraft_flow_measures {
    /// The largest CFL number at its start.
    pub cfl: f64,
    /// The sum of the squares of the changes of all variables.
    pub squared_change: f64,
    /// The integral of each variable at its end.
    pub totals: [f64; 5],
    /// How much of each the inviscid flux has carried out, in all steps so far.
    pub outflow: [f64; 5],
}
