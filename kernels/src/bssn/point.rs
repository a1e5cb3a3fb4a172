//! The named values at one grid point.

use super::fields::{CHI, CURVATURE, LAPSE, MAX_FIELDS, METRIC, TRK};
use super::weyl::WEYL_FIELDS;
use crate::Expr;
use crate::tensor::{Matrix, Sym, Vector, delta, pair, vector};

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
}

impl Parameter {
    /// The number of parameters.
    pub const COUNT: usize = 10;

    /// Its place in a list of all parameters.
    pub const fn index(self) -> usize {
        match self {
            Self::Damping => 0,
            Self::Coupling => 1,
            Self::Mass(hole) => 2 + hole,
            Self::Centre(hole, axis) => 4 + 3 * hole + axis,
        }
    }
}

/// The name of a value at a point. The first six kinds come from the back end, and the rest from steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A field, as it is stored.
    Value(usize),
    /// A field's derivative along an axis.
    First(usize, usize),
    /// A field's second derivative along one of the six pairs of axes.
    Second(usize, usize),
    /// One of the arrays that the host supplies for the matter.
    Source(usize),
    /// A coordinate.
    Position(usize),
    /// The [`Parameter`] with this index.
    Parameter(usize),
    /// A component of the inverse conformal metric.
    Inverse(usize),
    /// A Christoffel symbol of the conformal metric. The upper index is the slowest.
    Conformal(usize),
    /// A Christoffel symbol of the physical metric.
    Christoffel(usize),
    /// A component of the Ricci tensor of the physical metric.
    Ricci(usize),
    /// One of ρ, Sᵢ and Sᵢⱼ.
    Stress(usize),
    /// A field's time derivative, before advection and dissipation.
    Rate(usize),
    /// A constraint.
    Constraint(usize),
    /// One of the fields that Ψ₄ is made from.
    Weyl(usize),
}

impl Slot {
    /// The first index of the jets, that of each other kind in order, and then the number of slots.
    const STARTS: [usize; 13] = {
        const F: usize = MAX_FIELDS;
        let sizes = [10 * F, 10, 3, Parameter::COUNT, 6, 18, 18, 6, 10, F, 8, WEYL_FIELDS];
        let (mut starts, mut kind) = ([0; 13], 0);
        while kind < sizes.len() {
            starts[kind + 1] = starts[kind] + sizes[kind];
            kind += 1;
        }
        starts
    };

    /// The number of slots for which [`Slot::is_jet`] holds.
    pub const JETS: usize = Self::STARTS[1];

    /// The number of the others.
    pub const OTHERS: usize = Self::STARTS[12] - Self::JETS;

    /// Whether it is a field or one of its derivatives.
    #[inline(always)]
    pub const fn is_jet(self) -> bool {
        matches!(self, Self::Value(_) | Self::First(..) | Self::Second(..))
    }

    /// Its place among the jets, where those of a field lie together, or among the others.
    #[inline(always)]
    pub const fn index(self) -> usize {
        let (kind, offset) = match self {
            Self::Value(field) => (0, 10 * field),
            Self::First(field, axis) => (0, 10 * field + 1 + axis),
            Self::Second(field, axes) => (0, 10 * field + 4 + axes),
            Self::Source(n) => (1, n),
            Self::Position(n) => (2, n),
            Self::Parameter(n) => (3, n),
            Self::Inverse(n) => (4, n),
            Self::Conformal(n) => (5, n),
            Self::Christoffel(n) => (6, n),
            Self::Ricci(n) => (7, n),
            Self::Stress(n) => (8, n),
            Self::Rate(field) => (9, field),
            Self::Constraint(n) => (10, n),
            Self::Weyl(n) => (11, n),
        };
        Self::STARTS[kind] + offset - if self.is_jet() { 0 } else { Self::JETS }
    }
}

/// The values at a point, while steps are recorded. A slot that no step has set is an input.
pub struct Point {
    text_of: fn(Slot) -> String,
    values: Vec<(Slot, Expr)>,
}

/// The stress-energy tensor, as the normal observer sees it.
pub(super) struct Stress {
    pub rho: Expr,
    pub s_d: Vector,
    pub s_dd: Sym,
}

impl Point {
    /// A point whose inputs the printed code reads by evaluating `text_of(slot)`.
    pub(super) fn new(text_of: fn(Slot) -> String) -> Self {
        Self { text_of, values: Vec::new() }
    }

    /// What the steps have set, in their order.
    pub(super) fn values(&self) -> &[(Slot, Expr)] {
        &self.values
    }

    pub(super) fn get(&self, slot: Slot) -> Expr {
        let known = self.values.iter().find(|(set, _)| *set == slot);
        known.map_or_else(|| Expr::input((self.text_of)(slot)), |&(_, value)| value)
    }

    /// Sets consecutive slots of one kind, from the number `first` on.
    pub(super) fn set(
        &mut self,
        kind: fn(usize) -> Slot,
        first: usize,
        values: impl IntoIterator<Item = Expr>,
    ) {
        self.values.extend((first..).map(kind).zip(values));
    }

    pub(super) fn replace(&mut self, slot: Slot, value: Expr) {
        self.values.retain(|(set, _)| *set != slot);
        self.values.push((slot, value));
    }

    pub(super) fn vector(&self, kind: fn(usize) -> Slot, first: usize) -> Vector {
        vector(|i| self.get(kind(first + i)))
    }

    pub(super) fn sym(&self, kind: fn(usize) -> Slot, first: usize) -> Sym {
        Sym::new(|i, j| self.get(kind(first + pair(i, j))))
    }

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
        self.sym(Slot::Inverse, 0)
    }

    pub(super) fn a_dd(&self) -> Sym {
        self.sym(Slot::Value, CURVATURE)
    }

    pub(super) fn stress(&self) -> Stress {
        Stress {
            rho: self.get(Slot::Stress(0)),
            s_d: self.vector(Slot::Stress, 1),
            s_dd: self.sym(Slot::Stress, 4),
        }
    }

    /// ∂ᵢ of a field.
    pub(super) fn d(&self, field: usize) -> Vector {
        vector(|axis| self.get(Slot::First(field, axis)))
    }

    /// ∂ᵢ of the vector whose first field is given. The derivative's index comes first.
    pub(super) fn d_vector(&self, first: usize) -> Matrix {
        vector(|axis| vector(|k| self.get(Slot::First(first + k, axis))))
    }

    /// ∂ₖ of the tensor whose first field is given. The derivative's index comes first.
    pub(super) fn d_sym(&self, first: usize) -> Vector<Sym> {
        vector(|axis| Sym::new(|i, j| self.get(Slot::First(first + pair(i, j), axis))))
    }

    /// ∂ᵢ∂ⱼ of a field.
    pub(super) fn dd(&self, field: usize) -> Sym {
        Sym::new(|i, j| self.get(Slot::Second(field, pair(i, j))))
    }
}
