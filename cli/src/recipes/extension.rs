//! A host that is grafted by added source, which its own build compiles. It needs no launcher, and so no [`Recipe`](crate::Recipe).

use std::path::{Path, PathBuf};

use gridgraft_runtime::Result;

use crate::graft::accept::Request;
use crate::graft::recipe::Output;

/// What each subcommand does for such a host.
pub struct Extension {
    /// The host's name, for messages.
    pub name: &'static str,
    /// Whether a folder is the top of its tree.
    pub is_tree: fn(&Path) -> bool,
    /// Adds the source to a tree, for the given library or the command's own.
    pub graft: fn(&Path, Option<&Path>) -> Result,
    /// Takes it away.
    pub undo: fn(&Path) -> Result,
    /// The programs that have been built in a tree.
    pub programs: fn(&Path) -> Vec<PathBuf>,
    pub accept: fn(&Request<'_>) -> Result,
    /// The hidden subcommand that its build calls, with a header to write, the tree, and any further paths.
    pub header_command: &'static str,
    /// Does the work of that subcommand.
    pub write_header: fn(&Path, &Path, &[&Path]) -> Result,
    /// The reader of its results.
    pub output: &'static Output,
}
