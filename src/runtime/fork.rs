//! Tells a forked child from its parent, without a system call.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// The number of forks between the first call of this function and the present process.
///
/// Threads, held locks and CUDA contexts belong to the generation that made them.
pub fn generation() -> usize {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    static WATCH: Once = Once::new();
    // SAFETY: the handler only touches an atomic, which is allowed after a fork.
    WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    GENERATION.load(Ordering::Relaxed)
}
