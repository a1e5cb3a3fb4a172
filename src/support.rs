//! The symbols that every host shares.

use std::ffi::{CString, c_char};
use std::sync::OnceLock;

use gridgraft_engine::Placement;
use gridgraft_engine::cuda::{Program, probe};
use gridgraft_kernels::bssn::Scheme;
use gridgraft_runtime::{last_error, set_error_handler};

use crate::entry::entry;

/// Where work runs, if it may be that of any host.
pub static PLACEMENT: Placement = Placement::new(|architecture| {
    #[cfg(feature = "bssn")]
    let scheme = crate::amss::scheme::likely_scheme()?;
    #[cfg(not(feature = "bssn"))]
    let scheme = Scheme::default();
    Ok(programs(scheme, architecture))
});

/// Every program that a run with this scheme can need on `sm_{architecture}`.
pub fn programs(scheme: Scheme, architecture: u32) -> Vec<Program> {
    _ = (scheme, architecture); // Only the programs of an evolution on a mesh depend on these.
    let hosts = [
        vec![probe::program()],
        #[cfg(feature = "bssn")]
        crate::amss::programs::all(scheme, architecture),
        #[cfg(feature = "mesh")]
        crate::mesh::systems::programs(scheme.ghost_width, architecture),
        #[cfg(feature = "einstein-toolkit")]
        crate::toolkit::programs(scheme.ghost_width, architecture),
        #[cfg(feature = "wormhole")]
        vec![crate::cuwh::program()],
        #[cfg(feature = "gradients")]
        vec![crate::gbs::program()],
        #[cfg(feature = "weno")]
        vec![crate::hypar::weights::program()],
        #[cfg(feature = "hypar")]
        crate::hypar::flow::programs(),
        #[cfg(feature = "shallow-water")]
        vec![crate::swerve::program()],
    ];
    let mut programs = hosts.concat();
    programs.sort_by(|a, b| a.name.cmp(&b.name));
    programs.dedup_by(|a, b| a.name == b.name);
    programs
}

/// The line that this thread's latest failed call printed, or "" if none has failed.
///
/// A call that succeeds does not clear it. It is valid until this thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_last_error() -> *const c_char {
    last_error()
}

/// Sets what is called, in place of ending the process, when a symbol with no status fails.
///
/// The handler runs on the thread that failed, with no lock held, after the line is printed. If it
/// returns, so does the failed call, having written nothing. NULL restores the default.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_set_error_handler(handler: Option<extern "C" fn(message: *const c_char)>) {
    set_error_handler(handler);
}

/// The library's version, as "major.minor.patch".
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Where this process's work runs, such as "cpu (avx2, threads: 8)" or "cuda (GPU 0, NVIDIA H100, sm_90)".
///
/// This makes the choice if no call has yet, so it may start CUDA. If the settings cannot be met, it
/// prints why and returns "none". The string is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_backend() -> *const c_char {
    static NAME: OnceLock<CString> = OnceLock::new();
    let mut name = c"none";
    entry("gridgraft_backend", || {
        #[cfg(feature = "bssn")]
        let chosen = crate::amss::describe_backend(&PLACEMENT)?;
        #[cfg(not(feature = "bssn"))]
        let chosen = PLACEMENT.backend()?.name();
        name = NAME.get_or_init(|| CString::new(chosen).unwrap_or_default());
        Ok(())
    });
    name.as_ptr()
}
