//! One GPU and its context.

use std::collections::HashMap;
use std::ffi::{CStr, c_int};
use std::marker::PhantomData;
use std::{fmt, ptr};

use cudarc::driver::sys::{self, CUdevice_attribute::*};
use gridgraft_runtime::{Result, profile, threads};
use parking_lot::Mutex;

use super::driver::cu;
use super::memory::driver_is_loaded;
use super::pinned::PinnedRing;
use super::{Module, check_ordinal, device_count};
use crate::memory::Pool;

/// A handle of the driver. Any thread may use one.
#[derive(Clone, Copy)]
pub(super) struct Handle<T>(pub T);
// SAFETY: the driver's calls are thread-safe, and we never read through a handle.
unsafe impl<T> Send for Handle<*mut T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<*mut T> {}

/// A GPU. It is opened at its first use, and stays open until the process ends.
pub struct Device {
    /// The number that the driver gives it.
    pub ordinal: usize,
    /// The compute capability: 90 for `sm_90`.
    pub architecture: u32,
    /// The number of multiprocessors.
    pub multiprocessors: usize,
    name: String,
    pub(super) pool: Pool,
    context: Handle<sys::CUcontext>,
    pub(super) modules: Mutex<HashMap<String, &'static Module>>,
    pub(super) pinned: Mutex<Option<PinnedRing>>,
}

/// Keeps a device's context current on this thread. Dropping it restores the caller's.
pub(super) struct Current(PhantomData<*const ()>);

impl Device {
    /// The GPU with this number.
    pub fn get(ordinal: usize) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&Device>> = Mutex::new(Vec::new());
        check_ordinal(ordinal)?;
        let mut open = OPEN.lock();
        if let Some(device) = open.iter().find(|device| device.ordinal == ordinal) {
            return Ok(device);
        }
        let device = threads::aside(|| Self::open(ordinal));
        let device =
            Box::leak(Box::new(device.map_err(|e| e.about(format_args!("cannot open GPU {ordinal}")))?));
        open.push(device);
        Ok(device)
    }

    fn open(ordinal: usize) -> Result<Self> {
        let (mut device, mut context, mut name) = (0, ptr::null_mut(), [0_u8; 128]);
        // SAFETY: the driver has started, and each pointer is to a local of the stated size.
        unsafe {
            cu!(cuDeviceGet(&mut device, ordinal as c_int))?;
            cu!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, device))?;
            cu!(cuDevicePrimaryCtxRetain(&mut context, device))?;
        }
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: as above.
            unsafe { cu!(cuDeviceGetAttribute(&mut value, which, device)) }.map(|()| value as u32)
        };
        Ok(Self {
            ordinal,
            architecture: 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
            context: Handle(context),
            pool: Pool::new(),
            modules: Mutex::default(),
            pinned: Mutex::default(),
        })
    }

    /// Makes the context current. Every call to the driver about this device comes after this.
    pub(super) fn enter(&'static self) -> Result<Current> {
        device_count()?;
        profile::works_on(self);
        // SAFETY: the context is retained for good, and this is the process that retained it.
        unsafe { cu!(cuCtxPushCurrent_v2(self.context.0)) }?;
        Ok(Current(PhantomData))
    }

    /// Waits for all work on the device, the host's own included.
    pub fn synchronize(&'static self) -> Result {
        let _current = self.enter()?;
        // SAFETY: a context is current.
        unsafe { cu!(cuCtxSynchronize()) }
    }

    /// Waits for the work on the default stream.
    pub fn finish(&'static self) -> Result {
        let _current = self.enter()?;
        // SAFETY: a context is current.
        unsafe { cu!(cuStreamSynchronize(ptr::null_mut())) }
    }
}

impl profile::Accelerator for Device {
    fn wait(&self) {
        // A fault in a kernel stays with its context, so the next call reports it.
        _ = Self::get(self.ordinal).and_then(Self::finish);
    }
}

/// The context that the host has made current on this thread.
pub struct HostContext(PhantomData<*const ()>);

impl HostContext {
    /// The context, if there is one. This does not start the driver.
    pub fn current() -> Option<Self> {
        let mut context = ptr::null_mut();
        // SAFETY: the driver is loaded, and `context` outlives the call. One that has not started fails it.
        let answered = driver_is_loaded() && unsafe { cu!(cuCtxGetCurrent(&mut context)) }.is_ok();
        (answered && !context.is_null()).then_some(Self(PhantomData))
    }

    /// Its GPU.
    pub fn device(&self) -> Result<&'static Device> {
        let mut ordinal = 0;
        // SAFETY: a context is current, and `ordinal` outlives the call.
        unsafe { cu!(cuCtxGetDevice(&mut ordinal)) }?;
        Device::get(ordinal as usize)
    }

    /// Waits for all of its work.
    pub fn synchronize(&self) -> Result {
        // SAFETY: a context is current.
        unsafe { cu!(cuCtxSynchronize()) }
    }

    /// Waits for the work on its default stream.
    pub fn finish(&self) -> Result {
        // SAFETY: a context is current.
        unsafe { cu!(cuStreamSynchronize(ptr::null_mut())) }
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this thread pushed a context in `enter`.
        _ = unsafe { cu!(cuCtxPopCurrent_v2(&mut ptr::null_mut())) };
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "GPU {}, {}, sm_{}", self.ordinal, self.name, self.architecture)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
