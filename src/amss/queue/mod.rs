//! AMSS-NCKU's calls on the library's own arrays. The store keeps the values and the queue.
//!
//! The host calls one symbol for each field. So only this folder has to recognise its stages and its steps.
//! What each file remembers is locked only while the store is.

mod derivatives;
mod fast_path;
mod fuse;
mod maxwell;
mod rates;
mod settling;
mod steps;
mod submit;
mod window;

pub use self::derivatives::queue_derivatives;
pub use self::rates::queue_rates;
pub use self::submit::submit;
pub use self::window::{values_on_backend, with_windows};
