//! The glue that lets a host use guarded arrays as it would use plain ones, and the hosts that it cannot serve.
//!
//! The glue stands in front of the functions that hand memory to the kernel or to MPI, and of those that set signal
//! handlers and masks. `glue/guard/intercept.h` says how.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gridgraft_runtime::{Result, ensure, error};
use regex_lite::Regex;

use super::WORK;
use super::link_line::LinkLine;
use super::recipe::Recipe;
use super::work_folder::{GlueFile, WorkFolder};
use crate::embed;
use crate::objects::{self, Form, Object};
use crate::system;

/// The guards. They serve any host, however it gets its arrays.
pub const SOURCES: &[GlueFile] = embed!("glue/guard/":
    "intercept.h" "io.cpp" "kernel_buffers.h" "mpi_buffers.h" "mpi_calls.cpp" "mpi_leases.cpp"
    "mpi_leases.h" "mpi_resting.cpp" "signals.cpp" "syscall.cpp");
const ALLOCATOR: &[GlueFile] = embed!("glue/guard/": "arrays.cpp");

/// The functions that could take an array past the glue, or block SIGSEGV unseen.
static UNSERVED: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        // The kernel's asynchronous I/O, and its rarer ways to take a buffer.
        r"io_uring_.*|io_submit|process_vm_(read|write)v|mq_(timed)?(send|receive)|msgsnd|msgrcv",
        r"[fl]?[gs]etxattr|__recvfrom_chk",
        // Calls on the pages themselves.
        r"mlock2?|(pkey_)?mprotect|mbind|move_pages|numa_(to|interleave|set)\w*_memory",
        // Other ways to set a handler or a mask.
        r"sigset|sighold|sigblock|sigsetmask|sigvec|pthread_attr_setsigmask_np",
        // Other libraries of messages, and MPI's extensions but for its queries.
        r"(ibv|ucp|uct|fi|shmem|nvshmem|gasnet|gex|_gfortran_caf)_.*|MPIX_[^Q].*",
        // A GPU's driver holds its lock while it copies, and we would need that lock to serve the fault.
        r"(cuda|cu|hip|nccl)[A-Z].*|GOMP_target.*|GOACC_.*|__tgt_.*",
    ];
    Regex::new(&format!("^({})$", kinds.join("|"))).expect("the pattern is valid")
});

/// The glue would not be called if the host had a function of one of these names.
const INTERCEPTED: [&str; 12] = [
    "read",
    "write",
    "pread",
    "pwrite",
    "readv",
    "writev",
    "fread",
    "fwrite",
    "sigaction",
    "signal",
    "sigprocmask",
    "pthread_sigmask",
];

/// The libraries that the host's link command brings in.
struct Libraries(Vec<Vec<Object>>);

impl Libraries {
    /// Asks the linker, by linking a program with no objects.
    fn of(line: &LinkLine) -> Result<Self> {
        let program = Path::new(WORK).join("libraries");
        let options = "-Wl,--trace,--no-as-needed,--unresolved-symbols=ignore-all,--undefined=MPI_Init";
        let listing = system::run(&mut line.for_other(&program, &[OsString::from(options)]))
            .map_err(|error| error.about("the linker cannot list the host's libraries"))?;
        _ = fs::remove_file(program);
        // Linkers print a file as `PATH`, `-lNAME (PATH)`, `(ARCHIVE)MEMBER` or `ARCHIVE(MEMBER)`.
        let paths = listing.lines().flat_map(|line| line.split(['(', ')'])).map(Path::new);
        let files = BTreeSet::from_iter(paths.filter(|path| path.is_file()).flat_map(fs::canonicalize));
        // A linker script has no symbols to read.
        Ok(Self(files.iter().flat_map(|file| objects::read(file)).collect()))
    }

    /// The first library that has a function.
    fn with(&self, function: &str) -> Option<&[Object]> {
        self.0.iter().map(Vec::as_slice).find(|library| provides(library, function))
    }

    /// Whether a function comes from an archive, and from no shared library.
    fn is_static(&self, function: &str) -> bool {
        !self.0.iter().flatten().any(|object| is_shared(object) && object.provides(function))
    }

