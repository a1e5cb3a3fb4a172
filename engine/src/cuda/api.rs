//! The functions of the CUDA driver that we call, as `cuda.h` declares them.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use libloading::os::unix::Library;

use super::Address;

/// A `CUresult`. It is no enum, because a driver may return values that are newer than any list.
pub type Status = c_uint;

pub const SUCCESS: Status = 0;

/// A context, module, function, stream or event. Any thread may use one.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Handle(usize);

/// No handle, and also the legacy default stream.
pub const NULL: Handle = Handle(0);

/// A `CUlaunchConfig`.
#[repr(C)]
pub struct Launch<'a> {
    pub blocks: [c_uint; 3],
    pub threads: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: Handle,
    pub attribute: &'a LaunchAttribute,
    pub attribute_count: c_uint,
}

/// A `CUlaunchAttribute`: its number, padding, and a union of 64 bytes.
#[repr(C, align(8))]
pub struct LaunchAttribute(pub c_uint, pub c_uint, pub [c_int; 16]);

/// A `CUDA_MEMCPY2D`: its source, its target, the bytes in a row, and the number of rows.
#[repr(C)]
pub struct RowCopy(pub Rows, pub Rows, pub usize, pub usize);

/// One end of that.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rows {
    offset: [usize; 2],
    kind: c_uint,
    host: usize,
    first: Address,
    array: Handle,
    pitch: usize,
}

impl Rows {
    /// Rows that start `pitch` bytes apart, in memory of any kind.
    pub fn new(first: Address, pitch: usize) -> Self {
        const UNIFIED: c_uint = 4;
        Self { offset: [0; 2], kind: UNIFIED, host: 0, first, array: NULL, pitch }
    }

    /// Where the row of this number starts.
    pub fn row(self, number: usize) -> Address {
        self.first + (number * self.pitch) as Address
    }
}

macro_rules! declare {
    ($($function:ident($($type:ty),*);)*) => {
        /// Each function, if the driver has it.
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $function: Option<unsafe extern "C" fn($($type),*) -> Status>),*
        }

        fn resolve(library: &Library) -> Api {
            // SAFETY: the signatures are those of the header.
            unsafe { Api { $($function: library.get(stringify!($function)).ok().map(|found| *found)),* } }
        }
    };
}

declare! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorName(Status, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_uint, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(*mut Handle);
    cuCtxGetCurrent(*mut Handle);
    cuCtxGetDevice(*mut c_int);
    cuCtxSynchronize();
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamSynchronize(Handle);
    cuStreamWaitEvent(Handle, Handle, c_uint);
    cuEventCreate(*mut Handle, c_uint);
    cuEventRecord(Handle, Handle);
    cuEventQuery(Handle);
    cuEventSynchronize(Handle);
    cuMemAlloc_v2(*mut Address, usize);
    cuMemFree_v2(Address);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemcpyAsync(Address, Address, usize, Handle);
    cuMemcpy2DAsync_v2(*const RowCopy, Handle);
    cuMemsetD8Async(Address, u8, usize, Handle);
    cuPointerGetAttributes(c_uint, *mut c_uint, *mut *mut c_void, Address);
    cuModuleLoadData(*mut Handle, *const c_void);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuFuncSetAttribute(Handle, c_uint, c_int);
    cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void, *mut *mut c_void
    );
    cuLaunchKernelEx(*const Launch, Handle, *mut *mut c_void, *mut *mut c_void);
}

/// The functions, once [`load`] has found the driver.
pub static API: OnceLock<Api> = OnceLock::new();

/// Opens the driver's library for good, with these flags of `dlopen`. Says whether it is there.
pub fn load(flags: c_int) -> bool {
    // SAFETY: loading NVIDIA's library runs only its own initialisers.
    let library = unsafe { Library::open(Some("libcuda.so.1"), libc::RTLD_LAZY | flags) };
    library.map(|library| _ = API.set(resolve(&ManuallyDrop::new(library)))).is_ok()
}
