//! AMSS-NCKU, a code for numerical relativity. `docs/graft.md` describes its graft.

mod checkpoints;
mod compare;
mod corrections;
mod finder;
mod forks;
mod front_end;
mod maxwell;
pub(crate) mod punctures;
mod recipe;
pub(crate) mod relink;
mod results;
mod routines;
mod shell;
mod simulation;
mod solver;
mod table;
mod trials;
mod twin_run;

pub use self::recipe::RECIPE;
