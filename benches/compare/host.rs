//! What a workload is, and what it can ask for: symbols, arrays and calls.
//!
//! A process times one workload at one size and ends, so nothing is freed.

use std::ffi::c_void;
use std::fmt;
use std::path::Path;

use bytemuck::Pod;
use libloading::Library;

use crate::{Result, gpu};

/// Three extents. Their meaning is the workload's.
pub type Size = [usize; 3];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Cpu,
    Cuda,
}

impl Backend {
    /// The name that `GRIDGRAFT_BACKEND` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
        }
    }
}

/// One row of the table for each size.
pub struct Workload {
    /// `system/work`, in lower case.
    pub name: String,
    pub cpu_sizes: &'static [Size],
    pub gpu_sizes: &'static [Size],
    pub prepare: Box<Prepare>,
}

/// Looks up the symbols, then makes the arrays. None of this is timed.
pub type Prepare = dyn Fn(&Host, Size) -> Result<Work>;

impl Workload {
    pub fn sizes(&self, backend: Backend) -> &'static [Size] {
        if backend == Backend::Cpu { self.cpu_sizes } else { self.gpu_sizes }
    }
}

/// What is timed.
pub struct Work {
    /// The points that one repetition covers.
    pub points: usize,
    /// The least that one repetition must read and write, or 0 if memory is not its limit.
    pub bytes: usize,
    /// Makes the calls of one repetition. It need not wait for the GPU.
    pub repeat: Box<dyn FnMut()>,
}

/// The stand-in for a simulation code, linked to one library.
pub struct Host {
    pub backend: Backend,
    library: Library,
}

/// The error of a library that lacks a workload's symbol. It gets no figure.
#[derive(Debug)]
pub struct MissingSymbol;

impl Host {
    pub fn load(path: &Path, backend: Backend) -> Result<Self> {
        // SAFETY: the user has asked us to run this library.
        let library = unsafe { Library::new(path) }.map_err(|cause| format!("{cause:?}"))?;
        Ok(Self { backend, library })
    }

    /// The address of a function, for [`call!`].
    pub fn symbol(&self, name: &str) -> Result<*const c_void> {
        // SAFETY: only the address is taken.
        Ok(*unsafe { self.library.get::<*const c_void>(name) }.map_err(|_| MissingSymbol)?)
    }

    /// An array in the back end's own memory.
    pub fn array<T: Pod>(&self, values: Vec<T>) -> Result<*mut T> {
        match self.backend {
            Backend::Cpu => Ok(host_array(values)),
            Backend::Cuda => Ok(gpu::upload(bytemuck::cast_slice(&values))? as *mut T),
        }
    }
}

/// An array in host memory, on either back end.
pub fn host_array<T>(values: Vec<T>) -> *mut T {
    values.leak().as_mut_ptr()
}

/// `len` values between -1 and 1 with no pattern, the same in every run.
pub fn noise(len: usize) -> Vec<f64> {
    let scramble = |i: u64| (i.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20).wrapping_mul(i | 1) as i32;
    (0..len as u64).map(|i| f64::from(scramble(i)) / f64::from(i32::MAX)).collect()
}

/// Calls a symbol with C arguments, whose types are those of the expressions. A reference is a pointer.
///
/// `call!(function(a, &b))` is for a `void` function, and `call!(function(a, &b) == 0)` checks a
/// status. The caller supplies the `unsafe` and its reason.
macro_rules! call {
    (@inferred $argument:expr) => { _ };
    (@returning $result:ty, $function:ident($($argument:expr),*)) => {{
        let function: unsafe extern "C" fn($(call!(@inferred $argument)),*) -> $result =
            std::mem::transmute_copy(&$function);
        function($($argument),*)
    }};
    ($function:ident($($argument:expr),* $(,)?) == 0) => {
        assert_eq!(call!(@returning std::ffi::c_int, $function($($argument),*)), 0, "a call failed")
    };
    ($function:ident($($argument:expr),* $(,)?)) => { call!(@returning (), $function($($argument),*)) };
}
pub(crate) use call;

impl fmt::Display for MissingSymbol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the library lacks a symbol")
    }
}

impl std::error::Error for MissingSymbol {}
