//! Loading the CUDA driver, and turning its statuses into errors.

use std::ffi::{CStr, c_int};
use std::path::Path;
use std::ptr;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};
use gridgraft_runtime::{Error, Result, ensure, error, fork, threads};

/// Calls a function of the driver. The caller supplies the `unsafe` and its reason.
macro_rules! cu {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::driver::check(stringify!($function), cudarc::driver::sys::$function($($argument),*))
    };
}
pub(super) use cu;

#[inline]
pub(super) fn check(function: &str, status: CUresult) -> Result {
    if status == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(function, status)) }
}

/// The driver names the status, as it may be newer than our list.
#[cold]
fn failure(function: &str, status: CUresult) -> Error {
    // Once it has shut down, it names nothing.
    if status == CUresult::CUDA_ERROR_DEINITIALIZED {
        return error!(
            "{function} failed with {status:?}: the process is ending, and the driver has shut down"
        );
    }
    let mut name = ptr::null();
    // SAFETY: the driver leaves `name` null, or points it at a static string.
    let name = unsafe {
        sys::cuGetErrorName(status, &mut name);
        name.as_ref().map(|_| CStr::from_ptr(name).to_string_lossy())
    };
    let advice = match status as u32 {
        34 => ": the libcuda.so on LD_LIBRARY_PATH is the toolkit's stub, so take its folder off the path",
        46 => ": another process has the GPU to itself, so look at the compute mode in nvidia-smi",
        803 => ": the driver's library and its kernel module have different versions",
        _ => "",
    };
    error!(
        "{function} failed with {}{advice}",
        name.unwrap_or_else(|| format!("status {}", status as u32).into())
    )
}

/// What the first look at the driver found.
enum Driver {
    /// There is none, or only the toolkit's stub.
    Absent(Error),
    /// There is one, but it does not start.
    Broken(Error),
    Started {
        devices: usize,
        generation: usize,
    },
}

fn driver() -> &'static Driver {
    static DRIVER: OnceLock<Driver> = OnceLock::new();
    DRIVER.get_or_init(|| {
        threads::aside(start)
            .unwrap_or_else(|error| Driver::Broken(error.about("the NVIDIA driver does not start")))
    })
}

fn start() -> Result<Driver> {
    // SAFETY: loading NVIDIA's library runs only its own initialisers.
    if !unsafe { sys::is_culib_present() } {
        return Ok(Driver::Absent(error!("the NVIDIA driver (libcuda.so.1) was not found")));
    }
    let mut devices = 0;
    // SAFETY: the library is present, and `devices` outlives the call.
    unsafe {
        for name in ["cuInit", "cuGetErrorName", "cuDevicePrimaryCtxRetain", "cuPointerGetAttributes"] {
            ensure!(sys::culib().get::<fn()>(name).is_ok(), "its library has no {name}");
        }
        match sys::cuInit(0) {
            CUresult::CUDA_ERROR_NO_DEVICE => {}
            stub @ CUresult::CUDA_ERROR_STUB_LIBRARY => return Ok(Driver::Absent(failure("cuInit", stub))),
            status => check("cuInit", status).and_then(|()| cu!(cuDeviceGetCount(&mut devices)))?,
        }
    }
    Ok(Driver::Started { devices: devices as usize, generation: fork::generation() })
}

/// The number of GPUs, which is at least 1. It is an error to ask in the child of a process that has.
pub fn device_count() -> Result<usize> {
    match *driver() {
        Driver::Absent(ref error) | Driver::Broken(ref error) => Err(error.clone()),
        Driver::Started { devices, generation } => {
            ensure!(devices > 0, "the NVIDIA driver sees no GPU");
            ensure!(
                generation == fork::generation(),
                "CUDA was started before a fork, so this child cannot use it"
            );
            Ok(devices)
        }
    }
}

/// Checks that there is a GPU with this number.
pub fn check_ordinal(ordinal: usize) -> Result {
    let count = device_count()?;
    ensure!(ordinal < count, "there is no GPU {ordinal}: the driver sees {count}, numbered from 0");
    Ok(())
}

/// Whether there seems to be a GPU for this process, usable or not.
pub fn has_hardware() -> bool {
    match *driver() {
        Driver::Absent(_) => Path::new("/dev/nvidiactl").exists(),
        Driver::Broken(_) => true,
        Driver::Started { devices, .. } => devices > 0,
    }
}

/// The newest CUDA that the driver supports, as major and minor version.
pub fn driver_version() -> Result<(c_int, c_int)> {
    if let Driver::Absent(error) | Driver::Broken(error) = driver() {
        return Err(error.clone());
    }
    let mut version = 0;
    // SAFETY: the driver has started, and `version` outlives the call.
    unsafe { cu!(cuDriverGetVersion(&mut version)) }?;
    Ok((version / 1000, version % 1000 / 10))
}
