//! The compute threads.

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::{fork, settings};

/// The number of compute threads, the caller's included.
pub fn count() -> usize {
    settings().map_or(1, |settings| settings.threads)
}

/// Runs `work` on each task, and returns when all are done. The caller takes part.
///
/// A single task never leaves the calling thread, so make one task of a small job.
pub fn for_each<T: Send>(tasks: impl IntoIterator<Item = T, IntoIter: Send>, work: impl Fn(T) + Sync) {
    let tasks = tasks.into_iter();
    let helpers = count().min(tasks.size_hint().1.unwrap_or(usize::MAX)).saturating_sub(1);
    let Some(pool) = (helpers > 0).then(pool).flatten() else { return tasks.for_each(work) };
    let queue = Mutex::new(tasks);
    let next = || queue.lock().next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    pool.in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| drain()));
        drain();
    });
}

/// The pool of this process. A forked child leaves its parent's alone, as those threads are gone.
///
/// The threads inherit our floating-point mode from the call that starts them.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: Mutex<Option<(usize, &ThreadPool)>> = Mutex::new(None);
    let mut pool = POOL.try_lock()?;
    let generation = fork::generation();
    if pool.is_none_or(|(owner, _)| owner != generation) {
        let builder =
            ThreadPoolBuilder::new().num_threads(count() - 1).thread_name(|n| format!("gridgraft-{n}"));
        *pool = Some((generation, Box::leak(Box::new(builder.build().ok()?))));
    }
    pool.map(|(_, pool)| pool)
}
