//! Tells the thorn, at each build, which of the thorns that it stands in for have been edited.

use std::path::{Path, PathBuf};

use gridgraft_runtime::Result;

use crate::graft::parts;
use crate::system;

/// Each thorn that ours stands in for, with its fingerprints in the known releases.
const KNOWN: &str = include_str!("known.txt");

/// Writes the header that `coverage.cc` is compiled with. `listed` has the thorn list's entries, such as `McLachlan/ML_BSSN`.
pub fn write_header(header: &Path, tree: &Path, listed: &[&Path]) -> Result {
    let mut thorns = Vec::new();
    for thorn in KNOWN.lines().filter_map(|line| line.split_whitespace().next()).filter(|word| *word != "#") {
        if let Some(entry) = listed.iter().find(|entry| entry.ends_with(thorn)) {
            thorns.push((thorn, files_of(&tree.join("arrangements").join(entry))?));
        }
    }
    parts::write_header(header, tree, KNOWN, &thorns)
}

/// A thorn's declarations, and its source.
fn files_of(thorn: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = system::entries(thorn);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ccl"));
    let source = thorn.join("src");
    paths.extend(system::files_under(&source)?.iter().map(|name| source.join(name)));
    Ok(paths)
}
