//! The first GPU, through its primary context, as a host that uses the CUDA runtime has it.

use std::mem::{self, ManuallyDrop};

use gridgraft_engine::cuda::{Address, Device, DeviceBuffer};

use crate::Result;

pub fn device() -> Result<&'static Device> {
    Ok(Device::get(0)?)
}

/// Makes the context current for good.
pub fn open() -> Result {
    Ok(device()?.enter().map(mem::forget)?)
}

/// Copies `bytes` to new device memory, which is never freed.
pub fn upload(bytes: &[u8]) -> Result<Address> {
    let address = ManuallyDrop::new(DeviceBuffer::new(device()?, bytes.len())?).address();
    // SAFETY: the allocation has room for the copy.
    unsafe { device()?.upload([(bytes, address)]) }?;
    synchronize().map(|()| address)
}

/// A function that copies `bytes` within the device, and waits.
pub fn copier(bytes: usize) -> Result<impl FnMut() -> Result> {
    let values = crate::host::noise(bytes / size_of::<f64>());
    let (target, source) = (upload(bytemuck::cast_slice(&values))?, upload(bytemuck::cast_slice(&values))?);
    Ok(move || {
        // SAFETY: both allocations have this size.
        unsafe { device()?.copy(target, source, bytes) }?;
        synchronize()
    })
}

pub fn synchronize() -> Result {
    Ok(device()?.synchronize()?)
}
