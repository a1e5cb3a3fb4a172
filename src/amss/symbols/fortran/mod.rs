//! The symbols of AMSS-NCKU's Fortran objects, but for the right-hand side.
//!
//! They do little work on host arrays, so they always run on the CPU. An input may overlap an
//! output: it is then read as it was on entry, as in a Fortran array assignment.

mod arrays;
mod boxes;

pub mod boundary;
pub mod differences;
pub mod mixed;
pub mod point;
pub mod pointwise;
pub mod transfer;
