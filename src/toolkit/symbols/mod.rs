//! The calls of the Einstein Toolkit's thorn. `include/gridgraft/toolkit.h` declares them.
//!
//! Arrays may be anywhere. Those from `gridgraft_array_alloc` keep their values on the back end.
//! Each call returns 0, or 1 with nothing written.

pub mod arguments;

use std::ffi::c_int;
use std::sync::MutexGuard;

use gridgraft_engine::grid::Shape;
use gridgraft_kernels::bssn::mclachlan::{FIELDS, PSI4, psi4_parameters};
use gridgraft_kernels::pointwise::STAGES;
use gridgraft_runtime::{Result, ensure, profile};
use gridgraft_store::{HostArray, Store, Value, value};

use self::arguments::{ghost_width, gridgraft_mclachlan, gridgraft_toolkit_box, gridgraft_toolkit_tetrad};
use super::diagnostics;
use super::model::{Component, Model};
use super::programs::{self, PLACEMENT};
use super::stage::{self, Job};
use crate::abi::numbers::within;
use crate::abi::pointers::{self, host_array};
use crate::entry::entry;
use crate::mesh::arguments::{MOST_BLOCKS, fields, gridgraft_mesh_region, records};

/// The number of the ADM variables, with the rates of the gauge.
const DERIVED: usize = 20;

/// Chooses the back end. It comes before any call of mesh.h, so that no field starts its life on another.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_toolkit_start() -> c_int {
    entry("gridgraft_toolkit_start", || store().map(drop))
}

/// Says that these equations are going to be evolved. On a GPU their kernels are then compiled while the host goes on.
///
/// # Safety
/// `equations` is a whole record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_mclachlan_prepare(equations: *const gridgraft_mclachlan) -> c_int {
    entry("gridgraft_mclachlan_prepare", || {
        // SAFETY: the host passes a whole record.
        let model = unsafe { pointers::value("equations", equations) }?.model()?;
        programs::prepare(&model);
        Ok(())
    })
}

/// Takes stage 0, 1, 2 or 3 of classical Runge-Kutta on each box, for a step of `dt` that began at `start`.
///
/// The result replaces `state`, and `sum` keeps the weighted rates from stage 0 to stage 3. `wanted` has a part of
/// each box's interior. Outside it the result is right, or else the value at `start`. It must not grow during a step.
///
/// # Safety
/// `boxes` and `wanted` have `box_count` records. Each other list has a state's 25 arrays, for each box in turn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_mclachlan_stage(
    equations: *const gridgraft_mclachlan,
    boxes: *const gridgraft_toolkit_box,
    wanted: *const gridgraft_mesh_region,
    box_count: c_int,
    stage: c_int,
    dt: f64,
    start: *const *const f64,
    state: *const *mut f64,
    sum: *const *mut f64,
) -> c_int {
    entry("gridgraft_mclachlan_stage", || {
        // SAFETY: the host passes a whole record, and that many boxes.
        let (model, components) = unsafe { read(equations, boxes, box_count) }?;
        // SAFETY: there is a region for each box.
        let regions = unsafe { records("wanted", wanted, box_count, MOST_BLOCKS) }?;
        let mut wanted = Vec::new();
        for (region, Component { geometry, layers }) in regions.iter().zip(&components) {
            wanted.push(region.within("wanted", geometry.shape)?);
            ensure!(layers.interior.contains(&wanted[wanted.len() - 1]), "wanted leaves a box's interior");
        }
        let rule = STAGES[within("stage", stage, 0..=STAGES.len() - 1)?];
        ensure!(dt.is_finite(), "dt is {dt}, but must be finite");
        // SAFETY: each list has a state for each box.
        let states = |name, list| unsafe { states(name, list, &components) };
        let start = states("start", start)?;
        let changed = [states("state", state.cast())?, states("sum", sum.cast())?].concat();

        let mut store = store()?;
        let mut start = store.values_of(&start)?;
        store.change(&changed, |store, values| {
            let space = value::space(&start);
            let (state, sum) = values.split_at_mut(start.len());
            let lists = start.chunks_mut(FIELDS).zip(state.chunks_mut(FIELDS)).zip(sum.chunks_mut(FIELDS));
            let boxes = components.iter().zip(wanted).zip(lists);
            let job =
                |((component, wanted), ((start, state), sum))| Job { component, wanted, start, state, sum };
            let mut jobs = Vec::from_iter(boxes.map(job));
            store.compute(space, |backend| stage::stage(backend, &model, rule, dt, &mut jobs))
        })
    })
}

