//! Drop-in CUDA and SIMD kernels for legacy simulation codes.
//!
//! The product is the C symbols of each host's folder. The Rust items are public for the tests and the
//! command-line tool only, and may change. `docs/architecture.md` is the map.

// The signatures are the legacy codes' own.
#![allow(clippy::too_many_arguments)]

pub mod abi;
#[cfg(feature = "bssn")]
pub mod amss;
#[cfg(feature = "wormhole")]
pub mod cuwh;
pub mod entry;
#[cfg(feature = "gradients")]
pub mod gbs;
#[cfg(feature = "mesh")]
pub mod horizons;
#[cfg(feature = "weno")]
pub mod hypar;
#[cfg(feature = "mesh")]
pub mod mesh;
pub mod settings;
#[cfg(any(feature = "amss-fortran", feature = "einstein-toolkit"))]
mod start;
pub mod support;
#[cfg(feature = "shallow-water")]
pub mod swerve;
#[cfg(feature = "einstein-toolkit")]
pub mod toolkit;
