//! HyPar's WENO5 weights.

mod cpu;
mod cuda;
pub mod symbols;

use gridgraft_engine::Placement;

pub use cuda::program;

static PLACEMENT: Placement = Placement::new(|_| Ok(vec![program()]));
