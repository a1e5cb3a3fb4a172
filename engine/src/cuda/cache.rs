//! The disk cache of compiled kernels. It is disposable: any trouble with it costs only time.
//!
//! A file holds a checksum, the major version of the NVRTC that made it, and the machine code. It is
//! written under a private name and then renamed, so that many ranks can fill one folder at once.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::path::{Path, PathBuf};
use std::{fs, io};

use gridgraft_runtime::{Result, error, settings, threads};

use super::compiler::{OPTIONS, nvrtc};
use super::{Program, Programs, driver_version, probe};

/// The machine code of `program` for `sm_{architecture}`, from the cache or else from NVRTC.
pub fn cubin(program: &Program, architecture: u32) -> Result<Vec<u8>> {
    find(program, architecture).map_or_else(|| renew(program, architecture), Ok)
}

/// The machine code that the cache holds, if it is whole and the driver can load it.
pub fn find(program: &Program, architecture: u32) -> Option<Vec<u8>> {
    read(&file_of(program, architecture).ok()?)
}

/// Compiles `program`, and keeps the machine code if it can.
pub fn renew(program: &Program, architecture: u32) -> Result<Vec<u8>> {
    compile_and_keep(program, architecture).map(|(cubin, _)| cubin)
}

/// Compiles `program` into the cache. Here it is an error if the file cannot be written.
pub fn fill(program: &Program, architecture: u32) -> Result {
    compile_and_keep(program, architecture)?.1
}

fn compile_and_keep(program: &Program, architecture: u32) -> Result<(Vec<u8>, Result)> {
    let not_cached = format!("the kernel cache has no {} for sm_{architecture}", program.name);
    let nvrtc = nvrtc().map_err(|missing| error!("{not_cached}, and {missing}"))?;
    threads::aside(|| {
        let cubin = nvrtc.compile(program, architecture)?.cubin;
        let kept = file_of(program, architecture).and_then(|file| {
            write(&file, nvrtc.version.0 as u8, &cubin)
                .map_err(|cause| error!("cannot write {file:?}: {cause}"))
        });
        Ok((cubin, kept))
    })
}

/// Whether the cache holds all of `programs`, so that it can do without NVRTC.
pub fn is_complete(programs: Programs, architecture: u32) -> bool {
    let cached = |program: &Program| find(program, architecture).is_some();
    threads::aside(|| Ok(programs(architecture)?.iter().chain([&probe::program()]).all(cached)))
        .unwrap_or(false)
}

/// The folder of the cache. It may not exist yet.
pub fn folder() -> Result<&'static Path> {
    let folder = settings()?.cache_dir.as_deref();
    folder.ok_or_else(|| error!("there is no kernel cache, as neither GRIDGRAFT_CACHE_DIR nor HOME is set"))
}

fn file_of(program: &Program, architecture: u32) -> Result<PathBuf> {
    Ok(folder()?.join(format!(
        "{}-sm_{architecture}-{:016x}.cubin",
        program.name,
        digest((program, OPTIONS))
    )))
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
