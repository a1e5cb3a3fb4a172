//! The command line.

use std::ffi::CString;
use std::fs;
use std::path::PathBuf;

use crate::host::{Backend, Size};
use crate::{Result, gpu};

pub const USAGE: &str = "\
usage: compare LIBRARY [BASELINE...] [OPTION...]

Times LIBRARY, and each BASELINE that exports the same symbols, on each back end that it was built for.

  --only PATTERNS   the workloads whose names contain one of these: 'weno/*-soa,gradpar'
  --backend NAME    cpu or cuda (default: the CPU, and a GPU if there is one)
  --sizes SIZES     in place of each workload's own: 64x64x64,128x128x128
  --threads N       of the CPU back end (default: 1)
  --rounds N        turns that each library gets (default: 2)";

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
        let (mut paths, mut backend, mut sizes) = (Vec::new(), None, None);
        let (mut only, mut threads, mut rounds) = ("", 1, 2);
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                paths.push(fs::canonicalize(word).map_err(|cause| format!("{word}: {cause}"))?);
                continue;
            }
            let (option, value) =
                word.split_once('=').map_or_else(|| (word, words.next()), |(o, v)| (o, Some(v)));
            let value = value.ok_or_else(|| format!("{option} needs a value\n{USAGE}"))?.trim();
            match option {
                "--only" => only = value,
                "--backend" | "--sizes" | "--threads" | "--rounds" if value.is_empty() => {}
                "--backend" => backend = Some(parse_backend(value)?),
                "--sizes" => sizes = Some(value.split(',').map(parse_size).collect::<Result<_>>()?),
                "--threads" => threads = parse_count(option, value)?,
                "--rounds" => rounds = parse_count(option, value)?,
                _ => return Err(format!("there is no option {option}\n{USAGE}").into()),
            }
        }
        let mut paths = paths.into_iter();
        let present = || [Backend::Cpu].into_iter().chain(gpu::device().map(|_| Backend::Cuda)).collect();
        let pattern = |text: &str| CString::new(format!("*{}*", text.trim().to_lowercase()));
        Ok(Self {
            library: paths.next().ok_or_else(|| format!("no library is named\n{USAGE}"))?,
            baselines: paths.map(Baseline::inspect).collect::<Result<_>>()?,
            backends: backend.map_or_else(present, |backend| vec![backend]),
            sizes,
            threads,
            rounds,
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
    Ok(known.ok_or_else(|| format!("--backend is \"{text}\", but must be cpu or cuda"))?)
}

pub fn parse_size(text: &str) -> Result<Size> {
    let extents = text.split(['x', 'X']).map(|extent| parse_count("an extent in --sizes", extent.trim()));
    let extents: Vec<_> = extents.collect::<Result<_>>()?;
    Ok(extents.try_into().map_err(|_| format!("--sizes has \"{text}\", but a size has three extents"))?)
}

fn parse_count(name: &str, text: &str) -> Result<usize> {
    let count = text.parse().ok().filter(|&count| count > 0);
    Ok(count.ok_or_else(|| format!("{name} is \"{text}\", but must be a whole number above 0"))?)
}
