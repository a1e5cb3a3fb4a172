//! The C++ that a graft adds to the host. It is carried in this program, and compiled with the host's flags.

use std::fs;
use std::path::{self, Path, PathBuf};

use gridgraft_runtime::Result;

use super::WORK;
use super::compile::Compilation;
use crate::system::{self, About};

macro_rules! carry {
    ($folder:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!($folder, $name)))),*]
    };
}

const OWN: &[(&str, &str)] = carry!("glue/":
    "adapter.cpp" "arrays.cpp" "arrays.h" "caller.cpp" "files.cpp" "fortran_files.cpp" "kphi.cpp" "message.h" "modes.cpp"
    "mpi_blocking.cpp" "mpi_pending.cpp" "shim.cpp" "start.cpp" "wrap.h");
const PUBLIC: &[(&str, &str)] = carry!("../../../../include/": "gridgraft/amss_arrays.h" "gridgraft/amss_shim.c" "gridgraft/api.h"
        "gridgraft/bssn_fields.h");

/// Writes a header that is forced on a file of the host's, and returns its path.
pub fn write_header(name: &str, text: &str) -> Result<PathBuf> {
    fs::create_dir_all(WORK).about(WORK)?;
    let path = path::absolute(Path::new(WORK).join(name)).about(WORK)?;
    fs::write(&path, text).about(&path).map(|()| path)
}

/// A fresh folder with the sources, in which one link does its work.
pub struct Workshop {
    folder: PathBuf,
    compilation: Compilation,
}

impl Workshop {
    /// Makes the folder for the program of this name.
    pub fn new(program: &Path, compilation: Compilation) -> Result<Self> {
        let folder = Path::new(WORK).join(program.file_name().unwrap_or_default()).with_extension("link");
        if folder.exists() {
            fs::remove_dir_all(&folder).about(&folder)?;
        }
        fs::create_dir_all(folder.join("gridgraft")).about(&folder)?;
        let workshop = Self { folder, compilation };
        for (name, text) in OWN.iter().chain(PUBLIC) {
            workshop.write(name, text)?;
        }
        Ok(workshop)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(name);
        fs::write(&path, contents).about(&path).map(|()| path)
    }

    /// Compiles one of the sources with these macros defined, and returns the object.
    pub fn compile(&self, name: &str, macros: &[&str]) -> Result<PathBuf> {
        let source = self.path(name);
        let object = source.with_extension("o");
        let mut command = self.compilation.of(&source, &object)?;
        command.args(macros.iter().map(|name| format!("-D{name}")));
        system::run(&mut command)
            .map_err(|error| error.about(format_args!("cannot compile {}", source.display())))?;
        Ok(object)
    }
}
