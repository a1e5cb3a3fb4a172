//! Where gridgraft computes: checked grids, and a CPU and a CUDA back end. It knows no host.

mod backend;
pub mod bssn;
pub mod cpu;
pub mod cuda;
pub mod grid;

pub use backend::{Backend, Placement};
