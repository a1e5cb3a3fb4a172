//! Writes the C headers into the folder named on the command line. Run it from the project's root.

mod declarations;
mod fields;
mod fortran;

use std::path::Path;
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The header of the new symbols. Every other header includes it.
const API: &str = "api";

/// The header of each legacy interface: its name, its summary, and its modules in `src`.
const FAMILIES: [(&str, &str, &[&str]); 6] = [
    (
        "amss_resident",
        "AMSS-NCKU: the symbols of bssn_rhs_cuda.cu.",
        &["amss/symbols/resident", "amss/symbols/rhs"],
    ),
    ("amss_fortran", "AMSS-NCKU: the Fortran kernels.", &["amss/symbols/fortran"]),
    ("gradients", "GBS: the symbols of gradients_fd4.cu.", &["gbs"]),
    (
        "weno",
        "HyPar: the WENO5 weights. A shim defines the legacy symbol over a call in api.h.",
        &["hypar/weights"],
    ),
    ("shallow_water", "swerve: shallow water. The legacy symbol is C++; api.h has its C form.", &["swerve"]),
    ("wormhole", "cuwh: rays through a wormhole. The legacy symbols are C++.", &["cuwh"]),
];

/// The headers for adapters, whose symbols take C structs and so have no Fortran interface.
const ADAPTERS: [(&str, &str, &[&str]); 5] = [
    (
        "amss_arrays",
        "AMSS-NCKU: whole transfers, points, spheres and shells, and the start of a run, for the adapter.",
        &[
            "amss/symbols/adapter/points",
            "amss/symbols/adapter/initial_data",
            "amss/symbols/adapter/run",
            "amss/symbols/adapter/shell",
            "amss/symbols/adapter/transfer",
        ],
    ),
    (
        "horizons",
        "The numerics of an apparent-horizon finder, for any host's adapter.",
        &["horizons/symbols"],
    ),
    (
        "mesh",
        "Stages, transfers and measurements on blocks of fields, and the choice of ranks, for any host's adapter.",
        &["mesh/copy", "mesh/fill", "mesh/measure", "mesh/ranks", "mesh/routes", "mesh/stage"],
    ),
    ("toolkit", "The Einstein Toolkit: McLachlan and WeylScal4, for the thorn.", &["toolkit/symbols"]),
    ("flow", "Whole time steps of a compressible flow, for HyPar's adapter.", &["hypar/flow/symbols"]),
];

/// The types that mesh.h declares for the other adapters' headers too.
const FROM_MESH: [&str; 4] =
    ["gridgraft_mesh_block", "gridgraft_mesh_region", "gridgraft_message", "gridgraft_network"];

/// The headers that build on mesh.h, each with the start of its constants' names.
const ON_MESH: [(&str, Option<&str>); 3] =
    [("amss_arrays", None), ("toolkit", Some("GRIDGRAFT_MCLACHLAN_")), ("flow", Some("GRIDGRAFT_FLOW_"))];

const API_SUMMARY: &str = "\
The symbols that gridgraft adds to the legacy ones. A C++ host can include this beside its own
// declarations of the legacy symbols.
//
// A null or misaligned pointer is refused. Any other must be valid for the size that the call's extents
// imply. An array that is written must not overlap another, unless the symbol says so.";

fn main() -> Result {
    let folder = env::args().nth(1).ok_or("usage: gridgraft-headers FOLDER")?;
    let write = |name: &str, summary: &str, body: &str| write_header(Path::new(&folder), name, summary, body);
    let is_new = |name: &str| name.to_lowercase().starts_with("gridgraft_");

    let everything = declarations::names(Path::new("src/lib.rs"))?;
    let mut includes = format!("#include \"gridgraft/{API}.h\"\n");
    for (name, summary, modules) in FAMILIES {
        let mut own = Vec::new();
        for module in modules {
            own.extend(declarations::functions_of(module)?.into_iter().filter(|name| !is_new(name)));
        }
        let body = declarations::print(&everything, |name| own.iter().any(|own| own == name), &[])?;
        write(&format!("gridgraft/{name}"), summary, &format!("#include \"{API}.h\"\n\n{body}"))?;
        includes += &format!("#include \"gridgraft/{name}.h\"\n");
    }

    let mut adapter = Vec::new();
    for (name, summary, modules) in ADAPTERS {
        let mut own =
            modules.iter().copied().map(declarations::functions_of).collect::<Result<Vec<_>>>()?.concat();
        let (mut names, mut base) = (everything.clone(), API);
        if let Some((_, prefix)) = ON_MESH.iter().find(|(header, _)| *header == name) {
            own.extend(
                everything.iter().filter(|name| prefix.is_some_and(|it| name.starts_with(it))).cloned(),
            );
            names.extend(FROM_MESH.map(String::from));
            base = "mesh";
        }
        let shared: &[&str] = if name == "mesh" { &FROM_MESH } else { &[] };
        let body = declarations::print(&names, |name| own.iter().any(|own| own == name), shared)?;
        write(&format!("gridgraft/{name}"), summary, &format!("#include \"{base}.h\"\n\n{body}"))?;
        includes += &format!("#include \"gridgraft/{name}.h\"\n");
        adapter.extend(own);
    }
    let is_adapters = |name: &str| adapter.iter().any(|own| own == name);

    let body = declarations::print(&everything, |name| is_new(name) && !is_adapters(name), &[])?;
    let prelude =
        "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\n#include \"bssn_fields.h\"";
    write(&format!("gridgraft/{API}"), API_SUMMARY, &format!("{prelude}\n\n{body}"))?;
    write("gridgraft/bssn_fields", "The fields of a BSSN state.", &fields::print())?;
    fortran::write(Path::new(&folder), &everything, &adapter)?;
    write("gridgraft", "Every C symbol of gridgraft.", &includes)
}

/// Writes a header if it differs, so that make does not rebuild what includes it.
fn write_header(folder: &Path, name: &str, summary: &str, body: &str) -> Result {
    let guard = format!("{}_H", name.to_uppercase().replace('/', "_"));
    let text = format!(
        "// {summary}\n//\n// Generated by `make headers`. Do not edit.\n\n\
         #ifndef {guard}\n#define {guard}\n\n{}\n\n#endif  // {guard}\n",
        body.trim()
    );
    let path = folder.join(name).with_extension("h");
    if !fs::read_to_string(&path).is_ok_and(|old| old == text) {
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    Ok(())
}
