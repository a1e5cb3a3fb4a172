//! Adds the adapter to HyPar's tree, and takes it away.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use gridgraft_runtime::{Result, ensure, error};

use crate::graft::added::{self, Files, has_text};
use crate::graft::recipe::{GlueFile, Library};
use crate::graft::{WORK, library, work_folder};
use crate::system::{self, About};
use crate::{embed, headers, say};

const PROGRAM: &str = "HyPar";

const LIBRARY: Library = Library { symbol: "gridgraft_flow_step", feature: "hypar" };

/// The folder that the adapter is put in.
const FOLDER: &str = "gridgraft";

const ADAPTER: &[GlueFile] = embed!("adapter/":
    "graft.cmake" "graft.mk" "shim.c" "steps.cpp" "weights.cpp"
    "coverage.h" "host.h" "problem.h" "ranks.h" "resident.h" "trust.h" "viscosity.h");
const HEADERS: &[GlueFile] = embed!("../../../../include/": "gridgraft/flow.h" "gridgraft/hypar_shim.c");

/// The files that make and CMake read of their own accord, each with its text.
const HOOKS: [(&str, &str); 2] = [
    ("src/GNUmakefile", include_str!("adapter/GNUmakefile.in")),
    ("PreLoad.cmake", include_str!("adapter/PreLoad.cmake")),
];

/// Whether a folder is the top of HyPar's source, or of a build of it.
pub fn is_tree(folder: &Path) -> bool {
    let top = top_of(folder);
    let is_configured =
        fs::read_to_string(top.join("src/Makefile")).is_ok_and(|text| text.contains("\nHyPar_LDADD"));
    is_configured || top.join("include/hypar.h").is_file()
}

/// The folder that gets the adapter: the given one, or the source if that is a build by CMake.
pub fn top_of(folder: &Path) -> PathBuf {
    let cache = fs::read_to_string(folder.join("CMakeCache.txt")).unwrap_or_default();
    cache
        .lines()
        .find_map(|line| line.strip_prefix("HyPar_SOURCE_DIR:STATIC="))
        .map_or(folder.into(), PathBuf::from)
}

/// The programs that have been linked in a folder, or in a build folder just below it.
pub fn programs(folder: &Path) -> Vec<PathBuf> {
    let builds = [folder.into()].into_iter().chain(system::entries(folder));
    builds.map(|build: PathBuf| build.join("src").join(PROGRAM)).filter(|program| program.is_file()).collect()
}

pub fn graft(folder: &Path, library: Option<&Path>) -> Result {
    let top = top_of(folder);
    let files = files(&library::find(library, &LIBRARY)?)?;
    let mut lacking = Vec::new();
    for (name, text) in HOOKS {
        let path = top.join(name);
        if path.symlink_metadata().is_err() {
            lacking.push((path, text));
        } else {
            ensure!(
                has_text(&path, text),
                "{} is not this gridgraft's, and is left as it is",
                path.display()
            );
        }
    }
    let is_new = added::add(&files, &top.join(FOLDER))?;
    for (path, text) in &lacking {
        fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())).about(path)?;
    }
    if !is_new && lacking.is_empty() {
        say!("{} is grafted already.", top.display());
        return Ok(());
    }
    say!("Added {}, {} and {}.", top.join(FOLDER).display(), HOOKS[0].0, HOOKS[1].0);
    say!("Build and run as before. In a build folder that CMake has made already, run cmake again first.");
    Ok(())
}

pub fn undo(folder: &Path) -> Result {
    let top = top_of(folder);
    let adapter = top.join(FOLDER);
    if !added::remove(&adapter, &top.join(format!("{FOLDER}.removed")))? {
        say!("{} is not grafted.", top.display());
        return Ok(());
    }
    for (path, text) in HOOKS.map(|(name, text)| (top.join(name), text)) {
        if has_text(&path, text) {
            fs::remove_file(&path).about(&path)?;
        } else if path.exists() {
            let kept = path.with_extension("removed");
            fs::rename(&path, &kept).about(&kept)?;
            say!("{} has been edited, so it is kept as {}.", path.display(), kept.display());
        }
    }
    // To automake's rules, a grafted program would look up to date.
    let (work, program) = (top.join("src").join(WORK), top.join("src").join(PROGRAM));
    if work.is_dir() && program.is_file() {
        fs::remove_file(&program).about(&program)?;
    }
    system::remove_folder(&work)?;
    system::remove_folder(&top.join(WORK))?;
    say!("Removed {}. Build and install again.", adapter.display());
    added::mention_record(&top);
    Ok(())
}

fn files(library: &Path) -> Result<Files> {
    let lists = [ADAPTER, HEADERS, headers::API, work_folder::COMMON_HEADERS];
    let mut files =
        Files::from_iter(lists.into_iter().flatten().map(|file| (file.name.into(), file.text.into())));
    let wraps = wrapped_names().join(" ");
    files.insert("paths.mk".into(), format!("{}GRAFT_WRAPS := {wraps}\n", added::paths_for_make(library)?));
    let (command, library) = (as_cmake_text(&system::this_program()?)?, as_cmake_text(library)?);
    let paths =
        format!("set(GRAFT_COMMAND {command})\nset(GRAFT_LIBRARY {library})\nset(GRAFT_WRAPS {wraps})\n");
    files.insert("paths.cmake".into(), paths);
    Ok(files)
}

/// The routines for which the adapter defines a wrapper.
fn wrapped_names() -> Vec<&'static str> {
    let lines = ADAPTER.iter().flat_map(|file| file.text.lines());
    lines.filter_map(|line| line.strip_prefix("WRAPPER(")?.split(", ").nth(1)).collect()
}

/// A path as one argument of a CMake command, in which nothing is expanded.
fn as_cmake_text(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !["]=]", ";", "$<"].iter().any(|mark| text.contains(mark)));
    Ok(format!(
        "[=[{}]=]",
        text.ok_or_else(|| error!("CMake cannot hold the path {path:?}; move gridgraft elsewhere"))?
    ))
}
