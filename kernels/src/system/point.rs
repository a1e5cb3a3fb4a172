//! The named values at one grid point.

use std::cell::RefCell;

use super::Step;
use crate::Expr;
use crate::graph::Listing;
use crate::tensor::{Matrix, Sym, Vector, pair, vector};

/// The name of a value at a point. The first six kinds come from the back end, and the rest from steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A field, as it is stored.
    Value(usize),
    /// A field's derivative along an axis.
    First(usize, usize),
    /// A field's second derivative along one of the six pairs of axes.
    Second(usize, usize),
    /// One of the given arrays.
    Source(usize),
    /// A coordinate.
    Position(usize),
    /// A parameter.
    Parameter(usize),
    /// A value that a step leaves for later steps, or for an output. The system numbers these.
    Local(usize),
    /// A field's time derivative, before advection and dissipation.
    Rate(usize),
}

/// The values at a point, while steps are recorded. A slot that no step has set is an input.
pub struct Point {
    text_of: fn(Slot) -> String,
    pub(super) values: Vec<(Slot, Expr)>,
    inputs: RefCell<Vec<Slot>>,
}

impl Point {
    /// The point after `steps`. Printed code reads an input by evaluating `text_of(slot)`.
    pub(super) fn after(steps: &[Step], text_of: fn(Slot) -> String) -> Self {
        let mut point = Self { text_of, values: Vec::new(), inputs: RefCell::default() };
        steps.iter().for_each(|step| (step.record)(&mut point));
        point
    }

    /// Records `steps`, to the stores that `outputs` picks. Also gives the inputs that those need.
    pub(super) fn listing(
        steps: &[Step],
        text_of: fn(Slot) -> String,
        outputs: impl FnOnce(&Self) -> Vec<(String, Expr)>,
    ) -> (Listing, Vec<Slot>) {
        let mut inputs = Vec::new();
        let listing = Listing::record(|| {
            let point = Self::after(steps, text_of);
            let outputs = outputs(&point);
            inputs = point.inputs.into_inner();
            outputs
        });
        inputs.retain(|&slot| listing.reads(&text_of(slot)));
        (listing, inputs)
    }

    /// One value.
    pub fn get(&self, slot: Slot) -> Expr {
        if let Some(&(_, value)) = self.values.iter().rfind(|(set, _)| *set == slot) {
            return value;
        }
        if !self.inputs.borrow().contains(&slot) {
            self.inputs.borrow_mut().push(slot);
        }
        Expr::input((self.text_of)(slot))
    }

    /// Sets consecutive slots of one kind, from the number `first` on.
    pub fn set(&mut self, kind: fn(usize) -> Slot, first: usize, values: impl IntoIterator<Item = Expr>) {
        self.values.extend((first..).map(kind).zip(values));
    }

    /// Three consecutive slots of one kind.
    pub fn vector(&self, kind: fn(usize) -> Slot, first: usize) -> Vector {
        vector(|i| self.get(kind(first + i)))
    }

    /// Six consecutive slots of one kind.
    pub fn sym(&self, kind: fn(usize) -> Slot, first: usize) -> Sym {
        Sym::new(|i, j| self.get(kind(first + pair(i, j))))
    }

    /// ∂ᵢ of a field.
    pub fn d(&self, field: usize) -> Vector {
        vector(|axis| self.get(Slot::First(field, axis)))
    }

    /// ∂ᵢ of the vector whose first field is given. The derivative's index comes first.
    pub fn d_vector(&self, first: usize) -> Matrix {
        vector(|axis| vector(|k| self.get(Slot::First(first + k, axis))))
    }

    /// ∂ₖ of the tensor whose first field is given. The derivative's index comes first.
    pub fn d_sym(&self, first: usize) -> Vector<Sym> {
        vector(|axis| Sym::new(|i, j| self.get(Slot::First(first + pair(i, j), axis))))
    }

    /// ∂ᵢ∂ⱼ of a field.
    pub fn dd(&self, field: usize) -> Sym {
        Sym::new(|i, j| self.get(Slot::Second(field, pair(i, j))))
    }
}
