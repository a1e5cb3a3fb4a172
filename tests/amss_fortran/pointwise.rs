use std::{array, ptr};

use gridgraft::amss::symbols::fortran::pointwise::*;

use crate::host::*;

/// The first is all tail. The last is split between threads.
const EXTENTS: [[i32; 3]; 3] = [[3, 1, 1], [7, 5, 3], [67, 65, 63]];

fn noise(ex: [i32; 3], seed: usize) -> Vec<f64> {
    (0..ex.iter().product()).map(|n: i32| 0.2 * (f64::from(n) * 1.7 + seed as f64 * 2.3).sin()).collect()
}

fn times(factor: f64, field: &[f64]) -> Vec<f64> {
    field.iter().map(|value| factor * value).collect()
}

#[test]
fn four_stages_give_the_series_of_the_exponential() {
    let dt = 0.5_f64;
    let growth = 1.0 + dt + dt.powi(2) / 2.0 + dt.powi(3) / 6.0 + dt.powi(4) / 24.0;
    for ex in EXTENTS {
        let start = noise(ex, 1);
        let (mut next, mut total) = (times(f64::NAN, &start), start.clone());
        let (mut number, mut sum) = (f64::NAN, start[0]);
        for stage in 0..4 {
            // SAFETY: the arrays have the extents `ex`.
            unsafe {
                rungekutta4_rout_(
                    ex.as_ptr(),
                    &dt,
                    start.as_ptr(),
                    next.as_mut_ptr(),
                    total.as_mut_ptr(),
                    &stage,
                );
                rungekutta4_scalar_(&dt, &start[0], &mut number, &mut sum, &stage);
            }
        }
        assert_close(&next, &times(growth, &start), 1e-15);
        assert_eq!(number, next[0]);
    }
}

#[test]
fn averages_interpolate_in_time() {
    for ex in EXTENTS {
        let base = noise(ex, 1);
        // The square of the time, at 3, 2 and 1.
        let levels = [3.0 * 3.0, 2.0 * 2.0, 1.0].map(|square| times(square, &base));
        let ([f1, f2, f3], ex) = (levels.each_ref().map(|level| level.as_ptr()), ex.as_ptr());
        let mut outs: [_; 5] = array::from_fn(|_| times(f64::NAN, &base));
        // SAFETY: the arrays have the extents `ex`.
        unsafe {
            average_(ex, f1, f2, outs[0].as_mut_ptr());
            average3_(ex, f1, f2, outs[1].as_mut_ptr());
            average2_(ex, f1, f2, f3, outs[2].as_mut_ptr());
            average2p_(ex, f1, f2, f3, outs[3].as_mut_ptr());
            average2m_(ex, f1, f2, f3, outs[4].as_mut_ptr());
        }
        for (out, factor) in outs.iter().zip([6.5, 7.75, 2.5 * 2.5, 2.75 * 2.75, 2.25 * 2.25]) {
            assert_close(out, &times(factor, &base), 1e-15);
        }
    }
}

#[test]
fn an_input_may_be_the_output() {
    let (mut newer, older) = ([1.0, 2.0, 3.0], [3.0; 3]);
    let both = newer.as_mut_ptr();
    // SAFETY: the arrays have three points.
    unsafe { average_([3, 1, 1].as_ptr(), both, older.as_ptr(), both) };
    assert_eq!(newer, [2.0, 2.5, 3.0]);
}

#[test]
fn the_floor_keeps_a_nan() {
    for ex in EXTENTS {
        let mut field = noise(ex, 4);
        let expected: Vec<_> = field.iter().map(|value| value.max(-0.1)).collect();
        field[0] = f64::NAN;
        // SAFETY: the array has the extents `ex`.
        unsafe { lowerboundset_(ex.as_ptr(), field.as_mut_ptr(), &-0.1) };
        assert!(field[0].is_nan());
        assert_close(&field[1..], &expected[1..], 0.0);
    }
}

#[test]
fn the_algebraic_constraints_hold_on_every_instruction_set() {
    for ex in [[3, 1, 1], [7, 5, 3], [31, 29, 27]] {
        let before: [_; 12] = array::from_fn(|field| noise(ex, field));
        let mut after = before.clone();
        let [a, b, c, d, e, f, g, h, i, j, k, l] = after.each_mut().map(|field| field.as_mut_ptr());
        // SAFETY: the arrays have the extents `ex`.
        unsafe { enforce_ga_(ex.as_ptr(), a, b, c, d, e, f, g, h, i, j, k, l) };
        for point in 0..before[0].len() {
            let tensor = |fields: &[Vec<f64>], flat: f64| {
                let at = |n: usize| fields[n][point];
                [[at(0) + flat, at(1), at(2)], [at(1), at(3) + flat, at(4)], [at(2), at(4), at(5) + flat]]
            };
            let (old, metric, curvature) =
                (tensor(&before, 1.0), tensor(&after, 1.0), tensor(&after[6..], 0.0));
            let scale = determinant(old).cbrt();
            assert_close(&times(scale, metric.as_flattened()), old.as_flattened(), 1e-14);
            // With a unit determinant, the trace is the derivative of det(g + tA).
            let with_row = |row: usize| array::from_fn(|n| if n == row { curvature[n] } else { metric[n] });
            assert_close(&[(0..3).map(with_row).map(determinant).sum()], &[0.0], 1e-14);
            let removed = (before[6][point] - curvature[0][0]) / metric[0][0];
            assert_close(&[before[10][point] - removed * metric[1][2]], &[curvature[1][2]], 1e-14);
        }
    }
}

fn determinant(m: [[f64; 3]; 3]) -> f64 {
    (0..3)
        .map(|n| m[0][n] * (m[1][(n + 1) % 3] * m[2][(n + 2) % 3] - m[1][(n + 2) % 3] * m[2][(n + 1) % 3]))
        .sum()
}

#[test]
fn small_calls_allocate_nothing() {
    let ex = [32, 32, 16];
    let mut fields: [_; 12] = array::from_fn(|field| noise(ex, field));
    assert_light(|| {
        let [a, b, c, d, e, f, g, h, i, j, k, l] = fields.each_mut().map(|field| field.as_mut_ptr());
        // SAFETY: the arrays have the extents `ex`.
        unsafe {
            enforce_ga_(ex.as_ptr(), a, b, c, d, e, f, g, h, i, j, k, l);
            rungekutta4_rout_(ex.as_ptr(), &0.1, a, b, c, &1);
            average2_(ex.as_ptr(), a, b, c, d);
            lowerboundset_(ex.as_ptr(), a, &0.0);
        }
    });
}

#[test]
fn a_bad_call_writes_nothing() {
    let mut values = [1.0, 2.0];
    let (next, total) = (&raw mut values[0], &raw mut values[1]);
    // SAFETY: each pointer is null or points to a double.
    let step = |f0, f1, total, stage| unsafe { rungekutta4_scalar_(&0.1, f0, f1, total, &stage) };
    assert_fatal("stage is 4", || step(&3.0, next, total, 4));
    assert_fatal("stage is -1", || step(&3.0, next, total, -1));
    assert_fatal("f0 is null", || step(ptr::null(), next, total, 1));
    assert_fatal("total overlaps f1", || step(&3.0, next, next, 1));
    assert_eq!(values, [1.0, 2.0]);
}
