//! The library's public headers that the glue of every graft needs.

use crate::embed;
use crate::graft::recipe::GlueFile;

/// `mesh.h`, and the headers that it includes.
pub const API: &[GlueFile] =
    embed!("../../include/": "gridgraft/mesh.h" "gridgraft/api.h" "gridgraft/bssn_fields.h");
