//! The disk cache of compiled kernels. It is disposable: any trouble with it costs only time.
//!
//! A file holds a checksum, the major version of the NVRTC that made it, and the machine code. It is
//! written under a private name and then renamed, so that many ranks can fill one folder at once.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use super::compiler::nvrtc;
use super::{Program, driver_version};
use crate::error;
use crate::runtime::{Result, settings};

/// The machine code of `program` for `sm_{architecture}`, from the cache or else from NVRTC.
pub fn cubin(program: &Program, architecture: u32) -> Result<Vec<u8>> {
    let file = file_of(program, architecture);
    if let Some(cubin) = file.as_deref().and_then(read) {
        return Ok(cubin);
    }
    let nvrtc = nvrtc()?;
    let cubin = with_large_stack(|| nvrtc.compile(program, architecture))??.cubin;
    if let Some(file) = file {
        _ = write(&file, nvrtc.version.0 as u8, &cubin);
    }
    Ok(cubin)
}

/// Whether the cache holds every program of this process's scheme, so that it can do without NVRTC.
pub fn is_complete(architecture: u32) -> bool {
    let cached = |program: &Program| file_of(program, architecture).as_deref().and_then(read).is_some();
    let all_cached =
        || crate::runtime::scheme().is_ok_and(|scheme| super::programs(scheme).iter().all(cached));
    with_large_stack(all_cached).unwrap_or(false)
}

/// Runs `work` on a thread of its own. Printing and compiling recurse deeply, and the host's stack
/// may be small.
pub(super) fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, work);
        let worker = worker.map_err(|cause| error!("cannot start a thread to compile on: {cause}"))?;
        worker.join().map_err(|_| error!("an internal check failed while compiling a kernel"))
    })
}

fn file_of(program: &Program, architecture: u32) -> Option<PathBuf> {
    let name = format!("{}-sm_{architecture}-{:016x}.cubin", program.name, digest(program));
    Some(settings().ok()?.cache_dir.as_ref()?.join(name))
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn read(file: &Path) -> Option<Vec<u8>> {
    let bytes = fs::read(file).ok()?;
    let (checksum, body) = bytes.split_first_chunk()?;
    let (&major, cubin) = body.split_first()?;
    let loadable = driver_version().map_or(true, |(supported, _)| i32::from(major) <= supported);
    (u64::from_le_bytes(*checksum) == digest(body) && loadable).then(|| cubin.to_vec())
}

fn write(file: &Path, major: u8, cubin: &[u8]) -> io::Result<()> {
    let body = [&[major], cubin].concat();
    let private =
        file.with_extension(format!("{:016x}.part", RandomState::new().hash_one(std::process::id())));
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(&private, [&digest(&body[..]).to_le_bytes(), &body[..]].concat())
        .and_then(|()| fs::rename(&private, file))
        .inspect_err(|_| _ = fs::remove_file(&private))
}
