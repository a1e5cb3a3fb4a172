//! The symbols of AMSS-NCKU's `bssn_rhs_cuda.cu` that work on banks, and the new ones beside them.
//!
//! `block_tag` names a block, and is never read. `ex` holds its three extents. A key is a list of host
//! arrays, one for each field. They must stay valid for as long as they have a bank, since an eviction
//! writes to them. A status is 0 on success. `docs/banks.md` has the rules.

mod arguments;
pub mod banks;
pub mod ghosts;
pub mod levels;
pub mod measure;
pub mod points;
mod segments;
pub mod step;
