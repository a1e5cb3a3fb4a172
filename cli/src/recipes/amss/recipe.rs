//! AMSS-NCKU's files, macros and glue, and the recipe that they make with the other modules.

use super::{
    checkpoints, compare, corrections, finder, front_end, maxwell, relink, results, routines, shell,
    simulation, solver, twin_run,
};
use crate::embed;
use crate::graft::recipe::{Build, Conventions, Glue, GlueFile, Library, Mpi, Output, Recipe};

/// All that a graft knows of AMSS-NCKU.
pub static RECIPE: Recipe = Recipe {
    name: "AMSS-NCKU",
    build: BUILD,
    conventions: CONVENTIONS,
    known: include_str!("known.txt"),
    trials: Some(routines::TRIALS),
    adapted: routines::ADAPTED,
    wrapped: &[checkpoints::WRAPPED],
    arrays: routines::ARRAYS,
    glue: GLUE,
    substitute: Some(solver::SOLVER),
    twin_run: twin_run::TWIN_RUN,
    output: Output {
        is_in: results::is_in,
        compare: compare::compare,
        is_compared: compare::is_compared,
        simulation: Some(simulation::READER),
    },
};

const BUILD: Build = Build {
    program: "ABE",
    linker: "CLINKER",
    extension: "C",
    settings_file: "makefile.inc",
    relink_mark: Some("amss_shim"),
    extra_rules: include_str!("extra_rules.mk"),
    forced_header: Some(shell::LISTS),
    front_end: Some(front_end::FRONT_END),
};

const CONVENTIONS: Conventions = Conventions {
    scheme_header: Some("macrodef.h"),
    scheme_macros: &[
        "ABEtype",
        "CPBC",
        "Cell",
        "EScalar_CC",
        "GAUGE",
        "GaussInt",
        "Vertex",
        "WithShell",
        "With_AHF",
        "ghost_width",
        "tetradtype",
    ],
    // These choose the spellings for other Fortran compilers. There `copy` would pass for a call of a C++ function.
    unset_macros: &["fortran1", "fortran2"],
    callbacks: &relink::CALLBACKS,
};

const ADAPTER_FILES: &[GlueFile] = embed!("glue/":
    "adapter.cpp" "fills.h" "host_views.h" "initial_data.h" "partition.h" "points.h" "spheres.h" "transfer.h");
const OWN_FILES: &[GlueFile] = embed!("glue/":
    "modes.cpp" "on_allocation.h" "on_ranks.h" "on_start.h" "on_trials.h" "shim.cpp");
const PUBLIC_FILES: &[GlueFile] = embed!("../../../../include/":
    "gridgraft/amss_arrays.h" "gridgraft/amss_shim.c");

const MESSAGE_FILES: &[&str] = &[
    "MPatch",
    "Newton",
    "NullShellPatch",
    "NullShellPatch2",
    "Parallel",
    "Parallel_bam",
    "ShellPatch",
    "bssn_class",
    "cgh",
    "expansion",
];

const GLUE: Glue = Glue {
    files: &[
        ADAPTER_FILES,
        OWN_FILES,
        PUBLIC_FILES,
        checkpoints::FILES,
        corrections::FILES,
        finder::FILES,
        finder::PUBLIC_FILES,
        maxwell::FILES,
        shell::FILES,
    ],
    compiled_like: "surface_integral",
    adapter: "adapter.cpp",
    shim: Some("shim.cpp"),
    hook_macros,
    extra: Some(corrections::glue),
    mpi: Some(Mpi { message_files: MESSAGE_FILES }),
    library: Library { symbol: "gridgraft_amss_transfer", feature: "amss-fortran" },
};

/// Tells the hooks whether the host keeps its own right-hand side.
fn hook_macros(replaced: &[&str]) -> Vec<&'static str> {
    if replaced.contains(&routines::RHS) { Vec::new() } else { vec!["GRAFT_KEPT_RATES"] }
}
