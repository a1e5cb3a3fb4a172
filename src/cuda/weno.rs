//! HyPar's WENO5 weights on a GPU.

use super::Program;

/// Every program of this family.
pub fn programs() -> Vec<Program> {
    Vec::new()
}
