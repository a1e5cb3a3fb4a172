//! The CUDA back end.
//!
//! The driver and NVRTC are loaded at run time. All work goes to the legacy default stream of a
//! device's primary context, so it is ordered with the host's own.

mod api;
mod backend;
mod boundary;
mod bus;
pub mod cache;
pub mod compiler;
mod device;
mod driver;
mod gather;
mod launch;
mod layers;
mod measure;
mod memory;
mod messages;
mod model;
mod packing;
mod parameter;
mod pass;
mod pinned;
mod pointwise;
pub mod probe;
mod readiness;
mod scratch;
mod search;
mod segments;
mod site;
mod strided;
mod summary;
mod sweep;

pub use crate::grid::Address;
pub use backend::{layer_programs, programs};
pub use compiler::{Program, Programs};
pub use device::{Device, HostContext};
pub use driver::{check_ordinal, device_count, driver_version, has_hardware};
pub use gather::gather_program;
pub use launch::{Kernel, Module, OVERLAP};
pub use measure::Probes;
pub use memory::{DeviceBuffer, Place};
pub(crate) use messages::DeviceMessages;
pub use model::Model;
pub use parameter::{CudaType, Member, Parameter, print_struct};
pub use pass::pass_program;
pub use pointwise::pointwise_program;
pub use scratch::Scratch;
pub use search::nvrtc;
pub use sweep::{output_programs, stage_programs};
