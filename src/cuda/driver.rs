//! Loading the CUDA driver, and turning its statuses into errors.

use std::ffi::c_int;
use std::path::Path;
use std::sync::OnceLock;

use cudarc::driver::sys;

use crate::runtime::{Result, fork};
use crate::{ensure, error};

/// Calls a function of the driver. The caller supplies the `unsafe` and its reason.
macro_rules! cu {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::driver::check(stringify!($function), cudarc::driver::sys::$function($($argument),*))
    };
}
pub(super) use cu;

pub(super) fn check(function: &str, status: sys::CUresult) -> Result {
    ensure!(status == sys::CUresult::CUDA_SUCCESS, "{function} failed with {status:?}");
    Ok(())
}

/// The number of GPUs, which may be 0. It is an error to ask in the child of a process that has.
fn start() -> Result<usize> {
    static STARTED: OnceLock<Result<(usize, usize)>> = OnceLock::new();
    let (count, generation) = STARTED.get_or_init(|| Ok((load()?, fork::generation()))).clone()?;
    ensure!(generation == fork::generation(), "CUDA was started before a fork, so this child cannot use it");
    Ok(count)
}

fn load() -> Result<usize> {
    // SAFETY: loading NVIDIA's library runs only its own initialisers.
    ensure!(unsafe { sys::is_culib_present() }, "the NVIDIA driver (libcuda.so.1) was not found");
    let mut count = 0;
    // SAFETY: the library is present, and `count` outlives the call.
    unsafe {
        match sys::cuInit(0) {
            sys::CUresult::CUDA_ERROR_NO_DEVICE => {}
            status => check("cuInit", status).and_then(|()| cu!(cuDeviceGetCount(&mut count)))?,
        }
    }
    Ok(count as usize)
}

/// The number of GPUs, which is at least 1.
pub fn device_count() -> Result<usize> {
    Some(start()?).filter(|&count| count > 0).ok_or_else(|| error!("the NVIDIA driver sees no GPU"))
}

/// Whether there seems to be a GPU for this process, usable or not.
pub fn has_hardware() -> bool {
    start().map_or_else(|_| Path::new("/dev/nvidiactl").exists(), |count| count > 0)
}

/// The newest CUDA that the driver supports, as major and minor version.
pub fn driver_version() -> Result<(c_int, c_int)> {
    start()?;
    let mut version = 0;
    // SAFETY: the driver has started, and `version` outlives the call.
    unsafe { cu!(cuDriverGetVersion(&mut version)) }?;
    Ok((version / 1000, version % 1000 / 10))
}
