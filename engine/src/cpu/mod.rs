//! The CPU back end: loops over SIMD lanes and threads, around the printed functions.

mod cache;
mod memory;
mod stream;

pub mod boundary;

pub mod bssn;

pub mod copy;

pub mod interpolation;

pub mod pointwise;

pub mod segments;

mod stage;

pub use cache::{l2_cache_bytes, read_on};
pub use memory::HostBuffer;
pub use stream::copy_past_cache;
