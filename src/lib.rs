//! Drop-in CUDA and SIMD kernels for legacy simulation codes.
//!
//! The product is the set of C symbols in [`abi`]. The Rust items are public for the tests and the
//! command-line tool only, and may change. `docs/architecture.md` is the map.

pub mod abi;
#[cfg(feature = "bssn")]
pub mod bssn;
pub mod cpu;
pub mod cuda;
pub mod grid;
#[cfg(feature = "amss-resident")]
pub mod resident;
pub mod runtime;
#[cfg(feature = "shallow-water")]
pub mod shallow_water;
