//! One GPU and its context.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::OnceLock;

use cudarc::driver::sys::CUcontext;
use gridgraft_runtime::{Error, ErrorKind, Result, profile, threads};
use parking_lot::Mutex;

use super::api::{DEFAULT_STREAM, Handle, loaded_driver};
use super::driver::cu;
use super::launch::Slot;
use super::{Model, check_ordinal, device_count};
use crate::memory::Pool;

/// A GPU. It is opened at its first use, and stays open until the process ends.
pub struct Device {
    model: Model,
    pub(super) pool: Pool,
    context: Handle<CUcontext>,
    pub(super) modules: Mutex<HashMap<String, &'static Slot>>,
    /// Why its arrays can no longer be trusted.
    fault: OnceLock<Error>,
}

/// Keeps a device's context current on this thread. Dropping it restores the caller's.
pub struct Current {
    was_pushed: bool,
    this_thread: PhantomData<*const ()>,
}

impl Device {
    /// The GPU with this number.
    pub fn get(ordinal: usize) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&Device>> = Mutex::new(Vec::new());
        check_ordinal(ordinal)?;
        let mut open = OPEN.lock();
        if let Some(device) = open.iter().find(|device| device.ordinal == ordinal) {
            return Ok(device);
        }
        let device = threads::on_large_stack(|| Self::open(ordinal));
        let device =
            Box::leak(Box::new(device.map_err(|e| e.about(format_args!("cannot open GPU {ordinal}")))?));
        open.push(device);
        Ok(device)
    }

    fn open(ordinal: usize) -> Result<Self> {
        let model = Model::of(ordinal)?;
        let mut context = Handle::NULL;
        // SAFETY: the driver has started, and the pointer is to a local.
        unsafe { cu!(cuDevicePrimaryCtxRetain(&mut context, model.handle)) }?;
        Ok(Self { model, pool: Pool::new(), context, modules: Mutex::default(), fault: OnceLock::new() })
    }

    /// Makes the context current. Every call to the driver about this device comes after this.
    pub fn enter(&'static self) -> Result<Current> {
        device_count()?;
        if let Some(fault) = self.fault.get() {
            return Err(fault.clone());
        }
        profile::works_on(self);
        // A host that uses the CUDA runtime has it current already, and asking is cheaper than pushing.
        let was_pushed = current_context() != Some(self.context);
        if was_pushed {
            // SAFETY: the context is retained for good, and this is the process that retained it.
            unsafe { cu!(cuCtxPushCurrent_v2(self.context)) }?;
        }
        Ok(Current { was_pushed, this_thread: PhantomData })
    }

    /// Takes the results of the launches of one operation that changes its arrays in place.
    ///
    /// Work that fails before it has begun may be done again elsewhere. Work that fails half-way may not, so every
    /// later call on this GPU then fails too.
    pub fn launch_whole(&self, launches: impl IntoIterator<Item = Result>) -> Result {
        let mut launches = launches.into_iter();
        launches.next().transpose()?;
        let give_up = |error: Error| {
            let fault = error.about("the GPU failed half-way").with_kind(ErrorKind::DeviceFault);
            self.fault.get_or_init(|| fault).clone()
        };
        launches.try_for_each(|launch| launch.map_err(give_up))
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
        unsafe { cu!(cuStreamSynchronize(DEFAULT_STREAM)) }
    }
}

impl Deref for Device {
    type Target = Model;

    fn deref(&self) -> &Model {
        &self.model
    }
}

impl profile::Accelerator for Device {
    fn wait(&self) {
        // A fault in a kernel stays with its context, so the next call reports it.
        _ = Self::get(self.ordinal).and_then(Self::finish);
    }
}

fn current_context() -> Option<Handle<CUcontext>> {
    let mut context = Handle::NULL;
    // SAFETY: `context` outlives the call. A driver that has not started fails it.
    unsafe { cu!(cuCtxGetCurrent(&mut context)) }.ok()?;
    (context != Handle::NULL).then_some(context)
}

/// The context that the host has made current on this thread.
pub struct HostContext(PhantomData<*const ()>);

impl HostContext {
    /// The context, if there is one. This does not start the driver.
    pub fn current() -> Option<Self> {
        loaded_driver()?;
        current_context().map(|_| Self(PhantomData))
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
        unsafe { cu!(cuStreamSynchronize(DEFAULT_STREAM)) }
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        if self.was_pushed {
            // SAFETY: this thread pushed a context in `enter`.
            _ = unsafe { cu!(cuCtxPopCurrent_v2(&mut { Handle::NULL })) };
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.model.fmt(formatter)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
