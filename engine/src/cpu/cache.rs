//! The caches: their size, and reading ahead.

use std::fs;
use std::sync::LazyLock;

use gridgraft_simd::prefetch;

use crate::memory::CACHE_LINE;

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

/// Asks for what a loop will read some time after the `len` values at `start`. The hardware does that
/// too, but stops at the end of each page.
#[inline(always)]
pub fn read_on<T>(start: *const T, len: usize) {
    const AHEAD: usize = 2048;
    for offset in (0..len * size_of::<T>()).step_by(CACHE_LINE) {
        prefetch::<2>(start.wrapping_byte_add(AHEAD + offset).cast());
    }
}
