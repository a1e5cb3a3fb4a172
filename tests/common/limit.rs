//! Limits on the memory of a test's process.

// The calls pass only locals.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::{env, fs};

use crate::alone_on;

/// With these, `malloc` keeps little in hand, so the size of the process follows what is in use.
const EXACT: [(&str, &str); 3] =
    [("MALLOC_ARENA_MAX", "1"), ("MALLOC_MMAP_THRESHOLD_", "65536"), ("GRIDGRAFT_THREADS", "1")];

/// Runs `body` in a process of its own, but not under qemu, which ignores a limit on the address space.
pub fn alone_with_limits(body: impl FnOnce()) {
    if env::var_os("TEST_CPU_ONLY").is_none() {
        alone_on(&["cpu"], &EXACT, body);
    }
}

/// The bytes of address space that the process has.
pub fn size() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix("VmSize:")).unwrap();
    kib.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
}

/// Lets the process grow by only so many bytes, until it is dropped.
pub struct Limit(libc::rlimit);

impl Limit {
    pub fn new(room: u64) -> Self {
        let mut old = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut old) }, 0);
        assert_eq!(
            unsafe { libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: size() + room, ..old }) },
            0
        );
        Self(old)
    }
}

impl Drop for Limit {
    fn drop(&mut self) {
        unsafe { libc::setrlimit(libc::RLIMIT_AS, &self.0) };
    }
}
