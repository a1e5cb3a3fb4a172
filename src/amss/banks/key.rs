//! The host arrays that a bank stands for.

use std::ptr::NonNull;
use std::slice;

use gridgraft_engine::grid::Shape;
use gridgraft_kernels::bssn::fields::MAX_FIELDS;

/// A host array for each of some fields. Most keys have one for each of the first few.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    arrays: [Option<NonNull<f64>>; MAX_FIELDS],
    shape: Shape,
}

// SAFETY: the arrays are plain memory, and a bank uses its key only under the block's lock.
unsafe impl Send for Key {}

impl Key {
    /// A key with these arrays.
    ///
    /// # Safety
    /// Each array is aligned and holds a block of this shape, for as long as a call or a bank uses the
    /// key. The host leaves it alone during a call. Arrays that are written do not overlap.
    pub unsafe fn new(arrays: [Option<NonNull<f64>>; MAX_FIELDS], shape: Shape) -> Self {
        Self { arrays, shape }
    }

    /// The shape of each array.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of fields, up to the last that has an array.
    pub fn count(&self) -> usize {
        self.arrays.iter().rposition(Option::is_some).map_or(0, |last| last + 1)
    }

    /// The fields that have an array.
    pub(super) fn fields(&self) -> FieldSet {
        FieldSet::of(|field| self.arrays[field].is_some())
    }

    /// The fields for which both keys have the same array.
    pub(super) fn shared_with(&self, other: &Self) -> FieldSet {
        FieldSet::of(|field| self.arrays[field].is_some() && self.arrays[field] == other.arrays[field])
    }

    /// Whether `other` has each of these arrays, for the same field.
    pub(super) fn is_part_of(&self, other: &Self) -> bool {
        self.arrays.iter().zip(&other.arrays).all(|(ours, theirs)| ours.is_none() || ours == theirs)
    }

    /// The arrays of the chosen fields, to read.
    pub(super) fn read(&self, chosen: FieldSet) -> impl Iterator<Item = (usize, &[f64])> {
        // SAFETY: the contract of `new`.
        self.pointers(chosen)
            .map(|(field, p)| (field, unsafe { slice::from_raw_parts(p, self.shape.points()) }))
    }

    /// The arrays of the chosen fields, to write.
    pub(super) fn write(&mut self, chosen: FieldSet) -> impl Iterator<Item = (usize, &mut [f64])> {
        let points = self.shape.points();
        // SAFETY: the contract of `new`.
        self.pointers(chosen).map(move |(field, p)| (field, unsafe { slice::from_raw_parts_mut(p, points) }))
    }

    fn pointers(&self, chosen: FieldSet) -> impl Iterator<Item = (usize, *mut f64)> {
        let fields = (0..MAX_FIELDS).filter(move |&field| chosen.has(field));
        fields.filter_map(|field| Some((field, self.arrays[field]?.as_ptr())))
    }
}

/// Some of the fields of a state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct FieldSet(u32);

impl FieldSet {
    pub const ALL: Self = Self(u32::MAX);

    pub fn of(member: impl Fn(usize) -> bool) -> Self {
        Self((0..MAX_FIELDS).fold(0, |bits, field| bits | u32::from(member(field)) << field))
    }

    pub fn range(fields: std::ops::Range<usize>) -> Self {
        Self::of(|field| fields.contains(&field))
    }

    pub fn has(self, field: usize) -> bool {
        self.0 >> field & 1 == 1
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
