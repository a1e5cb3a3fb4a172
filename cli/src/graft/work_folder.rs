//! The folder in which a link compiles its glue: the C++ that a graft adds to the host. This program carries the
//! sources, and they are compiled with the host's flags.

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::time::{Duration, SystemTime};

use gridgraft_runtime::{Error, Result};

use super::compilation::Compilation;
use super::{WORK, cache};
use crate::headers;
use crate::system::{self, About};

/// A source or a header that this program carries.
pub struct GlueFile {
    /// Its path in the work folder.
    pub name: &'static str,
    /// Its contents.
    pub text: &'static str,
}

/// Lists some files of a folder as [`GlueFile`]s, as in `embed!("glue/": "adapter.cpp" "adapter.h")`.
///
/// The folder's path starts at the file that uses the macro.
#[macro_export]
macro_rules! embed {
    ($folder:literal: $($name:literal)*) => {
        &[$($crate::recipe::GlueFile { name: $name, text: include_str!(concat!($folder, $name)) }),*]
    };
}

const OWN_FILES: &[GlueFile] = embed!("glue/":
    "caller.cpp" "on_allocation.h" "on_ranks.h" "on_start.h" "on_trials.h" "start.cpp");
/// The headers that the guards share with the other glue.
pub const COMMON_HEADERS: &[GlueFile] = embed!("glue/": "network.h" "resting.h" "wrap.h");

/// Writes a header that is forced on a file of the host's, and returns its path.
pub fn write_header(header: &GlueFile) -> Result<PathBuf> {
    fs::create_dir_all(WORK).about(WORK)?;
    let path = path::absolute(Path::new(WORK).join(header.name)).about(WORK)?;
    fs::write(&path, header.text).about(&path)?;
    backdate(&path)?;
    Ok(path)
}

/// Makes a file that a launcher has written look old. Ninja would take it for an input that changed during the
/// command, and run that again at every build.
pub fn backdate(file: &Path) -> Result {
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    File::open(file).and_then(|file| file.set_modified(long_ago)).about(file)
}

/// The path of the work folder of a program's link.
pub fn of_link(program: &Path) -> PathBuf {
    Path::new(WORK).join(program.file_name().unwrap_or_default()).with_extension("link")
}

/// A fresh folder with the sources, in which one link does its work.
pub struct WorkFolder {
    folder: PathBuf,
    compilation: Compilation,
}

impl WorkFolder {
    /// Empties a folder, and writes the mechanism's files there, and then the recipe's.
    pub(super) fn new(
        folder: PathBuf,
        compilation: Compilation,
        recipes_files: &[&[GlueFile]],
    ) -> Result<Self> {
        system::remove_folder(&folder)?;
        fs::create_dir_all(folder.join("gridgraft")).about(&folder)?;
        let work = Self { folder, compilation };
        for files in [OWN_FILES, COMMON_HEADERS, headers::API].iter().chain(recipes_files) {
            work.write_all(files)?;
        }
        Ok(work)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Writes a file in the folder, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(name);
        fs::write(&path, contents).about(&path)?;
        Ok(path)
    }

    pub(super) fn write_all(&self, files: &[GlueFile]) -> Result {
        files.iter().try_for_each(|file| self.write(file.name, file.text).map(drop))
    }

    /// Saves a compiler's complaint about one of the sources, and returns the reason why its part stays in the host.
    pub(super) fn misfit(&self, source: &str, complaint: &Error) -> Result<String> {
        let log =
            self.write(&Path::new(source).with_extension("log").to_string_lossy(), complaint.to_string())?;
        Ok(format!("ours does not compile with this tree's headers (see {})", log.display()))
    }

    /// Compiles one of the sources with these macros defined, and returns the object.
    pub fn compile(&self, name: &str, macros: &[&str]) -> Result<PathBuf> {
        let source = self.path(name);
        let object = source.with_extension("o");
        let mut command = self.compilation.command_for(&source, &object)?;
        command.0.extend(macros.iter().map(|name| format!("-D{name}").into()));
        cache::compile_quietly(&command)
            .map_err(|error| error.about(format_args!("cannot compile {}", source.display())))?;
        Ok(object)
    }
}
