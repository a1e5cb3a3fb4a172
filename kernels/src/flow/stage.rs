//! The pass that ends a Runge-Kutta stage: from the fluxes to each cell's rate, and from the rates to the next state.

use super::{Scheme, viscous};
use crate::faces::{self, ADD_PRODUCT};
use crate::pass::{Operator, Pass, Slot};

/// Adds gravity's force or its work to a rate. That is the atmosphere's own pressure gradient, scaled to what it acts on.
const ADD_WEIGHT: Operator = Operator::new("add_weight", |arguments, _| {
    let [rate, carrier, volume, pressure_over_density, inverse_width] = arguments.array();
    let [low, high] = arguments.array();
    vec![rate + carrier * volume * pressure_over_density * (high - low) * inverse_width]
});

pub(super) const OPERATORS: &[Operator] = &[ADD_WEIGHT];

/// Writes the next state, and then the stage's rate if a later stage needs it, as `keeps_rate` says.
///
/// | It reads, in this order | With the constants |
/// | --- | --- |
/// | The state at the start of the step | |
/// | For each axis, its inverse spacing and its inviscid flux | |
/// | Each part of any viscous flux | A difference's weights |
/// | Any body's mask | |
/// | With gravity, the stage's variables, the atmosphere's specific volume, and each such axis's two pressures | p/ρ at the ground |
/// | The rates of `earlier` stages | The time step's share for each, and for this stage's |
pub fn pass(scheme: Scheme, earlier: usize, keeps_rate: bool) -> Pass {
    let gravity =
        String::from_iter("xyz".chars().zip(scheme.gravity).filter(|each| each.1).map(|each| each.0));
    let name = format!(
        "flow_stage_{}d_{earlier}{gravity}{}{}{}",
        scheme.dimensions,
        if scheme.is_viscous { "_viscous" } else { "" },
        if scheme.has_body { "_body" } else { "" },
        if keeps_rate { "_kept" } else { "" },
    );
    Pass::record(name, |pass| {
        let mut next = pass.values(scheme.variables());
        let own = rates(pass, scheme);
        let mut all = Vec::from_iter((0..earlier).map(|_| pass.values(scheme.variables())));
        all.push(own.clone());
        for rates in all {
            let share = pass.constant();
            for (value, rate) in next.iter_mut().zip(rates) {
                *value = pass.scalar(ADD_PRODUCT, &[&[*value, share, rate]]);
            }
        }
        next.extend(own.iter().filter(|_| keeps_rate));
        next
    })
}

fn rates(pass: &mut Pass, scheme: Scheme) -> Vec<Slot> {
    let dimensions = scheme.dimensions;
    let zero = pass.literal(0.0);
    let mut rates = vec![zero; scheme.variables()];
    let mut inverse_widths = Vec::new();
    for axis in 0..dimensions {
        inverse_widths.push(pass.value());
        for rate in &mut rates {
            let flux = pass.input();
            *rate = faces::add_inflow(pass, *rate, flux, axis, inverse_widths[axis]);
        }
    }
    if scheme.is_viscous {
        let (parts, weights) = (pass.inputs(viscous::part_count(dimensions)), pass.constants(viscous::REACH));
        for (carried, rate) in rates[1..].iter_mut().enumerate() {
            for axis in 0..dimensions {
                let flux = parts[viscous::part(dimensions, axis, carried)];
                *rate = viscous::add_slope(pass, *rate, flux, axis, &weights, inverse_widths[axis]);
            }
        }
    }
    if scheme.has_body {
        let mask = pass.value();
        rates.iter_mut().for_each(|rate| *rate = pass.scalar(ADD_PRODUCT, &[&[zero, mask, *rate]]));
    }
    if scheme.gravity.contains(&true) {
        add_gravity(pass, scheme, &inverse_widths, &mut rates);
    }
    rates
}

fn add_gravity(pass: &mut Pass, scheme: Scheme, inverse_widths: &[Slot], rates: &mut [Slot]) {
    let (variables, volume) = (pass.values(scheme.variables()), pass.value());
    let pressure_over_density = pass.constant();
    for axis in (0..scheme.dimensions).filter(|&axis| scheme.gravity[axis]) {
        // The force acts on the mass, and does work on the momentum.
        for (changed, carrier) in [(1 + axis, 0), (scheme.dimensions + 1, 1 + axis)] {
            let pressure = pass.input();
            let faces = [0, 1].map(|distance| pass.read(pressure, axis, distance));
            let factors = [variables[carrier], volume, pressure_over_density, inverse_widths[axis]];
            rates[changed] = pass.scalar(ADD_WEIGHT, &[&[rates[changed]], &factors, &faces]);
        }
    }
}
