//! Signals are the host's: our threads take none of them, and our writes raise none.

use std::ffi::c_int;
use std::{mem, ptr};

use libc::sigset_t;

fn set_of(signals: impl IntoIterator<Item = c_int>) -> sigset_t {
    // SAFETY: a set is plain data, and `sigaddset` refuses a number that is not the program's to use.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        signals.into_iter().for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

fn while_blocking<T>(signals: &sigset_t, work: impl FnOnce() -> T) -> T {
    struct Restore(sigset_t);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the set is valid.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
        }
    }
    let mut before = set_of([]);
    // SAFETY: both sets are valid.
    unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, signals, &mut before) };
    let _restore = Restore(before);
    work()
}

/// Runs `spawn` so that the threads it starts take no signal, but for a fault of their own.
pub(super) fn deafened<T>(spawn: impl FnOnce() -> T) -> T {
    let faults = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS];
    while_blocking(&set_of((1..=libc::SIGRTMAX()).filter(|signal| !faults.contains(signal))), spawn)
}

/// Runs `write`, and drops the signal that a closed pipe or a limit on file size raises.
pub(super) fn muffled<T>(write: impl FnOnce() -> T) -> T {
    let raised_by_writes = [libc::SIGPIPE, libc::SIGXFSZ];
    while_blocking(&set_of(raised_by_writes), || {
        let mut hosts_own = set_of([]);
        // SAFETY: the set is valid.
        unsafe { libc::sigpending(&mut hosts_own) };
        let result = write();
        // SAFETY: the sets are valid, and with a timeout of zero nothing waits.
        unsafe {
            let ours = raised_by_writes.into_iter().filter(|&one| libc::sigismember(&hosts_own, one) == 0);
            libc::sigtimedwait(&set_of(ours), ptr::null_mut(), &mem::zeroed());
        }
        result
    })
}
