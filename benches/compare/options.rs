//! The command line.

use std::ffi::CString;
use std::fs;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, arg};

use crate::host::{Backend, Size};
use crate::{Result, gpu};

pub fn command() -> Command {
    let library = |path: &str| fs::canonicalize(path);
    let sizes = |list: &str| list.split(',').map(parse_size).collect::<Result<Vec<_>>>();
    let only = arg!(--only <PATTERNS> "The workloads whose names contain one of these: 'weno/*-soa,gradpar'");
    Command::new("compare")
        .no_binary_name(true)
        .about("Times LIBRARY, and each BASELINE that exports the same symbols, on each back end that it was built for.")
        .args_override_self(true)
        .args([
            arg!(<LIBRARY> "A build of gridgraft").value_parser(library),
            arg!([BASELINE]... "Libraries to compare it with").value_parser(library),
            only.allow_hyphen_values(true),
            optional(arg!(--backend <NAME> "cpu or cuda (default: the CPU, and a GPU if there is one)"), parse_backend),
            optional(arg!(--sizes <SIZES> "In place of each workload's own: 64x64x64,128x128x128"), sizes),
            optional(arg!(--threads <N> "Of the CPU back end (default: 1)"), parse_count),
            optional(arg!(--rounds <N> "Turns that each library gets (default: 2)"), parse_count),
        ])
}

/// An option whose value may be empty, as an unset variable of a script is.
fn optional<T: Clone + Send + Sync + 'static>(option: Arg, parse: fn(&str) -> Result<T>) -> Arg {
    option.action(ArgAction::Append).value_parser(move |text: &str| {
        Some(text.trim())
            .filter(|text| !text.is_empty())
            .map(parse)
            .transpose()
            .map_err(|error| error.to_string())
    })
}

/// The last value of an [`optional`] option that is not empty.
fn last<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Option<T> {
    matches.get_many::<Option<T>>(name)?.flatten().next_back().cloned()
}

pub struct Options {
    pub library: PathBuf,
    pub baselines: Vec<Baseline>,
    pub backends: Vec<Backend>,
    pub sizes: Option<Vec<Size>>,
    pub threads: usize,
    pub rounds: usize,
    patterns: Vec<CString>,
}

/// A library to compare with, and the back ends whose arrays it can take.
pub struct Baseline {
    pub path: PathBuf,
    pub backends: &'static [Backend],
}

impl Options {
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let matches = command()
            .try_get_matches_from(arguments)
            .map_err(|refusal| refusal.to_string().trim_start_matches("error: ").trim_end().to_owned())?;
        let mut paths =
            ["LIBRARY", "BASELINE"].into_iter().filter_map(|name| matches.get_many(name)).flatten().cloned();
        let only = matches.get_one("only").map_or("", String::as_str);
        let present = || [Backend::Cpu].into_iter().chain(gpu::device().map(|_| Backend::Cuda)).collect();
        let pattern = |text: &str| CString::new(format!("*{}*", text.trim().to_lowercase()));
        Ok(Self {
            library: paths.next().ok_or("no library is named")?,
            baselines: paths.map(Baseline::inspect).collect::<Result<_>>()?,
            backends: last(&matches, "backend").map_or_else(present, |backend| vec![backend]),
            sizes: last(&matches, "sizes"),
            threads: last(&matches, "threads").unwrap_or(1),
            rounds: last(&matches, "rounds").unwrap_or(2),
            patterns: only.split(',').map(pattern).collect::<std::result::Result<_, _>>()?,
        })
    }

    /// Whether `--only` lets this workload run.
    pub fn chooses(&self, name: &str) -> bool {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: both are C strings.
        self.patterns.iter().any(|pattern| unsafe { libc::fnmatch(pattern.as_ptr(), name.as_ptr(), 0) } == 0)
    }
}

impl Baseline {
    /// Another gridgraft runs anywhere. Any other library runs on a GPU if nvcc left kernels in it.
    fn inspect(path: PathBuf) -> Result<Self> {
        let file = fs::read(&path).map_err(|cause| format!("{}: {cause}", path.display()))?;
        let contains = |text: &[u8]| file.windows(text.len()).any(|window| window == text);
        let backends: &[_] = match (contains(b"GRIDGRAFT_BACKEND"), contains(b".nv_fatbin")) {
            (true, _) => &[Backend::Cpu, Backend::Cuda],
            (false, true) => &[Backend::Cuda],
            (false, false) => &[Backend::Cpu],
        };
        Ok(Self { path, backends })
    }
}

pub fn parse_backend(text: &str) -> Result<Backend> {
    let known = [Backend::Cpu, Backend::Cuda].into_iter().find(|b| b.name().eq_ignore_ascii_case(text));
    Ok(known.ok_or("the back end must be cpu or cuda")?)
}

pub fn parse_size(text: &str) -> Result<Size> {
    let extents: Vec<_> = text.split(['x', 'X']).map(parse_count).collect::<Result<_>>()?;
    Ok(extents.try_into().map_err(|_| "a size has three extents")?)
}

fn parse_count(text: &str) -> Result<usize> {
    Ok(text.trim().parse().ok().filter(|&count| count > 0).ok_or("a count must be a whole number above 0")?)
}
