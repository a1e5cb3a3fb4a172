//! Adds the thorn to a Cactus tree, and takes it away.

use std::fs;
use std::path::{Path, PathBuf};

use gridgraft_runtime::Result;

use crate::graft::added::{self, Files};
use crate::graft::recipe::{GlueFile, Library};
use crate::graft::{WORK, guard, library, work_folder};
use crate::{embed, headers, say, system};

/// The thorn's name, which is also that of its arrangement.
pub const THORN: &str = "Gridgraft";

const LIBRARY: Library = Library { symbol: "gridgraft_mclachlan_stage", feature: "einstein-toolkit" };

const OWN_FILES: &[GlueFile] = embed!("thorn/":
    "configuration.ccl" "interface.ccl" "param.ccl" "schedule.ccl"
    "src/make.code.defn" "src/make.code.deps" "src/make.configuration.deps"
    "src/boundaries.cc" "src/boxes.h" "src/carpet.h" "src/coverage.cc" "src/coverage.h" "src/diagnostics.cc"
    "src/equations.cc" "src/evolution.cc" "src/geometry.cc" "src/geometry.h" "src/grid.cc" "src/grid.h"
    "src/interpolation.cc" "src/nan_check.cc" "src/nan_check.h" "src/parameters.h" "src/reductions.cc" "src/routines.h"
    "src/schedule.cc" "src/startup.cc" "src/storage.cc" "src/timers.cc" "src/transfers.cc" "src/transfers.h" "src/variables.cc"
    "src/variables.h");
const HEADERS: &[GlueFile] = embed!("../../../../include/": "gridgraft/toolkit.h");

/// Whether a folder is the top of a Cactus tree.
pub fn is_tree(folder: &Path) -> bool {
    folder.join("arrangements").is_dir() && folder.join("lib/make/make.configuration").is_file()
}

/// The programs that have been built in a tree.
pub fn programs(tree: &Path) -> Vec<PathBuf> {
    let mut programs = system::entries(&tree.join("exe"));
    programs.retain(|path| path.is_file() && system::name_of(path).starts_with("cactus_"));
    programs
}

pub fn graft(tree: &Path, library: Option<&Path>) -> Result {
    let files = files(&library::find(library, &LIBRARY)?)?;
    let thorn = folder_of_thorn(tree);
    if added::add(&files, &thorn)? {
        say!("Added {}.", thorn.display());
    } else {
        say!("{} is grafted already.", tree.display());
    }
    say!("Add this line to the thorn list, and build as before:\n\n    {THORN}/{THORN}\n");
    say!("Add this line to the parameter file, and run as before:\n\n    ActiveThorns = \"{THORN}\"");
    Ok(())
}

pub fn undo(tree: &Path) -> Result {
    let thorn = folder_of_thorn(tree);
    if !added::remove(&thorn, &tree.join(format!("{THORN}.removed")))? {
        say!("{} is not grafted.", tree.display());
        return Ok(());
    }
    // The arrangement stays if it has any other thorn.
    _ = fs::remove_dir(thorn.with_file_name(""));
    // A later version of the thorn may lack a file whose object is still here.
    for configuration in system::entries(&tree.join("configs")) {
        system::remove_folder(&configuration.join("build").join(THORN))?;
    }
    system::remove_folder(&tree.join(WORK))?;
    say!(
        "Removed {}. Take {THORN} out of the thorn list and of ActiveThorns, and build again.",
        thorn.display()
    );
    added::mention_record(tree);
    Ok(())
}

fn folder_of_thorn(tree: &Path) -> PathBuf {
    tree.join("arrangements").join(THORN).join(THORN)
}

/// The text of each of the thorn's files, by its path in the thorn.
fn files(library: &Path) -> Result<Files> {
    let folders = [
        ("", OWN_FILES),
        ("src", guard::SOURCES),
        ("src", work_folder::COMMON_HEADERS),
        ("src/include", headers::API),
        ("src/include", HEADERS),
    ];
    let mut files = Files::new();
    for (folder, list) in folders {
        files.extend(list.iter().map(|file| (Path::new(folder).join(file.name), file.text.to_owned())));
    }
    files.insert("src/make.gridgraft".into(), added::paths_for_make(library)?);
    Ok(files)
}
