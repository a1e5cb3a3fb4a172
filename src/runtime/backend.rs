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

/// The back end, if a call has chosen one.
pub(super) fn chosen() -> Option<Backend> {
    CHOSEN.get()?.clone().ok()
}

fn choose() -> Result<Backend> {
    let settings = settings()?;
    if settings.backend == BackendChoice::Cpu {
        return Ok(Backend::Cpu);
    }
    if let Some(ordinal) = settings.device {
        cuda::check_ordinal(ordinal).map_err(|e| e.about(format_args!("GRIDGRAFT_DEVICE is {ordinal}")))?;
    }
    let device = || Device::get(settings.device.unwrap_or(launcher::local_rank() % cuda::device_count()?));
    if settings.backend == BackendChoice::Cuda {
        let device = device().and_then(|device| device.probe().map(|()| device));
        return device.map(Backend::Cuda).map_err(|error| error.about("GRIDGRAFT_BACKEND is cuda"));
    }
    if !cuda::has_hardware() {
        return Ok(Backend::Cpu);
    }
    // There is no way back to the CPU once banks are on a GPU, so every kernel must be within reach.
    let usable =
        |device: &'static Device| device.check_compiler().and_then(|()| device.probe()).map(|()| device);
    Ok(device().and_then(usable).map(Backend::Cuda).unwrap_or_else(|error| {
        warn(format_args!("running on the CPU: {error}"));
        Backend::Cpu
    }))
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
