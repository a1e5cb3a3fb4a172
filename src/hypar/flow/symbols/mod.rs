//! The calls with which a host hands over a flow, has it stepped, and gets it back.

mod arguments;
pub mod records;

use std::ffi::c_int;
use std::ptr;

use gridgraft_engine::cpu::CPU;
use gridgraft_engine::{Backend, placement};
use gridgraft_runtime::{Result, ensure, warn};

use self::records::{gridgraft_flow_measures, gridgraft_flow_problem};
use super::block::Block;
use super::layout::{Layout, Patch};
use super::pieces::Pieces;
use super::problem::Problem;
use super::programs::PLACEMENT;
use super::solver::{Solver, Surroundings};
use crate::abi::pointers::{self, array, array_mut, value};
use crate::entry::entry;
use crate::mesh::network::{Callbacks, gridgraft_network};

/// A flow, as one rank has it.
#[allow(non_camel_case_types)]
pub struct gridgraft_flow {
    network: Callbacks,
    pieces: Pieces,
    variables: usize,
    /// `None` on a rank that rests.
    solver: Option<Solver>,
    is_loaded: bool,
}

/// Makes a flow. Every rank calls this, and the others below, in the same order. Returns NULL if it fails.
///
/// # Safety
/// Each pointer in `problem` is NULL or valid for what its record says, during this call. The network's functions may be
/// called with its context until the flow is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_flow_create(
    problem: *const gridgraft_flow_problem,
    network: *const gridgraft_network,
) -> *mut gridgraft_flow {
    let mut flow = ptr::null_mut();
    entry("gridgraft_flow_create", || {
        // SAFETY: each is null or one record, and the network outlives the flow.
        let (given, mut network) = unsafe { (value("problem", problem)?, Callbacks::read(network)?) };
        // SAFETY: the records' pointers are valid.
        let (problem, layout) = unsafe { arguments::read(&given) }?;
        let pieces = Pieces::new(&layout)?;

        let mut fields = Vec::new();
        // SAFETY: each is null or one record.
        let (atmosphere, body) = unsafe { (given.atmosphere.as_ref(), given.body.as_ref()) };
        let profiles =
            atmosphere.into_iter().flat_map(|it| [("volume", it.volume), ("pressure", it.pressure)]);
        for (name, field) in profiles.chain(body.map(|body| ("mask", body.mask))) {
            // SAFETY: it is an array of the piece.
            fields.extend(pieces.join(unsafe { array(name, field, pieces.cells()) }?, &mut network)?);
        }
        let mask = Vec::from_iter(body.and_then(|_| fields.pop()));
        let surroundings = Surroundings { atmosphere: fields, mask };
        let solver =
            layout.own_block().map(|patch| place(patch, &problem, &layout, &surroundings)).transpose()?;
        let variables = problem.scheme.variables();
        flow =
            Box::into_raw(Box::new(gridgraft_flow { network, pieces, variables, solver, is_loaded: false }));
        Ok(())
    });
    flow
}

/// A solver on the chosen back end, or on the CPU if a GPU cannot have it.
fn place(patch: Patch, problem: &Problem, layout: &Layout, surroundings: &Surroundings) -> Result<Solver> {
    let on =
        |backend| Solver::new(Block::new(backend, problem, patch.clone())?, problem, layout, surroundings);
    let Some(gpu) = PLACEMENT.device()? else { return on(&CPU) };
    match on(gpu) {
        Err(error) if placement::may_fall_back(&error, false)? => {
            warn(format_args!("running on the CPU: {error}"));
            gpu.trim();
            on(&CPU)
        }
        outcome => outcome,
    }
}

/// # Safety
/// `flow` is null or a live one, which nothing else uses during `'a`.
unsafe fn borrow<'a>(flow: *mut gridgraft_flow) -> Result<&'a mut gridgraft_flow> {
    pointers::check("flow", flow)?;
    // SAFETY: it is not null, so it is live.
    Ok(unsafe { &mut *flow })
}

