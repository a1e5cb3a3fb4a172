//! Queues a right-hand side, unless its block is better left in the host's pages.

use std::sync::Arc;

use gridgraft_engine::backend::Equations;
use gridgraft_kernels::bssn::fields::{GEOMETRY, METRIC};
use gridgraft_runtime::{Result, pages, profile};
use gridgraft_store::field::are_apart;
use gridgraft_store::launch::result_count;
use gridgraft_store::op::{Output, Quantity};
use gridgraft_store::watch::Watch;
use gridgraft_store::{FieldId, Op, Store};

use super::fuse::fuse;
use super::{fast_path, maxwell, settling, steps, window};
use crate::amss::model::Model;
use crate::amss::rhs::{self, RightHandSide};
use crate::amss::scheme::scheme;

/// The arrays of a right-hand side, as fields of the store.
struct Fields {
    state: Vec<FieldId>,
    sources: Vec<FieldId>,
    /// Those of [`Model::outputs`], one after another.
    outputs: Vec<FieldId>,
}

impl Fields {
    /// `None` unless each array is a field, and each output appears only once.
    fn of(
        store: &Store,
        len: usize,
        state: &[*const f64],
        sources: &[*const f64],
        outputs: &[*mut f64],
    ) -> Option<Self> {
        let field = |pointer| store.field_at(pointer, len);
        let fields = Self {
            state: state.iter().copied().map(field).collect::<Option<_>>()?,
            sources: sources.iter().copied().map(field).collect::<Option<_>>()?,
            outputs: outputs.iter().map(|pointer| field(pointer.cast_const())).collect::<Option<_>>()?,
        };
        are_apart(&[&fields.outputs], &[&fields.state, &fields.sources]).then_some(fields)
    }

    fn inputs(&self) -> impl Iterator<Item = &FieldId> {
        self.state.iter().chain(&self.sources)
    }
}

/// Queues a right-hand side, and says whether it has. The arrays are as for [`RightHandSide::write`].
/// A state that holds a NaN is refused: this one, or an earlier one of the same step.
pub fn queue_rates(
    call: &RightHandSide,
    state: &[*const f64],
    sources: &[*const f64],
    outputs: &[*mut f64],
) -> Result<bool> {
    if state.iter().all(|&input| pages::offset(input).is_none()) {
        return Ok(false);
    }
    // The equations' parameters come from the host, which must not be called once the store is locked.
    let equations = call.model.equations(call.chart, false, call.dissipation)?;
    let backend = rhs::backend()?;
    let mut store = gridgraft_store::lock();
    store.choose_backend(backend);
    store.set_fuser(fuse);
    window::forget_all();

    let Some(fields) = Fields::of(&store, call.geometry.shape.points(), state, sources, outputs) else {
        return leave_to_host(&mut store);
    };
    // The host never swaps the arrays that follow the rates, so the first of those stands for the block.
    let rate_count =
        result_count(&equations, quantities(call.model, &equations).next().expect("it has rates"));
    let block = fields.outputs[rate_count];
    let mut count_touched =
        |fields: &[FieldId]| fields.iter().filter(|&&field| store.take_touched(field)).count();
    let touched_state = count_touched(&fields.state);
    let touched = touched_state + count_touched(&fields.sources) + count_touched(&fields.outputs);
    let is_settled = settling::is_settled(&store, block, touched);
    fast_path::note_rates(&store, block, call.geometry.shape.points(), is_settled);
    if is_settled {
        return leave_to_host(&mut store);
    }

    store.make_room()?;
    store.import(fields.inputs().copied())?;
    store.watch(watch(call, &equations, &fields.state, block));
    // BSSN's right-hand side follows Maxwell's, within the same stage.
    let is_followed = call.model == Model::Maxwell || steps::begin_rates(&store, block);
    // A stage begins by enforcing the algebraic constraints.
    let is_in_stage = matches!(store.waiting_writer(fields.state[METRIC]), Some(Op::Pointwise { .. }));
    // A touch has drained the GPU already, and the host may have written a NaN that it will read back.
    let is_costly = store.has_gpu() || call.geometry.shape.points() >= steps::SEARCHED_LATE_FROM;
    let can_wait = is_costly && is_in_stage && is_followed && touched_state == 0 && !store.has_found_nan();
    if !can_wait {
        steps::search_now(&mut store)?;
    }
    queue_outputs(&mut store, call, equations, fields)?;
    Ok(true)
}

fn leave_to_host(store: &mut Store) -> Result<bool> {
    profile::count("stages on the host's pages", 1);
    // An earlier block's search for a NaN may have been left to this one.
    store.refuse_blow_up()?;
    Ok(false)
}

/// What a model's right-hand side computes, in the order of its arguments.
fn quantities(model: Model, equations: &Equations) -> impl Iterator<Item = Quantity> + use<> {
    let system = equations.system;
    model
        .outputs()
        .iter()
        .map(move |kind| kind.map_or(Quantity::Rates, |kind| Quantity::Diagnostic(kind.of(system))))
}

/// The search of those fields of a state that the host's own routine would look at.
fn watch(call: &RightHandSide, equations: &Equations, state: &[FieldId], block: FieldId) -> Watch {
    let watched = (0..state.len()).filter(|&field| call.model.watches(field));
    Watch {
        block,
        shape: call.geometry.shape,
        fields: watched.clone().map(|field| state[field]).collect(),
        names: watched.map(|field| equations.system.fields[field].name).collect(),
        moment: call.moment,
    }
}

/// Queues each output that the call has arrays for.
fn queue_outputs(store: &mut Store, call: &RightHandSide, equations: Equations, fields: Fields) -> Result {
    let Fields { state, sources, outputs: results } = fields;
    let (is_vacuum, sources) =
        call.model.sources(&sources, |matter| matter.iter().all(|&one| store.is_zero(one)));
    let equations =
        Arc::new(Equations { system: call.model.system(call.chart, is_vacuum, scheme()?), ..equations });

    let mut results = &results[..];
    let mut outputs = Vec::new();
    for quantity in quantities(call.model, &equations) {
        let Some(own) = results.split_off(..result_count(&equations, quantity)) else { break };
        outputs.push(Output {
            equations: equations.clone(),
            geometry: call.geometry,
            quantity,
            state: state.clone(),
            sources: sources.to_vec(),
            results: own.to_vec(),
        });
    }

    if call.model != Model::Bssn {
        maxwell::forget();
    } else if let Some(earlier) = maxwell::take_predecessor(store, &outputs) {
        join(&mut outputs, earlier);
    }
    let maxwells = (call.model == Model::Maxwell).then(|| (outputs[0].clone(), outputs[1].results.clone()));
    // The rates come last, next to the rest of their stage.
    outputs.into_iter().rev().try_for_each(|output| store.push(Op::Output(Box::new(output))))?;
    if let Some((rates, matter)) = maxwells {
        maxwell::remember(store, rates, matter);
    }
    Ok(())
}

/// Turns the outputs of BSSN with the matter of some Maxwell fields into those of the system that has both.
fn join(outputs: &mut [Output], maxwell: Output) {
    outputs[0].results.extend(&maxwell.results);
    for (output, quantity) in outputs.iter_mut().zip(quantities(Model::Bssn, &maxwell.equations)) {
        output.equations = maxwell.equations.clone();
        output.quantity = quantity;
        output.state.extend(&maxwell.state[GEOMETRY..]);
        output.sources.clone_from(&maxwell.sources);
    }
}
