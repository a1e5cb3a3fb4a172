//! A right-hand side on the host's own arrays, and the choice of its back end.

use std::sync::{Once, OnceLock};

use gridgraft_engine::backend::{Equations, Evaluation, Inputs};
use gridgraft_engine::cpu::CPU;
use gridgraft_engine::grid::{Geometry, Space, View, ViewMut};
use gridgraft_engine::memory::{view, view_mut};
use gridgraft_engine::placement::may_fall_back;
use gridgraft_engine::{Backend, Placement};
use gridgraft_runtime::{BackendChoice, Error, Result, launcher, settings, warn};
use gridgraft_store::scan::{all_zero, refuse_nan};
use gridgraft_store::watch::Moment;

use super::chart::Chart;
use super::gain::{self, Arrays};
use super::model::Model;
use super::placement::PLACEMENT;

/// One call, but for its arrays.
#[derive(Clone, Copy, Debug)]
pub struct RightHandSide {
    /// Which it is.
    pub model: Model,
    /// What the block's axes measure.
    pub chart: Chart,
    /// The block.
    pub geometry: Geometry,
    /// The strength of the dissipation.
    pub dissipation: f64,
    /// When and where in the run it is, if the call says.
    pub moment: Option<Moment>,
}

impl RightHandSide {
    /// Writes the arrays of [`Model::outputs`], one after another. A state that has blown up is refused.
    pub fn write(&self, state: &[&[f64]], sources: &[&[f64]], outputs: Vec<&mut [f64]>) -> Result {
        // Matter that is all zero takes less time to scan than to sweep over, or to send.
        let (is_vacuum, sources) = self.model.sources(sources, all_zero);
        let backend = backend_for(Arrays::Hosts)?;
        let equations = self.model.equations(self.chart, is_vacuum, self.dissipation)?;
        let shape = self.geometry.shape;
        let sources = &sources[..equations.system.sources];
        let named = equations.system.fields.iter().map(|field| field.name).zip(state.iter().copied());
        let watched =
            Vec::from_iter((0..).zip(named).filter(|&(n, _)| self.model.watches(n)).map(|(_, field)| field));
        let queue = || {
            let state = backend.import(state)?;
            let sources = backend.import(sources)?;
            let mut results = backend.allocate(shape.points(), outputs.len())?;
            self.evaluate(backend, &equations, [view(&state), view(&sources)], view_mut(&mut results))?;
            Ok(results)
        };
        let queued = (backend.space() != Space::Host).then(queue);
        // The CPU scans the arrays while the bus and the kernels are at work.
        refuse_nan(shape, &watched).map_err(|error| Moment::date(self.moment, error))?;
        match queued {
            Some(Ok(results)) => return backend.copy_out(outputs.into_iter().zip(view(&results)).collect()),
            Some(Err(error)) if !may_fall_back(&error, false)? => return Err(error),
            // Nothing has been written, so a GPU that is full costs only speed.
            Some(Err(error)) => say_once(&error),
            None => {}
        }
        let inputs = [state, sources].map(|arrays| arrays.iter().map(|&array| array.into()).collect());
        self.evaluate(&CPU, &equations, inputs, outputs.into_iter().map(Into::into).collect())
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
            &mut [Evaluation { inputs: Inputs { geometry: self.geometry, state, sources }, results }],
        )
    }
}

/// Where a right-hand side runs on the library's own arrays.
#[cfg(feature = "amss-fortran")]
pub fn backend() -> Result<&'static dyn Backend> {
    backend_for(Arrays::Ours)
}

/// For each kind of [`Arrays`], whether a GPU gains, once a right-hand side has asked.
static GAINS: [OnceLock<bool>; 2] = [const { OnceLock::new() }; 2];

fn backend_for(arrays: Arrays) -> Result<&'static dyn Backend> {
    let gains = || {
        let Err(reason) = gain::check(arrays) else { return true };
        // Every rank on the node has the same reason.
        if launcher::local_rank() == 0 {
            say_once(&reason);
        }
        false
    };
    if settings()?.backend == BackendChoice::Auto && !GAINS[arrays as usize].get_or_init(gains) {
        return Ok(&CPU);
    }
    PLACEMENT.backend()
}

/// Where `placement` runs work, in words. Under `auto`, right-hand sides may stay on the CPU beside a GPU.
pub fn describe_backend(placement: &Placement) -> Result<String> {
    let has_stayed = GAINS.iter().any(|gains| gains.get() == Some(&false));
    if has_stayed && PLACEMENT.chosen().is_none() {
        return Ok(CPU.name());
    }
    let chosen = placement.backend()?;
    let may_stay = chosen.space() != Space::Host && settings()?.backend == BackendChoice::Auto;
    let stays = |arrays| may_stay && gain::check(arrays).is_err();
    let which = match [Arrays::Ours, Arrays::Hosts].map(stays) {
        [true, _] => "right-hand sides",
        [false, true] => "right-hand sides on the host's own arrays",
        [false, false] => return Ok(chosen.name()),
    };
    Ok(format!("{}, but {} for {which}", chosen.name(), CPU.name()))
}

fn say_once(reason: &Error) {
    static SAID: Once = Once::new();
    SAID.call_once(|| warn(format_args!("running the right-hand side on the CPU: {reason}")));
}
