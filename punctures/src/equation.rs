//! The Hamiltonian constraint Δu + KᵢⱼKᵢⱼ / 8ψ⁷ = 0, with ψ = 1 + m₊ / 2r₊ + m₋ / 2r₋ + u, and the holes' masses.

use std::f64::consts::TAU;

use gridgraft_runtime::Result;
use nalgebra::{DVector, Matrix2, Matrix3, Vector2, Vector3};

use crate::axis::Axis;
use crate::laplacian::{Field, Laplacian, circular, hyperbolic};
use crate::problem::{Hole, Problem};

/// The discrete equations. They are multiplied through as the [`Laplacian`] is.
pub struct Equation {
    pub laplacian: Laplacian,
    half_distance: f64,
    /// For each A and B: A − 1, and 1 / 2r for each hole.
    falloff: DVector<f64>,
    wells: [DVector<f64>; 2],
    /// What turns our residual into the host's, whose tolerance the input gives.
    to_host: DVector<f64>,
    /// KᵢⱼKᵢⱼ / 8
    source: Field,
    /// The weights that give v at each hole, and at infinity.
    at_holes: [DVector<f64>; 2],
    at_infinity: DVector<f64>,
}

/// Bowen and York's extrinsic curvature, at this offset from a hole.
fn curvature(hole: &Hole, offset: Vector3<f64>) -> Matrix3<f64> {
    let (distance, momentum, spin) = (offset.norm(), Vector3::from(hole.momentum), Vector3::from(hole.spin));
    let outward = offset / distance;
    let along = (0.5 * momentum + spin.cross(&outward) / distance) * outward.transpose();
    let across = 0.5 * momentum.dot(&outward) * (Matrix3::identity() - outward * outward.transpose());
    (along + along.transpose() - across) * (3.0 / (distance * distance))
}

impl Equation {
    pub fn new(problem: &Problem) -> Result<Self> {
        let ([rows, columns, angles], b) = (problem.sizes, problem.half_distance);
        let axes = [rows, columns].map(Axis::new);
        let plane = |value: &dyn Fn(usize, usize) -> f64| {
            DVector::from_fn(rows * columns, |n, _| value(n % rows, n / rows))
        };
        let place = |i: usize, j: usize| (hyperbolic(axes[0].points[i]), circular(axes[1].points[j]));
        let falloff = plane(&|i, _| axes[0].points[i] - 1.0);
        let weights = plane(&|i, j| {
            let ([sinh, _], [sin, _]) = place(i, j);
            b * b * (sinh * sinh + sin * sin) / falloff[i]
        });
        // The holes lie along y. φ is 0 towards −x, and π/2 towards z.
        let offsets = |i: usize, j: usize, (sin_phi, cos_phi): (f64, f64)| {
            let ([sinh, cosh], [sin, cos]) = place(i, j);
            [1.0, -1.0]
                .map(|side| b * Vector3::new(-sinh * sin * cos_phi, cosh * cos - side, sinh * sin * sin_phi))
        };
        let turns = Vec::from_iter((0..angles).map(|k| (TAU * k as f64 / angles as f64).sin_cos()));
        let source = Field::from_fn(rows * columns, angles, |n, k| {
            let [first, second] = offsets(n % rows, n / rows, turns[k]);
            weights[n]
                * (curvature(&problem.holes[0], first) + curvature(&problem.holes[1], second)).norm_squared()
                / 8.0
        });
        let at = |a: f64, b: f64| axes[1].weights_at(b).kronecker(&axes[0].weights_at(a));
        // Infinity is one point, at any B. The host's is 0, where an odd count has a node.
        let middle = if columns % 2 == 0 {
            axes[1].weights_at(0.0)
        } else {
            DVector::from_fn(columns, |j, _| f64::from(j == columns / 2))
        };
        Ok(Self {
            laplacian: Laplacian::new(&axes, angles)?,
            half_distance: b,
            wells: [0, 1].map(|hole| plane(&|i, j| 0.5 / offsets(i, j, turns[0])[hole].norm())),
            to_host: plane(&|i, j| (axes[0].sines[i] * axes[1].sines[j]).powi(3)).component_div(&weights),
            at_holes: [at(-1.0, -1.0), at(-1.0, 1.0)],
            at_infinity: middle.kronecker(&axes[0].weights_at(1.0)),
            falloff,
            source,
        })
    }

    /// ψ − 1. It is linear in v and in the bare masses, so this also gives its change from theirs.
    pub fn potential(&self, v: &Field, bare: Vector2<f64>) -> Field {
        v.map_with_location(|n, _, v| {
            self.falloff[n] * v + bare[0] * self.wells[0][n] + bare[1] * self.wells[1][n]
        })
    }

    /// The residual, and its derivative by ψ at each point.
    pub fn residual(&self, v: &Field, bare: Vector2<f64>) -> (Field, Field) {
        let over_psi = self.potential(v, bare).map(|potential| 1.0 / (1.0 + potential));
        let term = self.source.zip_map(&over_psi, |source, over_psi| source * over_psi.powi(7));
        (self.laplacian.apply(v) + &term, -7.0 * term.component_mul(&over_psi))
    }

    /// The size of a residual as the host measures it.
    pub fn hosts_norm(&self, residual: &Field) -> f64 {
        residual.map_with_location(|n, _, value| self.to_host[n] * value).amax()
    }

    /// u at each hole.
    pub fn at_holes(&self, v: &Field) -> Vector2<f64> {
        Vector2::from_fn(|hole, _| -2.0 * self.at_holes[hole].dot(&v.column(0)))
    }

    /// The puncture masses, and their derivatives by the bare masses.
    pub fn masses(&self, v: &Field, bare: Vector2<f64>) -> (Vector2<f64>, Matrix2<f64>) {
        let (gains, binding) = (self.at_holes(v).add_scalar(1.0), 0.25 / self.half_distance);
        let slopes = Matrix2::from_diagonal(&gains) + binding * Matrix2::from_fn(|_, by| bare[1 - by]);
        (gains.component_mul(&bare).add_scalar(binding * bare.product()), slopes)
    }

    pub fn adm_mass(&self, v: &Field, bare: Vector2<f64>) -> f64 {
        bare.sum() - 4.0 * self.half_distance * self.at_infinity.dot(&v.column(0))
    }
}
