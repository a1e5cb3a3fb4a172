//! The passes whose results are reduced to a few numbers, to show how a run is doing.

use super::Scheme;
use super::gas::Gas;
use crate::Expr;
use crate::faces::ADD_DIFFERENCE;
use crate::pass::{Operator, Pass};

const CROSSING_RATE: Operator = Operator::new("crossing_rate", |arguments, dimensions| {
    let gas = Gas::read(arguments, dimensions);
    let (inverse_widths, gamma) = (arguments.list(dimensions), arguments.one());
    let rates = (0..dimensions).map(|axis| gas.fastest(gamma, axis) * inverse_widths[axis]);
    // A cell deep in a body may have no speed of sound, and then counts for nothing.
    vec![rates.fold(Expr::from(0.0), Expr::at_least)]
});

pub(super) const OPERATORS: &[Operator] = &[CROSSING_RATE];

/// Reads the variables and each axis's inverse spacing, and writes the CFL number of a unit of time. Its constant is γ.
pub fn crossing_pass(scheme: Scheme) -> Pass {
    Pass::record(format!("flow_crossing_{}d", scheme.dimensions), |pass| {
        let (values, gamma) = (pass.values(scheme.variables() + scheme.dimensions), pass.constant());
        pass.call(CROSSING_RATE.variant(scheme.dimensions), &[&values, &[gamma]])
    })
}

/// Reads three sets of the variables, and writes `a first + b (second − third)`, where a is 1 if it `accumulates` and 0
/// if the first set is left out. Its constant is b.
pub fn difference_pass(scheme: Scheme, accumulates: bool) -> Pass {
    let variables = scheme.variables();
    Pass::record(format!("flow_difference_{variables}_{accumulates}"), |pass| {
        let sums = if accumulates { pass.values(variables) } else { vec![pass.literal(0.0); variables] };
        let (to, from, factor) = (pass.values(variables), pass.values(variables), pass.constant());
        (0..variables).map(|n| pass.scalar(ADD_DIFFERENCE, &[&[sums[n], factor, to[n], from[n]]])).collect()
    })
}
