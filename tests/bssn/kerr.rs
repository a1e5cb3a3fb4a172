//! A spinning black hole in Kerr-Schild coordinates, which is stationary under its own lapse and shift.

use std::array;

use gridgraft_kernels::bssn::fields::{CHI, CURVATURE, GAMMA, GEOMETRY, LAPSE, METRIC, SHIFT, TRK};
use gridgraft_kernels::tensor::{PAIRS, delta};

use crate::calls::Route;
use crate::compare::{assert_order, errors};
use crate::grids::{FULL, cross, cube, dot, sample};

/// The hole has unit mass. Neither its place nor its spin lies on an axis, so no component vanishes.
const CENTRE: [f64; 3] = [-1.5, -1.2, -1.8];
const SPIN: [f64; 3] = [0.3, -0.4, 0.45];

/// The metric ηᵤᵥ + f lᵤlᵥ at a point.
#[derive(Clone, Copy)]
struct Slice {
    f: f64,
    l: [f64; 3],
}

impl Slice {
    fn at(position: [f64; 3]) -> Self {
        let x = array::from_fn(|i| position[i] - CENTRE[i]);
        let (a_squared, a_x, twist) = (dot(SPIN, SPIN), dot(SPIN, x), cross(x, SPIN));
        let half = (dot(x, x) - a_squared) / 2.0;
        let r = (half + half.hypot(a_x)).sqrt();
        Self {
            f: 2.0 * r.powi(3) / (r.powi(4) + a_x * a_x),
            l: array::from_fn(|i| (r * x[i] + twist[i] + a_x * SPIN[i] / r) / (r * r + a_squared)),
        }
    }

    fn chi(self) -> f64 {
        1.0 / (1.0 + self.f).cbrt()
    }

    fn alpha(self) -> f64 {
        1.0 / (1.0 + self.f).sqrt()
    }

    fn beta_u(self, i: usize) -> f64 {
        self.f * self.l[i] / (1.0 + self.f)
    }

    fn gamma_dd(self, i: usize, j: usize) -> f64 {
        delta(i, j) + self.f * self.l[i] * self.l[j]
    }

    fn gamma_uu(self, i: usize, j: usize) -> f64 {
        delta(i, j) - self.beta_u(i) * self.l[j]
    }
}

fn sum(term: impl Fn(usize) -> f64) -> f64 {
    (0..3).map(term).sum()
}

fn kerr_schild(x: [f64; 3]) -> Vec<f64> {
    // Differences over so short a distance are good to about twelve digits.
    const STEP: f64 = 1e-3;
    let near: [_; 3] = array::from_fn(|axis| {
        [-2.0, -1.0, 1.0, 2.0].map(|m| Slice::at(array::from_fn(|i| x[i] + m * STEP * delta(i, axis))))
    });
    let d = |axis: usize, quantity: &dyn Fn(Slice) -> f64| {
        let [a, b, c, d] = near[axis].map(quantity);
        (a - d + 8.0 * (c - b)) / (12.0 * STEP)
    };

    // Nothing changes in time, so 2αKᵢⱼ is the Lie derivative of γᵢⱼ along the shift.
    let here = Slice::at(x);
    let k_dd = |i, j| {
        let stretch = |i, j| sum(|k| here.gamma_dd(i, k) * d(j, &|s| s.beta_u(k)));
        (sum(|k| here.beta_u(k) * d(k, &|s| s.gamma_dd(i, j))) + stretch(i, j) + stretch(j, i))
            / (2.0 * here.alpha())
    };
    let trace = sum(|i| sum(|j| here.gamma_uu(i, j) * k_dd(i, j)));

    let mut fields = vec![0.0; GEOMETRY];
    (fields[CHI], fields[TRK], fields[LAPSE]) = (here.chi() - 1.0, trace, here.alpha() - 1.0);
    for (n, (i, j)) in PAIRS.into_iter().enumerate() {
        fields[METRIC + n] = here.chi() * here.gamma_dd(i, j) - delta(i, j);
        fields[CURVATURE + n] = here.chi() * (k_dd(i, j) - here.gamma_dd(i, j) * trace / 3.0);
    }
    for i in 0..3 {
        fields[GAMMA + i] = -sum(|j| d(j, &|s| s.gamma_uu(i, j) / s.chi()));
        fields[SHIFT + i] = here.beta_u(i);
    }
    fields
}

#[test]
fn every_rate_and_constraint_of_a_kerr_hole_vanishes_at_fourth_order() {
    for route in Route::BOTH {
        assert_order(&format!("{route:?}"), 4, 3, |refinement| {
            let block = cube(refinement, 3, FULL);
            let mut found = route.rates(&block, &sample(&block, kerr_schild), 0.0);
            // The hole's own lapse and shift do not solve the gauge conditions.
            found.drain(LAPSE..GEOMETRY);
            errors(&block, &found, |_| vec![0.0; found.len()])
        });
    }
}
