//! GBS's fourth-order gradients.

use crate::Function;

/// The functions that both back ends print.
pub fn functions() -> Vec<Function> {
    Vec::new()
}
