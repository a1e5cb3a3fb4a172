//! What an MPI launcher or a batch system says about this rank. No MPI call is made.

use std::env;

/// The first of these variables that starts with a number. Slurm writes counts as `4(x2)`.
pub(super) fn first_number(names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| env::var(name).ok()?.trim().split([',', '(']).next()?.parse().ok())
}

/// This rank's number on its node. Failing that, its number in the job, or 0.
pub fn local_rank() -> usize {
    let local =
        ["OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"];
    let global = ["PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"];
    first_number(&local).or_else(|| first_number(&global)).unwrap_or(0)
}

/// The number of ranks on this node, or 1.
pub fn local_ranks() -> usize {
    let names = [
        "OMPI_COMM_WORLD_LOCAL_SIZE",
        "MV2_COMM_WORLD_LOCAL_SIZE",
        "MPI_LOCALNRANKS",
        "SLURM_STEP_TASKS_PER_NODE",
    ];
    first_number(&names).unwrap_or(1).max(1)
}

/// The number of cores that are this rank's to use.
pub fn share_of_cores() -> usize {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    // SAFETY: `sysconf` has no preconditions.
    let online = usize::try_from(unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }).unwrap_or(allowed);
    let on_node = first_number(&["SLURM_CPUS_ON_NODE"]).unwrap_or(online);
    allowed.min(on_node / local_ranks()).max(1)
}
