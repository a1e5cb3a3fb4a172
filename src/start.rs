//! Starts the GPU, and compiles an evolution's kernels side by side, while the host sets up its grids.
//!
//! A call that needs a kernel waits for that one alone.

use std::sync::Once;

use gridgraft_engine::Backend;
use gridgraft_engine::cuda::{Device, Program};
use gridgraft_engine::grid::Space;
use gridgraft_runtime::Result;
use gridgraft_runtime::threads::BackgroundTask;
use parking_lot::Mutex;

static START_UP: Mutex<Option<BackgroundTask>> = Mutex::new(None);

/// The compiler must not be at work when `exit` tears it down. A thread's own storage goes before all else.
struct FinishAtExit;

impl Drop for FinishAtExit {
    fn drop(&mut self) {
        finish();
    }
}

/// Begins, once. `programs` lists the run's programs for an architecture, with the slowest to compile first.
///
/// Whatever goes wrong is left for the call that needs the kernel to report.
pub fn begin(
    backend: fn() -> Result<&'static dyn Backend>,
    programs: impl FnOnce(u32) -> Result<Vec<Program>> + Send + 'static,
) {
    static BEGUN: Once = Once::new();
    thread_local!(static AT_EXIT: FinishAtExit = const { FinishAtExit });
    BEGUN.call_once(|| {
        AT_EXIT.with(|_| ());
        gridgraft_store::before_fork(finish);
        let load = move || {
            let Space::Device(ordinal) = backend()?.space() else { return Ok(()) };
            let device = Device::get(ordinal as usize)?;
            device.load_all(&programs(device.architecture)?)
        };
        *START_UP.lock() = BackgroundTask::start(load).ok();
    });
}

/// Waits for what [`begin`] has begun.
fn finish() {
    drop(START_UP.lock().take());
}
