//! Running out of memory is a refusal, and never the end of the host.
//!
//! Rust aborts when an allocation fails. So each one that grows with the host's input goes through
//! [`refusably`], which keeps a reserve aside. All others are small, and may use the reserve up.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use crate::{Result, error};

/// It is never touched, so it takes only addresses.
const RESERVE_BYTES: usize = 8 << 20;
static RESERVE: AtomicPtr<libc::c_void> = AtomicPtr::new(ptr::null_mut());

thread_local!(static IS_REFUSABLE: Cell<bool> = const { Cell::new(false) });

/// Takes the reserve if it has been used up. Says whether it is there.
#[inline]
pub(crate) fn restore_reserve() -> bool {
    #[cold]
    fn take() -> bool {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping disturbs nothing.
        let reserve = unsafe { libc::mmap(ptr::null_mut(), RESERVE_BYTES, access, kind, -1, 0) };
        if reserve != libc::MAP_FAILED {
            replace_reserve(reserve);
        }
        reserve != libc::MAP_FAILED
    }
    !RESERVE.load(Acquire).is_null() || take()
}

fn replace_reserve(new: *mut libc::c_void) {
    let old = RESERVE.swap(new, AcqRel);
    if !old.is_null() {
        // SAFETY: the swap has made the mapping ours alone.
        unsafe { libc::munmap(old, RESERVE_BYTES) };
    }
}

/// Runs `allocate`, which asks for about this many bytes in a way that can fail.
pub fn refusably<T, E>(bytes: usize, allocate: impl FnOnce() -> Result<T, E>) -> Result<T> {
    IS_REFUSABLE.set(true);
    let outcome = restore_reserve().then(allocate).and_then(Result::ok);
    IS_REFUSABLE.set(false);
    outcome.ok_or_else(|| error!("cannot get {bytes} bytes of host memory"))
}

/// An empty list with room for `len` items.
#[inline]
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    const SMALL_BYTES: usize = 1024;
    let (mut list, bytes) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    if bytes <= SMALL_BYTES {
        return Ok(Vec::with_capacity(len));
    }
    refusably(bytes, || list.try_reserve_exact(len)).map(|()| list)
}

/// Collects a list that may be long.
#[inline]
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut list = with_capacity(items.len())?;
    list.extend(items);
    Ok(list)
}

/// The system's allocator, with the reserve behind it. The host's own allocations never come here.
struct WithReserve;

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve;

#[inline]
fn retrying(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let memory = allocate();
    if !memory.is_null() || IS_REFUSABLE.get() {
        return memory;
    }
    replace_reserve(ptr::null_mut());
    allocate()
}

// SAFETY: every call goes to the system's allocator, under the caller's contract.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        retrying(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        retrying(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above. A failure leaves the old memory as it was.
        retrying(|| unsafe { System.realloc(memory, layout, bytes) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}
