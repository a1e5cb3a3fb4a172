//! The caches: their size, fetching into them, and writing past them.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as x86;
use std::fs;
use std::sync::LazyLock;

use gridgraft_simd::{F64, Isa, Simd, dispatch};

/// The bytes in a cache line.
pub const CACHE_LINE: usize = 64;

/// A whole cache line.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([u8; CACHE_LINE]);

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

/// Asks for what a loop will read some time after the `len` values at `start`. The hardware does that
/// too, but stops at the end of each page.
#[inline(always)]
pub fn read_on<T>(start: *const T, len: usize) {
    const AHEAD: usize = 2048;
    for offset in (0..len * size_of::<T>()).step_by(CACHE_LINE) {
        prefetch::<2>(start.wrapping_byte_add(AHEAD + offset).cast());
    }
}

/// Copies `source` to `target` without bringing `target` into the cache, where the CPU can do so.
/// That saves reading it first, and a device need not ask the cores for it afterwards.
pub fn copy_past_cache(isa: Isa, target: &mut [u8], source: &[u8]) {
    let (head, lines, tail) = bytemuck::pod_align_to_mut::<_, Line>(target);
    let (first, rest) = source.split_at(head.len());
    let (middle, last) = rest.as_chunks();
    head.copy_from_slice(first);
    tail.copy_from_slice(last);
    dispatch!(isa, |simd| for (line, bytes) in lines.iter_mut().zip(middle) {
        read_on(bytes.as_ptr(), CACHE_LINE);
        // SAFETY: the fence comes next.
        unsafe { stream(simd, line, bytes) };
    });
    fence();
}

/// Writes a line past the cache, with the widest stores that `S` has.
///
/// # Safety
/// This thread calls [`fence`] before anything else touches the line.
#[inline(always)]
unsafe fn stream<S: Simd>(_: S, line: &mut Line, bytes: &[u8; CACHE_LINE]) {
    match F64::<S>::LANES {
        // SAFETY: `S` proves that the CPU has vectors of this size, and the line is aligned.
        #[cfg(target_arch = "x86_64")]
        8 => unsafe { x86::_mm512_stream_pd((&raw mut *line).cast(), bytemuck::must_cast(*bytes)) },
        #[cfg(target_arch = "x86_64")]
        4 => {
            for (half, &bytes) in line.0.chunks_exact_mut(32).zip(bytes.as_chunks::<32>().0) {
                // SAFETY: as above.
                unsafe { x86::_mm256_stream_pd(half.as_mut_ptr().cast(), bytemuck::must_cast(bytes)) };
            }
        }
        _ => line.0 = *bytes,
    }
}

/// Completes this thread's writes past the cache.
fn fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE.
    unsafe {
        x86::_mm_sfence()
    };
}
