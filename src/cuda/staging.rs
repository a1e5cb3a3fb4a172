//! Copies between the host's arrays and a device.
//!
//! The bus is four times as fast from pinned memory, but pinning the host's own arrays is not safe:
//! the pin would outlive a `free`. So data passes through a ring of our own pinned slabs. Threads
//! fill or empty one slab while the bus works on another.

use std::collections::VecDeque;
use std::{mem, ptr, slice};

use bytemuck::Pod;
use cudarc::driver::sys::{self, CUevent_flags};

use super::device::Handle;
use super::driver::cu;
use super::{Address, Device};
use crate::runtime::{Result, profile, threads};

const SLAB_BYTES: usize = 16 << 20;
const SLABS: usize = 4;
/// What one thread copies at a time.
const TASK_BYTES: usize = 256 << 10;

/// Pinned memory, and the event that follows its latest use by the bus.
struct Slab {
    bytes: &'static mut [u8],
    idle: Handle<sys::CUevent>,
}

/// A device's slabs, the one used longest ago first. They are made as needed, and never freed.
#[derive(Default)]
pub(super) struct Slabs(VecDeque<Slab>);

impl Slabs {
    /// Takes the next slab. It goes to the back of the ring.
    fn next(&mut self) -> Result<&mut Slab> {
        if self.0.len() < SLABS && !self.0.front().is_some_and(Slab::is_idle) {
            self.0.push_front(Slab::new()?);
        }
        self.0.rotate_left(1);
        Ok(self.0.back_mut().expect("the ring has a slab"))
    }

    /// Makes the whole ring.
    fn all(&mut self) -> Result<&mut [Slab]> {
        while self.0.len() < SLABS {
            self.0.push_front(Slab::new()?);
        }
        Ok(self.0.make_contiguous())
    }
}

/// Every method needs the device's context to be current.
impl Slab {
    fn new() -> Result<Self> {
        let (mut memory, mut event) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the pointers are to locals. The memory is ours alone, and is never freed.
        let bytes = unsafe {
            cu!(cuMemHostAlloc(&mut memory, SLAB_BYTES, 0))?;
            cu!(cuEventCreate(&mut event, CUevent_flags::CU_EVENT_DISABLE_TIMING as u32))?;
            slice::from_raw_parts_mut(memory.cast(), SLAB_BYTES)
        };
        profile::HOST_MEMORY.add(SLAB_BYTES);
        Ok(Self { bytes, idle: Handle(event) })
    }

    fn is_idle(&self) -> bool {
        // SAFETY: the event is never destroyed.
        unsafe { sys::cuEventQuery(self.idle.0) == sys::CUresult::CUDA_SUCCESS }
    }

    fn mark_busy(&self) -> Result {
        // SAFETY: as above.
        unsafe { cu!(cuEventRecord(self.idle.0, ptr::null_mut())) }
    }

    fn wait(&self) -> Result {
        // SAFETY: as above.
        unsafe { cu!(cuEventSynchronize(self.idle.0)) }
    }
}

/// Groups pieces, none larger than a slab, into loads that fit one.
fn loads<P: AsRef<[u8]>>(pieces: impl Iterator<Item = (P, Address)>) -> Vec<Vec<(P, Address)>> {
    let (mut loads, mut room) = (Vec::<Vec<_>>::new(), 0);
    for (piece, address) in pieces {
        let bytes = piece.as_ref().len();
        if bytes > room {
            loads.push(Vec::new());
            room = SLAB_BYTES;
        }
        room -= bytes;
        loads.last_mut().expect("a load was started").push((piece, address));
    }
    loads
}

/// Cuts `slab` into consecutive parts, one for each piece of a load.
fn parts<'a, P: AsRef<[u8]>>(mut slab: &'a mut [u8], load: &[(P, Address)]) -> Vec<&'a mut [u8]> {
    load.iter()
        .map(|(piece, _)| slab.split_off_mut(..piece.as_ref().len()).expect("a load fits its slab"))
        .collect()
}

