//! The right-hand side on the host's own arrays.

use gridgraft_engine::backend::{Evaluation, Inputs};
use gridgraft_engine::cpu::CPU;
use gridgraft_engine::grid::{Chart, Space, View, ViewMut};
use gridgraft_engine::memory::{view, view_mut};
use gridgraft_engine::{Backend, cuda};
use gridgraft_kernels::bssn::fields::GEOMETRY;
use gridgraft_kernels::bssn::{Diagnostic, Matter};
use gridgraft_runtime::{BackendChoice, Result, launcher, settings};

use super::PLACEMENT;
use super::physics::equations;
use super::scan::{all_zero, refuse_nan};

/// Under `auto`, more ranks than this on one GPU do better on their own cores: the bus is the limit.
const MOST_RANKS_PER_GPU: usize = 16;

/// One call.
pub struct RightHandSide<'a> {
    /// The block.
    pub chart: Chart,
    /// The strength of the dissipation.
    pub dissipation: f64,
    /// The 24 fields.
    pub state: &'a [&'a [f64]],
    /// ρ, Sᵢ and Sᵢⱼ.
    pub matter: &'a [&'a [f64]],
}

impl RightHandSide<'_> {
    /// Writes the 24 rates, the 24 arrays of [`Diagnostic::Curvature`] and, if there are 7 more outputs,
    /// the constraints. A state that has blown up is refused.
    pub fn write(&self, outputs: Vec<&mut [f64]>) -> Result {
        let (backend, shape) = (backend()?, self.chart.shape);
        if backend.space() == Space::Host {
            refuse_nan(shape, self.state)?;
            let [state, sources] =
                [self.state, self.sources()].map(|arrays| arrays.iter().map(|&array| array.into()).collect());
            return self.evaluate(backend, state, sources, outputs.into_iter().map(Into::into).collect());
        }
        // The CPU scans the arrays while the bus and the kernels are at work.
        let (state, sources) = (backend.import(self.state)?, backend.import(self.sources())?);
        let mut results = backend.allocate(shape.points(), outputs.len())?;
        self.evaluate(backend, view(&state), view(&sources), view_mut(&mut results))?;
        refuse_nan(shape, self.state)?;
        backend.copy_out(outputs.into_iter().zip(view(&results)).collect())
    }

    /// Matter that is all zero takes less time to scan than to sweep over, or to send.
    fn sources(&self) -> &[&[f64]] {
        if all_zero(self.matter) { &[] } else { self.matter }
    }

    fn evaluate(
        &self,
        backend: &'static dyn Backend,
        state: View,
        sources: View,
        results: ViewMut,
    ) -> Result {
        let equations =
            equations(if sources.is_empty() { Matter::Vacuum } else { Matter::Given }, self.dissipation)?;
        let system = equations.system;
        let outputs = [&system.rates(), Diagnostic::Curvature.of(system), Diagnostic::Constraints.of(system)];
        let outputs = &outputs[..results.len().div_ceil(GEOMETRY)];
        backend.evaluate(
            &equations,
            outputs,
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
