//! Arrays that the library owns, and the symbols of the adapter, the analysis and the host's other modes.

#![cfg(feature = "amss-fortran")]
// Each `unsafe` is a call of the C interface, or a touch of an array that it gave.
#![allow(clippy::undocumented_unsafe_blocks)]

mod analysis;
mod blow_ups;
#[path = "../common/callbacks.rs"]
mod callbacks;
#[path = "../common/child.rs"]
mod child;
mod derivatives;
mod exchange;
#[path = "../common/fortran.rs"]
mod fortran;
mod host;
mod initial_data;
mod interruptions;
mod model;
mod models;
mod piecemeal;
mod placement;
#[path = "../common/schemes.rs"]
mod schemes;
mod shell_models;
mod shell_patch;
mod spheres;
mod transfer;
