//! Lagrange interpolation between grids, points and time levels.

use crate::Function;

/// The functions that both back ends print.
pub fn functions() -> Vec<Function> {
    Vec::new()
}
