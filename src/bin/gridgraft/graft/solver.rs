//! Puts `gridgraft punctures` in the place of the host's solver, unless that has been edited.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::{env, fs};

use gridgraft_runtime::{Result, error, warn};

use super::choice::words_of;
use super::source::{self, Piece};
use crate::system::{About, quoted};

/// The host's program.
pub const PROGRAM: &str = "TwoPunctureABE";

const FILES: [&str; 3] = ["TwoPunctureABE.C", "TwoPunctures.C", "TwoPunctures.h"];

/// Their fingerprint in xiaoqu0000/NR-amssncku.
const KNOWN: &str = "89eec9aea286";

/// Writes a script as `program`, and says whether it has. The sources are in the present folder.
pub fn replace(program: &Path) -> Result<bool> {
    let edit = source::edit(Path::new("."), &FILES.map(|file| Piece::File { file }), &[KNOWN]);
    let wish = words_of("GRAFT_KEEP").iter().any(|name| name == PROGRAM).then(|| "GRAFT_KEEP says so".into());
    if let Some(reason) = wish.or(edit) {
        warn(format_args!("{PROGRAM} stays the host's, as {reason}. The initial data then take minutes."));
        return Ok(false);
    }
    let command = env::current_exe().map_err(|cause| error!("cannot find this program: {cause}"))?;
    let command = command.to_str().ok_or_else(|| error!("a script cannot hold the path {command:?}"))?;
    let script = format!(
        "#!/bin/sh\n# Written by `gridgraft link`.\nexec {} punctures --set-aside\n",
        quoted(command)
    );
    if program.symlink_metadata().is_ok() {
        fs::remove_file(program).about(program)?;
    }
    let mut file =
        fs::File::options().write(true).create_new(true).mode(0o777).open(program).about(program)?;
    file.write_all(script.as_bytes()).inspect_err(|_| _ = fs::remove_file(program)).about(program)?;
    warn(format_args!("{} is gridgraft's solver", program.display()));
    Ok(true)
}
