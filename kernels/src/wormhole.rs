//! Light rays through the wormhole of James, von Tunzelmann, Franklin and Thorne.

use std::array;
use std::f64::consts::PI;

use crate::{Expr, Function, Precision};

/// π as cuwh rounds it. It is part of the wormhole's shape.
#[allow(clippy::approx_constant)]
const SHORT_PI: f64 = 3.14159_f32 as f64;

/// r, θ, φ, pᵣ and p_θ, which move, followed by b and B², which are constants of the motion.
pub type Ray = [f32; 7];

/// How far the rays of a call go, and through what.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Path {
    /// The number of steps, at least 1.
    pub steps: u32,
    /// Half the throat's length, its radius, and the mass that sets how fast it flares.
    pub throat: [f32; 3],
    /// The length of a step.
    pub h: f32,
}

type Motion = [Expr; 5];

/// The functions that both back ends print.
pub fn functions() -> Vec<Function> {
    vec![Function::record("rk4_step", Precision::F32, |inputs| {
        let [r, theta, phi, pr, ptheta, b, b_squared] = inputs.array("ray");
        let throat = inputs.array("throat");
        let rates = |motion| rates(motion, b, b_squared, throat);
        rk4([r, theta, phi, pr, ptheta], inputs.scalar("h"), rates)
    })]
}

fn rk4(y: Motion, h: Expr, rates: impl Fn(Motion) -> Motion) -> Motion {
    let along = |k: Motion, step: Expr| array::from_fn(|i| y[i] + step * k[i]);
    let k1 = rates(y);
    let k2 = rates(along(k1, h / 2.0));
    let k3 = rates(along(k2, h / 2.0));
    let k4 = rates(along(k3, h));
    along(array::from_fn(|i| k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]), h / 6.0)
}

/// Hamilton's equations for H = (pᵣ² + B²/ℓ²)/2, where B² = p_θ² + b²/sin²θ.
fn rates([r, theta, _, pr, ptheta]: Motion, b: Expr, b_squared: Expr, [a, rho, mass]: [Expr; 3]) -> Motion {
    let x = (r.abs() - a).at_least(0.0) * (2.0 / SHORT_PI / mass);
    let angle = x.atan();
    // ℓ is the radius of the sphere at r, and dℓ/dr is `flare` times 2/π.
    let inverse_l = 1.0 / (rho + mass * (x * angle - 0.5 * (1.0 + x.squared()).ln()));
    let flare = r.below(0.0).select(-angle, angle);
    let cot = cotangent(theta);
    let turn = (b * inverse_l.squared()) * (1.0 + cot.squared());
    let pull = (2.0 / SHORT_PI * b_squared) * flare * inverse_l * inverse_l.squared();
    [pr, ptheta * inverse_l.squared(), turn, pull, b * cot * turn]
}

/// The cotangent, from seven terms of Lambert's continued fraction.
///
/// It costs less than a sine and a cosine. Unlike a GPU's fast sine, it keeps its relative accuracy
/// at the poles.
fn cotangent(theta: Expr) -> Expr {
    // A sum with this has no bits left for a fraction.
    const ROUNDER: f64 = (3 << 22) as f64;
    const PI_HIGH: f64 = PI as f32 as f64;
    let turns = (theta / PI + ROUNDER) - ROUNDER;
    let t = (theta - turns * PI_HIGH) - turns * (PI - PI_HIGH);
    // The cap keeps the result finite for an angle so large that it cannot be reduced.
    let z = t.squared().at_most(4.0);
    let polynomial = |terms: [f64; 4]| terms.iter().fold(Expr::from(0.0), |sum, &term| sum * z + term);
    polynomial([-28.0, 3150.0, -62370.0, 135135.0]) / (t * polynomial([-1.0, 378.0, -17325.0, 135135.0]))
}
