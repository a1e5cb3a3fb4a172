//! What is to be solved, on the whole grid. Indices count its cells from 0, without ghosts.

use std::ops::Range;

use gridgraft_kernels::flow::Scheme;
use gridgraft_kernels::flow::zones::Condition;

pub struct Problem {
    pub scheme: Scheme,
    /// The ratio of the specific heats.
    pub gamma: f64,
    /// What is added to WENO's smoothness indicators.
    pub eps: f64,
    pub viscosity: Option<Viscosity>,
    /// p/ρ at the atmosphere's ground.
    pub pressure_over_density: f64,
    pub tableau: Tableau,
    /// For each axis, one over the width of each cell. In two dimensions, z has one cell of width 1.
    pub inverse_widths: [Vec<f64>; 3],
    pub is_periodic: [bool; 3],
    /// Where two overlap, the later one holds.
    pub zones: Vec<Zone>,
    pub body: Option<Body>,
    /// Whether the totals of the variables are measured, and what leaves the domain.
    pub is_accounted: bool,
}

#[derive(Clone, Copy)]
pub struct Viscosity {
    /// That of the speed of sound.
    pub reynolds: f64,
    pub prandtl: f64,
    /// That of the differences: 2 or 4.
    pub order: usize,
}

/// An explicit Runge-Kutta method.
pub struct Tableau {
    /// For each stage, the share of the time step at which it is taken.
    pub times: Vec<f64>,
    /// For each stage, the weights of the rates so far that give the state after it.
    pub weights: Vec<Vec<f64>>,
}

/// A part of one face of the domain.
pub struct Zone {
    pub axis: usize,
    pub is_high: bool,
    /// The cells that it lies beside. The range along `axis` is not used.
    pub cells: [Range<usize>; 3],
    pub condition: Condition,
    /// Takes the place of `condition` wherever the gas flows out.
    pub outflow: Option<Condition>,
}

/// An immersed body.
pub struct Body {
    pub cells: Vec<BodyCell>,
    /// If it is isothermal, its p/ρ and the factor by which a cell's may differ from that.
    pub temperature: Option<[f64; 2]>,
    pub ramp: Ramp,
}

/// A cell just inside a body.
pub struct BodyCell {
    pub index: [usize; 3],
    /// The lowest of the eight cells around its probe, all of which are in the flow. It may be a ghost.
    pub probe: [isize; 3],
    /// For each axis, the weights of the probe's lower cells and of its upper ones.
    pub weights: [[f64; 2]; 3],
    /// Its distance from the surface, over the probe's.
    pub depth: f64,
}

/// How a body's hold on the flow grows with time.
#[derive(Clone, Copy)]
pub enum Ramp {
    Constant(f64),
    Linear { duration: f64 },
    Logistic { duration: f64, width: f64 },
}

impl Ramp {
    pub fn strength(self, time: f64) -> f64 {
        match self {
            Self::Constant(strength) => strength,
            Self::Linear { duration } => time / duration,
            Self::Logistic { duration, width } => 1.0 / (1.0 + ((0.5 * duration - time) / width).exp()),
        }
    }
}
