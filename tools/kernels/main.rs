//! Compiles the CUDA programs with NVRTC, which needs no GPU, and checks the hot kernels for spills.

use std::collections::HashSet;
use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;

use gridgraft::cuda::{Program, compiler, programs};
use gridgraft::runtime::Result;
use gridgraft::{ensure, error};
use gridgraft_kernels::scheme::{Centring, GAUGES, GHOST_WIDTHS, Scheme};

const ARCHITECTURES: [u32; 2] = [80, 90];
/// The architecture that the kernels are tuned for.
const TUNED: u32 = 90;
const MAY_SPILL: &str = include_str!("may-spill.txt");
const STACK_BYTES: usize = 64 << 20;

/// One compilation. `hot` says that a spill is a failure.
struct Job {
    program: Program,
    architecture: u32,
    hot: bool,
}

fn main() -> ExitCode {
    let jobs = Mutex::new(jobs().into_iter());
    let next = || jobs.lock().unwrap().next();
    let failures = Mutex::new(Vec::new());
    let work = || {
        while let Some(job) = next() {
            if let Err(error) = job.run() {
                failures.lock().unwrap().push(error);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap();
        }
    });
    let mut failures = failures.into_inner().unwrap();
    failures.dedup();
    failures.iter().for_each(|failure| eprintln!("error: {failure}"));
    if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The default scheme, and then schemes that between them have every width, gauge and centring.
fn schemes() -> impl Iterator<Item = Scheme> {
    let widths = GHOST_WIDTHS.cycle();
    let centrings = [Centring::Vertex, Centring::Cell, Centring::Cell].into_iter().cycle();
    let others = GAUGES.skip(1).zip(widths).zip(centrings);
    let others = others.map(|((gauge, ghost_width), centring)| Scheme { ghost_width, gauge, centring });
    [Scheme::default()].into_iter().chain(others)
}

fn jobs() -> Vec<Job> {
    let mut seen = HashSet::new();
    let mut jobs = Vec::new();
    for scheme in schemes() {
        for architecture in ARCHITECTURES {
            let hot = scheme == Scheme::default() && architecture == TUNED;
            let new = programs(scheme, architecture)
                .into_iter()
                .filter(|program| seen.insert((program.name.clone(), architecture)));
            jobs.extend(new.map(|program| Job { program, architecture, hot }));
        }
    }
    jobs
}

impl Job {
    fn run(&self) -> Result {
        let Self { program, architecture, hot } = self;
        let log = compiler::nvrtc()?.compile(program, *architecture)?.log;
        let name = format!("{} sm_{architecture}", program.name);
        // ptxas writes one section for each kernel, with the functions that it calls.
        let sections: Vec<_> = log.split("Compiling entry function '").skip(1).collect();
        ensure!(!sections.is_empty(), "{name}: NVRTC's log names no kernel: {log}");
        let mut spilling = Vec::new();
        for section in sections {
            let kernel = section.split('\'').next().unwrap_or_default();
            let (registers, spilled) =
                (total(section, " registers")?, total(section, " bytes spill stores")?);
            println!("{name} {kernel}: {registers} registers, {spilled} bytes spilled");
            if *hot && spilled > 0 && !may_spill(&program.name, kernel) {
                spilling.push(kernel);
            }
        }
        ensure!(
            spilling.is_empty(),
            "{name}: these spill, and are not in may-spill.txt: {}",
            spilling.join(", ")
        );
        Ok(())
    }
}

/// Adds up the numbers that stand before `unit`.
fn total(log: &str, unit: &str) -> Result<u32> {
    let numbers = log.match_indices(unit).filter_map(|(at, _)| log[..at].rsplit(' ').next()?.parse().ok());
    numbers.reduce(|sum: u32, number| sum + number).ok_or_else(|| error!("NVRTC's log has no{unit}: {log}"))
}

fn may_spill(program: &str, kernel: &str) -> bool {
    MAY_SPILL.lines().any(|line| line.split_whitespace().take(2).eq([program, kernel]))
}
