//! The viscous stresses and the conduction of heat. A central difference is taken twice: for the flux, and of it.
//!
//! A difference's constants are the weights of its nearest pair of cells and of the next, for a spacing of 1.

use super::Scheme;
use super::gas::{Gas, dot};
use crate::Expr;
use crate::pass::{Input, Operator, Pass, Slot};

/// The viscosity grows as this power of the temperature.
const VISCOSITY_EXPONENT: f64 = 0.76;

/// The cells on each side that a difference reads.
pub const REACH: usize = 2;

/// The cells that a difference in a wall's ghost cell reads.
pub const WINDOW: usize = 2 * REACH + 1;

const PRIMITIVES: Operator = Operator::new("velocity_and_temperature", |arguments, dimensions| {
    let gas = Gas::read(arguments, dimensions);
    [&gas.velocity[..], &[gas.sound_squared(arguments.one())]].concat()
});

/// From the primitives, their derivatives along each axis in turn, 1/Re and 1/((γ − 1) Pr), each part of the flux.
const FLUX: Operator = Operator::new("viscous_flux", |arguments, dimensions| {
    let velocity = arguments.list(dimensions);
    let temperature = arguments.one();
    let slopes = Vec::from_iter((0..dimensions).map(|_| arguments.list(dimensions + 1)));
    let [inverse_reynolds, conductivity] = arguments.array();

    let viscosity = inverse_reynolds * (VISCOSITY_EXPONENT * temperature.ln()).exp();
    let expansion: Expr = (0..dimensions).map(|axis| slopes[axis][axis]).sum();
    let stress = |i: usize, j: usize| match i == j {
        true => viscosity * (2.0 * slopes[i][i] - 2.0 / 3.0 * expansion),
        false => viscosity * (slopes[i][j] + slopes[j][i]),
    };
    let mut parts = vec![Expr::from(0.0); part_count(dimensions)];
    for axis in 0..dimensions {
        let mut flux = Vec::from_iter((0..dimensions).map(|other| stress(axis, other)));
        flux.push(dot(&velocity, &flux) + viscosity * conductivity * slopes[axis][dimensions]);
        flux.into_iter().enumerate().for_each(|(n, value)| parts[part(dimensions, axis, n)] = value);
    }
    parts
});

/// Adds a central difference to a sum. It takes that, the two weights, the inverse spacing, and the cells but the middle.
const ADD_SLOPE: Operator = Operator::new("add_slope", |arguments, _| {
    let [sum, near, far, inverse_width] = arguments.array();
    let [a, b, d, e] = arguments.array();
    vec![sum + inverse_width * (near * (d - b) + far * (e - a))]
});

/// Takes a window's weights, its values, and the inverse spacing.
const WINDOW_SLOPE: Operator = Operator::new("window_slope", |arguments, _| {
    vec![dot(&arguments.list(WINDOW), &arguments.list(WINDOW)) * arguments.one()]
});

pub(super) const OPERATORS: &[Operator] = &[PRIMITIVES, FLUX];
pub(super) const DIFFERENCES: &[Operator] = &[ADD_SLOPE, WINDOW_SLOPE];

/// The number of arrays that hold the flux. The stress is symmetric, so each of its parts is stored once.
pub fn part_count(dimensions: usize) -> usize {
    dimensions * (dimensions + 3) / 2
}

/// The array that has the flux along `axis` of the momentum along `carried`, or of the energy if that is `dimensions`.
pub fn part(dimensions: usize, axis: usize, carried: usize) -> usize {
    let (low, high) = (axis.min(carried), axis.max(carried));
    debug_assert!(axis < dimensions && carried <= dimensions);
    high * (high + 1) / 2 + low
}

/// Reads the variables, and writes the primitives: the velocity and the temperature. Its constant is γ.
pub fn primitives_pass(scheme: Scheme) -> Pass {
    Pass::record(format!("flow_primitives_{}d", scheme.dimensions), |pass| {
        let (variables, gamma) = (pass.values(scheme.variables()), pass.constant());
        pass.call(PRIMITIVES.variant(scheme.dimensions), &[&variables, &[gamma]])
    })
}

/// Reads the primitives and each axis's inverse spacing, and writes each part of the flux.
///
/// Its constants are 1/Re, 1/((γ − 1) Pr), and a difference's.
pub fn flux_pass(Scheme { dimensions, .. }: Scheme) -> Pass {
    Pass::record(format!("flow_viscous_{dimensions}d"), |pass| {
        let primitives = pass.inputs(dimensions + 1);
        let inverse_widths = pass.values(dimensions);
        let (coefficients, weights) = (pass.constants(2), pass.constants(REACH));
        let zero = pass.literal(0.0);
        let mut arguments = Vec::from_iter(primitives.iter().map(|&input| pass.read(input, 0, 0)));
        for axis in 0..dimensions {
            let slope = |&input| add_slope(pass, zero, input, axis, &weights, inverse_widths[axis]);
            arguments.extend(primitives.iter().map(slope));
        }
        pass.call(FLUX.variant(dimensions), &[&arguments, &coefficients])
    })
}

/// Writes the normal flux of the momentum and the energy in a wall's ghost cells. As in HyPar, nothing varies along the wall.
///
/// It reads the primitives, the same again from the window's first cell, and the inverse spacing. Its constants are
/// 1/Re, 1/((γ − 1) Pr), and the window's weights.
pub fn wall_pass(Scheme { dimensions, .. }: Scheme) -> Pass {
    Pass::record(format!("flow_wall_{dimensions}d"), |pass| {
        let mut arguments = pass.values(dimensions + 1);
        let (windows, inverse_width) = (pass.inputs(dimensions + 1), pass.value());
        let (coefficients, weights) = (pass.constants(2), pass.constants(WINDOW));
        for input in windows {
            let window = Vec::from_iter((0..WINDOW as isize).map(|distance| pass.read(input, 0, distance)));
            arguments.push(pass.scalar(WINDOW_SLOPE, &[&weights, &window, &[inverse_width]]));
        }
        arguments.extend(vec![pass.literal(0.0); (dimensions - 1) * (dimensions + 1)]);
        let parts = pass.call(FLUX.variant(dimensions), &[&arguments, &coefficients]);
        (0..=dimensions).map(|carried| parts[part(dimensions, 0, carried)]).collect()
    })
}

/// Adds to `sum` the derivative of an array along an axis.
pub(super) fn add_slope(
    pass: &mut Pass,
    sum: Slot,
    input: Input,
    axis: usize,
    weights: &[Slot],
    inverse_width: Slot,
) -> Slot {
    let cells = [-2, -1, 1, 2].map(|distance| pass.read(input, axis, distance));
    pass.scalar(ADD_SLOPE, &[&[sum], weights, &[inverse_width], &cells])
}
