//! How the steps are cut into functions for each back end.
//!
//! The CPU gets each step as a function of its own, so its code grows with the number of steps and
//! not with the number of their combinations. A GPU gets just the chain in use, as one graph.

pub mod cuda;
pub mod rust;