/// Whether this rank has cells to work on. If not, its steps return at once.
///
/// # Safety
/// `flow` is NULL or a live one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_flow_works(flow: *const gridgraft_flow) -> c_int {
    // SAFETY: it is null or live.
    unsafe { flow.as_ref() }.is_some_and(|flow| flow.solver.is_some()).into()
}

/// Takes the state from each rank's piece. Returns 0, or 1 if it fails.
///
/// # Safety
/// `flow` is a live one, and `state` has the variables of this rank's piece.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_flow_load(flow: *mut gridgraft_flow, state: *const f64) -> c_int {
    entry("gridgraft_flow_load", || {
        // SAFETY: the flow is live.
        let flow = unsafe { borrow(flow) }?;
        // SAFETY: the array is the piece's.
        let state = unsafe { array("state", state, flow.variables * flow.pieces.cells()) }?;
        let joined = flow.pieces.join(state, &mut flow.network)?;
        flow.solver.iter_mut().try_for_each(|solver| solver.load(&joined))?;
        flow.is_loaded = true;
        drop(joined);
        CPU.trim();
        Ok(())
    })
}

/// Takes a step of `dt` from `time`, and fills `measures` unless that is NULL. Returns 0, or 1 if it fails.
///
/// A NaN fails the step that has made it if that is measured, and otherwise the next call. A GPU may still be at work
/// when a step that is not measured returns.
///
/// # Safety
/// `flow` is a live one, and `measures` is NULL or has room for one record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_flow_step(
    flow: *mut gridgraft_flow,
    time: f64,
    dt: f64,
    measures: *mut gridgraft_flow_measures,
) -> c_int {
    entry("gridgraft_flow_step", || {
        // SAFETY: the flow is live, and `measures` is null or has room for one record.
        let (flow, record) = unsafe { (borrow(flow)?, measures.as_mut()) };
        ensure!(flow.is_loaded, "the flow has no state yet");
        ensure!(time.is_finite() && dt.is_finite(), "time is {time} and dt is {dt}, but both must be finite");
        flow.solver.iter_mut().try_for_each(|solver| solver.step(time, dt, &mut flow.network))?;
        if let Some(record) = record {
            let measures =
                flow.solver.as_mut().map(|solver| solver.measure(dt)).transpose()?.unwrap_or_default();
            let column = |column: usize| {
                std::array::from_fn(|n| measures.totals.get(n).map_or(0.0, |row| row[column]))
            };
            *record = gridgraft_flow_measures {
                cfl: measures.cfl,
                squared_change: measures.squared_change,
                totals: column(0),
                outflow: column(1),
            };
        }
        Ok(())
    })
}

/// Gives each rank its piece of the state. Returns 0, or 1 with nothing written on this rank.
///
/// # Safety
/// `flow` is a live one, and `state` has room for the variables of this rank's piece.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_flow_store(flow: *mut gridgraft_flow, state: *mut f64) -> c_int {
    entry("gridgraft_flow_store", || {
        // SAFETY: the flow is live.
        let flow = unsafe { borrow(flow) }?;
        // SAFETY: the array is the piece's.
        let state = unsafe { array_mut("state", state, flow.variables * flow.pieces.cells()) }?;
        ensure!(flow.is_loaded, "the flow has no state yet");
        let joined =
            flow.solver.as_mut().map_or(Ok(Vec::new()), |solver| solver.export(&mut flow.network))?;
        flow.pieces.part(&joined, state, &mut flow.network)?;
        drop(joined);
        CPU.trim();
        Ok(())
    })
}

/// Frees a flow. NULL is ignored.
///
/// # Safety
/// `flow` is NULL or a live one, which is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_flow_destroy(flow: *mut gridgraft_flow) {
    entry("gridgraft_flow_destroy", || {
        if !flow.is_null() {
            // SAFETY: `gridgraft_flow_create` has made it, from a box.
            drop(unsafe { Box::from_raw(flow) });
            PLACEMENT.chosen().inspect(|backend| backend.trim());
        }
        Ok(())
    });
}
