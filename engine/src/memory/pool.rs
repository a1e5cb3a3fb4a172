//! The arrays of a back end. A time step takes and drops the same sizes again and again, and fresh
//! memory costs page faults or a wait for the GPU. So arrays that are dropped are kept for the next taker.
//! Once no array of some length is in use, their memory is cut up again for other lengths.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::iter;
use std::ptr::NonNull;
use std::sync::Arc;

use gridgraft_runtime::Result;
use parking_lot::Mutex;

use crate::grid::{Array, ArrayMut, Space, View, ViewMut};

/// Memory that a pool cuts into arrays.
///
/// # Safety
/// The memory is initialised, is this value's alone until it is dropped, and does not move with it.
pub unsafe trait Allocation: Send + Sync {
    /// All of it.
    fn array(&mut self) -> ArrayMut<'_>;
}

/// Memory that was allocated together, and is freed together.
struct Batch {
    _memory: Box<dyn Allocation>,
    doubles: usize,
}

/// Some of a batch.
struct Part {
    space: Space,
    start: NonNull<f64>,
    doubles: usize,
    batch: Arc<Batch>,
}

// SAFETY: a part is the only way to its doubles, which are plain numbers.
unsafe impl Send for Part {}
// SAFETY: as above.
unsafe impl Sync for Part {}

/// An array that belongs to its holder, until it is dropped.
pub struct Buffer {
    /// `None` only while it is dropped.
    part: Option<Part>,
    len: usize,
    pool: &'static Pool,
}

/// The arrays of one back end.
#[derive(Default)]
pub struct Pool(Mutex<Stock>);

#[derive(Default)]
struct Stock {
    lengths: BTreeMap<usize, Length>,
    /// What belongs to no length.
    spare: Vec<Part>,
}

#[derive(Default)]
struct Length {
    in_use: usize,
    /// The latest to be dropped comes last.
    idle: Vec<Part>,
}

impl Pool {
    /// One that holds nothing.
    pub const fn new() -> Self {
        Self(Mutex::new(Stock { lengths: BTreeMap::new(), spare: Vec::new() }))
    }

    /// `count` arrays of `len` doubles, with any content. New ones lie `stride` apart in what `allocate` gives.
    pub fn take<A: Allocation + 'static>(
        &'static self,
        [len, stride]: [usize; 2],
        count: usize,
        allocate: impl Fn(usize) -> Result<A>,
    ) -> Result<Vec<Buffer>> {
        assert!(len <= stride);
        let mut stock = self.0.lock();
        if stock.lengths.entry(len).or_default().idle.len() < count {
            let mut length = stock.lengths.remove(&len).unwrap_or_default();
            let outcome = stock.top_up(&mut length.idle, stride, count, allocate);
            stock.lengths.insert(len, length);
            outcome?;
        }
        let Length { in_use, idle } = stock.lengths.entry(len).or_default();
        *in_use += count;
        Ok(idle
            .drain(idle.len() - count..)
            .map(|part| Buffer { part: Some(part), len, pool: self })
            .collect())
    }

    /// Frees the memory that is not in use.
    pub fn trim(&self) {
        self.0.lock().trim();
    }
}

impl Part {
    fn of(mut memory: Box<dyn Allocation>) -> Self {
        let mut whole = memory.array();
        let (space, doubles) = (whole.read().space(), whole.read().points());
        let start =
            NonNull::new(std::ptr::with_exposed_provenance_mut(whole.address(space, doubles) as usize));
        let batch = Arc::new(Batch { _memory: memory, doubles });
        Self { space, start: start.expect("memory has an address"), doubles, batch }
    }

    /// Takes off its first `doubles`, if it has so many.
    fn split_off(&mut self, doubles: usize) -> Option<Self> {
        let first = Self { doubles, batch: self.batch.clone(), ..*self };
        self.doubles = self.doubles.checked_sub(doubles)?;
        self.start =
            NonNull::new(self.start.as_ptr().wrapping_add(doubles)).expect("it does not wrap around");
        Some(first)
    }
}

