//! A range of addresses whose pages the host can use only while their [`Keeper`] allows it.
//!
//! The host's own code faults on them, and goes on once the keeper has opened them. The kernel does not
//! fault, and nor may code that holds a lock. Those call [`expose`] first.

mod faults;
mod routine;

use std::ffi::c_void;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};
use std::{io, ptr, slice};

pub use self::routine::Routine;
use crate::{Result, ensure};

/// Every size of page divides this.
pub const GRANULE: usize = 64 << 10;

/// What the host may do with some pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Nothing.
    None,
    /// Read them.
    Read,
    /// Read and write them.
    Write,
}

/// Whoever decides what the pages hold.
pub trait Keeper: Sync {
    /// Gives the host at least this access to the bytes at these offsets.
    fn expose(&self, offsets: Range<usize>, access: Access) -> Result;

    /// Lets the host get further with the byte at `offset`. Says whether it is worth another try.
    /// This runs on a thread of ours, while the host's waits.
    fn fault(&self, offset: usize, routine: &Routine) -> bool;
}

/// The range. Its pages hold no memory until they are opened.
pub struct Guarded {
    addresses: Range<usize>,
    keeper: &'static dyn Keeper,
}

static GUARDED: OnceLock<Guarded> = OnceLock::new();

/// The range, which the first call reserves for its keeper. No two threads may call this at once.
pub fn reserve(keeper: &'static dyn Keeper) -> Result<&'static Guarded> {
    const MOST_BYTES: usize = 1 << 40;
    if let Some(guarded) = GUARDED.get() {
        return Ok(guarded);
    }
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to one record.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    // Under a limit, most addresses are left to the host and to the arrays' values.
    let mut bytes = MOST_BYTES.min(limit.rlim_cur as usize / 4) / GRANULE * GRANULE;
    let start = loop {
        // SAFETY: a new mapping disturbs nothing.
        match unsafe { map(ptr::null_mut(), bytes, Access::None) } {
            Err(_) if bytes > GRANULE => bytes = (bytes / 2).next_multiple_of(GRANULE),
            outcome => break outcome?.expose_provenance(),
        }
    };
    faults::catch()?;
    Ok(GUARDED.get_or_init(|| Guarded { addresses: start..start + bytes, keeper }))
}

/// How far into the range `pointer` is, if it is there.
#[inline]
pub fn offset<T>(pointer: *const T) -> Option<usize> {
    let addresses = &GUARDED.get()?.addresses;
    addresses.contains(&pointer.addr()).then(|| pointer.addr() - addresses.start)
}

/// Gives the host at least this access to the `len` values at `pointer`. Other memory is left alone.
#[inline]
pub fn expose<T>(pointer: *const T, len: usize, access: Access) -> Result {
    match offset(pointer).zip(GUARDED.get()) {
        Some((first, guarded)) if len > 0 => {
            guarded.keeper.expose(first..first.saturating_add(len.saturating_mul(size_of::<T>())), access)
        }
        _ => Ok(()),
    }
}

impl Guarded {
    /// Its size.
    pub fn bytes(&self) -> usize {
        self.addresses.len()
    }

    /// The pointer to the byte at `offset`.
    pub fn pointer(&self, offset: usize) -> *mut c_void {
        assert!(offset < self.bytes());
        ptr::with_exposed_provenance_mut(self.addresses.start + offset)
    }

    fn pages(&self, offsets: &Range<usize>) -> (*mut c_void, usize) {
        assert!(offsets.end <= self.bytes() && (offsets.start | offsets.end).is_multiple_of(GRANULE));
        (self.pointer(offsets.start), offsets.len())
    }

    /// Sets the host's access to some granules, and keeps what they hold.
    pub fn allow(&self, offsets: &Range<usize>, access: Access) -> Result {
        let (start, bytes) = self.pages(offsets);
        // SAFETY: the pages are in our range.
        check(unsafe { libc::mprotect(start, bytes, protection(access)) } == 0, bytes)
    }

    /// Closes some granules, and gives their memory back. They then hold zeros.
    pub fn discard(&self, offsets: &Range<usize>) -> Result {
        let (start, bytes) = self.pages(offsets);
        // SAFETY: the pages are in our range.
        unsafe { map(start, bytes, Access::None) }.map(drop)
    }

    /// Opens some granules with what `fill` writes. That happens elsewhere, so no thread sees them half filled.
    pub fn open_with(
        &self,
        offsets: &Range<usize>,
        access: Access,
        fill: impl FnOnce(&mut [u8]) -> Result,
    ) -> Result {
        let (start, bytes) = self.pages(offsets);
        // SAFETY: the new mapping is ours alone until it is moved or unmapped, and its target is in our range.
        unsafe {
            let fresh = map(ptr::null_mut(), bytes, Access::Write)?;
            let moved = fill(slice::from_raw_parts_mut(fresh.cast(), bytes)).and_then(|()| {
                check(libc::mprotect(fresh, bytes, protection(access)) == 0, bytes)?;
                let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
                // UCX replaces the C library's `mremap` with one that drops the target.
                let target = libc::syscall(libc::SYS_mremap, fresh, bytes, bytes, flags, start);
                check(target == start as libc::c_long, bytes)
            });
            moved.inspect_err(|_| _ = libc::munmap(fresh, bytes))
        }
    }
}

fn protection(access: Access) -> i32 {
    [libc::PROT_NONE, libc::PROT_READ, libc::PROT_READ | libc::PROT_WRITE][access as usize]
}

/// Maps zeros at `start`, or anywhere if that is null.
///
/// # Safety
/// Whatever is at `start` may be replaced.
unsafe fn map(start: *mut c_void, bytes: usize, access: Access) -> Result<*mut c_void> {
    let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let place = if start.is_null() { 0 } else { libc::MAP_FIXED };
    // SAFETY: the caller's contract.
    let pages = unsafe { libc::mmap(start, bytes, protection(access), kind | place, -1, 0) };
    check(pages != libc::MAP_FAILED, bytes).map(|()| pages)
}

fn check(has_worked: bool, bytes: usize) -> Result {
    ensure!(has_worked, "cannot map {bytes} bytes of host memory: {}", io::Error::last_os_error());
    Ok(())
}

/// The bytes of memory that the machine has.
pub fn machine_bytes() -> usize {
    // SAFETY: neither call has preconditions.
    static BYTES: LazyLock<i64> =
        LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) });
    *BYTES as usize
}
