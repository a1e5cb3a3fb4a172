//! The glue that carries our corrections into the parts of the host that stay.

use std::path::PathBuf;

use gridgraft_runtime::Result;

use super::routines::MAXWELL;
use crate::embed;
use crate::graft::effects;
use crate::graft::recipe::{GlueFile, Object, WorkFolder};
use crate::graft::source::Snapshot;

pub const FILES: &[GlueFile] = embed!("glue/": "kphi.cpp" "plane_dump.cpp" "wave_call.h" "wave_twins.cpp");

/// Each routine that we correct, with the host's twins of it for one point, for a shell, or for `Psi4type 1`.
const TWINS: [(&str, &[&str]); 3] = [
    ("getnpem1_", &["getnpem1_point_", "getnpem1_ss_"]),
    ("getnpem2_", &["getnpem2_point_", "getnpem2_ss_"]),
    ("getnp4scalar_", &["getnp4scalar_ss_", "getnp4oldscalar_", "getnp4oldscalar_ss_"]),
];

/// The end of the stock `d2dump_` for vertex centring, which has no loop over `i` and `j`.
const PLANE_WITHOUT_LOOPS: &str = "endif\n data_out(i,j) = data_in(i,j,k)\n end subroutine d2dump";

/// Compiles the corrections that this host needs with the routines that are replaced, and returns the objects.
pub fn glue(work: &WorkFolder, host: &[Object], replaced: &[&str]) -> Result<Vec<PathBuf>> {
    let mut objects = Vec::new();
    if replaced.contains(&MAXWELL) {
        objects.push(work.compile("kphi.cpp", &[])?);
    }
    let dumper = host.iter().find(|object| object.defines.contains("d2dump_"));
    if dumper.and_then(Snapshot::of_object).is_some_and(|source| source.has_lines(PLANE_WITHOUT_LOOPS)) {
        objects.push(work.compile("plane_dump.cpp", &[])?);
    }
    let twins = TWINS.iter().filter(|(routine, _)| replaced.contains(routine)).flat_map(|(_, twins)| *twins);
    let mut switches = Vec::from_iter(twins.filter_map(|twin| switch(twin, host)));
    if !switches.is_empty() {
        switches.push(format!("GRAFT_MAXWELL_INTEGRAL={}", has_maxwell_integral(host)));
        objects.push(work.compile("wave_twins.cpp", &Vec::from_iter(switches.iter().map(String::as_str)))?);
    }
    Ok(objects)
}

/// The macro that asks for a twin's wrapper, if the host calls that twin. Its value says whether a trial is harmless.
fn switch(twin: &str, host: &[Object]) -> Option<String> {
    host.iter().find(|object| object.needs.contains(twin))?;
    let may_try =
        host.iter().any(|object| object.defines.contains(twin) && !effects::can_print_or_stop(object));
    Some(format!("GRAFT_{twin}={may_try}"))
}

/// Whether the host has an overload of `surf_Wave` that takes a routine for one point. Each divides by χ².
fn has_maxwell_integral(host: &[Object]) -> bool {
    // This is how a pointer to a `void(double &, ...)` is mangled.
    let takes_routine = |symbol: &str| symbol.contains("surf_Wave") && symbol.contains("PFvRd");
    host.iter().flat_map(|object| &object.defines).any(|symbol| takes_routine(symbol))
}
