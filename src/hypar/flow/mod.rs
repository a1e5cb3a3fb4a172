//! A compressible flow that stays on a back end from step to step.
//!
//! The host cuts its grid into a *piece* for each rank. The ranks that work each join some pieces into a *block*, so the
//! host's own set-up and files need not know that others rest. Each module below imports only those before it.

mod problem;

mod layout;

mod pieces;

mod block;

mod inviscid;

mod viscous;

mod zones;

mod body;

mod ghosts;

mod runge_kutta;

mod measures;

mod solver;

mod programs;

pub mod symbols;

pub use self::programs::programs;
