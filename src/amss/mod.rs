//! AMSS-NCKU: its Fortran kernels, and the resident interface of its CUDA file.

#[cfg(feature = "amss-fortran")]
mod arrays;
#[cfg(feature = "amss-resident")]
pub mod banks;
mod callbacks;
#[cfg(feature = "amss-fortran")]
mod mixed;
#[cfg(feature = "amss-fortran")]
mod patch;
pub mod physics;
#[cfg(feature = "amss-resident")]
pub mod probe;
#[cfg(feature = "amss-fortran")]
mod rays;
mod rhs;
mod scan;
pub mod scheme;
#[cfg(feature = "amss-resident")]
mod shell;
#[cfg(feature = "amss-fortran")]
mod shell_patch;
#[cfg(feature = "amss-fortran")]
mod sphere;
#[cfg(feature = "amss-fortran")]
mod start;
pub mod symbols;

use gridgraft_engine::Placement;
use gridgraft_engine::cuda::{self, Program};
use gridgraft_kernels::bssn::{self, Diagnostic, Matter};
use gridgraft_kernels::scheme::Scheme;

/// Where banks live, and where the right-hand side runs.
pub static PLACEMENT: Placement =
    Placement::new(|architecture| Ok(programs(scheme::likely_scheme()?, architecture)));

/// Every CUDA program that a run with this scheme can need.
pub fn programs(scheme: Scheme, architecture: u32) -> Vec<Program> {
    let mut programs = cuda::programs(scheme.discretisation());
    for matter in Matter::ALL {
        let system = bssn::system(matter, scheme.gauge);
        let (rates, [curvature, constraints, weyl]) = (
            system.rates(),
            [Diagnostic::Curvature, Diagnostic::Constraints, Diagnostic::Weyl].map(|what| what.of(system)),
        );
        let outputs = match matter {
            Matter::Vacuum => vec![constraints, &rates, curvature, weyl],
            Matter::Given => vec![constraints, &rates, curvature],
            _ => vec![constraints],
        };
        programs.extend(cuda::stage_programs(system, scheme.discretisation(), architecture));
        let of_output = |output| cuda::output_programs(system, output, scheme.discretisation(), architecture);
        programs.extend(outputs.into_iter().flat_map(of_output));
    }
    #[cfg(feature = "amss-fortran")]
    programs.extend(fortran_programs(scheme, architecture));
    programs
}

/// Those that only the symbols of the Fortran need.
#[cfg(feature = "amss-fortran")]
fn fortran_programs(scheme: Scheme, architecture: u32) -> Vec<Program> {
    use bssn::Form;
    use rhs::Model;
    let (mut programs, grid) = (vec![sphere::program()], scheme.discretisation());
    for system in bssn::analysis::systems() {
        programs.extend(
            system
                .outputs
                .iter()
                .flat_map(|output| cuda::output_programs(system, output, grid, architecture)),
        );
    }
    let maxwell = bssn::system(Matter::Maxwell, scheme.gauge);
    for (system, kinds) in [
        (bssn::system_in(Form::Z4c, Matter::Vacuum, scheme.gauge), Model::Z4c.outputs()),
        (bssn::system_in(Form::Z4c, Matter::Given, scheme.gauge), Model::Z4c.outputs()),
        (bssn::system_in(Form::TraceFree, Matter::Scalar, 0), Model::Scalar.outputs()),
        (maxwell, &[Model::Maxwell.outputs(), &Model::Bssn.outputs()[..2]].concat()),
    ] {
        let rates = system.rates();
        let outputs = kinds.iter().map(|kind| kind.map_or(&rates, |kind| kind.of(system)));
        programs.extend(outputs.flat_map(|output| cuda::output_programs(system, output, grid, architecture)));
        if !std::ptr::eq(system, maxwell) {
            programs.extend(cuda::stage_programs(system, grid, architecture));
        }
    }
    programs
}
