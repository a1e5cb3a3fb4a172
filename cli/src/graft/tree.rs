//! `gridgraft graft`: adds the one makefile to a host's folder, or takes it away.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{ArgMatches, Command, arg, value_parser};
use gridgraft_runtime::{Result, ensure, error};

use super::makefile::{self, Template};
use super::recipe::{Recipe, Recipes};
use super::{WORK, added, library};
use crate::say;
use crate::system::About;

pub fn command(recipes: Recipes) -> Command {
    let about = format!(
        "Make a folder of {} build with gridgraft, by adding one GNUmakefile. Cactus gets a thorn, and HyPar an adapter.",
        recipes.names()
    );
    Command::new("graft").about(about).args([
        arg!(<FOLDER> "The source folder, or the front end's folder above it")
            .value_parser(value_parser!(PathBuf)),
        arg!(--library <FILE> "libgridgraft.so or libgridgraft.a [default: this command's own shared one]")
            .value_parser(value_parser!(PathBuf)),
        arg!(--undo "Remove what a graft has added, and what was built with it").conflicts_with("library"),
    ])
}

/// What the command line asks for.
pub struct Request<'a> {
    pub folder: &'a Path,
    pub library: Option<&'a Path>,
    pub is_undo: bool,
}

impl<'a> Request<'a> {
    pub fn read(options: &'a ArgMatches) -> Self {
        Self {
            folder: options.get_one::<PathBuf>("FOLDER").expect("it is required"),
            library: options.get_one::<PathBuf>("library").map(PathBuf::as_path),
            is_undo: options.get_flag("undo"),
        }
    }
}

pub fn run(request: &Request<'_>, recipes: Recipes) -> Result {
    let given = request.folder;
    fs::read_dir(given).about(given)?;
    let recipe = recipes.find(|recipe| recipe.missing_source(&source_folder(recipe, given)).is_none());
    let folder = source_folder(recipe, given);
    let template = Template::new(recipe, recipes);
    if request.is_undo {
        return undo(recipe, &template, &folder);
    }
    let library = library::find(request.library, &recipe.glue.library)?;
    let text = template.complete(host_makefile(recipe, &folder)?, &library)?;
    add(&text, &folder)
}

/// The folder that the user has given, or the source folder in it if that is the front end's.
fn source_folder(recipe: &Recipe, given: &Path) -> PathBuf {
    let inner = recipe.build.front_end.as_ref().map(|front_end| given.join(front_end.source));
    inner.filter(|inner| inner.is_dir()).unwrap_or(given.into())
}

/// Writes the GNUmakefile, unless the folder has one.
fn add(text: &str, folder: &Path) -> Result {
    let path = folder.join(makefile::NAME);
    if let Some(old) = makefile::existing(&path)? {
        ensure!(
            old == text,
            "{} is from another gridgraft or library, or was edited, and is left as it is; run `gridgraft graft \
             --undo` first",
            path.display()
        );
        say!("{} is grafted already.", folder.display());
        return Ok(());
    }
    let mut file = fs::File::create_new(&path).about(&path)?;
    if let Err(cause) = file.write_all(text.as_bytes()) {
        _ = fs::remove_file(&path);
        return Err(cause).about(&path);
    }
    say!("Added {}. Build and run as before.", path.display());
    Ok(())
}

fn undo(recipe: &Recipe, template: &Template, folder: &Path) -> Result {
    let path = folder.join(makefile::NAME);
    let Some(text) = makefile::existing(&path)? else {
        say!("{} is not grafted.", folder.display());
        return Ok(());
    };
    if !template.matches(&text) {
        // Someone's edit, or another version's text.
        let kept = path.with_extension("removed");
        fs::hard_link(&path, &kept).about(&kept)?;
        say!("{} is not as this gridgraft writes it, so it is kept as {}.", path.display(), kept.display());
    }
    remove_built(recipe, folder)?;
    fs::remove_file(&path).about(&path)?;
    say!("Removed {}.", path.display());
    added::mention_record(folder);
    Ok(())
}

/// Removes what was built for the graft. A grafted program would look up to date to the host's makefile.
fn remove_built(recipe: &Recipe, folder: &Path) -> Result {
    let work = folder.join(WORK);
    if !work.is_dir() {
        return Ok(());
    }
    let mut names = makefile::objects(recipe);
    names.push(recipe.build.program.into());
    names.extend(recipe.substitute.as_ref().map(|substitute| substitute.program.into()));
    for built in names.iter().map(|name| folder.join(name)).filter(|path| path.is_file()) {
        fs::remove_file(&built).about(&built)?;
    }
    fs::remove_dir_all(&work).about(&work)
}

/// The name of the makefile that ours includes, once the folder is seen to hold the host.
fn host_makefile(recipe: &Recipe, folder: &Path) -> Result<&'static str> {
    let shown = folder.display();
    let name = ["makefile", "Makefile"].into_iter().find(|name| folder.join(name).is_file());
    let has_cmake = [folder, &folder.join("..")].iter().any(|at| at.join("CMakeLists.txt").is_file());
    ensure!(
        name.is_some() || !has_cmake,
        "{shown} builds with CMake; add `find_package(gridgraft REQUIRED)` and `gridgraft_graft({})` to the end of \
         its CMakeLists.txt",
        recipe.build.program
    );
    if let Some(source) = recipe.missing_source(folder) {
        return Err(error!("{shown} is not {}'s source folder: it has no {source}", recipe.name));
    }
    let name = name.ok_or_else(|| error!("{shown} has no makefile"))?;
    check_makefile(recipe, &folder.join(name))?;
    Ok(name)
}

/// Checks that the launchers can stand in front of the tools that the host's makefile runs.
fn check_makefile(recipe: &Recipe, path: &Path) -> Result {
    let build = &recipe.build;
    let text = String::from_utf8_lossy(&fs::read(path).about(path)?).into_owned();
    let mut code = text.lines().filter_map(|line| line.split('#').next());
    let is_relinked = build.relink_mark.is_some_and(|mark| code.any(|line| line.contains(mark)));
    ensure!(
        !is_relinked,
        "{} is relinked with gridgraft by hand; take those lines out, and graft again",
        path.display()
    );
    for variable in ["CXX", build.linker] {
        ensure!(
            text.contains(&format!("$({variable})")) || text.contains(&format!("${{{variable}}}")),
            "{} does not use $({variable}); a graft needs C++ compiled by $(CXX), and {} linked by $({})",
            path.display(),
            build.program,
            build.linker
        );
    }
    Ok(())
}
