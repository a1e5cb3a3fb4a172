//! Prints the library's exported items as C, with cbindgen.

use std::path::Path;

use cbindgen::{Bindings, Builder, Config, DocumentationStyle, Language, Layout};

use crate::Result;

const LINE_LENGTH: usize = 110;

/// The names of every function, constant and static that cbindgen finds under a source file.
pub fn names(source: &Path) -> Result<Vec<String>> {
    let bindings = generate(source, Vec::new(), &[])?;
    let functions = bindings.functions.iter().map(|function| function.path.name());
    let constants = bindings.constants.iter().map(|constant| constant.path.name());
    let globals = bindings.globals.iter().map(|global| global.path.name());
    Ok(functions.chain(constants).chain(globals).map(str::to_owned).collect())
}

/// The names of the functions with C linkage that a module of `src` defines.
pub fn functions_of(module: &str) -> Result<Vec<String>> {
    let folder = Path::new("src").join(module);
    let file = folder.with_extension("rs");
    let bindings = generate(&if file.exists() { file } else { folder.join("mod.rs") }, Vec::new(), &[])?;
    let defined = bindings.functions.iter().filter(|function| !function.extern_decl);
    Ok(defined
        .map(|function| function.path.name().to_owned())
        .filter(|name| !name.starts_with("_Z"))
        .collect())
}

/// Declares the wanted ones of the library's `names`, the types that they need, and some further `types`.
pub fn print(names: &[String], wanted: impl Fn(&str) -> bool, types: &[&str]) -> Result<String> {
    let unwanted = names.iter().filter(|name| !wanted(name)).cloned().collect();
    let mut text = Vec::new();
    generate(Path::new("src/lib.rs"), unwanted, types)?.write(&mut text);
    Ok(String::from_utf8(text)?.trim().lines().map(wrap).collect())
}

fn generate(source: &Path, exclude: Vec<String>, include: &[&str]) -> Result<Bindings> {
    let mut config = Config {
        language: Language::C,
        cpp_compat: true,
        no_includes: true,
        usize_is_size_t: true,
        documentation_style: DocumentationStyle::C99,
        line_length: usize::MAX,
        ..Config::default()
    };
    config.function.args = Layout::Horizontal;
    config.export.exclude = exclude;
    config.export.include = include.iter().map(|&name| name.into()).collect();
    Ok(Builder::new().with_config(config).with_src(source).generate()?)
}

/// Fills lines with arguments. cbindgen would give a line to each, and some symbols have ninety.
fn wrap(line: &str) -> String {
    if line.trim_start().starts_with("//") {
        return format!("{}\n", line.replace("// # Safety", "// Requires:"));
    }
    let (mut text, mut start) = (String::new(), 0);
    for piece in line.split_inclusive(", ") {
        if !text.is_empty() && text.len() - start + piece.len() > LINE_LENGTH {
            text.pop();
            start = text.len() + 1;
            text += "\n    ";
        }
        text += piece;
    }
    text + "\n"
}
