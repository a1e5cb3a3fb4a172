//! Lone points of a field that a back end holds. A host asks for thousands, one point at a time.
//!
//! So a window of the field around them is fetched, and kept until the next right-hand side. It starts as one
//! point's nodes, and grows to the whole block along each axis on which the points move.

use std::collections::BTreeMap;
use std::ops::Range;
use std::{array, iter};

use gridgraft_engine::cpu::value_at;
use gridgraft_engine::grid::{Point, Sampling, Segment, Shape};
use gridgraft_kernels::system::Signs;
use gridgraft_runtime::{Result, memory, settings};
use gridgraft_store::op::Few;
use gridgraft_store::{FieldId, HostArray, Store, Version, staging};
use parking_lot::Mutex;

static WINDOWS: Mutex<BTreeMap<FieldId, Window>> = Mutex::new(BTreeMap::new());

/// A copy of a box of one version of a field.
struct Window {
    version: Version,
    /// The shape that the field was taken to have.
    shape: Shape,
    part: Segment,
    values: Vec<f64>,
}

impl Window {
    fn span(&self, axis: usize) -> Range<usize> {
        self.part.to[axis]..self.part.to[axis] + self.part.size[axis]
    }

    fn covers(&self, needed: &Range<usize>, axis: usize) -> bool {
        let span = self.span(axis);
        span.start <= needed.start && needed.end <= span.end
    }
}

/// Frees every window.
pub fn forget_all() {
    WINDOWS.lock().clear();
}

/// Sets each of `values` to that of an array at a point of their block, and says whether it has. It has not if the
/// host's pages should serve for any.
#[inline]
pub fn values_on_backend(
    arrays: &[HostArray],
    signs: &[Signs],
    shape: Shape,
    point: &Point,
    values: &mut [f64],
) -> Result<bool> {
    if arrays.iter().any(|array| array.guarded().is_none()) {
        return Ok(false);
    }
    let isa = settings()?.isa;
    with_windows(arrays, shape, array::from_fn(|axis| point.reach(axis)), |number, part, window| {
        values[number] = value_at(isa, &point.crop(part.to, part.shape())?, window, signs[number]);
        Ok(())
    })
}

/// Gives `work` each array's number, and a box of it that holds the points `needed`. Says whether it has, as above.
pub fn with_windows(
    arrays: &[HostArray],
    shape: Shape,
    needed: [Range<usize>; 3],
    mut work: impl FnMut(usize, &Segment, &[f64]) -> Result,
) -> Result<bool> {
    let mut store = gridgraft_store::lock();
    let on_backend = |array| store.field(array).filter(|&field| store.is_only_on_backend(field));
    let Some(fields) = arrays.iter().map(on_backend).collect::<Option<Few<_>>>() else { return Ok(false) };
    let mut windows = WINDOWS.lock();
    let known = |&field: &FieldId| {
        windows.get(&field).filter(|known| known.version == store.version(field) && known.shape == shape)
    };
    let is_enough = |known: &Window| (0..3).all(|axis| known.covers(&needed[axis], axis));
    if let Some(lacking) = fields.iter().map(known).find(|known| !known.is_some_and(is_enough)) {
        let spans = array::from_fn(|axis| match lacking {
            None => needed[axis].clone(),
            Some(known) if known.covers(&needed[axis], axis) => known.span(axis),
            Some(_) => 0..shape.extents()[axis],
        });
        windows.extend(fields.iter().copied().zip(fetch(&mut store, &fields, shape, spans)?));
    }
    for (number, field) in fields.iter().enumerate() {
        let Window { part, values, .. } = &windows[field];
        work(number, part, values)?;
    }
    Ok(true)
}

/// The same window of some fields, for one wait.
fn fetch(
    store: &mut Store,
    fields: &[FieldId],
    shape: Shape,
    spans: [Range<usize>; 3],
) -> Result<Vec<Window>> {
    let part = Segment::at(spans.each_ref().map(|span| span.start), spans.map(|span| span.len()));
    let mut packed = memory::collect(iter::repeat_n(0.0, fields.len() * part.points()))?;
    store.read(fields, |backend, arrays| {
        staging::pack(
            backend,
            Sampling::Copy,
            shape,
            arrays,
            &[],
            &[part],
            &mut [packed.as_mut_slice().into()],
        )
    })?;
    let window = |(&field, values): (&FieldId, &[f64])| {
        Ok(Window {
            version: store.version(field),
            shape,
            part,
            values: memory::collect(values.iter().copied())?,
        })
    };
    fields.iter().zip(packed.chunks(part.points())).map(window).collect()
}
