//! `gridgraft hosts`: what a program takes from the library, or what a host's object files could.

mod exports;
mod layout;
mod plan;
mod program;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use gridgraft_runtime::{Result, ensure};

use self::plan::Plan;
use crate::graft::recipe::Recipes;
use crate::objects::{self, Form};
use crate::recipes::extension_in;
use crate::say;
use crate::system::About;

/// Reads the files, and prints what is in each program and what to do with each object.
pub fn run(named: &[PathBuf], recipes: Recipes) -> Result {
    ensure!(!named.is_empty(), "name the host's program, its build folder or its object files");
    let programs = Vec::from_iter(recipes.iter().map(|recipe| recipe.build.program));
    let mut host = Vec::new();
    let mut seen = BTreeSet::new();
    for path in named {
        let files = files_of(path, &programs)?;
        ensure!(
            !files.is_empty(),
            "{} holds neither {} nor an object file",
            path.display(),
            programs.join(" nor ")
        );
        for file in files {
            if seen.insert(file.canonicalize().about(&file)?) {
                host.extend(objects::read(&file)?);
            }
        }
    }
    let (programs, parts): (Vec<_>, Vec<_>) =
        host.into_iter().partition(|object| object.form == Form::Program);
    let mut reports = programs.iter().map(program::report).collect::<Result<Vec<_>>>()?;
    reports.extend((!parts.is_empty()).then(|| Plan::new(&parts).report()));
    say!("{}", reports.join("\n\n"));
    Ok(())
}

/// A file itself. For a build folder, the first of the hosts' `programs` that is built there, or else its objects.
fn files_of(path: &Path, programs: &[&str]) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    if let Some(extension) = extension_in(path) {
        let built = (extension.programs)(path);
        ensure!(
            !built.is_empty(),
            "{} is a tree of {} in which no program has been built",
            path.display(),
            extension.name
        );
        return Ok(built);
    }
    match programs.iter().map(|name| path.join(name)).find(|program| program.is_file()) {
        Some(program) => Ok(vec![program]),
        None => objects_under(path),
    }
}

fn objects_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).about(folder)? {
        let entry = entry.about(folder)?;
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if entry.file_type().about(entry.path())?.is_dir() && !is_hidden {
            found.extend(objects_under(&entry.path())?);
        } else if entry.path().extension().is_some_and(|extension| extension == "o") {
            found.push(entry.path());
        }
    }
    found.sort();
    Ok(found)
}
