//! HyPar: whole time steps of its Navier-Stokes models for a graft, and its WENO weights for any other run.

#[cfg(feature = "hypar")]
pub mod flow;
pub mod weights;
