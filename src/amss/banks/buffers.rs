//! Buffers that the host holds in the memory of the back end.

use std::collections::BTreeMap;
use std::ptr;

use gridgraft_engine::grid::Storage;
use gridgraft_runtime::{Result, error};
use parking_lot::Mutex;

use crate::amss::PLACEMENT;

/// The live ones, by address.
static BUFFERS: Mutex<BTreeMap<usize, Storage>> = Mutex::new(BTreeMap::new());

/// Room for `len` doubles, until it is freed.
pub fn allocate_buffer(len: usize) -> Result<*mut f64> {
    let mut storage = Storage::new(PLACEMENT.backend()?, len.max(1))?;
    let pointer = match &mut storage {
        Storage::Host(buffer) => buffer.as_mut_ptr(),
        Storage::Device(buffer) => ptr::with_exposed_provenance_mut(buffer.address() as usize),
    };
    BUFFERS.lock().insert(pointer.addr(), storage);
    Ok(pointer)
}

/// Frees a buffer, once the work that is queued on it is done.
pub fn free_buffer(pointer: *mut f64) -> Result {
    let storage = BUFFERS.lock().remove(&pointer.addr());
    storage
        .map(drop)
        .ok_or_else(|| error!("buffer is {pointer:p}, which is not live from gridgraft_buffer_alloc"))
}
