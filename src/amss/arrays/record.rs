//! Decides whether a legacy call waits in the queue. If not, its symbol works on the host's pages at once.
//!
//! A right-hand side brings its arrays to the back end. Lighter work goes to the data. So a host that keeps its
//! own right-hand side keeps its arrays too, and never starts a GPU.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use gridgraft_engine::Backend;
use gridgraft_engine::cpu::CPU;
use gridgraft_engine::grid::{Chart, Faces};
use gridgraft_kernels::bssn::fields::{DRIVER, GEOMETRY};
use gridgraft_kernels::bssn::{self, Diagnostic, Matter};
use gridgraft_kernels::system::Output;
use gridgraft_runtime::{Result, pages, profile};

use super::call::{Call, Formula, Operation, Radiation, are_apart};
use super::store::Store;
use super::table::{Id, State};
use crate::amss::{physics, rhs, scheme};

/// A block settles in the host's pages once so many right-hand sides in a row have found it touched.
const BUSY_STAGES: u32 = 8;
/// Touches cannot be seen there. So it is tried on the back end again after so many.
const SETTLED_STAGES: u32 = 1024;
/// Fewer arrays than this cross the bus sooner than a GPU's right-hand side would move all of them.
const BUSY_ARRAYS_ON_GPU: usize = 6;

/// What earlier calls have shown, by the first array that each wrote.
#[derive(Default)]
pub struct History {
    /// How many right-hand sides in a row have found the block touched or settled.
    busy: BTreeMap<Id, u32>,
    /// An output, with the versions of its inputs and results.
    outputs: BTreeMap<Id, (&'static str, Chart, Vec<u64>)>,
}

impl History {
    pub fn forget(&mut self, id: Id) {
        self.busy.remove(&id);
        self.outputs.remove(&id);
    }
}

/// Queues light work on arrays of `len` doubles, and says whether it has.
#[inline]
pub fn record(
    len: usize,
    reads: &[*const f64],
    changes: &[*mut f64],
    overwrites: &[*mut f64],
    operation: impl FnOnce() -> Operation,
) -> Result<bool> {
    if changes.iter().chain(overwrites).next().is_none_or(|&first| pages::offset(first).is_none()) {
        return Ok(false);
    }
    let (operation, mut store) = (operation(), super::store());
    let Some(call) = store.light_call(operation, len, reads, [changes, overwrites]) else { return Ok(false) };
    if let Operation::Freeze(_, faces) | Operation::Radiate(Radiation { faces, .. }) = call.operation
        && faces == Faces::default()
    {
        return Ok(true);
    }
    store.make_room()?;
    store.push(call).map(|()| true)
}

/// Queues an output, unless its results hold it already. Says whether either is so.
pub fn record_output(
    formula: &Arc<Formula>,
    output: &'static Output,
    inputs: &[*const f64],
    results: &[*mut f64],
) -> Result<bool> {
    if pages::offset(results[0]).is_none() {
        return Ok(false);
    }
    let (chart, mut store) = (formula.chart, super::store());
    let operation = Operation::Evaluate(formula.clone(), Some(output));
    let Some(call) = store.light_call(operation, chart.shape.points(), inputs, [&[], results]) else {
        return Ok(false);
    };
    let (key, arrays) = (call.writes()[0], call.arrays.clone());
    let now =
        |store: &Store| (&*output.name, chart, arrays.iter().map(|&id| store.table[id].version).collect());
    if store.history.outputs.get(&key) != Some(&now(&store)) {
        store.make_room()?;
        store.push(call)?;
        let done = now(&store);
        store.history.outputs.insert(key, done);
    }
    Ok(true)
}

/// Queues a right-hand side, and says whether it has. The arrays are as
/// for [`rhs::RightHandSide::write`]. A NaN that an earlier state held is refused now.
pub fn record_rates(
    chart: &Chart,
    dissipation: f64,
    state: &[*const f64],
    matter: &[*const f64],
    outputs: &[*mut f64],
) -> Result<bool> {
    if state.iter().all(|&input| pages::offset(input).is_none()) {
        return Ok(false);
    }
    let (backend, mut equations) = (rhs::backend()?, physics::equations(Matter::Vacuum, dissipation)?);
    let (inputs, mut store) = (&[state, matter].concat(), super::store());
    store.blown_up.take().map_or(Ok(()), Err)?;
    store.values.backend = Some(backend);
    store.excerpts.clear();
    let ids = store
        .ids(chart.shape.points(), inputs, [&[], outputs])
        .filter(|ids| store.is_for_backend(ids, inputs.len()));
    let Some(ids) = ids else {
        profile::count("stages on the host's pages", 1);
        return Ok(false);
    };
    let (mut inputs, outputs) = ids.split_at(inputs.len());
    store.make_room()?;
    store.import(inputs)?;

    if inputs[GEOMETRY..].iter().all(|&id| store.table[id].state != State::Ours && store.values.is_zero(id)) {
        inputs = &inputs[..GEOMETRY];
    } else {
        equations.system = bssn::system(Matter::Given, scheme::scheme()?.gauge);
    }
    let (system, formula) = (equations.system, Arc::new(Formula { equations, chart: *chart }));
    let watch = Operation::Watch { block: outputs[GEOMETRY], shape: chart.shape };
    store.push(Call::new(watch, &inputs[..DRIVER], &[], &[]))?;
    // The rates come last, next to the rest of their stage.
    let kinds = [None, Some(Diagnostic::Curvature), Some(Diagnostic::Constraints)];
    for (results, kind) in outputs.chunks(GEOMETRY).zip(kinds).rev() {
        let operation = Operation::Evaluate(formula.clone(), kind.map(|kind| kind.of(system)));
        store.push(Call::new(operation, inputs, &[], results))?;
    }
    Ok(true)
}

impl Store {
    /// The numbers of a call's arrays, if each is a whole one of ours, and none that is written appears twice.
    fn ids(&self, len: usize, reads: &[*const f64], writes: [&[*mut f64]; 2]) -> Option<Vec<Id>> {
        let mut ids = Vec::with_capacity(reads.len() + writes[0].len() + writes[1].len());
        for pointer in
            reads.iter().copied().chain(writes.into_iter().flatten().map(|pointer| pointer.cast_const()))
        {
            ids.push(self.table.whole(pointer, len)?);
        }
        are_apart(&ids[reads.len()..], &ids[..reads.len()]).then_some(ids)
    }