fn copy_in_parallel<'a>(pairs: impl Iterator<Item = (&'a mut [u8], &'a [u8])>) {
    let tasks: Vec<_> =
        pairs.flat_map(|(to, from)| to.chunks_mut(TASK_BYTES).zip(from.chunks(TASK_BYTES))).collect();
    let copy = |(to, from): (&mut [u8], &[u8])| to.copy_from_slice(from);
    if tasks.iter().map(|(to, _)| to.len()).sum::<usize>() <= TASK_BYTES {
        tasks.into_iter().for_each(copy);
    } else {
        threads::for_each(tasks, copy);
    }
}

/// The addresses of the slab-sized pieces of an array.
fn piece_addresses(start: Address) -> impl Iterator<Item = Address> {
    (start..).step_by(SLAB_BYTES)
}

impl Device {
    /// Queues a copy of each array to its address. The arrays may change as soon as this returns.
    ///
    /// # Safety
    /// Each address is valid on this device for its array's size.
    pub unsafe fn upload<'a, T: Pod>(&self, arrays: impl IntoIterator<Item = (&'a [T], Address)>) -> Result {
        let pieces = arrays.into_iter().flat_map(|(array, address)| {
            bytemuck::cast_slice::<T, u8>(array).chunks(SLAB_BYTES).zip(piece_addresses(address))
        });
        let _current = self.enter()?;
        let mut slabs = self.slabs.lock();
        for load in loads(pieces) {
            let slab = slabs.next()?;
            slab.wait()?;
            let mut parts = parts(slab.bytes, &load);
            copy_in_parallel(parts.iter_mut().zip(&load).map(|(part, (piece, _))| (&mut **part, *piece)));
            let queued = parts.iter().zip(&load).try_for_each(|(part, &(_, address))| {
                profile::UPLOADED.add(part.len());
                // SAFETY: the caller's contract. The slab is left alone until its event has passed.
                unsafe {
                    cu!(cuMemcpyHtoDAsync_v2(address, part.as_ptr().cast(), part.len(), ptr::null_mut()))
                }
            });
            slab.mark_busy().and(queued)?;
        }
        Ok(())
    }

    /// Fills each array from its address, after the work that is queued. It is complete on return.
    ///
    /// # Safety
    /// Each address is valid on this device for its array's size.
    pub unsafe fn download<'a, T: Pod>(
        &self,
        arrays: impl IntoIterator<Item = (&'a mut [T], Address)>,
    ) -> Result {
        let pieces = arrays.into_iter().flat_map(|(array, address)| {
            bytemuck::cast_slice_mut::<T, u8>(array).chunks_mut(SLAB_BYTES).zip(piece_addresses(address))
        });
        let mut loads = loads(pieces);
        let _current = self.enter()?;
        let mut slabs = self.slabs.lock();
        let ring = if loads.len() > 1 { slabs.all()? } else { slice::from_mut(slabs.next()?) };
        let depth = ring.len();
        // Each turn empties the slab that was asked for `depth` turns ago, and asks for it again.
        for turn in 0..loads.len() + depth {
            let slab = &mut ring[turn % depth];
            if let Some(earlier) = turn.checked_sub(depth) {
                slab.wait()?;
                let load = mem::take(&mut loads[earlier]);
                let parts = parts(slab.bytes, &load);
                copy_in_parallel(load.into_iter().zip(parts).map(|((piece, _), part)| (piece, &*part)));
            }
            if let Some(load) = loads.get(turn) {
                let queued =
                    parts(slab.bytes, load).into_iter().zip(load).try_for_each(|(part, &(_, address))| {
                        profile::DOWNLOADED.add(part.len());
                        // SAFETY: the caller's contract. The stream orders this after the slab's last use.
                        unsafe {
                            cu!(cuMemcpyDtoHAsync_v2(
                                part.as_mut_ptr().cast(),
                                address,
                                part.len(),
                                ptr::null_mut()
                            ))
                        }
                    });
                slab.mark_busy().and(queued)?;
            }
        }
        Ok(())
    }
}
