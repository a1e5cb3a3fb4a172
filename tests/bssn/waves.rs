//! Weak plane waves in flat space, which travel at an angle to every axis.

use std::f64::consts::FRAC_PI_2;
use std::ffi::c_int;

use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::{CURVATURE, GEOMETRY, METRIC};
use gridgraft_kernels::tensor::PAIRS;

use crate::callbacks::COUPLING;
use crate::calls::{PLAIN, Route, whole_step};
use crate::common::Step;
use crate::compare::{assert_order, errors, total};
use crate::grids::{FULL, OCTANT, cube, dot, field_names, sample, symmetrised};
use crate::schemes::{every_stencil, in_each, order};

/// The direction of travel, and two directions across it. They are orthonormal and right-handed.
const ALONG: [f64; 3] = [2.0 / 7.0, 3.0 / 7.0, 6.0 / 7.0];
const U: [f64; 3] = [3.0 / 7.0, -6.0 / 7.0, 2.0 / 7.0];
const V: [f64; 3] = [6.0 / 7.0, 2.0 / 7.0, -3.0 / 7.0];
const WAVE_NUMBER: f64 = 3.0;

/// The sine and cosine of a wave's phase, times its amplitude.
fn oscillation(amplitude: f64, frequency: f64, t: f64, x: [f64; 3]) -> (f64, f64) {
    let (sin, cos) = (WAVE_NUMBER * dot(ALONG, x) - frequency * t + 0.3).sin_cos();
    (amplitude * sin, amplitude * cos)
}

/// A transverse, trace-free wave of both polarisations, with Aᵢⱼ = −½ ∂ₜgᵢⱼ.
///
/// It is so weak that its nonlinear terms stay far below the error of the eighth order.
fn gravitational_wave(t: f64, x: [f64; 3]) -> Vec<f64> {
    let ((sin, cos), mut fields) = (oscillation(1e-13, WAVE_NUMBER, t, x), vec![0.0; GEOMETRY]);
    for (n, (i, j)) in PAIRS.into_iter().enumerate() {
        let polarisation = U[i] * U[j] - V[i] * V[j] + 0.5 * (U[i] * V[j] + V[i] * U[j]);
        fields[METRIC + n] = polarisation * cos;
        fields[CURVATURE + n] = -0.5 * WAVE_NUMBER * polarisation * sin;
    }
    fields
}

/// That wave and its mirror images, at the time `t`.
fn standing_wave(t: f64) -> impl Fn([f64; 3]) -> Vec<f64> {
    symmetrised(field_names(Matter::Vacuum), move |x| gravitational_wave(t, x))
}

/// Checks that the error of one whole step falls at the order of the stencils.
fn assert_step_converges<F: Fn([f64; 3]) -> Vec<f64>>(
    matter: Matter,
    symmetry: c_int,
    exact: impl Fn(f64) -> F,
) {
    // The step is so short that its own error does not show.
    let step = Step { matter, dt: 0.002, co: 1, ..PLAIN };
    assert_order(&format!("{matter:?}"), order(), 1, |refinement| {
        // Each of the four stages carries the errors at the edges inwards by a stencil's radius.
        let block = cube(refinement, 4 * order() / 2, symmetry);
        let (start, sources) = (sample(&block, exact(0.0)), block.filled(matter.sources(), 0.0));
        let end = whole_step(&block, Step { sources: Some(&sources), ..step }, &start);
        total(errors(&block, &end, exact(step.dt)))
    });
}

#[test]
fn the_rates_of_a_gravitational_wave_converge_at_each_order() {
    in_each(every_stencil(), |scheme| {
        // A quarter of a period later, a wave has the shape of its own rate.
        let later = standing_wave(FRAC_PI_2 / WAVE_NUMBER);
        let rates = |x| later(x).iter().map(|value| WAVE_NUMBER * value).collect();
        for symmetry in [FULL, OCTANT] {
            assert_order(&format!("symmetry {symmetry}"), order(), 1, |refinement| {
                let block = cube(refinement, scheme.ghost_width, symmetry);
                let found = Route::HostArrays.rates(&block, &sample(&block, standing_wave(0.0)), 0.0);
                total(errors(&block, &found[..GEOMETRY], rates))
            });
        }
    });
}

#[test]
fn a_step_of_a_gravitational_wave_converges_at_each_order() {
    in_each(every_stencil(), |_| assert_step_converges(Matter::Vacuum, OCTANT, standing_wave));
}

/// The amplitude of a matter field that leaves space flat.
const WEAK: f64 = 1e-9;

#[test]
fn a_scalar_wave_has_the_mass_that_the_coupling_gives() {
    // Near its minimum, the potential is ½ m²φ² with m² = 1 / 3a₂.
    let frequency = (WAVE_NUMBER.powi(2) + 1.0 / (3.0 * COUPLING)).sqrt();
    assert_step_converges(Matter::Scalar, FULL, |t| {
        move |x| {
            let (sin, cos) = oscillation(WEAK, frequency, t, x);
            [&[0.0; GEOMETRY][..], &[cos, frequency * sin]].concat()
        }
    });
}

#[test]
fn light_follows_maxwells_equations() {
    assert_step_converges(Matter::Maxwell, FULL, |t| {
        move |x| {
            let (_, cos) = oscillation(WEAK, WAVE_NUMBER, t, x);
            [&[0.0; GEOMETRY + 2][..], &U.map(|u| u * cos), &V.map(|v| v * cos)].concat()
        }
    });
}

#[test]
fn the_divergences_of_e_and_b_leave_as_damped_waves() {
    // ∂ₜΨ = −Ψ − div F and ∂ₜF = −grad Ψ make a telegraph equation.
    let frequency = (WAVE_NUMBER.powi(2) - 0.25).sqrt();
    assert_step_converges(Matter::Maxwell, FULL, |t| {
        move |x| {
            let (sin, cos) = oscillation(WEAK * (-0.5 * t).exp(), frequency, t, x);
            let field = ALONG.map(|along| along * (frequency * cos - 0.5 * sin) / WAVE_NUMBER);
            [&[0.0; GEOMETRY][..], &[cos, -2.0 * cos], &field, &field.map(|f| -2.0 * f)].concat()
        }
    });
}
