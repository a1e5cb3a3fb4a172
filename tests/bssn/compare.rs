//! Errors, and how fast they fall.

use std::ffi::c_int;

use crate::common::Block;
use crate::grids::spacing;

/// What rounding may change, as a share of an array's largest value.
const ROUNDING: f64 = 1e-12;

#[track_caller]
pub fn assert_same(what: &str, found: &[Vec<f64>], expected: &[Vec<f64>]) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (array, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(found.len(), expected.len(), "{what}");
        let tolerance = ROUNDING * expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
        for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
            assert!(
                expected.is_finite() && (found - expected).abs() <= tolerance,
                "{what}: array {array} has {found} for {expected} at {index}"
            );
        }
    }
}

/// Each array's root mean square error over the unit cube.
pub fn errors(block: &Block, found: &[Vec<f64>], exact: impl Fn([f64; 3]) -> Vec<f64>) -> Vec<f64> {
    let (h, mut squares) = (spacing(block), vec![0.0; found.len()]);
    for (index, x) in block.positions().enumerate() {
        let inside = |a: usize| ((x[a] + h[a] / 2.0).min(1.0) - (x[a] - h[a] / 2.0).max(0.0)).max(0.0);
        let volume: f64 = (0..3).map(inside).product();
        // A cell that only touches the cube may overlap it by a rounding error.
        if volume > 1e-12 {
            let exact = exact(x);
            (0..found.len()).for_each(|n| squares[n] += volume * (found[n][index] - exact[n]).powi(2));
        }
    }
    squares.into_iter().map(f64::sqrt).collect()
}

/// The error of all arrays together.
pub fn total(errors: Vec<f64>) -> Vec<f64> {
    vec![errors.into_iter().fold(0.0, f64::hypot)]
}

/// Checks that each of `errors(refinement)` falls at this order, from `coarse` to twice that.
#[track_caller]
pub fn assert_order(what: &str, order: usize, coarse: c_int, errors: impl Fn(c_int) -> Vec<f64>) {
    let (coarse, fine) = (errors(coarse), errors(2 * coarse));
    let found: Vec<_> = coarse.iter().zip(&fine).map(|(coarse, fine)| (coarse / fine).log2()).collect();
    assert!(
        !found.is_empty() && found.iter().all(|found| (found - order as f64).abs() < 0.25),
        "{what}: the orders are {found:.2?} and not {order}, from {coarse:?} and {fine:?}"
    );
}
