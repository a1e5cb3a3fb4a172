//! Shell-Patch's C++: the routines that the adapter has, and the header that gives the set-up linear time.

use super::routines::of_sphere;
use crate::embed;
use crate::graft::recipe::{Adapted, ForcedHeader, GlueFile, Root};

/// The mode of a host with shells, as `modes.cpp` names it.
pub const MODE: &str = "shell";

/// The right-hand side on the shell's patches.
pub const RHS: &str = "compute_rhs_bssn_ss_";
/// That of the scalar field.
pub const SCALAR_RHS: &str = "compute_rhs_bssn_escalar_ss_";
/// That of Maxwell's fields.
pub const MAXWELL_RHS: &str = "compute_rhs_empart_ss_";

/// What it costs to leave [`SCALAR_RHS`] in the host.
pub const SCALAR_STAGES: &str =
    "The run then stops in kodis_, unless this routine calls kodis_sh with the shell's own coordinates.";
/// What it costs to leave a part of the shell's stages in the host.
pub const STAGES: &str =
    "The shells then evolve in the host's pages, and on a GPU their fields cross the bus.";
/// What it costs to leave a part of the shell's analysis in the host.
pub const ANALYSIS: &str =
    "That part of the shells' analysis then runs on one core, on fields fetched from any GPU.";

pub const FILES: &[GlueFile] = embed!("glue/": "shell_links.h" "shell_points.h" "shell_routines.h");

pub const GATHER: Adapted = Adapted {
    name: "ShellPatch::intertransfer",
    symbol: "_ZN10ShellPatch13intertransferEPP6MyListINS_9pointstruEES4_PS0_I3varES7_i",
    file: "ShellPatch",
    switch: "GRAFT_SHELL_GATHER",
    pieces: &[],
    roots: &[of_shell("intertransfer")],
    shares: &[],
    delegates_to: None,
    mode: Some(MODE),
    cost: "The patches then exchange one value at a time in the host's pages, and on a GPU their fields cross the bus.",
};

pub const POINTS: Adapted = Adapted {
    name: "ShellPatch::Interp_Points",
    symbol: "_ZN10ShellPatch13Interp_PointsEP6MyListI3varEiPPdS4_i",
    file: "ShellPatch",
    switch: "GRAFT_SHELL_POINTS",
    pieces: &[],
    roots: &[of_shell("Interp_Points")],
    shares: &[],
    delegates_to: None,
    mode: Some(MODE),
    cost: "Points in the shell are then interpolated one at a time.",
};

pub const ONE_POINT: Adapted = Adapted {
    name: "ShellPatch::Interp_One_Point",
    symbol: "_ZN10ShellPatch16Interp_One_PointEP6MyListI3varEPdS4_i",
    file: "ShellPatch",
    switch: "GRAFT_SHELL_ONE_POINT",
    pieces: &[],
    roots: &[of_shell("Interp_One_Point")],
    shares: &[],
    delegates_to: None,
    mode: Some(MODE),
    cost: "The shell's constraints on the holes' line are then interpolated field by field, and depend on the rank count.",
};

/// The host's name for it is `surf_Wave`, as for a box. Its Fortran ends such names in `_ss`.
pub const WAVE: Adapted = Adapted {
    name: "surface_integral::surf_Wave_ss",
    symbol: "_ZN16surface_integral9surf_WaveEdiP10ShellPatchP3varS3_iiiPdS4_P7monitor",
    file: "surface_integral",
    switch: "GRAFT_SHELL_WAVE",
    pieces: &[],
    roots: &[of_sphere("surf_Wave", OTHER_OVERLOADS), SPHERE_SET_UP],
    shares: &[],
    delegates_to: None,
    mode: Some(MODE),
    cost: ANALYSIS,
};

/// The host's name for it is `surf_MassPAng`.
pub const MASS: Adapted = Adapted {
    name: "surface_integral::surf_MassPAng_ss",
    symbol: "_ZN16surface_integral13surf_MassPAngEdiP10ShellPatchP3varS3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_PdP7monitor",
    file: "surface_integral",
    switch: "GRAFT_SHELL_MASS",
    pieces: &[],
    roots: &[of_sphere("surf_MassPAng", OTHER_OVERLOADS), SPHERE_SET_UP],
    shares: &["admmass_bssn_ss_"],
    delegates_to: None,
    mode: Some(MODE),
    cost: ANALYSIS,
};

const fn of_shell(name: &str) -> Root<'_> {
    Root::Function { stem: "ShellPatch", scope: "ShellPatch", name, without: &[] }
}

/// What marks an integral's overloads that are not for the shell. Maxwell's are known by their parameter `Ex`.
const OTHER_OVERLOADS: &[&str] = &["cgh", "NullShellPatch", "NullShellPatch2", "Ex"];

/// The constructor, which stays. Ours take its nodes to lie ring by ring.
const SPHERE_SET_UP: Root<'_> = of_sphere("surface_integral()", OTHER_OVERLOADS);

pub const LISTS: ForcedHeader = ForcedHeader {
    stem: "ShellPatch",
    depends_on: &["ShellPatch.C", "MyList.h"],
    header: GlueFile { name: "shell.h", text: include_str!("glue/shell.h") },
    kept: "ShellPatch.C keeps its own lists",
    advice: "Any shells then take minutes to set up, and not seconds. If no edit unlinks a point from a list, add the \
             fingerprint to GRAFT_ACCEPT.",
};
