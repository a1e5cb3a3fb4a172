//! Copies between the host's arrays and a device.
//!
//! The bus is four times as fast from pinned memory, but pinning the host's own arrays is not safe:
//! the pin would outlive a `free`. So data passes through a ring of our own pinned slabs. Threads
//! fill or empty one slab while the bus works on others. Only the caller's thread talks to the driver,
//! whose calls are much slower when threads take turns.

use std::mem;

use bytemuck::Pod;
use parking_lot::{MappedMutexGuard, MutexGuard};

use super::slabs::{Extent, SLAB_BYTES, Slabs};
use super::{Address, Device};
use crate::cpu::copy_past_cache;
use crate::runtime::{Result, settings, threads};

/// What one thread copies at a time.
const TASK_BYTES: usize = 128 << 10;
/// A smaller load is not worth waking threads for, and may as well stay in the cache.
const SMALL_BYTES: usize = 256 << 10;

/// Parts of the host's arrays that fit one slab together, and where they are on the device.
#[derive(Default)]
struct Load<P> {
    pieces: Vec<P>,
    extents: Vec<Extent>,
}

/// Groups pieces, none larger than a slab, into loads.
fn loads<P: AsRef<[u8]>>(pieces: impl Iterator<Item = (P, Address)>) -> Vec<Load<P>> {
    let (mut loads, mut room) = (Vec::new(), 0);
    for (piece, address) in pieces {
        let bytes = piece.as_ref().len();
        if bytes > room {
            loads.push(Load { pieces: Vec::new(), extents: Vec::new() });
            room = SLAB_BYTES;
        }
        room -= bytes;
        let load = loads.last_mut().expect("a load was started");
        load.pieces.push(piece);
        load.extents.push((bytes, address));
    }
    loads
}

/// The addresses of the slab-sized pieces of an array.
fn piece_addresses(start: Address) -> impl Iterator<Item = Address> {
    (start..).step_by(SLAB_BYTES)
}

fn copy<'a>(pairs: impl Iterator<Item = (&'a mut [u8], &'a [u8])>) -> Result {
    let tasks =
        Vec::from_iter(pairs.flat_map(|(to, from)| to.chunks_mut(TASK_BYTES).zip(from.chunks(TASK_BYTES))));
    if tasks.iter().map(|(to, _)| to.len()).sum::<usize>() <= SMALL_BYTES {
        tasks.into_iter().for_each(|(to, from)| to.copy_from_slice(from));
    } else {
        let isa = settings()?.isa;
        threads::for_each(tasks, |(to, from)| copy_past_cache(isa, to, from));
    }
    Ok(())
}

impl Device {
    /// Queues a copy of each array to its address. The arrays may change as soon as this returns.
    ///
    /// # Safety
    /// Each address is valid on this device for its array's size.
    pub unsafe fn upload<'a, T: Pod>(
        &'static self,
        arrays: impl IntoIterator<Item = (&'a [T], Address)>,
    ) -> Result {
        let loads = loads(arrays.into_iter().flat_map(|(array, address)| {
            bytemuck::cast_slice::<T, u8>(array).chunks(SLAB_BYTES).zip(piece_addresses(address))
        }));
        let _current = self.enter()?;
        let mut slabs = self.slabs()?;
        for Load { pieces, extents } in loads {
            let slab = &mut slabs.next(1)?[0];
            copy(slab.parts(&extents)?.zip(pieces))?;
            // SAFETY: the caller's contract.
            unsafe { slab.send(&extents) }?;
        }
        Ok(())
    }

    /// Fills each array from its address, after the work that is queued. It is complete on return.
    ///
    /// # Safety
    /// Each address is valid on this device for its array's size.
    pub unsafe fn download<'a, T: Pod>(
        &'static self,
        arrays: impl IntoIterator<Item = (&'a mut [T], Address)>,
    ) -> Result {
        let mut loads = loads(arrays.into_iter().flat_map(|(array, address)| {
            bytemuck::cast_slice_mut::<T, u8>(array).chunks_mut(SLAB_BYTES).zip(piece_addresses(address))
        }));
        let _current = self.enter()?;
        let mut slabs = self.slabs()?;
        let ring = slabs.next(loads.len())?;
        let depth = ring.len();
        // Each turn empties the slab that was asked for `depth` turns ago, and asks for it again.
        for turn in 0..loads.len() + depth {
            let slab = &mut ring[turn % depth];
            if let Some(earlier) = turn.checked_sub(depth) {
                let Load { pieces, extents } = mem::take(&mut loads[earlier]);
                copy(pieces.into_iter().zip(slab.parts(&extents)?.map(|part| &*part)))?;
            }
            if let Some(load) = loads.get(turn) {
                // SAFETY: the caller's contract, and a load fits a slab.
                unsafe { slab.fetch(&load.extents) }?;
            }
        }
        Ok(())
    }

    /// The slabs, for one copy at a time. The context must be current.
    fn slabs(&'static self) -> Result<MappedMutexGuard<'static, Slabs>> {
        let mut slabs = self.slabs.lock();
        let made = slabs.take().map_or_else(|| Slabs::new(self), Ok)?;
        Ok(MutexGuard::map(slabs, |slabs| slabs.insert(made)))
    }
}
