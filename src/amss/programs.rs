//! The CUDA programs that AMSS-NCKU's symbols can need.

use gridgraft_engine::cuda::{self, Program};
use gridgraft_kernels::bssn::{self, Diagnostic, Matter, Scheme};
use gridgraft_kernels::system::{Output, System};

use super::chart::Chart;
use super::model::Model;

/// A list of programs for one scheme and one kind of GPU.
struct List {
    scheme: Scheme,
    architecture: u32,
    programs: Vec<Program>,
}

/// Every program that a run with this scheme can need on `sm_{architecture}`.
pub fn all(scheme: Scheme, architecture: u32) -> Vec<Program> {
    let mut list = List { scheme, architecture, programs: Vec::new() };
    list.add_light_work();
    for matter in Matter::ALL {
        let system = bssn::system(matter, scheme.gauge);
        list.add_stage(system);
        list.add_diagnostic(system, Diagnostic::Constraints);
    }
    list.add_diagnostic(bssn::system(Matter::Vacuum, scheme.gauge), Diagnostic::Weyl);
    list.add_right_hand_side(Model::Bssn);
    #[cfg(feature = "amss-fortran")]
    for model in [Model::Z4c, Model::Scalar, Model::Maxwell] {
        list.add_right_hand_side(model);
        list.add_graft(model, Chart::Box);
    }
    #[cfg(feature = "amss-fortran")]
    {
        let system = gridgraft_kernels::differences::system();
        list.add_output(system, &system.outputs[0]);
        for model in [Model::Bssn, Model::Scalar, Model::Maxwell] {
            list.add_graft(model, Chart::ANY_PATCH);
        }
    }
    list.programs
}

/// Starts to compile what a grafted run of `model` needs, with no matter of the host's. A run with a shell has boxes too.
#[cfg(feature = "amss-fortran")]
pub(super) fn prepare_graft(model: Model, chart: Chart) {
    crate::start::begin(super::rhs::backend, move |architecture| {
        let mut list = List { scheme: super::scheme::scheme()?, architecture, programs: Vec::new() };
        list.add_graft(model, chart);
        Ok(list.programs)
    });
}

impl List {
    fn add(&mut self, programs: impl IntoIterator<Item = Program>) {
        for program in programs {
            if self.programs.iter().all(|listed| listed.name != program.name) {
                self.programs.push(program);
            }
        }
    }

    fn add_stage(&mut self, system: &'static System) {
        self.add(cuda::stage_programs(system, self.scheme.discretisation(), self.architecture));
    }

    fn add_output(&mut self, system: &'static System, output: &Output) {
        self.add(cuda::output_programs(system, output, self.scheme.discretisation(), self.architecture));
    }

    fn add_diagnostic(&mut self, system: &'static System, diagnostic: Diagnostic) {
        self.add_output(system, diagnostic.of(system));
    }

    fn add_light_work(&mut self) {
        self.add(cuda::programs(self.scheme.discretisation()));
        self.add([cuda::pointwise_program(&bssn::ALGEBRAIC_CONSTRAINTS)]);
    }

    /// Adds each output of a right-hand side and its fused stage, with the host's matter and without.
    fn add_right_hand_side(&mut self, model: Model) {
        let vacuum = model.takes_matter().then(|| model.system(Chart::Box, true, self.scheme));
        for system in vacuum.into_iter().chain([model.system(Chart::Box, false, self.scheme)]) {
            self.add_stage(system);
            self.add_output(system, &system.rates());
            model.outputs().iter().flatten().for_each(|&diagnostic| self.add_diagnostic(system, diagnostic));
        }
    }

    #[cfg(feature = "amss-fortran")]
    fn add_graft(&mut self, model: Model, chart: Chart) {
        use gridgraft_kernels::bssn::analysis::{JORDAN_PSI4, MASS, PHI, PSI4, RESIDUAL};

        if chart != Chart::Box {
            self.add_graft(model, Chart::Box);
            self.add([cuda::gather_program()]);
        }
        let system = model.system(chart, true, self.scheme);
        self.add_stage(system);
        self.add_diagnostic(system, Diagnostic::Constraints);
        self.add_diagnostic(system, Diagnostic::Curvature);
        let analyses: &[&'static System] = match model {
            _ if chart != Chart::Box => &[PSI4.curvilinear(), MASS.curvilinear()],
            Model::Bssn | Model::Z4c => &[&PSI4, &MASS],
            Model::Scalar => &[&JORDAN_PSI4, &MASS, &RESIDUAL],
            Model::Maxwell => &[&PSI4, &MASS, &PHI],
        };
        for &analysis in analyses {
            analysis.outputs.iter().for_each(|output| self.add_output(analysis, output));
        }
        self.add_light_work();
        self.add([super::sphere::program()]);
    }
}
