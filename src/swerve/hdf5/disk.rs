//! Replacing a file in one step, and taking room for it.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::{io, iter};

use tempfile::NamedTempFile;

/// Linux follows no more symbolic links than this.
const MOST_LINKS: usize = 40;

/// A new file beside the one that it is to replace. Dropping it deletes it.
pub struct Replacement {
    pub draft: NamedTempFile,
    target: PathBuf,
    /// It is locked until it has been replaced.
    _old: Option<File>,
}

impl Replacement {
    /// Refuses an old file that could not be written, or that is locked, as HDF5's readers lock theirs.
    pub fn of(path: &Path) -> io::Result<Self> {
        let old = match File::options().read(true).write(true).open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            old => Some(old?),
        };
        let about_old = old.as_ref().map(File::metadata).transpose()?;
        if about_old.as_ref().is_some_and(|about| !about.is_file()) {
            return Err(io::Error::other("it is not a plain file"));
        }
        // Some file systems have no locks, and fail in another way.
        if let Some(Err(TryLockError::WouldBlock)) = old.as_ref().map(File::try_lock) {
            return Err(io::Error::other("a reader or another run has it open and locked"));
        }
        let follow = |link: &PathBuf| Some(link.with_file_name(fs::read_link(link).ok()?));
        let target =
            iter::successors(Some(path.into()), follow).take(1 + MOST_LINKS).last().unwrap_or_default();
        let mut builder = tempfile::Builder::new();
        builder.prefix(".gridgraft-").permissions(Permissions::from_mode(0o666));
        let draft = builder.tempfile_in(target.with_file_name("."))?;
        if let Some(about) = about_old {
            // Not every user or file system can do so.
            _ = fchown(&draft, None, Some(about.gid()));
            _ = draft.as_file().set_permissions(about.permissions());
        }
        Ok(Self { draft, target, _old: old })
    }

    /// Puts the new file in the old one's place, once it is on the disk.
    pub fn commit(self) -> io::Result<()> {
        self.draft.as_file().sync_data()?;
        Ok(self.draft.persist(self.target).map(drop)?)
    }
}

/// Takes room for `bytes` more bytes, after the `used` ones.
pub fn reserve(file: &File, used: u64, bytes: u64) -> io::Result<()> {
    // SAFETY: the descriptor is open.
    match unsafe { libc::posix_fallocate(file.as_raw_fd(), used as i64, bytes as i64) } {
        // A file system that cannot reserve, or only pretends to, is at least tried at the far end.
        0 | libc::EOPNOTSUPP | libc::EINVAL => file.write_all_at(&[0], used + bytes - 1),
        cause => Err(io::Error::from_raw_os_error(cause)),
    }
}
