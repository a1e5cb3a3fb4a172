//! What a forked child may do.
//!
//! Locks are held, and cells are filled, only during a call. So a child that was forked between calls
//! finds them all in order. Any other child is refused, as it might wait for a thread that it lacks.
//!
//! Each thread marks its calls on a marker of its own, which takes no atomic read-modify-write.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, compiler_fence};
use std::{iter, ptr};

use super::Result;
use crate::ensure;

static GENERATION: AtomicUsize = AtomicUsize::new(0);
static FORKED_IN_A_CALL: AtomicBool = AtomicBool::new(false);

/// The number of forks since the first call, up to the present process.
///
/// Threads and CUDA contexts belong to the generation that made them.
pub fn generation() -> usize {
    watch();
    GENERATION.load(Relaxed)
}

/// Whether this thread is inside a call.
pub fn is_in_call() -> bool {
    MARKER.try_with(|taken| taken.0.in_call.load(Relaxed)).unwrap_or(true)
}

/// Refuses a process in which no lock can be trusted.
#[inline]
pub(super) fn check() -> Result {
    ensure!(
        !FORKED_IN_A_CALL.load(Relaxed),
        "this process was forked while a thread was inside a gridgraft call, so it can make none"
    );
    Ok(())
}

fn watch() {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
        FORKED_IN_A_CALL.fetch_or(markers().any(|marker| marker.in_call.load(Relaxed)), Relaxed);
    }
    // A `Once` could itself be caught by a fork. Two threads may both register, which is harmless.
    static WATCHING: AtomicBool = AtomicBool::new(false);
    if !WATCHING.load(Acquire) {
        // SAFETY: the handler only touches atomics, which is allowed after a fork.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        WATCHING.store(true, Release);
    }
}

/// Whether one thread is in a call, on a cache line of its own. Markers form a list, and are reused but never freed.
#[derive(Default)]
#[repr(align(128))]
struct Marker {
    taken: AtomicBool,
    in_call: AtomicBool,
    next: AtomicPtr<Marker>,
}

static FIRST_MARKER: AtomicPtr<Marker> = AtomicPtr::new(ptr::null_mut());

fn markers() -> impl Iterator<Item = &'static Marker> {
    // SAFETY: a link is null, or points to a marker that is never freed.
    let follow = |link: &AtomicPtr<Marker>| unsafe { link.load(Acquire).as_ref() };
    iter::successors(follow(&FIRST_MARKER), move |marker| follow(&marker.next))
}

/// A thread's hold on its marker.
struct Taken(&'static Marker);

thread_local!(static MARKER: Taken = Taken::new());

impl Taken {
    fn new() -> Self {
        watch();
        Self(markers().find(|marker| !marker.taken.swap(true, Acquire)).unwrap_or_else(|| {
            let marker: &Marker = Box::leak(Box::new(Marker { taken: true.into(), ..Marker::default() }));
            _ = FIRST_MARKER.fetch_update(AcqRel, Acquire, |first| {
                marker.next.store(first, Relaxed);
                Some(ptr::from_ref(marker).cast_mut())
            });
            marker
        }))
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        self.0.taken.store(false, Release);
    }
}

/// Marks this thread as inside a call, until it is dropped. A call within a call marks nothing.
pub(super) struct Call(Option<&'static Marker>);

impl Call {
    #[inline]
    pub(super) fn enter() -> Self {
        // An exit handler may call us after this thread's storage has gone.
        let marker = MARKER.try_with(|taken| taken.0).ok().filter(|marker| !marker.in_call.load(Relaxed));
        marker.inspect(|marker| marker.in_call.store(true, Relaxed));
        // A fork sees this thread as a signal handler would.
        compiler_fence(SeqCst);
        Self(marker)
    }
}

impl Drop for Call {
    #[inline]
    fn drop(&mut self) {
        self.0.inspect(|marker| marker.in_call.store(false, Release));
    }
}
