//! The Einstein Toolkit. A graft adds the thorn in `thorn/`, and Cactus builds that with the others.

mod accept;
mod compare;
mod parameters;
mod results;
mod simulation;
mod tree;
mod trust;

use super::Extension;
use crate::graft::recipe::Output;

pub(crate) static EXTENSION: Extension = Extension {
    name: "the Einstein Toolkit",
    is_tree: tree::is_tree,
    graft: tree::graft,
    undo: tree::undo,
    programs: tree::programs,
    accept: accept::accept,
    header_command: "thorns",
    write_header: trust::write_header,
    output: &OUTPUT,
};

static OUTPUT: Output = Output {
    is_in: results::is_in,
    compare: compare::compare,
    is_compared: results::is_table,
    simulation: Some(simulation::READER),
};
