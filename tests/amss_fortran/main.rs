//! The symbols of AMSS-NCKU's Fortran objects, against exact answers and on bad input.

#![cfg(feature = "amss-fortran")]

mod boundary;
#[path = "../common/child.rs"]
mod child;
mod host;
mod mixed;
mod overlap;
mod point;
mod pointwise;
mod refusals;
#[path = "../common/schemes.rs"]
mod schemes;
mod transfer;
