//! Loading kernels and starting them.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr;

use cudarc::driver::sys::{
    CUfunction, CUfunction_attribute, CUlaunchAttribute, CUlaunchAttributeID, CUlaunchAttributeValue,
    CUlaunchConfig, CUmodule,
};
use gridgraft_runtime::{Result, error, threads};
use parking_lot::Mutex;

use super::api::{DEFAULT_STREAM, Handle};
use super::driver::cu;
use super::{Device, Parameter, Program, cache, device_count};

const SHARED_LIMIT: CUfunction_attribute =
    CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

/// A compiled [`Program`], loaded on one device for good.
pub struct Module {
    device: &'static Device,
    handle: Handle<CUmodule>,
    /// The kernels that have been asked for.
    functions: Mutex<Vec<&'static Function>>,
    /// The driver may load a kernel only when it is first used.
    _cubin: Vec<u8>,
}

/// The place of one program on a device. A thread that compiles it holds up only those that need the same one.
#[derive(Default)]
pub(super) struct Slot(Mutex<Option<&'static Module>>);

impl Slot {
    fn get_or_load(&self, load: impl FnOnce() -> Result<Module>) -> Result<&'static Module> {
        let mut loaded = self.0.lock();
        match *loaded {
            Some(module) => Ok(module),
            None => Ok(loaded.insert(Box::leak(Box::new(load()?)))),
        }
    }
}

/// What the driver has told us of a kernel, and we it.
struct Function {
    name: CString,
    device: &'static Device,
    handle: Handle<CUfunction>,
    /// The dynamic shared memory that a launch may ask for. It only grows, as threads share it.
    shared_limit: Mutex<usize>,
}

/// An `extern "C" __global__` function that takes one struct by value.
#[derive(Clone, Copy)]
pub struct Kernel {
    function: &'static Function,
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
        self.slot(name).get_or_load(|| threads::on_large_stack(|| self.obtain(&program())))
    }

    /// Loads programs ahead of their use. Those that the cache lacks are compiled side by side.
    pub fn load_all(&'static self, programs: &[Program]) -> Result {
        let outcome = Mutex::new(Ok(()));
        threads::for_each(programs, |program| {
            if let Err(error) = self.slot(&program.name).get_or_load(|| self.obtain(program)) {
                *outcome.lock() = Err(error);
            }
        });
        outcome.into_inner()
    }

    /// Whether the program called `name` is loaded.
    pub(super) fn has_module(&self, name: &str) -> bool {
        self.slot(name).0.lock().is_some()
    }

    fn slot(&self, name: &str) -> &'static Slot {
        let mut slots = self.modules.lock();
        let known = slots.get(name).copied();
        known.unwrap_or_else(|| slots.entry(name.to_owned()).or_insert(Box::leak(Box::default())))
    }

    fn obtain(&'static self, program: &Program) -> Result<Module> {
        // A cached file that the driver refuses is as good as none.
        let cached = cache::find(program, self.architecture).and_then(|cubin| self.load(cubin).ok());
        cached.map_or_else(|| self.load(cache::renew(program, self.architecture)?), Ok)
    }

    fn load(&'static self, cubin: Vec<u8>) -> Result<Module> {
        let _current = self.enter()?;
        let mut handle = Handle::NULL;
        // SAFETY: the bytes are a whole CUBIN, and the module keeps them.
        unsafe { cu!(cuModuleLoadData(&mut handle, cubin.as_ptr().cast())) }?;
        Ok(Module { device: self, handle, functions: Mutex::default(), _cubin: cubin })
    }
}

impl Module {
    /// The kernel of this name. Only the first use asks the driver.
    pub fn kernel(&self, name: &CStr) -> Result<Kernel> {
        let kernel = |function| Kernel { function, shared_bytes: 0, overlaps: false };
        let mut functions = self.functions.lock();
        if let Some(function) = functions.iter().find(|function| *function.name == *name) {
            return Ok(kernel(function));
        }
        let _current = self.device.enter()?;
        let mut handle = Handle::NULL;
        // SAFETY: the module is loaded in the current context.
        unsafe { cu!(cuModuleGetFunction(&mut handle, self.handle, name.as_ptr())) }?;
        let function =
            Function { name: name.into(), device: self.device, handle, shared_limit: Mutex::new(0) };
        let function = Box::leak(Box::new(function));
        functions.push(function);
        Ok(kernel(function))
    }
}

impl Kernel {
    /// This kernel, with so much dynamic shared memory for each thread block.
    pub fn with_shared(self, bytes: usize) -> Result<Self> {
        let Function { device, handle, shared_limit, .. } = self.function;
        let mut limit = shared_limit.lock();
        if bytes > *limit {
            let _current = device.enter()?;
            // SAFETY: the function is loaded in the current context.
            unsafe { cu!(cuFuncSetAttribute(*handle, SHARED_LIMIT, bytes as c_int)) }?;
            *limit = bytes;
        }
        Ok(Self { shared_bytes: bytes as u32, ..self })
    }

    /// This kernel, free to start before the one ahead of it has ended, on a GPU that can do so.
    ///
    /// # Safety
    /// It calls `await_earlier_kernels` before it touches global memory.
    pub unsafe fn overlapping(self) -> Self {
        Self { overlaps: self.function.device.architecture >= 90, ..self }
    }

    /// Queues the kernel on the default stream. An empty grid does nothing.
    ///
    /// # Safety
    /// `arguments` is the struct that the kernel takes, and the memory that the kernel will touch is
    /// valid on this device until it has run.
    pub unsafe fn launch(
        &self,
        blocks: [usize; 3],
        threads: [usize; 3],
        arguments: &impl Parameter,
    ) -> Result {
        if blocks.contains(&0) {
            return Ok(());
        }
        let narrow =
            |[x, y, z]: [usize; 3]| Some([x.try_into().ok()?, y.try_into().ok()?, z.try_into().ok()?]);
        let ([x, y, z], [i, j, k]) = narrow(blocks)
            .zip(narrow(threads))
            .ok_or_else(|| error!("a grid of {blocks:?} blocks is too large"))?;
        let mut parameters = [ptr::from_ref(arguments).cast_mut().cast::<c_void>()];
        let (parameters, extra) = (parameters.as_mut_ptr(), ptr::null_mut());
        let Self { function: &Function { device, handle, .. }, shared_bytes, overlaps } = *self;
        let _current = device.enter()?;
        if overlaps {
            let mut value = CUlaunchAttributeValue { pad: [0; _] };
            value.programmaticStreamSerializationAllowed = 1;
            let id = CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
            let mut may_overlap = CUlaunchAttribute { id, pad: [0; _], value };
            let launch = CUlaunchConfig {
                gridDimX: x,
                gridDimY: y,
                gridDimZ: z,
                blockDimX: i,
                blockDimY: j,
                blockDimZ: k,
                sharedMemBytes: shared_bytes,
                hStream: DEFAULT_STREAM.0,
                attrs: &mut may_overlap,
                numAttrs: 1,
            };
            // SAFETY: the caller vouches for the parameter, which the driver copies before it returns.
            unsafe { cu!(cuLaunchKernelEx(&launch, handle, parameters, extra)) }
        } else {
            let stream = DEFAULT_STREAM;
            // SAFETY: the caller vouches for the parameter, which the driver copies before it returns.
            unsafe { cu!(cuLaunchKernel(handle, x, y, z, i, j, k, shared_bytes, stream, parameters, extra)) }
        }
    }
}
