//! AMSS-NCKU: its Fortran kernels, and the resident interface of its CUDA file.

#[cfg(feature = "amss-resident")]
pub mod banks;
mod callbacks;
mod chart;
pub mod gain;
#[cfg(feature = "amss-fortran")]
mod mixed;
mod model;
#[cfg(feature = "amss-fortran")]
mod patch;
pub mod physics;
mod placement;
pub mod probe;
pub mod programs;
#[cfg(feature = "amss-fortran")]
mod queue;
#[cfg(feature = "amss-fortran")]
mod rays;
mod rhs;
pub mod scheme;
#[cfg(feature = "amss-resident")]
mod shell;
#[cfg(feature = "amss-fortran")]
mod shell_patch;
#[cfg(feature = "amss-fortran")]
mod sphere;
pub mod symbols;

pub use self::placement::PLACEMENT;
pub(crate) use self::rhs::describe_backend;
