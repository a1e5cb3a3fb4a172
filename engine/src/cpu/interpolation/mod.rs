//! Interpolation between grids and to points, on the CPU.
//!
//! Both are separable: they sum along z, then y, then x, with the lanes along x. So a result's bits
//! depend on neither its region nor the instruction set. Both run on the calling thread, and
//! allocate nothing.

mod columns;
mod point;
mod transfer;

pub use point::value_at;
pub use transfer::{Target, TransferPlan};

use crate::grid::Shape;

/// A field to interpolate.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// Its values.
    pub values: &'a [f64],
    /// Its extents.
    pub shape: Shape,
    /// Its sign under the mirror of each axis.
    pub signs: [f64; 3],
}

#[cfg(test)]
mod tests;
