//! Loading kernels and starting them.

use std::ffi::{CStr, c_void};
use std::ptr;

use cudarc::driver::sys;
use gridgraft_runtime::{Result, error, threads};

use super::device::Handle;
use super::driver::cu;
use super::{Device, Program, cache, device_count};

/// A compiled [`Program`], loaded on one device for good.
pub struct Module {
    device: &'static Device,
    handle: Handle<sys::CUmodule>,
    /// The driver may load a kernel only when it is first used.
    _cubin: Vec<u8>,
}

/// An `extern "C" __global__` function that takes one struct by value.
#[derive(Clone, Copy)]
pub struct Kernel {
    device: &'static Device,
    handle: Handle<sys::CUfunction>,
    shared_bytes: u32,
    overlaps: bool,
}

/// The source that a kernel needs for [`Kernel::overlapping`].
pub const OVERLAP: &str = include_str!("kernels/overlap.cuh");

impl Device {
    /// The program called `name`. Only the first use on a device calls `program` to print it.
    pub fn module(
        &'static self,
        name: &str,
        program: impl FnOnce() -> Program + Send,
    ) -> Result<&'static Module> {
        device_count()?;
        let mut modules = self.modules.lock();
        if let Some(module) = modules.get(name) {
            return Ok(module);
        }
        let module = threads::aside(|| {
            let program = program();
            // A cached file that the driver refuses is as good as none.
            let cached = cache::find(&program, self.architecture).and_then(|cubin| self.load(cubin).ok());
            cached.map_or_else(|| self.load(cache::renew(&program, self.architecture)?), Ok)
        })?;
        Ok(modules.entry(name.to_owned()).or_insert(Box::leak(Box::new(module))))
    }

    fn load(&'static self, cubin: Vec<u8>) -> Result<Module> {
        let _current = self.enter()?;
        let mut handle = ptr::null_mut();
        // SAFETY: the bytes are a whole CUBIN, and the module keeps them.
        unsafe { cu!(cuModuleLoadData(&mut handle, cubin.as_ptr().cast())) }?;
        Ok(Module { device: self, handle: Handle(handle), _cubin: cubin })
    }
}

impl Module {
    /// The kernel of this name.
    pub fn kernel(&self, name: &CStr) -> Result<Kernel> {
        let _current = self.device.enter()?;
        let mut handle = ptr::null_mut();
        // SAFETY: the module is loaded in the current context.
        unsafe { cu!(cuModuleGetFunction(&mut handle, self.handle.0, name.as_ptr())) }?;
        Ok(Kernel { device: self.device, handle: Handle(handle), shared_bytes: 0, overlaps: false })
    }
}

impl Kernel {
    /// The same kernel, with this much dynamic shared memory for each thread block.
    pub fn with_shared(self, bytes: usize) -> Result<Self> {
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let _current = self.device.enter()?;
        // SAFETY: the function is loaded in the current context.
        unsafe { cu!(cuFuncSetAttribute(self.handle.0, limit, bytes as i32)) }?;
        Ok(Self { shared_bytes: bytes as u32, ..self })
    }

    /// The same kernel, free to start before the one ahead of it has ended, on a GPU that can do so.
    ///
    /// # Safety
    /// It calls `await_earlier_kernels` before it touches global memory.
    pub unsafe fn overlapping(self) -> Self {
        Self { overlaps: self.device.architecture >= 90, ..self }
    }

    /// Queues the kernel on the default stream. An empty grid does nothing.
    ///
    /// # Safety
    /// `A` has the layout of the kernel's parameter, and the memory that the kernel will touch is
    /// valid on this device until it has run.
    pub unsafe fn launch<A>(&self, blocks: [usize; 3], threads: [usize; 3], arguments: &A) -> Result {
        if blocks.contains(&0) {
            return Ok(());
        }
        let narrow =
            |[x, y, z]: [usize; 3]| Some([x.try_into().ok()?, y.try_into().ok()?, z.try_into().ok()?]);
        let ([x, y, z], [i, j, k]) = narrow(blocks)
            .zip(narrow(threads))
            .ok_or_else(|| error!("a grid of {blocks:?} blocks is too large"))?;
        let mut parameters = [ptr::from_ref(arguments).cast_mut().cast::<c_void>()];
        let (parameters, stream, extra) = (parameters.as_mut_ptr(), ptr::null_mut(), ptr::null_mut());
        let _current = self.device.enter()?;
        if !self.overlaps {
            // SAFETY: the caller's contract. The driver copies the parameter before it returns.
            return unsafe {
                cu!(cuLaunchKernel(
                    self.handle.0,
                    x,
                    y,
                    z,
                    i,
                    j,
                    k,
                    self.shared_bytes,
                    stream,
                    parameters,
                    extra
                ))
            };
        }
        let mut overlap = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { programmaticStreamSerializationAllowed: 1 },
        };
        let configuration = sys::CUlaunchConfig {
            gridDimX: x,
            gridDimY: y,
            gridDimZ: z,
            blockDimX: i,
            blockDimY: j,
            blockDimZ: k,
            sharedMemBytes: self.shared_bytes,
            hStream: stream,
            attrs: &mut overlap,
            numAttrs: 1,
        };
        // SAFETY: as above. Every driver that knows such a GPU has this function.
        unsafe { cu!(cuLaunchKernelEx(&configuration, self.handle.0, parameters, extra)) }
    }
}
