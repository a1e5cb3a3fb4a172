//! BSSN's names for the values at a point.

use super::fields::{CHI, CURVATURE, LAPSE, METRIC, TRK};
use crate::Expr;
use crate::system::{Point, Slot};
use crate::tensor::{Sym, Vector, delta, vector};

/// A number that is the same at every point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// The shift's damping η.
    Damping,
    /// The scalar field's coupling a₂.
    Coupling,
    /// The mass of one of two black holes.
    Mass(usize),
    /// One of two black holes, and one of its coordinates.
    Centre(usize, usize),
    /// The factor by which the shift follows its driver.
    Strength,
    /// Z4c's damping κ₁.
    Kappa1,
    /// Z4c's κ₂.
    Kappa2,
}

impl Parameter {
    /// The number of parameters.
    pub const COUNT: usize = 13;

    /// Its place in a list of all parameters.
    pub const fn index(self) -> usize {
        match self {
            Self::Damping => 0,
            Self::Coupling => 1,
            Self::Mass(hole) => 2 + hole,
            Self::Centre(hole, axis) => 4 + 3 * hole + axis,
            Self::Strength => 10,
            Self::Kappa1 => 11,
            Self::Kappa2 => 12,
        }
    }
}

/// The values that the steps leave, by kind.
pub(super) mod local {
    use crate::system::Slot;

    /// A component of the inverse conformal metric.
    pub fn inverse(n: usize) -> Slot {
        Slot::Local(n)
    }

    /// A Christoffel symbol of the conformal metric. The upper index is the slowest.
    pub fn conformal(n: usize) -> Slot {
        Slot::Local(6 + n)
    }

    /// A Christoffel symbol of the physical metric.
    pub fn christoffel(n: usize) -> Slot {
        Slot::Local(24 + n)
    }

    /// A component of the Ricci tensor of the physical metric.
    pub fn ricci(n: usize) -> Slot {
        Slot::Local(42 + n)
    }

    /// One of ρ, Sᵢ and Sᵢⱼ.
    pub fn stress(n: usize) -> Slot {
        Slot::Local(48 + n)
    }

    /// A constraint, or one of the fields that Ψ₄ is made from.
    pub fn diagnostic(n: usize) -> Slot {
        Slot::Local(58 + n)
    }
}

/// The stress-energy tensor, as the normal observer sees it.
pub(super) struct Stress {
    pub rho: Expr,
    pub s_d: Vector,
    pub s_dd: Sym,
}

impl Point {
    /// One of the two kinds of Christoffel symbol.
    pub(super) fn symbols(&self, kind: fn(usize) -> Slot) -> Vector<Sym> {
        vector(|k| self.sym(kind, 6 * k))
    }

    pub(super) fn parameter(&self, parameter: Parameter) -> Expr {
        self.get(Slot::Parameter(parameter.index()))
    }

    pub(super) fn chi(&self) -> Expr {
        self.get(Slot::Value(CHI)) + 1.0
    }

    pub(super) fn alpha(&self) -> Expr {
        self.get(Slot::Value(LAPSE)) + 1.0
    }

    pub(super) fn tr_k(&self) -> Expr {
        self.get(Slot::Value(TRK))
    }

    pub(super) fn g_dd(&self) -> Sym {
        let stored = self.sym(Slot::Value, METRIC);
        Sym::new(|i, j| stored[(i, j)] + delta(i, j))
    }

    pub(super) fn g_uu(&self) -> Sym {
        self.sym(local::inverse, 0)
    }

    pub(super) fn a_dd(&self) -> Sym {
        self.sym(Slot::Value, CURVATURE)
    }

    pub(super) fn stress(&self) -> Stress {
        Stress {
            rho: self.get(local::stress(0)),
            s_d: self.vector(local::stress, 1),
            s_dd: self.sym(local::stress, 4),
        }
    }
}
