//! The symbols of AMSS-NCKU's Fortran objects, against exact answers and on bad input.

#![cfg(feature = "amss-fortran")]

mod boundary;
mod host;
mod point;
mod pointwise;
mod transfer;
