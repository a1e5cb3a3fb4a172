//! The exported symbols, in one module for each legacy file. Raw pointers end here.
//!
//! # Safety
//! The rules for pointers are the same throughout. A null or misaligned pointer is refused. Any other
//! must be valid for the size that the call's extents imply, for the length of the call. An array
//! that is written must not overlap another, unless the symbol says so.

// The signatures are the legacy codes' own.
#![allow(clippy::too_many_arguments)]

pub mod numbers;

pub mod pointers;

pub mod support;

#[cfg(feature = "bssn")]
pub mod amss;

#[cfg(feature = "amss-fortran")]
pub mod amss_differences;

#[cfg(feature = "amss-fortran")]
pub mod amss_fortran;

#[cfg(feature = "amss-resident")]
pub mod amss_resident;

#[cfg(feature = "bssn")]
pub mod amss_rhs;

#[cfg(feature = "bssn")]
pub mod amss_scheme;

#[cfg(feature = "gradients")]
pub mod gradients;

#[cfg(feature = "shallow-water")]
pub mod shallow_water;

#[cfg(feature = "weno")]
pub mod weno;

#[cfg(feature = "wormhole")]
pub mod wormhole;
