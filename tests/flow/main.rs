//! The compressible flow that HyPar's adapter hands over, against exact solutions, on both back ends.

#![cfg(feature = "hypar")]
// Each `unsafe` is a call of the C interface, or a use of what it has passed to a callback.
#![allow(clippy::undocumented_unsafe_blocks)]

mod boundaries;
#[path = "../common/child.rs"]
mod child;
mod exact;
mod host;
mod network;
