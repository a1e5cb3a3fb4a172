//! The arrays of a back end. A time step takes and drops the same sizes again and again, and fresh
//! memory costs page faults or a wait for the GPU. So arrays that are dropped are kept for the next taker.

use std::borrow::Borrow;
use std::collections::BTreeMap;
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

/// Arrays of one length that were allocated together, and are freed together.
struct Batch {
    _memory: Box<dyn Allocation>,
    count: usize,
}

struct Part {
    space: Space,
    start: NonNull<f64>,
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
    /// By length. The latest to be dropped comes last.
    idle: BTreeMap<usize, Vec<Part>>,
    /// The doubles in use, and the most that there have been since the last trim.
    in_use: usize,
    peak: usize,
}

impl Pool {
    /// One that holds nothing.
    pub const fn new() -> Self {
        Self(Mutex::new(Stock { idle: BTreeMap::new(), in_use: 0, peak: 0 }))
    }

    /// `count` arrays of `len` doubles, with any content. New ones lie `stride` apart in what `allocate` gives.
    pub fn take<A: Allocation + 'static>(
        &'static self,
        [len, stride]: [usize; 2],
        count: usize,
        allocate: impl Fn(usize) -> Result<A>,
    ) -> Result<Vec<Buffer>> {
        let mut stock = self.0.lock();
        let mut parts = stock.idle.remove(&len).unwrap_or_default();
        if let missing @ 1.. = count.saturating_sub(parts.len()) {
            // So the pool holds at most about twice what has been needed at once.
            if stock.idle.iter().map(|(len, parts)| len * parts.len()).sum::<usize>() > stock.peak {
                stock.trim();
            }
            let doubles = stride.saturating_mul(missing);
            let memory = allocate(doubles).or_else(|_| {
                stock.trim();
                allocate(doubles)
            });
            match memory {
                Ok(memory) => parts.extend(cut(Box::new(memory), [len, stride], missing)),
                Err(error) => {
                    stock.idle.insert(len, parts);
                    return Err(error);
                }
            }
        }
        let taken =
            parts.drain(parts.len() - count..).map(|part| Buffer { part: Some(part), len, pool: self });
        let buffers = taken.collect();
        stock.idle.insert(len, parts);
        stock.in_use += count * len;
        stock.peak = stock.peak.max(stock.in_use);
        Ok(buffers)
    }

    /// Frees the memory that is not in use.
    pub fn trim(&self) {
        let mut stock = self.0.lock();
        stock.trim();
        stock.peak = stock.in_use;
    }
}

fn cut(
    mut memory: Box<dyn Allocation>,
    [len, stride]: [usize; 2],
    count: usize,
) -> impl Iterator<Item = Part> {
    let mut whole = memory.array();
    let (space, room) = (whole.read().space(), whole.read().points());
    assert!(len <= stride && stride * count <= room);
    let first = std::ptr::with_exposed_provenance_mut::<f64>(whole.address(space, room) as usize);
    let batch = Arc::new(Batch { _memory: memory, count });
    (0..count).map(move |n| {
        let start = NonNull::new(first.wrapping_add(n * stride)).expect("memory has an address");
        Part { space, start, batch: batch.clone() }
    })
}

impl Stock {
    /// Frees each batch whose arrays are all idle.
    fn trim(&mut self) {
        self.idle.retain(|_, parts| {
            parts.sort_unstable_by_key(|part| (Arc::as_ptr(&part.batch), part.start));
            let batches = parts.chunk_by(|a, b| Arc::ptr_eq(&a.batch, &b.batch));
            let whole = batches.filter(|idle| idle.len() == idle[0].batch.count);
            let whole = Vec::from_iter(whole.map(|idle| Arc::as_ptr(&idle[0].batch)));
            parts.retain(|part| whole.binary_search(&Arc::as_ptr(&part.batch)).is_err());
            !parts.is_empty()
        });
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
        stock.in_use -= self.len;
        stock.idle.entry(self.len).or_default().extend(self.part.take());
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
}
