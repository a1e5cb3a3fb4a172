//! Fetching memory into the caches before it is needed.

/// Asks for the cache line at `address` to be brought into the cache of this `LEVEL`, 1 or 2. Any
/// address will do.
#[inline(always)]
#[allow(unsafe_code, reason = "the instruction has no safe form")]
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
