//! AMSS-NCKU: its Fortran kernels, and the resident interface of its CUDA file.

#[cfg(feature = "amss-resident")]
pub mod banks;
pub mod scheme;
pub mod symbols;

use gridgraft_engine::Placement;
use gridgraft_engine::cuda::{self, Program};
use gridgraft_kernels::scheme::Scheme;

/// Where banks live, and where the right-hand side runs.
pub static PLACEMENT: Placement =
    Placement::new(|architecture| Ok(programs(scheme::likely_scheme()?, architecture)));

/// Every CUDA program that a run with this scheme can need.
pub fn programs(scheme: Scheme, architecture: u32) -> Vec<Program> {
    [cuda::bssn::programs(scheme, architecture), cuda::segments::programs(scheme), cuda::states::programs()]
        .concat()
}
