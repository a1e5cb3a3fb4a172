//! The counts behind `GRIDGRAFT_PROFILE`.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

#[derive(Clone, Copy, Default)]
struct Row {
    calls: usize,
    time: Duration,
    points: usize,
}

static ROWS: Mutex<BTreeMap<&'static str, Row>> = Mutex::new(BTreeMap::new());
thread_local!(static POINTS: Cell<usize> = const { Cell::new(0) });

/// Says how many points the present call covers.
#[inline]
pub fn points(count: usize) {
    POINTS.set(count);
}

/// Times one call, until it is dropped.
pub(super) struct Timer(&'static str, Instant);

impl Timer {
    pub(super) fn start(symbol: &'static str) -> Self {
        points(0);
        Self(symbol, Instant::now())
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        let mut rows = ROWS.lock();
        let row = rows.entry(self.0).or_default();
        *row = Row {
            calls: row.calls + 1,
            time: row.time + self.1.elapsed(),
            points: row.points + POINTS.get(),
        };
    }
}

/// A number of bytes, and the most that it has been.
pub struct Bytes {
    now: AtomicUsize,
    peak: AtomicUsize,
}

/// Bytes copied to a GPU.
pub static UPLOADED: Bytes = Bytes::new();
/// Bytes copied from a GPU.
pub static DOWNLOADED: Bytes = Bytes::new();
/// Bytes of host memory in use.
pub static HOST_MEMORY: Bytes = Bytes::new();
/// Bytes of device memory in use.
pub static DEVICE_MEMORY: Bytes = Bytes::new();

impl Bytes {
    const fn new() -> Self {
        Self { now: AtomicUsize::new(0), peak: AtomicUsize::new(0) }
    }

    /// Counts more.
    pub fn add(&self, bytes: usize) {
        self.peak.fetch_max(self.now.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }

    /// Counts less.
    pub fn subtract(&self, bytes: usize) {
        self.now.fetch_sub(bytes, Relaxed);
    }

    /// The most so far.
    pub fn peak(&self) -> usize {
        self.peak.load(Relaxed)
    }
}
