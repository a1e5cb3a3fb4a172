//! `gridgraft compile`: runs a compiler for the host, so that the object can be grafted when it is linked.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, path};

use gridgraft_runtime::{Result, error};

use super::{WORK, glue, shell};
use crate::system::{self, About};

/// The host's C++ files that a graft reaches into. The first allocates the blocks.
pub const SOURCES: [&str; 4] = ["Block", "Parallel", "MPatch", "surface_integral"];

/// With these, a call to a function goes through its symbol even from its own file, so that the linker can
/// send it elsewhere.
const INTERPOSABLE: [&str; 3] = ["-fPIC", "-fsemantic-interposition", "-fvisibility=default"];

/// Runs the compiler's command line. Other C++ files than [`SOURCES`] and the shells' are compiled as they are.
pub fn run(mut words: Vec<OsString>) -> Result {
    let stem = words.iter().find_map(|word| grafted_stem(word));
    // Symbols cannot be hidden in the compiler's own code for link-time optimisation.
    if stem.is_some() || words.iter().any(|word| has_extension(word, &["f90", "F90"])) {
        words.retain(|word| !word.as_bytes().starts_with(b"-flto") && word != "-ipo");
    }
    if let Some(stem) = stem {
        // An MPI wrapper may add -flto itself.
        words.push("-fno-lto".into());
        fs::create_dir_all(WORK).about(WORK)?;
        Compilation::save(stem, &words)?;
        if stem == SOURCES[0] {
            words.extend([
                "-include".into(),
                glue::write_header("block.h", include_str!("glue/block.h"))?.into(),
            ]);
        } else {
            words.extend(INTERPOSABLE.map(Into::into));
        }
    } else if let Some(source) = words.iter().find(|word| is_source(word, shell::STEM)) {
        words.extend(shell::options(Path::new(source))?);
    }
    system::hand_over(&words)
}

fn has_extension(word: &OsStr, extensions: &[&str]) -> bool {
    Path::new(word).extension().is_some_and(|found| extensions.iter().any(|extension| found == *extension))
}

fn is_source(word: &OsStr, stem: &str) -> bool {
    Path::new(word).file_stem().is_some_and(|found| found == stem)
        && has_extension(word, &["C", "cpp", "cc", "cxx"])
}

/// Which of [`SOURCES`] a word of a command line is.
fn grafted_stem(word: &OsStr) -> Option<&'static str> {
    SOURCES.into_iter().find(|stem| is_source(word, stem))
}

/// How one of [`SOURCES`] was compiled. The link compiles our own files in the same way.
pub struct Compilation {
    words: Vec<OsString>,
}

impl Compilation {
    fn path(stem: &str) -> PathBuf {
        Path::new(WORK).join(stem).with_extension("command")
    }

    fn save(stem: &str, words: &[OsString]) -> Result {
        let path = Self::path(stem);
        fs::write(&path, words.join(OsStr::new("\0")).as_bytes()).about(&path)
    }

    /// Reads what [`run`] saved in this folder.
    pub fn load(stem: &str) -> Result<Self> {
        let bytes = fs::read(Self::path(stem)).map_err(|cause| {
            let here = env::current_dir().unwrap_or_default();
            error!(
                "{stem}.C was not compiled through gridgraft in {} ({cause}); clean, and build again",
                here.display()
            )
        })?;
        Ok(Self {
            words: bytes.split(|&byte| byte == 0).map(|word| OsString::from_vec(word.into())).collect(),
        })
    }

    /// The source file.
    pub fn source(&self) -> &Path {
        Path::new(
            self.words.iter().find(|word| grafted_stem(word).is_some()).map_or(OsStr::new(""), |word| word),
        )
    }

    /// The same command for another file, with no warnings: the host's flags may make them errors.
    pub fn of(&self, source: &Path, object: &Path) -> Result<Command> {
        let mut words = self.words.iter();
        let mut command = Command::new("env");
        while let Some(word) = words.next() {
            match word.to_str() {
                Some("-o" | "-MF" | "-MT" | "-MQ") => _ = words.next(),
                Some("-MD" | "-MMD" | "-MP") => {}
                _ if grafted_stem(word).is_some() => _ = command.arg(source),
                _ => _ = command.arg(word),
            }
        }
        let host_source = path::absolute(self.source()).about(self.source())?;
        command.arg("-I").arg(host_source.with_file_name("")).args(["-w", "-o"]).arg(object);
        // The linker refuses a hidden wrapper of a function that a shared library calls.
        command.arg("-fvisibility=default");
        // Open MPI's C++ bindings would only slow the compiler down.
        command.args(["-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"]);
        Ok(command)
    }
}
