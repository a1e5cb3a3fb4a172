//! HyPar's WENO5 weights.

use crate::Function;

/// The functions that both back ends print.
pub fn functions() -> Vec<Function> {
    Vec::new()
}
