//! Memory that the library owns. Running out of it is an error like any other.

mod host;
mod pool;

pub use host::{CACHE_LINE, HostBuffer};
pub use pool::{Allocation, Buffer, Pool, view, view_mut};
