//! Einstein's equations in the BSSN form.
//!
//! The equations are a chain of [`Step`]s. Each reads and writes the named values of one [`Point`],
//! and none knows about the grid or the order of the stencils.

mod constraints;
mod evolution;
pub mod fields;
mod gauge;
mod geometry;
mod matter;
mod point;
pub mod pointwise;
pub mod print;
pub mod stencil;
pub mod weyl;

pub use fields::Matter;
pub use point::{Parameter, Point, Slot};

use crate::scheme::GAUGES;

/// A part of the equations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The inverse metric, the Christoffel symbols and the Ricci tensor.
    Geometry,
    /// The stress-energy tensor, and the rates of the model's own fields.
    Matter(Matter),
    /// The rates of χ, K, the metric, A and Γ.
    Evolution,
    /// The rates of the lapse, the shift and B, in the gauge of this number.
    Gauge(usize),
    /// The Hamiltonian, momentum and Γ constraints.
    Constraints,
    /// The constraint that ties the scalar field to the curvature.
    ScalarConstraint,
    /// The physical metric, and the electric and magnetic parts of the Weyl tensor.
    Weyl,
}

impl Step {
    /// Every step.
    pub fn all() -> impl Iterator<Item = Self> {
        let single = [Self::Geometry, Self::Evolution, Self::Constraints, Self::ScalarConstraint, Self::Weyl];
        single.into_iter().chain(Matter::ALL.map(Self::Matter)).chain(GAUGES.map(Self::Gauge))
    }

    /// The chain that gives the rate of every field, before advection and dissipation.
    pub fn rates(matter: Matter, gauge: usize) -> Vec<Self> {
        vec![Self::Geometry, Self::Matter(matter), Self::Evolution, Self::Gauge(gauge)]
    }

    /// Records the step's equations.
    pub fn apply(self, point: &mut Point) {
        match self {
            Self::Geometry => geometry::geometry(point),
            Self::Matter(model) => matter::matter(point, model),
            Self::Evolution => evolution::evolution(point),
            Self::Gauge(number) => gauge::gauge(point, number),
            Self::Constraints => constraints::constraints(point),
            Self::ScalarConstraint => matter::scalar_constraint(point),
            Self::Weyl => weyl::weyl(point),
        }
    }
}

/// Quantities that are derived from a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diagnostic {
    /// The 18 Christoffel symbols, and the 6 components of the Ricci tensor.
    Curvature,
    /// The 7 constraints. The scalar field has an eighth.
    Constraints,
    /// The [`weyl::WEYL_FIELDS`] that Ψ₄ is made from.
    Weyl,
}

impl Diagnostic {
    /// Every diagnostic.
    pub const ALL: [Self; 3] = [Self::Curvature, Self::Constraints, Self::Weyl];

    /// The chain that computes it.
    pub fn steps(self, matter: Matter) -> Vec<Step> {
        let mut steps = vec![Step::Geometry, Step::Matter(matter)];
        match self {
            Self::Curvature => steps.truncate(1),
            Self::Constraints if matter == Matter::Scalar => {
                steps.extend([Step::Constraints, Step::ScalarConstraint])
            }
            Self::Constraints => steps.push(Step::Constraints),
            Self::Weyl => steps.push(Step::Weyl),
        }
        steps
    }

    /// Where the chain leaves it.
    pub fn slots(self, matter: Matter) -> Vec<Slot> {
        match self {
            Self::Curvature => (0..18).map(Slot::Christoffel).chain((0..6).map(Slot::Ricci)).collect(),
            Self::Constraints => {
                (0..7 + usize::from(matter == Matter::Scalar)).map(Slot::Constraint).collect()
            }
            Self::Weyl => (0..weyl::WEYL_FIELDS).map(Slot::Weyl).collect(),
        }
    }
}

/// The fields that get advection and dissipation, as a bit for each.
pub fn transported(matter: Matter, gauge: usize) -> u32 {
    let idle = if gauge::has_driver(gauge) { 0 } else { 0b111 << fields::DRIVER };
    (u32::MAX >> (32 - matter.fields())) & !idle
}
