//! The first GPU, through its primary context, as a host that uses the CUDA runtime has it.

use cudarc::driver::{result, sys};

use crate::Result;

/// Makes the context current.
pub fn open() -> Result {
    let device = first_device()?;
    // SAFETY: the driver has given us this device, and the context is never released.
    Ok(unsafe { result::ctx::set_current(result::primary_ctx::retain(device)?) }?)
}

fn first_device() -> Result<sys::CUdevice> {
    // SAFETY: loading NVIDIA's library runs only its own initialisers.
    if !unsafe { sys::is_culib_present() } {
        return Err("the NVIDIA driver (libcuda.so.1) was not found".into());
    }
    result::init()
        .and_then(|()| result::device::get(0))
        .map_err(|cause| format!("no GPU: {:?}", cause.0).into())
}

pub fn name() -> Result<String> {
    Ok(result::device::get_name(first_device()?)?)
}

/// Copies `bytes` to new device memory.
pub fn upload(bytes: &[u8]) -> Result<sys::CUdeviceptr> {
    // SAFETY: the allocation has room for the copy.
    unsafe {
        let address = result::malloc_sync(bytes.len().max(1))?;
        result::memcpy_htod_sync(address, bytes)?;
        Ok(address)
    }
}

/// A function that copies `bytes` within the device, and waits.
pub fn copier(bytes: usize) -> Result<impl FnMut() -> Result> {
    let values = crate::host::noise(bytes / size_of::<f64>());
    let (target, source) = (upload(bytemuck::cast_slice(&values))?, upload(bytemuck::cast_slice(&values))?);
    Ok(move || {
        // SAFETY: both allocations have this size, and are never freed.
        unsafe { result::memcpy_dtod_async(target, source, bytes, std::ptr::null_mut()) }?;
        synchronize()
    })
}

pub fn synchronize() -> Result {
    Ok(result::ctx::synchronize()?)
}
