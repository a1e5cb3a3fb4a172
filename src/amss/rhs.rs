//! The host's right-hand sides, and how they run on its own arrays.

use gridgraft_engine::backend::{Equations, Evaluation, Inputs};
use gridgraft_engine::cpu::CPU;
use gridgraft_engine::grid::{Chart, Space, View, ViewMut};
use gridgraft_engine::memory::{view, view_mut};
use gridgraft_engine::{Backend, cuda};
use gridgraft_kernels::bssn::fields::{DRIVER, GEOMETRY};
use gridgraft_kernels::bssn::{Diagnostic, Form, Matter};
use gridgraft_runtime::{BackendChoice, Result, launcher, settings};

use super::PLACEMENT;
use super::physics::equations_in;
use super::scan::{all_zero, refuse_nan};

/// Under `auto`, more ranks than this on one GPU do better on their own cores: the bus is the limit.
const MOST_RANKS_PER_GPU: usize = 16;

/// One of the host's right-hand sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "amss-fortran"), allow(dead_code))]
pub enum Model {
    /// With the host's matter.
    Bssn,
    /// With the host's matter.
    Z4c,
    /// BSSN and the scalar field.
    Scalar,
    /// The Maxwell fields alone. BSSN follows, with their matter.
    Maxwell,
}

impl Model {
    /// Its outputs in their order, where `None` is the rates of the whole state. A call may leave the last one out.
    pub fn outputs(self) -> &'static [Option<Diagnostic>] {
        use Diagnostic::*;
        match self {
            Self::Bssn | Self::Z4c => &[None, Some(Curvature), Some(Constraints)],
            Self::Scalar => &[None, Some(Stress), Some(Curvature), Some(Constraints)],
            Self::Maxwell => &[Some(MatterRates), Some(Stress)],
        }
    }

    /// Whether a NaN in this field is refused.
    pub fn watches(self, field: usize) -> bool {
        match self {
            Self::Bssn | Self::Scalar => !(DRIVER..GEOMETRY).contains(&field),
            Self::Z4c => true,
            Self::Maxwell => field >= GEOMETRY,
        }
    }

    /// Whether its sources are the host's matter, which a vacuum can do without.
    pub fn takes_matter(self) -> bool {
        matches!(self, Self::Bssn | Self::Z4c)
    }

    /// How it is written, and what it is coupled to.
    pub fn form_and_matter(self, is_vacuum: bool) -> (Form, Matter) {
        let given = if is_vacuum { Matter::Vacuum } else { Matter::Given };
        match self {
            Self::Bssn => (Form::Bssn, given),
            Self::Z4c => (Form::Z4c, given),
            Self::Scalar => (Form::TraceFree, Matter::Scalar),
            Self::Maxwell => (Form::Bssn, Matter::Maxwell),
        }
    }

    /// Its equations. This may call the host, so hold no lock.
    pub fn equations(self, is_vacuum: bool, dissipation: f64) -> Result<Equations> {
        let (form, matter) = self.form_and_matter(is_vacuum);
        equations_in(form, matter, dissipation)
    }
}

/// One call, but for its arrays.
#[derive(Clone, Copy, Debug)]
pub struct RightHandSide {
    /// Which it is.
    pub model: Model,
    /// The block.
    pub chart: Chart,
    /// The strength of the dissipation.
    pub dissipation: f64,
}

impl RightHandSide {
    /// Writes the arrays of [`Model::outputs`], one after another. A state that has blown up is refused.
    pub fn write(&self, state: &[&[f64]], sources: &[&[f64]], outputs: Vec<&mut [f64]>) -> Result {
        // Matter that is all zero takes less time to scan than to sweep over, or to send.
        let is_vacuum = self.model.takes_matter() && all_zero(sources);
        let (backend, equations) = (backend()?, self.model.equations(is_vacuum, self.dissipation)?);
        let (shape, sources) = (self.chart.shape, &sources[..equations.system.sources]);
        let named = equations.system.fields.iter().map(|field| field.name).zip(state.iter().copied());
        let watched =
            Vec::from_iter((0..).zip(named).filter(|&(n, _)| self.model.watches(n)).map(|(_, field)| field));
        if backend.space() == Space::Host {
            refuse_nan(shape, &watched)?;
            let inputs = [state, sources].map(|arrays| arrays.iter().map(|&array| array.into()).collect());
            return self.evaluate(backend, &equations, inputs, outputs.into_iter().map(Into::into).collect());
        }
        // The CPU scans the arrays while the bus and the kernels are at work.
        let (state, sources) = (backend.import(state)?, backend.import(sources)?);
        let mut results = backend.allocate(shape.points(), outputs.len())?;
        self.evaluate(backend, &equations, [view(&state), view(&sources)], view_mut(&mut results))?;
        refuse_nan(shape, &watched)?;
        backend.copy_out(outputs.into_iter().zip(view(&results)).collect())
    }

    fn evaluate(
        &self,
        backend: &'static dyn Backend,
        equations: &Equations,
        [state, sources]: [View; 2],
        results: ViewMut,
    ) -> Result {
        let rates = equations.system.rates();
        let mut outputs = Vec::from_iter(
            self.model.outputs().iter().map(|kind| kind.map_or(&rates, |kind| kind.of(equations.system))),
        );
        if results.len() < outputs.iter().map(|output| output.slots.len()).sum() {
            outputs.pop();
        }
        backend.evaluate(
            equations,
            &outputs,
            &mut [Evaluation { inputs: Inputs { chart: self.chart, state, sources }, results }],
        )
    }
}

/// Where a right-hand side runs.
pub fn backend() -> Result<&'static dyn Backend> {
    let crowded = |gpus: usize| launcher::local_ranks().div_ceil(gpus) > MOST_RANKS_PER_GPU;
    if settings()?.backend == BackendChoice::Auto && cuda::device_count().is_ok_and(crowded) {
        return Ok(&CPU);
    }
    PLACEMENT.backend()
}
