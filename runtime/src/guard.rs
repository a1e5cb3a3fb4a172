//! The conditions under which all of our code runs, on the host's threads and on our own.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

use super::float_mode::FloatMode;
use super::{Error, Result, fork, memory};
use crate::error;

thread_local!(static PANICKED_AT: Cell<String> = Cell::default());

/// Runs `work` in our floating-point mode, and marked as a call. A panic becomes an error.
#[inline]
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let _call = fork::Call::enter();
    let _mode = FloatMode::enter();
    panic::catch_unwind(AssertUnwindSafe(|| apart(work))).unwrap_or_else(|payload| Err(explain(payload)))
}

/// Not inlined, so that no arithmetic moves across the change of floating-point mode.
#[inline(never)]
fn apart<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static SILENCE: Once = Once::new();
    fork::check()?;
    memory::restore_reserve();
    SILENCE.call_once(silence_panics);
    work()
}

/// Keeps a panic in a call from printing. Others, as in a test, go to the hook that was there.
fn silence_panics() {
    if thread::panicking() {
        return;
    }
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match panic.location() {
        Some(place) if fork::is_in_call() => _ = PANICKED_AT.try_with(|at| at.set(place.to_string())),
        _ => earlier(panic),
    }));
}

#[cold]
fn explain(payload: Box<dyn Any + Send>) -> Error {
    if let Some(from_another_thread) = payload.downcast_ref::<Error>() {
        return from_another_thread.clone();
    }
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref().copied()).unwrap_or("no message");
    let place = PANICKED_AT.try_with(Cell::take).unwrap_or_default();
    error!("an internal check failed at {place} ({text}); please report this")
}
