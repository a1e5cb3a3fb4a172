//! States that stay on the back end between calls. `docs/banks.md` describes them as a host sees them.
//!
//! A tag names a block, and a block holds a few banks. A bank is one state, and its [`Key`] is the list
//! of host arrays that it stands for. All of this is written once, for both back ends.

mod block;
mod buffers;
mod check;
mod constraints;
mod copies;
mod exchange;
mod key;
mod measure;
mod step;
mod table;

use std::fmt;

pub use buffers::{allocate_buffer, free_buffer};
pub use constraints::{compute_constraints, download_constraints};
pub use exchange::{Direction, Selection, copy_region, gather, mix, scatter};
pub use key::Key;
pub use measure::{constraint_norms, interpolate, peek, psi4};
pub use step::{Substep, is_uncharged};

use crate::amss::PLACEMENT;
use gridgraft_runtime::Result;

/// The most banks in one block.
pub const MAX_BANKS: usize = 6;

/// The most blocks that can be live in one process.
pub const MAX_BLOCKS: usize = 1 << 16;

/// The most segments in one call.
pub const MAX_SEGMENTS: usize = 1 << 20;

/// The most points that one call can interpolate to.
pub const MAX_SAMPLES: usize = 1 << 26;

/// The host's name for a block. It is an address, which is never read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag(pub usize);

impl fmt::Display for Tag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:#x}", self.0)
    }
}

/// Whether the block has a bank.
pub fn has_banks(tag: Tag) -> bool {
    table::inspect(tag, |block| block.has_banks()) == Some(true)
}

/// Fills the bank of `key` from its arrays. A new shape drops the block's old banks.
pub fn upload(tag: Tag, key: &Key) -> Result {
    table::with_any_shape(tag, key.shape(), |block| block.upload(key))
}

/// Fills some fields of the bank that has these arrays, or else of the current one.
pub fn upload_subset(tag: Tag, subset: &Key) -> Result {
    table::with(tag, subset.shape(), |block| block.upload_subset(subset))
}

/// Brings the arrays of `key` up to date. One that is strange to the block gets the current bank's field.
pub fn download(tag: Tag, key: &Key) -> Result {
    table::with(tag, key.shape(), |block| block.download(key))
}

/// Brings the arrays of `key` up to date, where they have a bank.
pub fn download_if_present(tag: Tag, key: &Key) -> Result {
    table::with_known(tag, key.shape(), |block| block.download_own(key)).map(drop)
}

/// Drops every other bank of the block, if `key` has one. Nothing is written back.
pub fn keep_only(tag: Tag, key: &Key) -> Result {
    let kept = table::with_known(tag, key.shape(), |block| {
        block.keep_only(key);
        Ok(())
    });
    kept.map(drop)
}

/// Drops a block, and gives its memory back. Nothing is written back.
pub fn release(tag: Tag) {
    table::remove(tag);
    constraints::forget(tag);
    PLACEMENT.chosen().inspect(|backend| backend.trim());
}
