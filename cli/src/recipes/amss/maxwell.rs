//! The integrals that give the modes of Maxwell's scalars. The host's name for both is `surf_Wave`.

use super::routines::{SPHERE_SET_UP, of_sphere};
use crate::embed;
use crate::graft::recipe::{Adapted, GlueFile};

pub const FILES: &[GlueFile] = embed!("glue/": "maxwell_modes.h");

const COST: &str = "The modes of Maxwell's scalars then take about 5 s in a step of the shipped example.";

/// The overloads for Ψ₄ are known by this parameter.
const PSI4: &str = "Rpsi4";

pub const WAVE: Adapted = Adapted {
    name: "surface_integral::surf_Wave_em",
    symbol: "_ZN16surface_integral9surf_WaveEdiP3cghP3varS3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_iiiPdS4_P7monitorPFvRdS7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_E",
    file: "surface_integral",
    switch: "GRAFT_MAXWELL_WAVE",
    pieces: &[],
    roots: &[of_sphere("surf_Wave", &[PSI4, "ShellPatch"]), SPHERE_SET_UP],
    shares: &["Patch::Interp_Points"],
    delegates_to: None,
    mode: Some("maxwell"),
    cost: COST,
};

pub const SHELL_WAVE: Adapted = Adapted {
    name: "surface_integral::surf_Wave_em_ss",
    symbol: "_ZN16surface_integral9surf_WaveEdiP10ShellPatchP3varS3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_iiiPdS4_P7monitorPFvRdS7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_S7_E",
    file: "surface_integral",
    switch: "GRAFT_SHELL_MAXWELL_WAVE",
    pieces: &[],
    roots: &[of_sphere("surf_Wave", &[PSI4, "cgh"]), SPHERE_SET_UP],
    shares: &["ShellPatch::Interp_Points"],
    delegates_to: None,
    mode: Some("maxwell_on_shell"),
    cost: COST,
};