impl Stock {
    /// Adds to `parts` until there are `count`.
    fn top_up<A: Allocation + 'static>(
        &mut self,
        parts: &mut Vec<Part>,
        stride: usize,
        count: usize,
        allocate: impl Fn(usize) -> Result<A>,
    ) -> Result {
        let cut = |parts: &mut Vec<Part>, from: &mut Part| {
            parts.extend(iter::from_fn(|| from.split_off(stride)).take(count - parts.len()));
        };
        self.gather(|length| length.in_use == 0);
        // A batch that would be cut with much waste is better freed.
        let is_fit = |spare: &&mut Part| {
            spare.doubles < spare.batch.doubles || spare.doubles % stride.max(1) <= spare.doubles / 8
        };
        self.spare.iter_mut().filter(is_fit).for_each(|spare| cut(parts, spare));
        if parts.len() < count {
            self.free_whole_batches();
            let doubles = stride.saturating_mul(count - parts.len());
            let memory = allocate(doubles).or_else(|_| {
                self.trim();
                allocate(doubles)
            })?;
            cut(parts, &mut Part::of(Box::new(memory)));
        }
        Ok(())
    }

    /// Makes the idle arrays of some lengths spare. Neighbours are joined, and the smallest parts come first.
    fn gather(&mut self, is_wanted: impl Fn(&Length) -> bool) {
        self.lengths.retain(|_, length| {
            if is_wanted(length) {
                self.spare.append(&mut length.idle);
            }
            length.in_use > 0
        });
        self.spare.retain(|part| part.doubles > 0);
        self.spare.sort_unstable_by_key(|part| part.start);
        self.spare.dedup_by(|next, part| {
            let is_neighbour = Arc::ptr_eq(&part.batch, &next.batch)
                && part.start.as_ptr().wrapping_add(part.doubles) == next.start.as_ptr();
            part.doubles += if is_neighbour { next.doubles } else { 0 };
            is_neighbour
        });
        self.spare.sort_by_key(|part| part.doubles);
    }

    fn free_whole_batches(&mut self) {
        self.spare.retain(|part| part.doubles < part.batch.doubles);
    }

    fn trim(&mut self) {
        self.gather(|_| true);
        self.free_whole_batches();
    }
}

impl Buffer {
    /// Its doubles.
    #[inline]
    pub fn array(&self) -> Array<'_> {
        let Part { space, start, .. } = *self.part.as_ref().expect("the part is there until the drop");
        // SAFETY: the part keeps its memory alive, and only `array_mut` can write it.
        unsafe { Array::new(space, start, self.len) }
    }

    /// Its doubles, to write.
    #[inline]
    pub fn array_mut(&mut self) -> ArrayMut<'_> {
        let Part { space, start, .. } = *self.part.as_ref().expect("the part is there until the drop");
        // SAFETY: as above, and no other part overlaps this one.
        unsafe { ArrayMut::new(space, start, self.len) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let mut stock = self.pool.0.lock();
        let length = stock.lengths.entry(self.len).or_default();
        length.in_use -= 1;
        length.idle.extend(self.part.take());
    }
}

/// The arrays of some buffers, which may be shared.
pub fn view(buffers: &[impl Borrow<Buffer>]) -> View<'_> {
    buffers.iter().map(|buffer| buffer.borrow().array()).collect()
}

/// The arrays of some buffers, to write.
pub fn view_mut(buffers: &mut [Buffer]) -> ViewMut<'_> {
    buffers.iter_mut().map(Buffer::array_mut).collect()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use gridgraft_runtime::error;
    use gridgraft_runtime::profile::Bytes;

    use super::*;
    use crate::memory::HostBuffer;

    #[test]
    fn arrays_lie_apart_and_outlive_the_others_of_their_batch() {
        static POOL: Pool = Pool::new();
        let mut buffers = POOL.take([3, 8], 4, HostBuffer::new).unwrap();
        view_mut(&mut buffers).iter_mut().zip(0..).for_each(|(array, n)| array.host().fill(n.into()));
        let last = buffers.split_off(2);
        drop(buffers);
        POOL.trim();
        assert_eq!(Vec::from_iter(view(&last).into_iter().map(Array::host)), [[2.0; 3], [3.0; 3]]);
    }

    #[test]
    fn dropped_arrays_are_used_again_until_a_trim_and_survive_a_refusal() {
        static POOL: Pool = Pool::new();
        let fresh = Cell::new(0);
        let take = |count| {
            POOL.take([4, 4], count, |len| HostBuffer::new(len).inspect(|_| fresh.set(fresh.get() + len)))
        };
        drop(take(2));
        assert!(POOL.take([4, 4], 5, |_| Err::<HostBuffer, _>(error!("full"))).is_err());
        drop(take(3));
        assert_eq!(fresh.get(), 12);
        POOL.trim();
        drop(take(1));
        assert_eq!(fresh.get(), 16);
    }

    #[test]
    fn a_box_that_keeps_changing_its_size_takes_the_memory_of_its_old_ones() {
        static POOL: Pool = Pool::new();
        static HELD: Bytes = Bytes::new();
        struct Counted(HostBuffer);
        // SAFETY: it is the buffer.
        unsafe impl Allocation for Counted {
            fn array(&mut self) -> ArrayMut<'_> {
                self.0.array()
            }
        }
        impl Drop for Counted {
            fn drop(&mut self) {
                HELD.subtract(self.0.len());
            }
        }
        let mut old = Vec::new();
        for (round, len) in (100..=160).chain((100..160).rev()).enumerate() {
            let count = |len| HostBuffer::new(len).inspect(|_| HELD.add(len)).map(Counted);
            let mut new = POOL.take([len, len], 24, count).unwrap();
            view_mut(&mut new).iter_mut().for_each(|array| array.host().fill(round as f64));
            assert!(
                view(&old).iter().flat_map(|array| array.host()).all(|&value| value + 1.0 == round as f64)
            );
            old = new;
        }
        // The old box and the new are both alive.
        assert!(HELD.peak() < 2 * 24 * 160 * 5 / 4, "{}", HELD.peak());
    }
}
