//! The gas in the cells just inside an immersed body, in three dimensions. Each follows a probe in the flow, on the
//! normal through it, so that the gas is at rest on the surface.

use super::gas::Gas;
use crate::Expr;
use crate::pass::{Operator, Pass};

const DIMENSIONS: usize = 3;

/// The second variant is for a wall of a given temperature.
const INSIDE: Operator = Operator::new("inside_body", |arguments, is_isothermal| {
    let [probe, present] = [(); 2].map(|()| Gas::read(arguments, DIMENSIONS));
    let [depth, strength] = arguments.array();
    let mut density = probe.density;
    if is_isothermal == 1 {
        let [gamma, wall, tolerance] = arguments.array();
        let pressure = probe.pressure(gamma);
        let mirrored = (1.0 + depth) * wall - depth * pressure / probe.density;
        let unless_hot = mirrored.above(wall * tolerance).select(wall, mirrored);
        density = pressure / mirrored.below(wall / tolerance).select(wall, unless_hot);
    }
    let blend = |target: Expr, present: Expr| strength * target + (1.0 - strength) * present;
    let velocity = probe.velocity.iter().zip(&present.velocity);
    Gas {
        density: blend(density, present.density),
        velocity: velocity.map(|(&outside, &present)| blend(-depth * outside, present)).collect(),
        internal_energy: blend(probe.internal_energy, present.internal_energy),
    }
    .variables()
});

pub(super) const OPERATORS: &[Operator] = &[INSIDE, INSIDE.variant(1)];

/// Reads the variables at the probe, those of the cell, and the cell's depth over the probe's height. It writes the cell's.
///
/// Its constant is the body's strength, which is 1 unless it is being ramped up. An isothermal wall also has γ, its p/ρ,
/// and the factor by which a cell's p/ρ may differ from that.
pub fn pass(is_isothermal: bool) -> Pass {
    Pass::record(if is_isothermal { "flow_isothermal_body" } else { "flow_adiabatic_body" }, |pass| {
        let values = pass.values(2 * (DIMENSIONS + 2) + 1);
        let constants = pass.constants(if is_isothermal { 4 } else { 1 });
        pass.call(INSIDE.variant(is_isothermal.into()), &[&values, &constants])
    })
}
