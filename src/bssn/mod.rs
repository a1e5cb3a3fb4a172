//! The BSSN equations on whole fields, on whichever back end holds them.

mod physics;

pub use physics::{BlackHoles, Physics, set_damping};
