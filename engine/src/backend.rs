//! The choice between the CPU and a GPU.

use std::fmt;
use std::sync::{Once, OnceLock};

use gridgraft_runtime::{BackendChoice, Result, launcher, profile, settings, warn};

use crate::cuda::{self, Device, Programs};

/// Where work runs.
#[derive(Clone, Copy, Debug)]
pub enum Backend {
    /// On SIMD lanes and threads.
    Cpu,
    /// On this GPU.
    Cuda(&'static Device),
}

/// Where one host's heavy work runs. That is decided at its first such call, which may start CUDA.
pub struct Placement {
    programs: Programs,
    chosen: OnceLock<Result<Backend>>,
}

impl Placement {
    /// For a host that may need these programs on a GPU.
    pub const fn new(programs: Programs) -> Self {
        Self { programs, chosen: OnceLock::new() }
    }

    /// The programs that the host may need on a GPU.
    pub fn programs(&self) -> Programs {
        self.programs
    }

    /// The back end.
    pub fn backend(&self) -> Result<Backend> {
        let chosen = self.chosen.get_or_init(|| choose(self.programs)).clone()?;
        if let Backend::Cuda(_) = chosen {
            _ = profile::BACKEND.set("cuda");
        }
        Ok(chosen)
    }
}

fn choose(programs: Programs) -> Result<Backend> {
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
    static GAVE_UP: Once = Once::new();
    if GAVE_UP.is_completed() || !cuda::has_hardware() {
        return Ok(Backend::Cpu);
    }
    // There is no way back to the CPU once banks are on a GPU, so every kernel must be within reach.
    let usable = |device: &'static Device| {
        device.check_compiler(programs).and_then(|()| device.probe()).map(|()| device)
    };
    Ok(device().and_then(usable).map(Backend::Cuda).unwrap_or_else(|error| {
        GAVE_UP.call_once(|| warn(format_args!("running on the CPU: {error}")));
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
