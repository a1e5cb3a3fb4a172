//! Lone points of an array that a back end holds. A host asks for thousands, one field and one point at a time.
//!
//! So the part of the array around them is fetched, and kept until the next right-hand side. It starts as one
//! point's nodes, and grows to the whole block along each axis on which the points move.

use std::array;
use std::ops::Range;

use gridgraft_engine::cpu::value_at;
use gridgraft_engine::grid::{Point, Sampling, Segment, Shape};
use gridgraft_kernels::system::Signs;
use gridgraft_runtime::{Result, memory, pages, settings};

use super::operand::HostArray;
use super::table::State;
use super::transfer::{End, Move};

/// A box of one version of an array.
pub struct Excerpt {
    key: (u64, Shape),
    part: Segment,
    values: Vec<f64>,
}

impl Excerpt {
    fn span(&self, axis: usize) -> Range<usize> {
        self.part.to[axis]..self.part.to[axis] + self.part.size[axis]
    }

    fn covers(&self, point: &Point, axis: usize) -> bool {
        let (span, needed) = (self.span(axis), point.reach(axis));
        span.start <= needed.start && needed.end <= span.end
    }
}

/// The value of `field` at a point of its block, unless the host's pages should serve.
#[inline]
pub fn value_in_backend(field: HostArray, shape: Shape, point: &Point, signs: Signs) -> Result<Option<f64>> {
    if pages::offset(field.pointer()).is_none() { Ok(None) } else { value(field, shape, point, signs) }
}

fn value(field: HostArray, shape: Shape, point: &Point, signs: Signs) -> Result<Option<f64>> {
    let mut store = super::store();
    let id = store.table.whole(field.pointer(), shape.points());
    let Some(id) = id.filter(|&id| store.table[id].state == State::Ours) else { return Ok(None) };
    let key = (store.table[id].version, shape);
    let known = store.excerpts.get(&id).filter(|known| known.key == key);
    if !known.is_some_and(|known| (0..3).all(|axis| known.covers(point, axis))) {
        let spans: [_; 3] = array::from_fn(|axis| match known {
            None => point.reach(axis),
            Some(known) if known.covers(point, axis) => known.span(axis),
            Some(_) => 0..shape.extents()[axis],
        });
        let part = Segment::at(spans.each_ref().map(|span| span.start), spans.map(|span| span.len()));
        let mut values = memory::collect(std::iter::repeat_n(0.0, part.points()))?;
        let source = End { shape: Some(shape), arrays: vec![field] };
        let target = End { shape: None, arrays: vec![HostArray::from(&mut values[..])] };
        store.wait()?;
        store.carry(&Move { sampling: Sampling::Copy, source, target, segments: vec![part] }, &[signs])?;
        store.excerpts.insert(id, Excerpt { key, part, values });
    }
    let Excerpt { part, values, .. } = &store.excerpts[&id];
    Ok(Some(value_at(settings()?.isa, &point.crop(part.to, part.shape())?, values, signs)))
}