/// Takes the trace out of At, and raises the lapse to its floor, at every point of each box.
///
/// # Safety
/// `boxes` has `box_count` records, and `state` has 25 arrays for each in turn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_mclachlan_enforce(
    equations: *const gridgraft_mclachlan,
    boxes: *const gridgraft_toolkit_box,
    box_count: c_int,
    state: *const *mut f64,
) -> c_int {
    entry("gridgraft_mclachlan_enforce", || {
        // SAFETY: the host passes a whole record, and that many boxes.
        let (model, components) = unsafe { read(equations, boxes, box_count) }?;
        // SAFETY: the list has a state for each box.
        let state = unsafe { states("state", state.cast(), &components) }?;
        let changed =
            state.chunks(FIELDS).flat_map(|state| stage::enforced_fields().map(|field| state[field]));
        store()?.change(&Vec::from_iter(changed), |store, values| {
            store.compute(value::space(&*values), |backend| {
                stage::enforce(backend, &model, &components, values)
            })
        })
    })
}

/// The rate of each field: 25 results.
pub const GRIDGRAFT_MCLACHLAN_RATES: c_int = 0;
/// The physical metric, the extrinsic curvature, the lapse and the shift, at every point: 16 results.
pub const GRIDGRAFT_MCLACHLAN_ADM: c_int = 1;
/// The rates of the lapse and the shift, with no dissipation: 4 results.
pub const GRIDGRAFT_MCLACHLAN_GAUGE_RATES: c_int = 2;
/// The Hamiltonian constraint, three of momentum, three of Gamma, and the trace of At: 8 results.
pub const GRIDGRAFT_MCLACHLAN_CONSTRAINTS: c_int = 3;

/// Gives `results` a quantity of a box's state. It is zero at the points for which there is no rule.
///
/// A result that is NULL is left out. One in memory from `gridgraft_array_alloc` is computed only when it is read.
///
/// # Safety
/// `state` has 25 arrays of the box's shape, and `results` has the quantity's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_mclachlan_derive(
    equations: *const gridgraft_mclachlan,
    one_box: *const gridgraft_toolkit_box,
    quantity: c_int,
    state: *const *const f64,
    results: *const *mut f64,
) -> c_int {
    entry("gridgraft_mclachlan_derive", || {
        // SAFETY: the host passes whole records.
        let (model, components) = unsafe { read(equations, one_box, 1) }?;
        let (component, shape) = (components[0], components[0].geometry.shape);
        within("quantity", quantity, 0..=GRIDGRAFT_MCLACHLAN_CONSTRAINTS as usize)?;
        // SAFETY: the list has a state.
        let state = unsafe { states("state", state, &components) }?;
        let state = store()?.values_of(&state)?;
        let values = match quantity {
            GRIDGRAFT_MCLACHLAN_RATES => diagnostics::rates(&model, component, state),
            GRIDGRAFT_MCLACHLAN_ADM => diagnostics::adm_variables(&model, shape, state),
            GRIDGRAFT_MCLACHLAN_GAUGE_RATES => diagnostics::gauge_rates(&model, component, state),
            _ => diagnostics::constraints(&model, component, state),
        };
        // SAFETY: the list has an entry for each result.
        unsafe { give(results, shape, values) }
    })
}

/// Sets `*is_finite` to 1 if a box's state, its ADM variables and the rates of its gauge must all be finite.
/// 0 means that only a look at each can tell: the state is near an overflow, or the host has written one of `derived`.
///
/// # Safety
/// `state` has 25 arrays of the box's shape, and `derived` has the 20 of the ADM variables and the gauge's rates.
/// `is_finite` has room for a number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_mclachlan_is_finite(
    equations: *const gridgraft_mclachlan,
    one_box: *const gridgraft_toolkit_box,
    state: *const *const f64,
    derived: *const *const f64,
    is_finite: *mut c_int,
) -> c_int {
    entry("gridgraft_mclachlan_is_finite", || {
        // SAFETY: the host passes whole records.
        let (model, components) = unsafe { read(equations, one_box, 1) }?;
        // SAFETY: the list has a state.
        let state = unsafe { states("state", state, &components) }?;
        // SAFETY: it is null or has room for a number.
        let answer = unsafe { pointers::array_mut("is_finite", is_finite, 1) }?;
        // SAFETY: the list has those arrays.
        let derived = unsafe { fields("derived", derived, DERIVED, components[0].geometry.shape) }?;
        let mut store = store()?;
        if !store
            .fields(&derived)
            .is_some_and(|fields| fields.into_iter().all(|field| !store.is_only_on_host(field)))
        {
            answer[0] = 0;
            return Ok(());
        }
        let state = store.values_of(&state)?;
        profile::count("waits", 1);
        let check = |backend| diagnostics::is_safely_finite(backend, &model, &components[0], &state);
        answer[0] = store.compute(value::space(&state), check)?.into();
        Ok(())
    })
}

