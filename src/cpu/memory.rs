//! Large arrays in host memory.

use std::fs;
use std::ops::{Deref, DerefMut, Range};
use std::sync::LazyLock;

use bytemuck::Pod;

use crate::error;
use crate::runtime::{Result, profile};

const CACHE_LINE: usize = 64;

/// An array that starts on a cache line, filled with zeros. Running out of memory is an error.
#[derive(Debug)]
pub struct HostBuffer<T: Pod = f64> {
    padded: Box<[T]>,
    start: usize,
    len: usize,
}

impl<T: Pod> HostBuffer<T> {
    /// An array of `len` zeros.
    pub fn new(len: usize) -> Result<Self> {
        let padded = bytemuck::try_zeroed_slice_box::<T>(len.saturating_add(CACHE_LINE / size_of::<T>()))
            .map_err(|()| error!("cannot get {} bytes of host memory", len.saturating_mul(size_of::<T>())))?;
        profile::HOST_MEMORY.add(size_of_val(&*padded));
        let start = padded.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        let buffer = Self { padded, start, len };
        buffer.ask_for_huge_pages();
        Ok(buffer)
    }

    /// Stencils touch many pages at once. The system is free to say no.
    fn ask_for_huge_pages(&self) {
        const HUGE_PAGE: usize = 2 << 20;
        let Range { start, end } = self.as_ptr_range();
        let (first, last) = (start.addr().next_multiple_of(HUGE_PAGE), end.addr() / HUGE_PAGE * HUGE_PAGE);
        if first < last {
            // SAFETY: the range is ours, and the advice changes no value.
            unsafe {
                libc::madvise(start.with_addr(first).cast_mut().cast(), last - first, libc::MADV_HUGEPAGE)
            };
        }
    }
}

/// The size of one core's L2 cache, or 0 if the system does not say.
pub fn l2_cache_bytes() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(|| {
        let size = fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index2/size").unwrap_or_default();
        size.trim()
            .strip_suffix('K')
            .and_then(|kibibytes| kibibytes.parse::<usize>().ok())
            .map_or(0, |size| size << 10)
    });
    *BYTES
}

/// Asks for the cache line at `address` to be brought into the cache of this `LEVEL`, 1 or 2. Any
/// address will do.
#[inline(always)]
pub fn prefetch<const LEVEL: u8>(address: *const f64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match LEVEL {
            1 => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
            _ => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
        }
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        use std::arch::asm;
        match LEVEL {
            1 => asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags)),
            _ => asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags)),
        }
    }
}

impl<T: Pod> Drop for HostBuffer<T> {
    fn drop(&mut self) {
        profile::HOST_MEMORY.subtract(size_of_val(&*self.padded));
    }
}

impl<T: Pod> Deref for HostBuffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.padded[self.start..][..self.len]
    }
}

impl<T: Pod> DerefMut for HostBuffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.padded[self.start..][..self.len]
    }
}
