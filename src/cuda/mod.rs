//! The CUDA back end.
//!
//! The driver and NVRTC are loaded at run time. All work goes to the legacy default stream of a
//! device's primary context, so it is ordered with the host's own.

pub mod cache;
pub mod compiler;
mod device;
mod driver;
mod launch;
mod memory;
pub mod operands;
mod probe;
mod slabs;
mod stage;
mod staging;

#[cfg(feature = "bssn")]
pub mod bssn;

#[cfg(feature = "gradients")]
pub mod gradients;

#[cfg(feature = "amss-resident")]
pub mod segments;

#[cfg(feature = "amss-resident")]
pub mod states;

#[cfg(feature = "shallow-water")]
pub mod shallow_water;

#[cfg(feature = "weno")]
pub mod weno;

#[cfg(feature = "wormhole")]
pub mod wormhole;

pub use compiler::Program;
pub use device::Device;
pub use driver::{check_ordinal, device_count, driver_version, has_hardware};
pub use launch::{Kernel, Module, OVERLAP};
pub use memory::{Address, DeviceBuffer, Place};
pub use stage::Stage;

use gridgraft_kernels::scheme::Scheme;

/// Every program that a run with this scheme can need on `sm_{architecture}`.
pub fn programs(scheme: Scheme, architecture: u32) -> Vec<Program> {
    _ = (scheme, architecture); // Only some families depend on these.
    let families: &[&dyn Fn() -> Vec<Program>] = &[
        &|| vec![probe::program()],
        #[cfg(feature = "bssn")]
        &|| bssn::programs(scheme, architecture),
        #[cfg(feature = "amss-resident")]
        &|| segments::programs(scheme),
        #[cfg(feature = "amss-resident")]
        &states::programs,
        #[cfg(feature = "gradients")]
        &gradients::programs,
        #[cfg(feature = "shallow-water")]
        &shallow_water::programs,
        #[cfg(feature = "weno")]
        &weno::programs,
        #[cfg(feature = "wormhole")]
        &wormhole::programs,
    ];
    families.iter().flat_map(|programs| programs()).collect()
}