/// Gives `results` the real and imaginary parts of Psi4 in a box's interior, and zeros around it, with differences of
/// order 2, 4, 6 or 8. Results in memory from `gridgraft_array_alloc` are computed only when they are read.
///
/// # Safety
/// `adm` has the metric's six arrays and then the extrinsic curvature's, and `results` has two, all of the box's shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridgraft_toolkit_psi4(
    order: c_int,
    tetrad: *const gridgraft_toolkit_tetrad,
    one_box: *const gridgraft_toolkit_box,
    adm: *const *const f64,
    results: *const *mut f64,
) -> c_int {
    entry("gridgraft_toolkit_psi4", || {
        let ghost_width = ghost_width("order", order)?;
        // SAFETY: the host passes a whole record.
        let gridgraft_toolkit_tetrad { centre, offset, nearest } =
            unsafe { pointers::value("tetrad", tetrad) }?;
        // SAFETY: the host passes a whole record.
        let component = unsafe { pointers::value("one_box", one_box) }?.component(ghost_width)?;
        let shape = component.geometry.shape;
        // SAFETY: the list has the metric and the curvature.
        let adm = unsafe { fields("adm", adm, PSI4.fields.len(), shape) }?;
        let adm = store()?.values_of(&adm)?;
        let parameters = psi4_parameters(nearest, component.geometry.spacing, centre, offset);
        // SAFETY: the list has an entry for each result.
        unsafe { give(results, shape, diagnostics::psi4(ghost_width, parameters, component, adm)) }
    })
}

/// The store, with the back end chosen.
fn store() -> Result<MutexGuard<'static, Store>> {
    let backend = PLACEMENT.backend()?;
    let mut store = gridgraft_store::lock();
    store.choose_backend(backend);
    Ok(store)
}

/// # Safety
/// `equations` is null or a record, and `boxes` is null or has `count` records.
unsafe fn read(
    equations: *const gridgraft_mclachlan,
    boxes: *const gridgraft_toolkit_box,
    count: c_int,
) -> Result<(Model, Vec<Component>)> {
    // SAFETY: it is null or a record.
    let model = unsafe { pointers::value("equations", equations) }?.model()?;
    // SAFETY: the list has that many records.
    let boxes = unsafe { records("boxes", boxes, count, MOST_BLOCKS) }?;
    let components = boxes.iter().map(|each| each.component(model.ghost_width)).collect::<Result<_>>()?;
    Ok((model, components))
}

/// # Safety
/// `list` is null or has a state's arrays for each box in turn, which nothing else uses during `'a`.
unsafe fn states<'a>(
    name: &str,
    list: *const *const f64,
    components: &[Component],
) -> Result<Vec<HostArray<'a>>> {
    let mut arrays = Vec::with_capacity(FIELDS * components.len());
    for (number, component) in components.iter().enumerate() {
        let own = if list.is_null() { list } else { list.wrapping_add(FIELDS * number) };
        // SAFETY: the caller vouches for this box's part of the list.
        arrays.extend(unsafe { fields(name, own, FIELDS, component.geometry.shape) }?);
    }
    Ok(arrays)
}

/// Gives each value to its result, unless that is null.
///
/// # Safety
/// `results` is null or has an entry for each value, which is null or an array of this shape.
unsafe fn give(results: *const *mut f64, shape: Shape, values: Vec<Value>) -> Result {
    let (mut arrays, mut kept) = (Vec::new(), Vec::new());
    // SAFETY: the caller vouches for the list's length.
    for (&result, value) in unsafe { pointers::array("results", results, values.len()) }?.iter().zip(values) {
        if !result.is_null() {
            // SAFETY: it is not null, so it has this shape.
            arrays.push(unsafe { host_array("a result", result, shape.points()) }?);
            kept.push(value);
        }
    }
    gridgraft_store::lock().assign(&arrays, kept)
}
