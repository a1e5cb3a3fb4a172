//! The cores that are this rank's to use.

use std::ffi::{CStr, c_int, c_void};
use std::{mem, thread};

use super::launcher;

/// The number of compute threads that leaves every other rank on the node its share.
pub(super) fn share() -> usize {
    let Some(allowed) = Cores::of_this_rank() else { return (usable_now() / launcher::local_ranks()).max(1) };
    let mut of_the_job =
        in_control_group().min(launcher::first_number(&["SLURM_CPUS_ON_NODE"]).unwrap_or(usize::MAX));
    let ranks = launcher::local_ranks();
    // A rank that has just the launcher's cores was not bound, so the other ranks have them too.
    if ranks > 1 && launcher::process().and_then(Cores::of).as_ref() == Some(&allowed) {
        of_the_job = of_the_job.min(allowed.count());
    }
    allowed.count().min(of_the_job / ranks).max(1)
}

/// The smaller of this thread's cores and its control group's quota.
fn usable_now() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// What the control group allows all of its processes together, however this thread is bound.
fn in_control_group() -> usize {
    let Some(own) = Cores::of(0) else { return usable_now() };
    Cores([!0; WORDS]).bind();
    let count = usable_now();
    own.bind();
    count
}

/// Enough for 4,096 cores.
const WORDS: usize = 64;

/// A set of cores, as the kernel takes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cores([u64; WORDS]);

impl Cores {
    /// The cores of a thread. 0 means the calling one.
    fn of(thread: libc::pid_t) -> Option<Self> {
        let mut cores = Self([0; WORDS]);
        // SAFETY: the size is that of the array.
        let status =
            unsafe { libc::sched_getaffinity(thread, size_of::<Self>(), cores.0.as_mut_ptr().cast()) };
        (status == 0).then_some(cores)
    }

    /// The cores of the main thread, and those that OpenMP took from it for its own threads. A lone rank that
    /// was bound unasked has its launcher's.
    pub(super) fn of_this_rank() -> Option<Self> {
        if let Some(launcher) = launcher::binding_by_default() {
            return Self::of(launcher);
        }
        let mut cores = Self::of(std::process::id().try_into().ok()?)?;
        for core in openmp_places().unwrap_or_default() {
            *cores.0.get_mut(core as usize / 64)? |= 1 << (core % 64);
        }
        Some(cores)
    }

    fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Keeps the calling thread to these cores, or to those of them that its control group has.
    pub(super) fn bind(&self) {
        // SAFETY: the size is that of the array.
        unsafe { libc::sched_setaffinity(0, size_of::<Self>(), self.0.as_ptr().cast()) };
    }
}

/// The cores of the host's OpenMP runtime, if it binds threads. It then leaves the main thread just one.
fn openmp_places() -> Option<Vec<c_int>> {
    launcher::openmp_binding()?;
    let find = |name: &CStr| {
        // SAFETY: looking up a name runs no code.
        Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }).filter(|f| !f.is_null())
    };
    // SAFETY: the signatures are those of OpenMP 4.5, and each list has the size that the runtime gives.
    unsafe {
        let places = mem::transmute::<*mut c_void, extern "C" fn() -> c_int>(find(c"omp_get_num_places")?);
        let size =
            mem::transmute::<*mut c_void, extern "C" fn(c_int) -> c_int>(find(c"omp_get_place_num_procs")?);
        let list =
            mem::transmute::<*mut c_void, extern "C" fn(c_int, *mut c_int)>(find(c"omp_get_place_proc_ids")?);
        let cores_of = |place| {
            let mut cores = vec![0; size(place).max(0) as usize];
            list(place, cores.as_mut_ptr());
            cores
        };
        Some((0..places()).flat_map(cores_of).collect())
    }
}
