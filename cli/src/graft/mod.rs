//! The mechanism of a graft: the host is built by its own makefile or CMake project, with two launchers of ours.
//!
//! [`compile`] adjusts the flags of a few files, and stores the source of each object. [`link`] then replaces each
//! routine whose source is known or accepted, unless a trial vetoes that. No source and no object is changed.
//! [`accept`] shows that an edited routine still gives our results, and records that.
//!
//! All that is known of a host comes from its [`recipe::Recipe`].

pub mod accept;
pub mod added;
mod cache;
mod choice;
pub mod command_line;
mod compilation;
pub mod compile;
mod draft;
pub mod effects;
mod forced_header;
pub mod guard;
mod isolation;
pub mod library;
pub mod link;
mod link_line;
mod linker;
pub mod makefile;
mod modes;
mod overrides;
pub mod parts;
mod probe;
pub mod recipe;
pub mod record;
mod resting;
pub mod source;
mod substitute;
mod survey;
pub mod tree;
pub mod trust;
mod twin;
pub mod work_folder;

/// The folder, beside the objects, for all that the launchers make.
pub const WORK: &str = ".gridgraft";

/// The section in which a grafted program lists what it took, and then what it kept.
pub const RECORD_SECTION: &str = ".gridgraft";
