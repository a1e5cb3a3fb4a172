//! The lapse and the eight shift conditions, at one point.

use std::array;

use gridgraft_kernels::bssn::fields::{CHI, DRIVER, GAMMA, GEOMETRY, LAPSE, METRIC, SHIFT, TRK};
use gridgraft_kernels::tensor::{delta, pair};

use crate::callbacks::{HOLES, MASSES};
use crate::calls::Route;
use crate::compare::assert_same;
use crate::grids::{FULL, block, cross, dot};
use crate::schemes::{every_gauge, in_each};

/// The fields are linear, so every stencil is exact on them, and they have no dissipation.
fn gradient(field: usize) -> [f64; 3] {
    [1, 2, 3].map(|axis| 0.05 * ((7 * field + 2 * axis) as f64).sin())
}

fn value(field: usize, x: [f64; 3]) -> f64 {
    let base = if field == CHI { -0.4 } else { 0.1 * (field as f64).cos() };
    base + dot(gradient(field), x)
}

/// η at `x`.
fn damping(gauge: usize, x: [f64; 3]) -> f64 {
    let (chi, d_chi) = (1.0 + value(CHI, x), gradient(CHI));
    let [a, b, c] = array::from_fn(|i| array::from_fn(|j| delta(i, j) + value(METRIC + pair(i, j), x)));
    // Cramer's rule raises the index.
    let dchi_u = [cross(b, c), cross(c, a), cross(a, b)].map(|row| dot(row, d_chi) / dot(a, cross(b, c)));
    let steepness = 0.655 * (dot(dchi_u, d_chi) / chi).sqrt();

    let distance_squared = |a: [f64; 3], b: [f64; 3]| (0..3).map(|i| (a[i] - b[i]).powi(2)).sum::<f64>();
    let q = HOLES.map(|hole| distance_squared(x, hole) / distance_squared(HOLES[0], HOLES[1]));
    let far = 2.0 / (MASSES[0] + MASSES[1]);
    let bumps =
        |[first, second]: [f64; 2]| far + (1.0 / MASSES[0] - far) * first + (1.0 / MASSES[1] - far) * second;
    match gauge {
        0 | 1 => 2.0,
        2 | 4 => steepness / (1.0 - chi.sqrt()).powi(2),
        3 | 5 => steepness / (1.0 - chi).powi(2),
        6 => bumps(q.map(|q| 1.0 / (1.0 + 12.0 * q))),
        _ => bumps(q.map(|q| (-12.0 * q).exp())),
    }
}

/// The rates of the lapse, the shift and B at `x`. `gamma_rate` includes advection.
fn expected(gauge: usize, x: [f64; 3], gamma_rate: &[f64]) -> Vec<f64> {
    let (at, eta) = (|field| value(field, x), damping(gauge, x));
    let advection = |field| dot(array::from_fn(|i| at(SHIFT + i)), gradient(field));
    let lapse = -2.0 * (1.0 + at(LAPSE)) * at(TRK) + advection(LAPSE);
    let shift = [0, 1, 2].map(|i| {
        advection(SHIFT + i)
            + match gauge {
                1 => at(GAMMA + i) - eta * at(SHIFT + i),
                4 | 5 => 0.75 * at(GAMMA + i) - eta * at(SHIFT + i),
                _ => 0.75 * at(DRIVER + i),
            }
    });
    let driver = [0, 1, 2].map(|i| match gauge {
        1 | 4 | 5 => 0.0,
        _ => gamma_rate[i] - advection(GAMMA + i) - eta * at(DRIVER + i) + advection(DRIVER + i),
    });
    [&[lapse][..], &shift, &driver].concat()
}

#[test]
fn each_gauge_follows_its_formula() {
    in_each(every_gauge(), |scheme| {
        let block = block([11; 3], FULL);
        let (centre, x) = (block.index([5; 3]), block.axes.each_ref().map(|axis| axis[5]));
        for route in Route::BOTH {
            let rates = route.rates(&block, &block.sampled(GEOMETRY, value), 0.1);
            let rates: Vec<_> = rates.iter().map(|rate| rate[centre]).collect();
            let expected = expected(scheme.gauge, x, &rates[GAMMA..LAPSE]);
            assert_same(&format!("{route:?}"), &[rates[LAPSE..GEOMETRY].to_vec()], &[expected]);
        }
    });
}
