//! The BSSN equations on the CPU.
//!
//! A sweep copies each part of a block into a padded tile. Along each row, small stencil
//! loops fill the slots of values and derivatives, and the printed steps then work on the slots.

mod advance;
mod chain;
pub mod differences;
mod line;
mod outputs;
mod plans;
mod row;
mod scratch;
mod stencils;
mod sweep;
mod tasks;
mod tile;
mod wishes;

use gridgraft_kernels::bssn::fields::PARITY;
use gridgraft_kernels::bssn::{Slot, Step};
use gridgraft_simd::{Isa, dispatch};

pub use self::advance::advance;
use self::chain::Chain;
use self::sweep::Sweep;
use crate::bssn::Problem;
use gridgraft_runtime::Result;

/// The arrays that the equations read.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// The evolved fields.
    pub state: &'a [&'a [f64]],
    /// What the matter model needs from the host.
    pub sources: &'a [&'a [f64]],
}

impl<'a> Inputs<'a> {
    fn sweep(self, isa: Isa, problem: &'a Problem, read_late: &'a [&'a [f64]]) -> Sweep<'a> {
        Sweep {
            isa,
            scheme: problem.physics.scheme,
            grid: &problem.grid,
            fields: self.state,
            parity: &PARITY,
            read_early: self.sources,
            read_late,
        }
    }
}

/// Runs `steps` at every point, and writes each of `results` to its array.
pub fn evaluate(
    isa: Isa,
    problem: &Problem,
    inputs: Inputs,
    steps: &[Step],
    results: Vec<Slot>,
    outputs: Vec<&mut [f64]>,
) -> Result {
    let chain = Chain::new(isa, problem, inputs, steps);
    inputs.sweep(isa, problem, &[]).run(vec![], outputs, |row, workspace, outputs| {
        chain.evaluate(row, workspace);
        dispatch!(isa, |simd| outputs.write(simd, workspace, &results));
    })
}
