//! Device memory: ours, and the host's.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use cudarc::driver::sys::{CUmemorytype, CUpointer_attribute::*};

use super::driver::cu;
use super::{Device, device_count};
use crate::runtime::{Result, profile};

/// An address that a kernel can use.
pub type Address = u64;

/// Device memory that we own. It starts with any content.
#[derive(Debug)]
pub struct DeviceBuffer {
    device: &'static Device,
    address: Address,
    bytes: usize,
}

impl DeviceBuffer {
    /// Takes `bytes` of memory, aligned to 256. This and the drop are slow: keep buffers that recur.
    pub fn new(device: &'static Device, bytes: usize) -> Result<Self> {
        let _current = device.enter()?;
        let mut address = 0;
        // SAFETY: a context is current. The stream-ordered pool is avoided, as it breaks CUDA-aware MPI.
        unsafe { cu!(cuMemAlloc_v2(&mut address, bytes.max(1))) }
            .map_err(|error| error.about(format_args!("cannot get {bytes} bytes of memory on {device}")))?;
        profile::DEVICE_MEMORY.add(bytes);
        Ok(Self { device, address, bytes })
    }

    /// The device that holds it.
    pub fn device(&self) -> &'static Device {
        self.device
    }

    /// The address of its first byte.
    pub fn address(&self) -> Address {
        self.address
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for DeviceBuffer {
    fn drop(&mut self) {
        profile::DEVICE_MEMORY.subtract(self.bytes);
        if let Ok(_current) = self.device.enter() {
            // SAFETY: the allocation is ours. The driver first waits for the kernels that may use it.
            _ = unsafe { cu!(cuMemFree_v2(self.address)) };
        }
    }
}

impl Device {
    /// Queues a copy within the device.
    ///
    /// # Safety
    /// Both ranges are valid on this device, and they do not overlap.
    pub unsafe fn copy(&self, target: Address, source: Address, bytes: usize) -> Result {
        let _current = self.enter()?;
        // SAFETY: the caller's contract.
        unsafe { cu!(cuMemcpyDtoDAsync_v2(target, source, bytes, ptr::null_mut())) }
    }

    /// Queues the zeroing of a range.
    ///
    /// # Safety
    /// The range is valid on this device.
    pub unsafe fn zero(&self, target: Address, bytes: usize) -> Result {
        let _current = self.enter()?;
        // SAFETY: the caller's contract.
        unsafe { cu!(cuMemsetD8Async(target, 0, bytes, ptr::null_mut())) }
    }
}

/// The kind of memory that one of the host's pointers points to.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// Memory of the CPU, pinned or not.
    Host,
    /// Memory that both the CPU and this GPU can use.
    Managed(&'static Device),
    /// Memory that only this GPU can use.
    Device(&'static Device),
}

impl Place {
    /// Asks the driver about `pointer`, if anything in the process has started it. Nothing is read.
    pub fn of<T>(pointer: *const T) -> Result<Self> {
        if !driver_is_loaded() {
            return Ok(Self::Host);
        }
        let (mut kind, mut managed, mut ordinal): (c_uint, c_uint, c_int) = (0, 0, 0);
        let mut questions = [
            CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            CU_POINTER_ATTRIBUTE_IS_MANAGED,
            CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        ];
        let mut answers: [*mut c_void; 3] =
            [(&raw mut kind).cast(), (&raw mut managed).cast(), (&raw mut ordinal).cast()];
        // SAFETY: each answer goes to a local of its documented type. A driver that has not been
        // started fails the call, and then there is no device memory.
        let known = unsafe {
            cu!(cuPointerGetAttributes(3, questions.as_mut_ptr(), answers.as_mut_ptr(), pointer as Address))
        };
        if known.is_err() || (managed == 0 && kind != CUmemorytype::CU_MEMORYTYPE_DEVICE as c_uint) {
            return Ok(Self::Host);
        }
        let device = Device::get(usize::try_from(ordinal).unwrap_or(0) % device_count()?)?;
        Ok(if managed == 0 { Self::Device(device) } else { Self::Managed(device) })
    }
}

/// Whether the driver's library is in the process. The loader is asked only after it has loaded more.
pub(super) fn driver_is_loaded() -> bool {
    static LOADED: AtomicBool = AtomicBool::new(false);
    static LOADS_SEEN: AtomicU64 = AtomicU64::new(0);

    unsafe extern "C" fn read_loads(info: *mut libc::dl_phdr_info, _: usize, loads: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, and `loads` is the local below.
        unsafe { *loads.cast::<u64>() = (*info).dlpi_adds };
        1
    }

    if !LOADED.load(Relaxed) {
        let mut loads = 0_u64;
        // SAFETY: the callback writes one `u64`, and `RTLD_NOLOAD` runs no code.
        unsafe {
            libc::dl_iterate_phdr(Some(read_loads), (&raw mut loads).cast());
            if LOADS_SEEN.load(Relaxed) != loads {
                let handle = libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
                LOADED.fetch_or(!handle.is_null(), Relaxed);
                LOADS_SEEN.store(loads, Relaxed);
            }
        }
    }
    LOADED.load(Relaxed)
}
