//! HyPar. A graft adds the adapter in `adapter/` to its tree, and hooks that have autotools and CMake build it.

mod accept;
mod compare;
pub(crate) mod relink;
mod settings;
mod solution;
mod tree;
mod trust;

use super::Extension;
use crate::graft::recipe::Output;

pub(crate) static EXTENSION: Extension = Extension {
    name: "HyPar",
    is_tree: tree::is_tree,
    graft: tree::graft,
    undo: tree::undo,
    programs: tree::programs,
    accept: accept::accept,
    header_command: "parts",
    write_header: trust::write_header,
    output: &OUTPUT,
};

static OUTPUT: Output = Output {
    is_in: compare::is_in,
    compare: compare::compare,
    is_compared: solution::is_solution,
    simulation: None,
};
