//! The hosts that the command can graft, each in a folder of its own.

pub mod amss;
mod extension;
pub(crate) mod hypar;
mod toolkit;

use std::path::Path;

pub(crate) use self::extension::Extension;
use crate::graft::recipe::{Output, Recipe, Recipes};

/// The recipes of the installed command. The first is the default, which the CMake function and older builds mean.
pub static SHIPPED: &[&Recipe] = &[&amss::RECIPE];

/// The hosts that are grafted by added source.
pub(crate) static EXTENSIONS: [&Extension; 2] = [&toolkit::EXTENSION, &hypar::EXTENSION];

/// The one of those whose tree a folder is.
pub(crate) fn extension_in(folder: &Path) -> Option<&'static Extension> {
    EXTENSIONS.into_iter().find(|extension| (extension.is_tree)(folder))
}

/// The name of the host whose run a folder holds, and the reader of its results.
pub(crate) fn output_in(folder: &Path, recipes: Recipes) -> (&'static str, &'static Output) {
    let recipe = recipes.find(|recipe| (recipe.output.is_in)(folder));
    let usual = (recipe.name, &recipe.output);
    let others = EXTENSIONS.map(|extension| (extension.name, extension.output));
    [usual].into_iter().chain(others).find(|(_, output)| (output.is_in)(folder)).unwrap_or(usual)
}
