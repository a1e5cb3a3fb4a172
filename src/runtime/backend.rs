//! The choice between the CPU and a GPU.

use std::fmt;
use std::sync::OnceLock;

use super::{BackendChoice, Result, launcher, settings, warn};
use crate::cuda::{self, Device};

/// Where work runs.
#[derive(Clone, Copy, Debug)]
pub enum Backend {
    /// On SIMD lanes and threads.
    Cpu,
    /// On this GPU.
    Cuda(&'static Device),
}

static CHOSEN: OnceLock<Result<Backend>> = OnceLock::new();

/// The back end of this process, for banks and for heavy work on host arrays.
///
/// The first call may start CUDA, so light work on host arrays does not ask.
pub fn backend() -> Result<Backend> {
    CHOSEN.get_or_init(choose).clone()
}

fn choose() -> Result<Backend> {
    match settings()?.backend {
        BackendChoice::Cpu => Ok(Backend::Cpu),
        BackendChoice::Cuda => gpu().map_err(|error| error.about("GRIDGRAFT_BACKEND is cuda")),
        BackendChoice::Auto if !cuda::has_hardware() => Ok(Backend::Cpu),
        BackendChoice::Auto => gpu().or_else(|error| {
            warn(format_args!("running on the CPU: {error}"));
            Ok(Backend::Cpu)
        }),
    }
}

fn gpu() -> Result<Backend> {
    let by_rank = launcher::local_rank() % cuda::device_count()?;
    let device = Device::get(settings()?.device.unwrap_or(by_rank))?;
    device.check_compiler()?;
    Ok(Backend::Cuda(device))
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, settings()) {
            (Self::Cuda(device), _) => write!(formatter, "cuda ({device})"),
            (Self::Cpu, Ok(cpu)) => write!(formatter, "cpu ({}, threads: {})", cpu.isa.name(), cpu.threads),
            (Self::Cpu, Err(_)) => write!(formatter, "cpu"),
        }
    }
}
