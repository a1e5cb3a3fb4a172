//! What the symbols of every host share: the checks that turn raw arguments into values and views.
//!
//! # Safety
//! The rules for pointers are the same throughout. A null or misaligned pointer is refused. Any other
//! must be valid for the size that the call's extents imply, for the length of the call. An array
//! that is written must not overlap another, unless the symbol says so.

pub mod numbers;
pub mod operands;
pub mod pointers;
