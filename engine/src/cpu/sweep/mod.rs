//! A system's equations on the CPU.
//!
//! A sweep copies each part of a block into a padded tile. Along each row, small stencil
//! loops fill the slots of values and derivatives, and the printed steps then work on the slots.

mod chain;
mod chain_rule;
mod differences;
mod line;
mod march;
mod mixed;
mod outputs;
mod plans;
mod prefetch;
mod row;
mod scratch;
mod stage;
mod stencils;
mod taps;
mod tasks;
mod team;
mod tile;
mod transport;

use gridgraft_kernels::system::{Output, Step};
use gridgraft_runtime::Result;
use gridgraft_simd::{Isa, dispatch};

use self::chain::Chain;
pub use self::differences::Differences;
pub use self::stage::stage;
use self::team::Job;
use crate::backend::{Equations, Evaluation};
use crate::grid::ArrayMut;

/// See [`crate::Backend::evaluate`]. One sweep gives all the outputs, and runs a step that they share once.
pub fn evaluate(isa: Isa, equations: &Equations, outputs: &[&Output], blocks: &mut [Evaluation]) -> Result {
    let mut steps = Vec::<Step>::new();
    for step in outputs.iter().flat_map(|output| &output.steps) {
        if steps.iter().all(|earlier| earlier.name != step.name) {
            steps.push(*step);
        }
    }
    let slots = Vec::from_iter(outputs.iter().flat_map(|output| output.slots.iter().copied()));
    let (chains, results): (Vec<_>, Vec<_>) = blocks
        .iter_mut()
        .map(|Evaluation { inputs, results }| (Chain::new(isa, equations, inputs, &steps, &slots), results))
        .unzip();
    let jobs = chains.iter().zip(results).map(|(chain, results)| Job {
        sweep: chain.sweep(&[]),
        updated: vec![],
        written: results.iter_mut().map(ArrayMut::host).collect(),
    });
    team::run(jobs.collect(), |block, row, workspace, outputs| {
        chains[block].evaluate(row, workspace);
        dispatch!(isa, |simd| outputs.write(simd, workspace, &slots));
    })
}
