//! The compressible Navier-Stokes equations of an ideal gas, in two or three dimensions, as HyPar discretises them.
//!
//! A cell's variables are its density, its momentum along each axis, and its total energy. A pass that works across a
//! face takes the normal as its first axis, and so the normal momentum first.

pub mod body;
pub mod face;
mod gas;
pub mod measures;
mod scheme;
pub mod stage;
mod upwind;
pub mod viscous;
pub mod zones;

pub use self::scheme::{Scheme, Upwinding};
use crate::faces;
use crate::pass::Operator;

/// The operators that the CPU needs.
pub fn operators() -> Vec<Operator> {
    let by_dimensions =
        [gas::OPERATORS, upwind::OPERATORS, viscous::OPERATORS, zones::OPERATORS, measures::OPERATORS];
    let variants = by_dimensions.concat().into_iter().flat_map(|each| [each.variant(2), each.variant(3)]);
    let plain = [face::OPERATORS, stage::OPERATORS, viscous::DIFFERENCES, body::OPERATORS].concat();
    variants.chain(plain).chain(faces::operators()).collect()
}
