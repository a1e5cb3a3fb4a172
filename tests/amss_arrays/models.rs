//! Z4c, the scalar field and Maxwell, through the host's calls, against exact solutions.

use gridgraft_kernels::bssn::fields::{CURVATURE, GAMMA, GEOMETRY, LAPSE, METRIC, THETA};
use gridgraft_kernels::tensor::PAIRS;

use crate::callbacks::COUPLING;
use crate::child::alone;
use crate::host::*;
use crate::placement::counts;

/// The direction of travel, and two directions across it. They are orthonormal and right-handed.
const TRIAD: [[f64; 3]; 3] = [
    [2.0 / 7.0, 3.0 / 7.0, 6.0 / 7.0],
    [3.0 / 7.0, -6.0 / 7.0, 2.0 / 7.0],
    [6.0 / 7.0, 2.0 / 7.0, -3.0 / 7.0],
];

const WAVE_NUMBER: f64 = 8.0;

/// The sine and cosine of a weak wave.
fn wave(frequency: f64, t: f64, at: [f64; 3]) -> [f64; 2] {
    let phase = WAVE_NUMBER * (0..3).map(|i| TRIAD[0][i] * at[i]).sum::<f64>() - frequency * t;
    [1e-8 * phase.sin(), 1e-8 * phase.cos()]
}

/// A cube around one point, which starts with these fields.
fn cube(model: Model, points: i32, spacing: f64, fields: impl Fn([f64; 3]) -> [f64; 32]) -> Level {
    let mut grid = Grid::new([0; 3], [points; 3], spacing, 0);
    for (axis, centre) in [1.1, 0.9, 1.3].into_iter().enumerate() {
        grid.axes[axis] = (0..points).map(|n| centre + f64::from(n - points / 2) * spacing).collect();
        (grid.corners[axis], grid.corners[axis + 3]) =
            (grid.axes[axis][0], grid.axes[axis][points as usize - 1]);
    }
    let mut level = Level::of(model, grid.clone(), 1, || true);
    level.now = grid.fields(true, fields).into_iter().take(level.now.len()).collect();
    level
}

fn middle(level: &Level) -> Vec<f64> {
    level.now.iter().map(|field| field.values()[field.len / 2]).collect()
}

/// Checks that halving the spacing divides the error of one short step by 16, or by up to 32 where the dissipation's leads.
fn assert_converges(model: Model, exact: impl Fn(f64, [f64; 3]) -> [f64; 32]) {
    alone(&[], || {
        let [coarse, fine] = [0.1, 0.05].map(|spacing| {
            let mut level = Level { dt: 1e-3, floor: -1.0, ..cube(model, 13, spacing, |at| exact(0.0, at)) };
            level.step();
            middle(&level)
                .iter()
                .zip(exact(level.dt, [1.1, 0.9, 1.3]))
                .map(|(a, b)| (a - b).abs())
                .sum::<f64>()
        });
        assert!((14.0..34.0).contains(&(coarse / fine)), "{coarse:e}, and then {fine:e}");
    });
}

/// Schwarzschild's hole or Reissner and Nordström's, of unit mass, at rest in isotropic coordinates.
fn hole(charge: f64, at: [f64; 3]) -> [f64; 32] {
    let (r, mut fields) = (at[0].hypot(at[1]).hypot(at[2]), [0.0; 32]);
    let psi_squared = (1.0 + 0.5 / r).powi(2) - (0.5 * charge / r).powi(2);
    (fields[0], fields[LAPSE]) =
        (psi_squared.powi(-2) - 1.0, (1.0 - (1.0 - charge * charge) / (4.0 * r * r)) / psi_squared - 1.0);
    fields[GEOMETRY + 2..][..3].copy_from_slice(&at.map(|x| charge * x / (r * psi_squared).powi(3)));
    fields
}

#[test]
fn z4c_keeps_a_black_hole_at_its_order() {
    assert_converges(Model::Z4c, |_, at| hole(0.0, at));
}

#[test]
fn z4c_carries_a_gravitational_wave_at_its_order() {
    assert_converges(Model::Z4c, |t, at| {
        let ([sin, cos], [_, u, v], mut fields) = (wave(WAVE_NUMBER, t, at), TRIAD, [0.0; 32]);
        for (n, (i, j)) in PAIRS.into_iter().enumerate() {
            let polarisation = u[i] * u[j] - v[i] * v[j];
            (fields[METRIC + n], fields[CURVATURE + n]) =
                (polarisation * cos, -0.5 * WAVE_NUMBER * polarisation * sin);
        }
        fields
    });
}

/// Uniform violations fall as exp(−2κ₁t), with κ₁ = 0.02. The faces are too far away to matter.
#[test]
fn z4c_damps_a_violation_of_the_constraints() {
    alone(&[], || {
        let planted = |_| std::array::from_fn(|n| if n == THETA || n == GAMMA { 1e-9 } else { 0.0 });
        let mut level = Level { dt: 1.0, ..cube(Model::Z4c, 7, 1e7, planted) };
        (0..10).for_each(|_| level.step());
        assert_close(&[THETA, GAMMA].map(|n| 1e9 * middle(&level)[n]), &[f64::exp(-0.4); 2], 1e-5);
    });
}

#[test]
fn a_scalar_wave_converges() {
    let frequency = (WAVE_NUMBER.powi(2) + 1.0 / (3.0 * COUPLING)).sqrt();
    assert_converges(Model::Scalar, |t, at| {
        let ([sin, cos], mut fields) = (wave(frequency, t, at), [0.0; 32]);
        (fields[GEOMETRY], fields[GEOMETRY + 1]) = (cos, frequency * sin);
        fields
    });
}

#[test]
fn a_light_wave_converges() {
    assert_converges(Model::Maxwell, |t, at| {
        let mut fields = [0.0; 32];
        fields[GEOMETRY + 2..].copy_from_slice(TRIAD[1..].as_flattened());
        fields.map(|direction| direction * wave(WAVE_NUMBER, t, at)[1])
    });
}

#[test]
fn a_charged_holes_field_stays_put() {
    assert_converges(Model::Maxwell, |_, at| hole(0.6, at));
}

#[test]
fn each_models_stages_fuse_and_agree_with_plain_arrays() {
    let found = counts(["stages fused"], || {
        for (model, number) in [(Model::Z4c, 0), (Model::Scalar, 1), (Model::Maxwell, 0)] {
            let [owned, plain] = [true, false].map(|is_owned| {
                let mut level =
                    Level::of(model, Grid::new([-4, -3, 0], [9, 8, 7], 0.5, 1), number, || is_owned)
                        .roughened();
                level.currents.iter().for_each(|current| current.add(77, 0.1));
                level.step();
                level
            });
            assert_agree(&owned, &plain);
        }
    });
    assert!(found.iter().all(|&counts| counts == [12]), "{found:?}");
}

/// The stress takes no derivative. So above the fourth order, a GPU's loop over the fields is empty.
#[test]
fn maxwells_outputs_agree_with_plain_arrays_at_the_sixth_order() {
    alone(&[("GRIDGRAFT_GHOST_WIDTH", "4")], || {
        let [owned, plain] = [true, false].map(|is_owned| {
            let grid = Grid::new([-5, -4, 0], [11, 10, 9], 0.5, 1);
            let mut level = Level::of(Model::Maxwell, grid, 0, || is_owned).roughened();
            level.step();
            level
        });
        assert_agree(&owned, &plain);
    });
}