    /// The shared libraries that the host's own objects call, and the members of archives that its link takes.
    /// MPI and the C library are left out, as the glue serves them.
    fn reached_by<'a>(&'a self, host: &'a [Object]) -> Vec<&'a Object> {
        let is_served = |library: &&Vec<Object>| provides(library, "MPI_Init") || provides(library, "fwrite");
        let mut rest = Vec::from_iter(self.0.iter().filter(|library| !is_served(library)).flatten());
        let mut reached = Vec::new();
        let mut callers = Vec::from_iter(host);
        while let Some(caller) = callers.pop() {
            let is_called = |other: &mut &Object| caller.needs.iter().any(|name| other.provides(name));
            let called = Vec::from_iter(rest.extract_if(.., is_called));
            callers.extend(called.iter().filter(|other| !is_shared(other)));
            reached.extend(called);
        }
        reached
    }
}

/// A shared library that can also be run, as the C library can, has the form of a program.
fn is_shared(library: &Object) -> bool {
    matches!(library.form, Form::Shared | Form::Program)
}

fn provides(objects: &[Object], function: &str) -> bool {
    objects.iter().any(|object| object.provides(function))
}

/// A host whose every use of an array the glue can serve.
pub struct Guard<'a> {
    host: &'a [Object],
    libraries: Libraries,
    uses_mpi: bool,
}

impl<'a> Guard<'a> {
    /// Checks every call that the host can make. The error says why the host must keep its arrays.
    pub fn new(recipe: &Recipe, line: &LinkLine, host: &'a [Object]) -> Result<Self> {
        let has_hook = host.iter().any(|object| object.weak_needs.contains("gridgraft_block_alloc"));
        ensure!(has_hook, "{} does not take them from malloc", recipe.source_name(recipe.arrays.file));
        if let Some(name) = INTERCEPTED.iter().find(|name| provides(host, name)) {
            return Err(error!("the program has a {name} of its own"));
        }
        let libraries = Libraries::of(line)?;
        let uses_mpi = recipe.glue.mpi.is_some();
        for caller in host.iter().chain(libraries.reached_by(host)) {
            for name in &caller.needs {
                let is_unguarded_mpi = !uses_mpi && is_mpi(name);
                let is_unserved =
                    UNSERVED.is_match(name) || is_unguarded_mpi || goes_past_c_binding(name, &libraries);
                ensure!(
                    !is_unserved || provides(host, name),
                    "{} calls {name}, which gridgraft cannot follow",
                    caller.name()
                );
            }
        }
        Ok(Self { host, libraries, uses_mpi })
    }

    /// Compiles the guards, and returns the objects. `hook_macros` are for the recipe's `on_allocation.h`.
    pub fn glue(&self, work: &WorkFolder, hook_macros: &[&str]) -> Result<Vec<PathBuf>> {
        work.write_all(SOURCES)?;
        work.write_all(ALLOCATOR)?;
        let linkage_of =
            |function| Vec::from_iter(self.libraries.is_static(function).then_some("GRAFT_STATIC"));
        let has_timers = self.host.iter().any(|object| object.needs.contains("timer_create"));
        let mut c_library = linkage_of("fwrite");
        c_library.extend(has_timers.then_some("GRAFT_TIMERS"));
        let mpi = linkage_of("MPI_Init");

        let mut sources = vec![
            ("arrays.cpp", hook_macros),
            ("io.cpp", &c_library),
            ("signals.cpp", &c_library),
            ("syscall.cpp", &c_library),
        ];
        if self.uses_mpi {
            sources.push(("mpi_calls.cpp", &mpi));
            sources.push(("mpi_leases.cpp", &mpi));
            sources.push(("mpi_resting.cpp", &[]));
        }
        sources.into_iter().map(|(source, macros)| work.compile(source, macros)).collect()
    }
}

/// Whether `name` is one of MPI's routines, for C or for Fortran.
fn is_mpi(name: &str) -> bool {
    ["MPI_", "PMPI_", "mpi_", "pmpi_"].iter().any(|start| name.starts_with(start))
}

/// Whether `name` is one of MPI's Fortran routines, from a library that does not go through the C ones.
fn goes_past_c_binding(name: &str, libraries: &Libraries) -> bool {
    let calls_c = |object: &Object| object.needs.contains("PMPI_Send") || object.needs.contains("MPI_Send");
    name.starts_with("mpi_") && libraries.with(name).is_some_and(|library| !library.iter().any(calls_c))
}
