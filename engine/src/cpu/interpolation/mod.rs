//! Interpolation between grids and to points, on the CPU.
//!
//! Both are separable: they sum along z, then y, then x, with the lanes along x. So a result's bits
//! depend on neither its region nor the instruction set. Both run on the calling thread, and
//! allocate nothing.

mod pillars;
mod point;
mod transfer;

use std::ops::Range;

use gridgraft_kernels::scheme::Centring;

pub use point::Point;
pub use transfer::{Region, Target, TransferPlan};

use crate::grid::Shape;
use gridgraft_runtime::Result;
use gridgraft_runtime::ensure;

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

/// The stored point that the node `index` stands for, and the factor on its value.
#[inline(always)]
fn fold(index: isize, centring: Centring, sign: f64) -> (usize, f64) {
    if index < 0 { (centring.image(index.unsigned_abs()), sign) } else { (index as usize, 1.0) }
}

/// The stored points that `nodes` stand for.
#[inline(always)]
fn fold_all(nodes: &Range<isize>, centring: Centring) -> Range<usize> {
    let [first, last] = [fold(nodes.start, centring, 1.0).0, fold(nodes.end - 1, centring, 1.0).0];
    let lowest = if nodes.contains(&0) { 0 } else { first.min(last) };
    lowest..first.max(last) + 1
}

/// Refuses nodes that are neither points of the axis nor their mirror images.
#[inline]
fn check_nodes(nodes: Range<isize>, shape: Shape, axis: usize, mirror: Option<Centring>) -> Result {
    let extent = shape.extents()[axis];
    let lowest = -(mirror.map_or(0, |centring| centring.images(extent)) as isize);
    ensure!(
        lowest <= nodes.start && nodes.end <= extent as isize,
        "along {} it needs the points {} to {} of a {shape} source, counted from 1",
        ["x", "y", "z"][axis],
        nodes.start + 1,
        nodes.end
    );
    Ok(())
}

#[cfg(test)]
mod tests;
