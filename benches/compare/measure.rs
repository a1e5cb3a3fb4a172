//! The clock, and the child process that each measurement runs in.

use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, thread};

use crate::host::{Backend, Host, MissingSymbol, Size, Workload, noise};
use crate::options::{parse_backend, parse_size};
use crate::{Result, gpu, label};

/// The first argument of a child.
pub const CHILD: &str = "--measure";
/// Marks a child's answer among whatever a baseline prints.
const ANSWER: &str = "figures:";

const BATCH_SECONDS: f64 = 0.05;
const BATCHES: usize = 5;
/// No further batch starts after this long.
const PATIENCE_SECONDS: f64 = 2.0;
/// Far more than any cache holds.
const COPY_BYTES: usize = 256 << 20;

/// One repetition of a workload.
#[derive(Clone, Copy)]
pub struct Figures {
    pub seconds: f64,
    pub points: f64,
    pub bytes: f64,
}

impl Figures {
    pub fn nanoseconds_a_point(self) -> f64 {
        1e9 * self.seconds / self.points
    }
}

/// Everything about a measurement but the library.
pub struct Trial<'a> {
    pub backend: Backend,
    pub threads: usize,
    pub workload: &'a str,
    pub size: Size,
}

impl Trial<'_> {
    /// Times `library` in a fresh process. There are no figures if it lacks a symbol.
    pub fn in_child(&self, library: &Path) -> Result<Option<Figures>> {
        let child = Command::new(env::current_exe()?)
            .args([CHILD, self.backend.name(), self.workload, &label(self.size)])
            .arg(library)
            .env("GRIDGRAFT_BACKEND", self.backend.name())
            .env("GRIDGRAFT_DEVICE", "0")
            .envs((self.backend == Backend::Cpu).then(|| ("GRIDGRAFT_THREADS", self.threads.to_string())))
            .stderr(Stdio::inherit())
            .output()?;
        let printed = String::from_utf8_lossy(&child.stdout);
        let answer = printed.rsplit_once(ANSWER).filter(|_| child.status.success());
        let (_, answer) =
            answer.ok_or_else(|| format!("{} ended with {}", library.display(), child.status))?;
        Ok(match answer.split_whitespace().map_while(|word| word.parse().ok()).collect::<Vec<_>>()[..] {
            [seconds, points, bytes, ..] => Some(Figures { seconds, points, bytes }),
            _ => None,
        })
    }
}

/// The other end of [`Trial::in_child`].
pub fn as_child(arguments: &[String], workloads: &[Workload]) -> Result {
    let [backend, name, size, library] = arguments else {
        return Err(format!("{CHILD} takes a back end, a workload, a size and a library").into());
    };
    let workload = workloads.iter().find(|workload| workload.name == *name).ok_or("no such workload")?;
    // A library is never unloaded, as its threads may still be running.
    let host = Box::leak(Box::new(Host::load(Path::new(library), parse_backend(backend)?)?));
    let on_gpu = host.backend == Backend::Cuda;
    if on_gpu {
        gpu::open()?;
    }
    match (workload.prepare)(host, parse_size(size)?) {
        Ok(mut work) => {
            let threads = env::var("GRIDGRAFT_THREADS").map_or(Ok(1), |count| count.parse())?;
            let seconds = best_seconds(Clock::suiting(host.backend, threads), |repetitions| {
                (0..repetitions).for_each(|_| (work.repeat)());
                if on_gpu { gpu::synchronize() } else { Ok(()) }
            })?;
            println!("{ANSWER} {seconds} {} {}", work.points, work.bytes);
        }
        Err(error) if error.is::<MissingSymbol>() => println!("{ANSWER} none"),
        Err(error) => return Err(error),
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Clock(libc::clockid_t);

impl Clock {
    /// Wall time, but for one CPU thread, whose own time leaves out a busy machine's other work.
    fn suiting(backend: Backend, threads: usize) -> Self {
        let is_serial = backend == Backend::Cpu && threads == 1;
        Self(if is_serial { libc::CLOCK_PROCESS_CPUTIME_ID } else { libc::CLOCK_MONOTONIC })
    }

    fn seconds(self) -> f64 {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` outlives the call.
        unsafe { libc::clock_gettime(self.0, &mut time) };
        time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
    }
}

/// The time of one repetition in the best of a few batches. The first, which compiles, does not count.
fn best_seconds(clock: Clock, mut batch: impl FnMut(usize) -> Result) -> Result<f64> {
    batch(1)?;
    let (start, mut best) = (clock.seconds(), f64::INFINITY);
    for _ in 0..=BATCHES {
        let (repetitions, before) = (((BATCH_SECONDS / best) as usize).max(1), clock.seconds());
        batch(repetitions)?;
        best = best.min((clock.seconds() - before) / repetitions as f64);
        if clock.seconds() - start > PATIENCE_SECONDS {
            break;
        }
    }
    Ok(best)
}

/// The bytes that a large copy reads and writes in a second: `memcpy` on each thread, or the driver's.
pub fn copy_bandwidth(backend: Backend, threads: usize) -> Result<f64> {
    let clock = Clock::suiting(backend, threads);
    let seconds = if backend == Backend::Cuda {
        gpu::open()?;
        let mut copy = gpu::copier(COPY_BYTES)?;
        best_seconds(clock, |repetitions| (0..repetitions).try_for_each(|_| copy()))?
    } else {
        let source = noise(COPY_BYTES / size_of::<f64>());
        let (mut target, share) = (source.clone(), source.len().div_ceil(threads));
        best_seconds(clock, |repetitions| {
            thread::scope(|scope| {
                for (to, from) in target.chunks_mut(share).zip(source.chunks(share)) {
                    scope.spawn(move || {
                        (0..repetitions).for_each(|_| black_box(&mut *to).copy_from_slice(from))
                    });
                }
            });
            Ok(())
        })?
    };
    Ok(2.0 * COPY_BYTES as f64 / seconds)
}
