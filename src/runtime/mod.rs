//! Life inside the host's process: settings, errors, threads and the choice of back end.

mod backend;
mod entry;
mod error;
mod float_mode;
pub mod fork;
pub mod launcher;
pub mod profile;
mod settings;
pub mod threads;

pub use backend::{Backend, backend};
pub use entry::{ErrorHandler, entry, entry_or_exit, set_error_handler};
pub use error::{Error, Result, last_error, warn};
pub use settings::{BackendChoice, Settings, configure_scheme, scheme, settings};
