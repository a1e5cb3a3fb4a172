//! The host arrays that a bank stands for.

use std::ops::Range;
use std::ptr::{self, NonNull};
use std::slice;

use gridgraft_engine::grid::{Shape, View};
use gridgraft_kernels::bssn::fields::MAX_FIELDS;
use gridgraft_runtime::{Result, error};

use crate::amss::PLACEMENT;

/// A host array for each of some fields. Most keys have one for each of the first few.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    /// Those that have an array.
    fields: FieldSet,
    arrays: [Option<NonNull<f64>>; MAX_FIELDS],
    shape: Shape,
}

// SAFETY: the arrays are plain memory, and a bank uses its key only under the block's lock.
unsafe impl Send for Key {}

impl Key {
    /// A key with these arrays.
    ///
    /// # Safety
    /// Each array is aligned and holds a block of this shape in the CPU's memory, for as long as a call or
    /// a bank uses the key. The host leaves it alone during a call.
    pub unsafe fn new(arrays: [Option<NonNull<f64>>; MAX_FIELDS], shape: Shape) -> Self {
        Self { fields: FieldSet::of(|field| arrays[field].is_some()), arrays, shape }
    }

    /// The shape of each array.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of fields, up to the last that has an array.
    pub fn count(&self) -> usize {
        (u32::BITS - self.fields.0.leading_zeros()) as usize
    }

    /// The address of each array.
    pub(super) fn addresses(&self) -> impl Iterator<Item = usize> {
        self.pointers().map(|array| array.addr())
    }

    fn pointers(&self) -> impl Iterator<Item = *mut f64> {
        self.fields().iter().map(|field| self.arrays[field].map_or(ptr::null_mut(), NonNull::as_ptr))
    }

    pub(super) fn has(&self, address: usize) -> bool {
        // Without a branch, this is a few vector instructions.
        self.arrays
            .iter()
            .fold(false, |found, own| found | (own.map_or(0, |own| own.addr().get()) == address))
    }

    /// The fields that have an array.
    pub(super) fn fields(&self) -> FieldSet {
        self.fields
    }

    /// Those whose array has an address for which `holds` is true.
    pub(super) fn fields_where(&self, holds: impl Fn(usize) -> bool) -> FieldSet {
        FieldSet::of(|field| self.arrays[field].is_some_and(|array| holds(array.addr().get())))
    }

    /// The arrays of the chosen fields.
    pub(super) fn only(&self, chosen: FieldSet) -> Self {
        let mut part = Self { fields: FieldSet(self.fields.0 & chosen.0), ..*self };
        FieldSet(self.fields.0 & !chosen.0).iter().for_each(|field| part.arrays[field] = None);
        part
    }

    /// The arrays of the other fields.
    pub(super) fn without(&self, chosen: FieldSet) -> Self {
        self.only(FieldSet(!chosen.0))
    }

    /// Each array once.
    pub(super) fn without_repeats(&self) -> Self {
        self.without(FieldSet::of(|field| self.arrays[..field].contains(&self.arrays[field])))
    }

    /// Whether `other` has each of these arrays, for the same field.
    pub(super) fn is_part_of(&self, other: &Self) -> bool {
        self.fields.iter().all(|field| self.arrays[field] == other.arrays[field])
    }

    /// Refuses arrays that overlap, for a call that writes them.
    pub(super) fn check_apart(&self) -> Result {
        let mut sorted = self.arrays;
        let sorted = &mut sorted[..self.count()];
        sorted.sort_unstable();
        let bytes = self.shape.points() * size_of::<f64>();
        let overlap = sorted
            .windows(2)
            .find(|pair| matches!(pair, [Some(a), Some(b)] if b.addr().get() - a.addr().get() < bytes));
        let Some(pair) = overlap else { return Ok(()) };
        let fields = Vec::from_iter(FieldSet::of(|field| pair.contains(&self.arrays[field])).iter());
        Err(error!("the arrays of the fields {fields:?} overlap, but each is written"))
    }

    /// The arrays, to read.
    pub(super) fn read(&self) -> Vec<&[f64]> {
        // SAFETY: the contract of `new`.
        self.pointers().map(|array| unsafe { slice::from_raw_parts(array, self.shape.points()) }).collect()
    }

    /// The arrays, to write.
    pub(super) fn write(&mut self) -> Result<Vec<&mut [f64]>> {
        self.check_apart()?;
        let (arrays, points) = (self.pointers(), self.shape.points());
        // SAFETY: the contract of `new`, and they do not overlap.
        Ok(arrays.map(|array| unsafe { slice::from_raw_parts_mut(array, points) }).collect())
    }

    /// Fills the arrays from the back end.
    pub(super) fn fill_from(mut self, values: View) -> Result {
        PLACEMENT.backend()?.copy_out(self.write()?.into_iter().zip(values).collect())
    }
}

/// Some of the fields of a state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct FieldSet(u32);

impl FieldSet {
    pub fn of(member: impl Fn(usize) -> bool) -> Self {
        Self((0..MAX_FIELDS).fold(0, |bits, field| bits | u32::from(member(field)) << field))
    }

    pub fn range(fields: Range<usize>) -> Self {
        Self(((1_u64 << fields.end) - (1 << fields.start)) as u32)
    }

    pub fn has(self, field: usize) -> bool {
        self.0 >> field & 1 == 1
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        (0..self.len()).map(move |_| {
            let field = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            field
        })
    }
}

#[cfg(test)]
mod tests {
    use std::array;

    use super::*;

    #[test]
    fn a_key_may_repeat_an_array_until_it_is_written() {
        let mut memory = [1.0, 2.0, 3.0, 4.0];
        let start = NonNull::from(&mut memory).cast::<f64>();
        let key = |offsets: &[usize]| {
            // SAFETY: each array is two of the doubles above.
            unsafe {
                Key::new(
                    array::from_fn(|n| Some(start.add(*offsets.get(n)?))),
                    Shape::new([2, 1, 1]).unwrap(),
                )
            }
        };
        assert_eq!(key(&[2, 0, 2]).read(), [[3.0, 4.0], [1.0, 2.0], [3.0, 4.0]]);
        assert!(key(&[2, 0, 2]).write().unwrap_err().to_string().contains("[0, 2] overlap"));
        assert!(key(&[0, 1]).write().is_err());
        key(&[2, 0, 2]).without_repeats().write().unwrap().into_iter().for_each(<[f64]>::reverse);
        assert_eq!(memory, [2.0, 1.0, 4.0, 3.0]);
    }
}
