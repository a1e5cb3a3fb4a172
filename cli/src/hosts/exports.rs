//! The names that the library exports.

use crate::objects::Object;
use crate::recipes::amss::relink as amss;
use crate::recipes::hypar::relink::SHIMMED;

/// A line for each export: its module, its name and its type.
const SYMBOLS: &str = include_str!("../../../packaging/symbols.txt");

/// The names that are weak in the archive. A `*` stands for any text.
const GENERIC: &str = include_str!("../../../packaging/generic-names.txt");

/// The module of gridgraft that can define a name.
pub fn module_of(name: &str) -> Option<&'static str> {
    let mut rows = SYMBOLS.lines().filter_map(|line| line.split_once(' '));
    let listed = rows.find(|(_, rest)| rest.split(' ').next() == Some(name)).map(|(module, _)| module);
    listed.or(name.starts_with(SHIMMED).then_some("weno"))
}

/// Whether an export's name is one that a host may define too.
pub fn is_generic(name: &str) -> bool {
    let matches = |pattern: &str| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == pattern,
    };
    module_of(name).is_some() && GENERIC.lines().any(matches)
}

/// The generic names that a host defines, if it is not AMSS-NCKU. They then most likely mean something else.
pub fn namesakes<'a>(host: impl Iterator<Item = &'a Object> + Clone) -> Vec<&'a str> {
    let is_amss = |object: &Object| amss::is_part_of_host(object, holds_library(object));
    let defined = host.clone().flat_map(|object| &object.defines).map(String::as_str);
    if host.into_iter().any(is_amss) { Vec::new() } else { defined.filter(|name| is_generic(name)).collect() }
}

/// Whether the archive is linked into a program.
pub fn holds_library(program: &Object) -> bool {
    program.provides("gridgraft_last_error")
}
