//! Packing, restriction and prolongation on a GPU.

use gridgraft_kernels::scheme::Scheme;

use super::Program;

/// Every program of this family.
pub fn programs(_: Scheme) -> Vec<Program> {
    Vec::new()
}
