//! SIMD lanes, and the equations of `gridgraft-kernels` printed over them.
//!
//! Every instruction set gives the same bits. Code under [`dispatch!`] must be `#[inline(always)]`
//! all the way down: what is not inlined is built without the instruction set, and is ten times
//! slower. Closures passed to `array::from_fn` or `array::map` are the usual culprits.

#![deny(unsafe_code)]

mod interpret;
mod isa;
mod lanes;
mod math32;
mod math64;
pub mod operators;
pub mod pointwise;
mod prefetch;
mod queue;
pub mod steps;

pub use isa::{Isa, once};
pub use lanes::{F32, F64};
pub use prefetch::prefetch;
pub use pulp::{Scalar, Simd};

/// The printed functions, in one module for each system.
#[allow(missing_docs, unused, clippy::all)]
pub mod printed {
    use std::ops::{Add, Div, Mul, Neg};

    use crate::{F32, F64, Simd};

    include!(concat!(env!("OUT_DIR"), "/printed.rs"));
}
