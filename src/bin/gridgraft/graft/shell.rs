//! Gives Shell-Patch's set-up linear time, if its source is one that we have read.

use std::ffi::OsString;
use std::path::{self, Path};

use gridgraft_runtime::{Result, warn};

use super::glue;
use super::source::{self, Piece};
use crate::system::About;

/// The host's file.
pub const STEM: &str = "ShellPatch";

const FILES: [&str; 2] = ["ShellPatch.C", "MyList.h"];

/// Their fingerprint in xiaoqu0000/NR-amssncku.
const KNOWN: &str = "55cf8dd34211";

/// What to add to the command that compiles `source`.
pub fn options(source: &Path) -> Result<Vec<OsString>> {
    let folder = path::absolute(source).about(source)?.with_file_name("");
    if let Some(edit) = source::edit(&folder, &FILES.map(|file| Piece::File { file }), &[KNOWN]) {
        warn(format_args!("{STEM}.C keeps its own lists, as {edit}. Shells then take minutes to set up."));
        return Ok(Vec::new());
    }
    let header = glue::write_header("shell.h", include_str!("glue/shell.h"))?;
    Ok(vec!["-iquote".into(), folder.into(), "-include".into(), header.into()])
}
