//! A shallow-water run: the steps and the snapshots, on either back end and any number of ranks.

mod problem;
mod strip;

#[cfg(all(feature = "mpi", feature = "hdf5"))]
pub mod hdf5;
#[cfg(all(feature = "mpi", feature = "hdf5"))]
pub mod mpi;

pub use problem::{Extents, Parameters, Problem};
pub use strip::{Ranks, agree};

use self::strip::Strip;
use crate::cpu::HostBuffer;
use crate::runtime::{Backend, Result, backend, profile};
use crate::{cpu, cuda};

/// A back end's copy of a state. Rows come and go in the host's layout, ghost cells included.
pub trait Solver {
    /// Takes one step. It may still be under way on return.
    fn step(&mut self) -> Result;

    /// Fills `rows` from row `first` on.
    fn read(&mut self, first: usize, rows: &mut [f32]) -> Result;

    /// Replaces the rows from `first` on.
    fn write(&mut self, first: usize, rows: &[f32]) -> Result;
}

/// A solver on this process's back end, with no state yet.
fn solver(problem: &Problem) -> Result<Box<dyn Solver>> {
    Ok(match backend()? {
        Backend::Cpu => Box::new(cpu::shallow_water::Solver::new(problem)?),
        Backend::Cuda(device) => Box::new(cuda::shallow_water::Solver::new(device, problem)?),
    })
}

/// What sees the state at step 0, and after every so many steps.
pub struct Snapshots<'a> {
    /// The steps from one to the next, at least 1.
    pub every: usize,
    /// Gets the step and the whole state. Only rank 0 calls it.
    pub take: &'a mut dyn FnMut(usize, &[f32]) -> Result,
}

/// Takes `steps` steps. `state` changes only at the end: all of it on rank 0, and a strip elsewhere.
///
/// With `ranks`, each must make this call with the same problem, and all fail if one does.
pub fn run(
    problem: &Problem,
    state: &mut [f32],
    steps: usize,
    mut snapshots: Option<Snapshots>,
    ranks: Option<&dyn Ranks>,
) -> Result {
    let mut strip = Strip::new(problem, state, ranks)?;
    let needs_frame = snapshots.as_ref().is_some_and(|snapshots| snapshots.every <= steps);
    let mut frame = agree(ranks, HostBuffer::new(if needs_frame { state.len() } else { 0 }))?;
    for step in 0..=steps {
        if step > 0 {
            strip.step()?;
        }
        if let Some(Snapshots { take, .. }) =
            snapshots.as_mut().filter(|snapshots| step % snapshots.every == 0)
        {
            let whole = if step == 0 { &*state } else { strip.gather(&mut frame).map(|()| &*frame)? };
            agree(ranks, if strip.is_root() { take(step, whole) } else { Ok(()) })?;
        }
    }
    profile::points(problem.extents.cells() * steps);
    strip.gather(state)
}
