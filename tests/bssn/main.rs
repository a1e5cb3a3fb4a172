//! The BSSN numerics, against exact solutions and plain formulas.

#![cfg(all(feature = "amss-resident", feature = "amss-fortran"))]
// Every call passes live arrays of the sizes that it states.
#![allow(clippy::undocumented_unsafe_blocks)]

mod bits;
#[path = "../common/callbacks.rs"]
mod callbacks;
mod calls;
#[path = "../common/mod.rs"]
mod common;
mod compare;
mod cuda;
mod curvature;
mod edges;
#[path = "../common/fortran.rs"]
mod fortran;
mod gauges;
mod grids;
mod host_arrays;
mod kerr;
mod matter;
mod mirrors;
mod operators;
mod spacetime;
mod transport;
mod waves;

use common::schemes;
