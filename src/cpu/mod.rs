//! The CPU back end: loops over SIMD lanes and threads, around the printed functions.

mod cache;
mod memory;
mod stream;

#[cfg(feature = "bssn")]
pub mod boundary;

#[cfg(feature = "bssn")]
pub mod bssn;

#[cfg(feature = "bssn")]
pub mod copy;

#[cfg(feature = "gradients")]
pub mod gradients;

#[cfg(feature = "bssn")]
pub mod interpolation;

#[cfg(feature = "bssn")]
pub mod pointwise;

#[cfg(feature = "amss-resident")]
pub mod segments;

#[cfg(feature = "shallow-water")]
pub mod shallow_water;

#[cfg(feature = "bssn")]
mod stage;

#[cfg(feature = "weno")]
pub mod weno;

#[cfg(feature = "wormhole")]
pub mod wormhole;

pub use cache::{l2_cache_bytes, read_on};
pub use memory::HostBuffer;
pub use stream::copy_past_cache;
