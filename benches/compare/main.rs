//! Times gridgraft beside baseline libraries that export the same symbols.
//!
//! Each figure is the best of several rounds. The libraries take turns, each in a fresh process.
//! To time another system, add a file of [`Workload`]s and name it in [`workloads`].

mod arguments;
mod gpu;
mod host;
mod measure;
mod options;

mod bssn;
#[cfg(feature = "hypar")]
mod flow;
mod fortran;
mod gradients;
mod mesh;
mod shallow_water;
mod weno;
mod wormhole;

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use host::{Backend, Size, Workload};
use measure::{Figures, Trial};
use options::Options;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn workloads() -> Vec<Workload> {
    let mut all = bssn::workloads();
    all.extend(fortran::workloads());
    all.extend(mesh::workloads());
    all.extend(gradients::workloads());
    all.extend(weno::workloads());
    #[cfg(feature = "hypar")]
    all.push(flow::workload());
    all.extend(shallow_water::workloads());
    all.extend(wormhole::workloads());
    all
}

fn main() -> ExitCode {
    // `cargo bench` adds `--bench`.
    let arguments: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let outcome = match arguments.first().map(String::as_str) {
        Some(measure::CHILD) => measure::as_child(&arguments[1..], &workloads()),
        _ if arguments.is_empty() || arguments.iter().any(|word| word == "-h" || word == "--help") => {
            options::command().print_help().map_err(Into::into)
        }
        _ => Options::parse(&arguments).and_then(|options| compare(&options)),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("compare: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn compare(options: &Options) -> Result {
    let all = workloads();
    let chosen: Vec<_> = all.iter().filter(|workload| options.chooses(&workload.name)).collect();
    if chosen.is_empty() {
        let names: Vec<_> = all.iter().map(|workload| workload.name.as_str()).collect();
        return Err(format!("--only matches none of: {}", names.join(" ")).into());
    }
    let mut failures = 0;
    for &backend in &options.backends {
        let bandwidth = measure::copy_bandwidth(backend, options.threads)?;
        let place = match backend {
            Backend::Cpu => format!("CPU, threads: {}", options.threads),
            Backend::Cuda => gpu::device()?.to_string(),
        };
        println!("\n{place}. A plain copy reads and writes {:.1} GB/s.", bandwidth / 1e9);
        println!(
            "{:26} {:>13} {:>12} {:>10} {:>8} {:>10} {:>9}",
            "work", "size", "µs", "ns/point", "of copy", "baseline", "speed-up"
        );
        for workload in &chosen {
            for &size in options.sizes.as_deref().unwrap_or(workload.sizes(backend)) {
                let trial = Trial { backend, threads: options.threads, workload: &workload.name, size };
                if let Err(error) = print_row(options, &trial, bandwidth) {
                    eprintln!("compare: {} at {}: {error}", workload.name, label(size));
                    failures += 1;
                }
            }
        }
    }
    if failures == 0 { Ok(()) } else { Err(format!("rows that failed: {failures}").into()) }
}

/// Prints the library's figures, beside those of each baseline that has the workload's symbols.
fn print_row(options: &Options, trial: &Trial, bandwidth: f64) -> Result {
    let baselines = options.baselines.iter().filter(|baseline| baseline.backends.contains(&trial.backend));
    let paths = [&options.library].into_iter().chain(baselines.map(|baseline| &baseline.path));
    let mut runners: Vec<(&Path, Option<Figures>)> = paths.map(|path| (path.as_path(), None)).collect();
    for round in 0..options.rounds {
        let mut turns = Vec::from_iter(runners.iter_mut().filter(|(_, best)| round == 0 || best.is_some()));
        // On some machines every second process is slower, by up to a third. No library may always get those.
        if round % 2 == 1 {
            turns.reverse();
        }
        for (path, best) in turns {
            let figures = trial.in_child(path)?.into_iter().chain(*best);
            *best = figures.min_by(|a, b| a.seconds.total_cmp(&b.seconds));
        }
    }
    let mut row = format!("{:26} {:>13}", trial.workload, label(trial.size));
    let Some(ours) = runners[0].1 else {
        println!("{row}  not in this library");
        return Ok(());
    };
    let share = if ours.bytes > 0.0 {
        format!("{:.0}%", 100.0 * ours.bytes / ours.seconds / bandwidth)
    } else {
        "-".into()
    };
    row += &format!(" {:12.1} {:10.4} {share:>8}", ours.seconds * 1e6, ours.nanoseconds_a_point());
    for theirs in runners[1..].iter().filter_map(|&(_, figures)| figures) {
        let time = theirs.nanoseconds_a_point();
        row += &format!(" {time:10.4} {:9.2}", time / ours.nanoseconds_a_point());
    }
    println!("{row}");
    Ok(())
}

fn label([x, y, z]: Size) -> String {
    format!("{x}x{y}x{z}")
}
