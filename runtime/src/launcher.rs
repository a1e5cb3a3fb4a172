//! What an MPI launcher or a batch system says about this rank. No MPI call is made.

use std::{env, fs, iter};

/// The first of these variables that starts with a number. Slurm writes counts as `4(x2)`.
pub(super) fn first_number(names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| env::var(name).ok()?.trim().split([',', '(']).next()?.parse().ok())
}

/// This rank's number in the job, if a launcher started it.
pub fn rank() -> Option<usize> {
    first_number(&["PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"])
}

/// This rank's number on its node. Failing that, its number in the job, or 0.
pub fn local_rank() -> usize {
    let names =
        ["OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"];
    first_number(&names).or_else(rank).unwrap_or(0)
}

/// The number of ranks on this node, or 1.
pub fn local_ranks() -> usize {
    let names = [
        "OMPI_COMM_WORLD_LOCAL_SIZE",
        "MV2_COMM_WORLD_LOCAL_SIZE",
        "MPI_LOCALNRANKS",
        "PALS_LOCAL_SIZE",
        "SLURM_STEP_TASKS_PER_NODE",
    ];
    first_number(&names).unwrap_or(1).max(1)
}

/// The process that started this node's ranks. A script or a profiler may stand between it and us.
pub(super) fn process() -> Option<libc::pid_t> {
    let launchers = ["mpirun", "mpiexec", "orte", "prte", "hydra_pmi", "palsd", "slurmstepd"];
    let status = |process: libc::pid_t, key: &str| {
        let lines = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        lines.lines().find_map(|line| Some(line.strip_prefix(key)?.trim().to_owned()))
    };
    let parent = |&process: &libc::pid_t| status(process, "PPid:")?.parse().ok();
    let is_launcher = |name: String| launchers.iter().any(|launcher| name.starts_with(launcher));
    iter::successors(parent(&std::process::id().try_into().ok()?), parent)
        .find(|&process| status(process, "Name:").is_some_and(is_launcher))
}

/// Open MPI's launcher, if this is the only rank that it started on the node and nobody asked it to bind that
/// rank. It then binds it to one core all the same.
pub(super) fn binding_by_default() -> Option<libc::pid_t> {
    const SETTINGS: [&str; 3] = ["_MCA_hwloc_", "_MCA_rmaps_", "_MCA_orte_rankfile"];
    const OPTIONS: [&str; 7] = ["-bind-to", "-map-by", "-cpu-", "-cpus-", "-rankfile", "taskset", "numactl"];
    first_number(&["OMPI_COMM_WORLD_LOCAL_SIZE"]).filter(|&ranks| ranks == 1)?;
    let launcher = process()?;
    let command_line =
        String::from_utf8_lossy(&fs::read(format!("/proc/{launcher}/cmdline")).ok()?).into_owned();
    let is_wish =
        |name: &str| SETTINGS.iter().any(|setting| name.contains(setting)) && !name.contains("oversubscribe");
    let is_asked = env::vars_os().any(|(name, _)| is_wish(&name.to_string_lossy()))
        || OPTIONS.iter().any(|option| command_line.contains(option));
    (!is_asked).then_some(launcher)
}
