//! Einstein's equations in the BSSN form.

pub mod fields;
pub mod pointwise;

pub use fields::Matter;
