//! swerve's shallow water on a GPU.

use super::Program;

/// Every program of this family.
pub fn programs() -> Vec<Program> {
    Vec::new()
}
