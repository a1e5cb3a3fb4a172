//! The calls that any host's adapter can make: memory whose values stay on a back end, and whole steps on it.
//!
//! `include/gridgraft/mesh.h` declares the steps, and `api.h` the rest.

pub mod arguments;
pub mod copy;
pub mod fill;
pub mod measure;
pub mod memory;
pub mod network;
pub mod ranks;
pub mod routes;
pub mod signals;
pub mod stage;
pub mod systems;
