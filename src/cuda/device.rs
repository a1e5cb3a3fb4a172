//! One GPU and its context.

use std::collections::HashMap;
use std::ffi::{CStr, c_int};
use std::marker::PhantomData;
use std::{fmt, ptr};

use cudarc::driver::sys::{self, CUdevice_attribute::*};
use parking_lot::Mutex;

use super::driver::cu;
use super::slabs::Slabs;
use super::{Module, check_ordinal, device_count};
use crate::runtime::{Result, profile, threads};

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
    context: Handle<sys::CUcontext>,
    pub(super) modules: Mutex<HashMap<String, &'static Module>>,
    pub(super) slabs: Mutex<Option<Slabs>>,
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
            modules: Mutex::default(),
            slabs: Mutex::default(),
        })
    }

    /// Makes the context current. Every call to the driver about this device comes after this.
    pub(super) fn enter(&self) -> Result<Current> {
        device_count()?;
        profile::works_on(self.ordinal);
        // SAFETY: the context is retained for good, and this is the process that retained it.
        unsafe { cu!(cuCtxPushCurrent_v2(self.context.0)) }?;
        Ok(Current(PhantomData))
    }

    /// Waits for all work on the device, the host's own included.
    pub fn synchronize(&self) -> Result {
        let _current = self.enter()?;
        // SAFETY: a context is current.
        unsafe { cu!(cuCtxSynchronize()) }
    }

    /// Waits for the work on the default stream.
    pub fn finish(&self) -> Result {
        let _current = self.enter()?;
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
