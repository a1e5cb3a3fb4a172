//! Where the toolkit's work runs, and the CUDA programs of its usual runs.

use gridgraft_engine::Placement;
use gridgraft_engine::cuda::{self, Program};
use gridgraft_kernels::bssn::mclachlan::{self, ConformalFactor, DISSIPATION, Options, PSI4};

use super::model::{Model, discretisation};
use crate::start;

/// The ghost width of the fourth order, and of prolongation at the fifth.
const USUAL_GHOST_WIDTH: usize = 3;

/// A GPU with no compiler is used if the cache has the programs of the fourth order.
pub static PLACEMENT: Placement =
    Placement::new(|architecture| Ok(programs(USUAL_GHOST_WIDTH, architecture)));

/// Every CUDA program that moving punctures can need on `sm_{architecture}`, with this ghost width. Some come twice.
pub fn programs(ghost_width: usize, architecture: u32) -> Vec<Program> {
    let of_factor = |factor| of_run(Options::moving_punctures(factor), ghost_width, architecture);
    [ConformalFactor::Phi, ConformalFactor::W].map(of_factor).concat()
}

/// Starts to compile what a run of `model` is likely to need.
pub fn prepare(model: &Model) {
    let Model { options, ghost_width, .. } = *model;
    start::begin(|| PLACEMENT.backend(), move |architecture| Ok(of_run(options, ghost_width, architecture)));
}

/// The programs of a run whose dissipation and Ψ₄ have the ghost width of its equations. The slowest to compile come first.
fn of_run(options: Options, ghost_width: usize, architecture: u32) -> Vec<Program> {
    let grid = discretisation(ghost_width);
    let system = mclachlan::system(options);
    let mut programs = cuda::stage_programs(system, grid, architecture);
    for output in [&system.rates()].into_iter().chain(&system.outputs) {
        programs.extend(cuda::output_programs(system, output, grid, architecture));
    }
    programs.extend(cuda::output_programs(&PSI4, &PSI4.outputs[0], grid, architecture));
    programs.extend(cuda::output_programs(&DISSIPATION, &DISSIPATION.rates(), grid, architecture));
    programs.extend(cuda::programs(grid));
    programs.extend(cuda::layer_programs());
    programs.extend(mclachlan::pointwise_functions().map(cuda::pointwise_program));
    programs
}
