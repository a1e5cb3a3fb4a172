//! The boundary that every exported symbol goes through.

use std::ffi::{CString, c_char, c_int};
use std::panic::{self, AssertUnwindSafe};

use parking_lot::RwLock;

use super::error::report;
use super::float_mode::FloatMode;
use super::{Result, profile, settings};
use crate::error;

/// What a host may have called, in place of ending the process, when a symbol with no status fails.
pub type ErrorHandler = Option<extern "C" fn(message: *const c_char)>;

static HANDLER: RwLock<ErrorHandler> = RwLock::new(None);

/// Sets the handler, or with `None` removes it.
pub fn set_error_handler(handler: ErrorHandler) {
    *HANDLER.write() = handler;
}

/// Runs the body of a symbol that has a status: 0, or 1 after printing the error.
#[inline]
pub fn entry(symbol: &'static str, body: impl FnOnce() -> Result) -> c_int {
    guarded(symbol, body).is_err().into()
}

/// Runs the body of a symbol that has no status. An error goes to the host's handler, or else ends
/// the process.
#[inline]
pub fn entry_or_exit(symbol: &'static str, body: impl FnOnce() -> Result) {
    if let Err(line) = guarded(symbol, body) {
        let handler = *HANDLER.read();
        match handler {
            Some(handler) => handler(line.as_ptr()),
            None => std::process::exit(libc::EXIT_FAILURE),
        }
    }
}

/// Runs `body` in our floating-point mode, with the settings checked and no panic let out.
#[inline]
fn guarded(symbol: &'static str, body: impl FnOnce() -> Result) -> Result<(), CString> {
    let _mode = FloatMode::enter();
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(symbol, body)));
    outcome
        .unwrap_or_else(|_| Err(error!("an internal check failed; please report this")))
        .map_err(|error| report(symbol, &error))
}

/// Not inlined, so that no arithmetic moves across the change of floating-point mode.
#[inline(never)]
fn run(symbol: &'static str, body: impl FnOnce() -> Result) -> Result {
    let _timer = settings()?.profile.then(|| profile::Timer::start(symbol));
    body()
}
