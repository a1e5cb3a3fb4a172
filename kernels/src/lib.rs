//! What gridgraft computes.
//!
//! Each equation is written here once, over [`Expr`]. Running it records a graph, which is printed
//! as Rust over SIMD lanes and as CUDA C++. Hand-written loops call the printed code.

#![forbid(unsafe_code)]

pub mod curvilinear;
pub mod graph;
pub mod interpolation;
pub mod molecule;
pub mod pass;
pub mod pointwise;
pub mod scheme;
pub mod stencil;
pub mod system;
pub mod tensor;

pub mod bssn;
pub mod differences;
pub mod faces;
pub mod flow;
pub mod gradients;
pub mod horizon;
pub mod shallow_water;
pub mod wave;
pub mod weno;
pub mod wormhole;

pub use graph::{Expr, Function, Inputs, Precision};
