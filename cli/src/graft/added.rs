//! A folder of source that a graft adds to a host's tree, for the host's own build to compile.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gridgraft_runtime::{Result, ensure};

use super::{library, makefile, record};
use crate::say;
use crate::system::{self, About};

/// The text of each file, by its path in the folder.
pub type Files = BTreeMap<PathBuf, String>;

/// Lists the other files, each after its digest, so that an undo can tell which the user has changed.
const MANIFEST: &str = "MANIFEST";

/// Makes the folder, and says whether it is new. One that is there already must have just these files.
pub fn add(files: &Files, folder: &Path) -> Result<bool> {
    let mut files = files.clone();
    let lines = files.iter().map(|(name, text)| manifest_line(&system::digest(text), name));
    files.insert(MANIFEST.into(), lines.collect());
    if folder.symlink_metadata().is_ok() {
        ensure!(
            files.iter().all(|(name, text)| has_text(&folder.join(name), text)),
            "{} is from another gridgraft or library, or was edited, and is left as it is; run `gridgraft graft \
             --undo` first",
            folder.display()
        );
        return Ok(false);
    }
    write(&files, folder).inspect_err(|_| _ = fs::remove_dir_all(folder))?;
    Ok(true)
}

/// Removes the folder, or moves it to `kept` if it has been edited. Says whether it was there.
pub fn remove(folder: &Path, kept: &Path) -> Result<bool> {
    if folder.symlink_metadata().is_err() {
        return Ok(false);
    }
    let manifest = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    ensure!(!manifest.is_empty(), "{} is not gridgraft's, and is left as it is", folder.display());
    let found = system::files_under(folder)?.into_iter().filter(|name| name != Path::new(MANIFEST));
    let digests = found.map(|name| Ok((system::digest(fs::read(folder.join(&name)).about(&name)?), name)));
    let is_listed = |(digest, name): &(String, PathBuf)| manifest.contains(&manifest_line(digest, name));
    if digests.collect::<Result<Vec<_>>>()?.iter().all(is_listed) {
        system::remove_folder(folder)?;
    } else {
        ensure!(!kept.exists(), "{} holds earlier edits; move it away first", kept.display());
        fs::rename(folder, kept).about(kept)?;
        say!("{} has been edited, so it is kept as {}.", folder.display(), kept.display());
    }
    Ok(true)
}

/// Says that an undo has left the record of what was accepted in a tree, if there is one.
pub fn mention_record(tree: &Path) {
    let record = tree.join(record::NAME);
    if record.exists() {
        say!("{} stays, and holds for a later graft.", record.display());
    }
}

/// The makefile that says where this command and the library are.
pub fn paths_for_make(library: &Path) -> Result<String> {
    let command = makefile::path_as_make_text(&system::this_program()?)?;
    let words =
        library::link_words(library).into_iter().map(|word| makefile::path_as_make_text(word.as_ref()));
    let link = words.collect::<Result<Vec<_>>>()?.join(" ");
    Ok(format!("define GRAFT_COMMAND\n{command}\nendef\ndefine GRAFT_LIBRARY\n{link}\nendef\n"))
}

/// Whether a file holds just this text.
pub fn has_text(path: &Path, text: &str) -> bool {
    fs::read(path).is_ok_and(|found| found == text.as_bytes())
}

fn manifest_line(digest: &str, name: &Path) -> String {
    format!("{digest} {}\n", name.display())
}

fn write(files: &Files, folder: &Path) -> Result {
    for (name, text) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, text)).about(&path)?;
    }
    Ok(())
}