    fn light_call(
        &self,
        operation: Operation,
        len: usize,
        reads: &[*const f64],
        writes: [&[*mut f64]; 2],
    ) -> Option<Call> {
        let ends = [reads.len(), reads.len() + writes[0].len()];
        let call = Call { operation, arrays: self.ids(len, reads, writes)?, ends };
        self.has_values(call.inputs()).then_some(call)
    }

    /// Whether a back end has the values of these arrays, and they are more than zeros that nobody wrote.
    pub(super) fn has_values(&self, ids: &[Id]) -> bool {
        let is_held = |&id: &Id| self.table[id].state == State::Ours || !self.values.is_zero(id);
        ids.iter().all(|&id| self.table[id].state != State::Hosts) && ids.iter().any(is_held)
    }

    /// Whether a right-hand side should leave the host's pages. The first `inputs` of its arrays are read.
    fn is_for_backend(&mut self, ids: &[Id], inputs: usize) -> bool {
        let touched = ids.iter().filter(|&&id| mem::take(&mut self.table[id].is_touched)).count();
        let is_busy = touched >= if self.values.has_gpu() { BUSY_ARRAYS_ON_GPU } else { 1 };
        let busy = self.history.busy.entry(ids[inputs + GEOMETRY]).or_default();
        *busy =
            if is_busy || *busy >= BUSY_STAGES { (*busy + 1) % (BUSY_STAGES + SETTLED_STAGES) } else { 0 };
        if *busy >= BUSY_STAGES {
            return false;
        }
        // A NaN that the host has written is refused at once, as on plain arrays.
        let written = ids[..DRIVER].iter().filter(|&&id| self.table[id].state == State::Hosts);
        let written = Vec::from_iter(written.map(|&id| self.table.host_values(id).into()));
        written.is_empty() || CPU.has_nan(&written) == Ok(false)
    }
}
