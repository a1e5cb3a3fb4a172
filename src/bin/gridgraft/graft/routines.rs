//! The routines that a graft can replace, and what it costs to leave each in the host.

use super::source::Piece::{self, Function, Macro};
use super::trials::{self, Arguments};

const RATES: &str = "Evolution then runs at about the stock speed, and not on a GPU.";
const OPERATOR: &str = "The host's own right-hand sides then keep their stock speed.";
const STAGE: &str = "Stages are then not fused, and on a GPU the fields cross the bus at every stage.";
const TRANSFER: &str = "On a GPU the fields then cross the bus at every transfer.";
const ANALYSIS: &str = "Analysis then runs at about the stock speed, on fields fetched from any GPU.";
const SHELL: &str = "That is most of a Shell-Patch run's time.";
const NOTHING: &str = "That costs no time.";

/// A Fortran routine. It is replaced if it gives our results on its trials.
pub struct Fortran {
    pub name: &'static str,
    /// Builds the arguments of one trial.
    pub trial: fn(&mut Arguments),
    pub cost: &'static str,
    /// The mode that alone calls it, as `modes.cpp` names it. In another it is neither tried nor replaced.
    pub mode: Option<&'static str>,
}

impl Fortran {
    const fn only_in(self, mode: &'static str) -> Self {
        Self { mode: Some(mode), ..self }
    }
}

const fn fortran(name: &'static str, trial: fn(&mut Arguments), cost: &'static str) -> Fortran {
    Fortran { name, trial, cost, mode: None }
}

/// The right-hand side.
pub const RHS: &str = "compute_rhs_bssn_";

/// Maxwell's. Ours mirrors Kphi as the odd field that it is.
pub const MAXWELL: &str = "compute_rhs_empart_";

/// The stock `average2p_` repeats `average2m_` by mistake. That is no edit, and ours corrects it.
pub const STOCK_FAULT: (&str, &str) = ("average2p_", "average2m_");

pub const FORTRAN: &[Fortran] = &[
    fortran(RHS, trials::rates, RATES),
    fortran("fderivs_", trials::derivatives::<3>, OPERATOR),
    fortran("fdderivs_", trials::derivatives::<6>, OPERATOR),
    fortran("lopsided_", trials::advection, OPERATOR),
    fortran("kodis_", trials::dissipation, OPERATOR),
    fortran("enforce_ga_", trials::algebraic_constraints, STAGE),
    fortran("rungekutta4_rout_", trials::update, STAGE),
    fortran("rungekutta4_scalar_", trials::scalar_update::<1>, NOTHING),
    fortran("rungekutta4_cplxscalar_", trials::scalar_update::<2>, NOTHING),
    fortran("sommerfeld_routbam_", trials::radiative_boundary, STAGE),
    fortran("sommerfeld_rout_", trials::ray_boundary, STAGE),
    fortran("lowerboundset_", trials::floor, STAGE),
    fortran("average_", trials::average::<2>, TRANSFER),
    fortran("average3_", trials::average::<2>, TRANSFER),
    fortran("average2_", trials::average::<3>, TRANSFER),
    fortran("average2p_", trials::average::<3>, TRANSFER),
    fortran("average2m_", trials::average::<3>, TRANSFER),
    fortran("copy_", trials::copy, TRANSFER),
    fortran("prolong3_", trials::prolongation, TRANSFER),
    fortran("restrict3_", trials::restriction, TRANSFER),
    fortran("global_interp_", trials::point, ANALYSIS),
    fortran("getnp4_", trials::psi4, ANALYSIS),
    fortran("admmass_bssn_", trials::mass_integrand, ANALYSIS),
    fortran("l2normhelper_", trials::norm, ANALYSIS),
    fortran("compute_rhs_z4c_", trials::z4c_rates, RATES).only_in("z4c"),
    fortran("compute_rhs_bssn_escalar_", trials::scalar_rates, RATES).only_in("scalar"),
    fortran("compute_constraint_fr_", trials::scalar_residual, ANALYSIS).only_in("scalar"),
    fortran("getnp4scalar_", trials::scalar_psi4, ANALYSIS).only_in("scalar"),
    fortran(MAXWELL, trials::maxwell_rates, STAGE).only_in("maxwell"),
    fortran("getnpem1_", trials::maxwell_scalar, ANALYSIS).only_in("maxwell"),
    fortran("getnpem2_", trials::maxwell_scalar, ANALYSIS).only_in("maxwell"),
    fortran("global_interp_ss_", trials::shell_point, SHELL).only_in("shell"),
    fortran("global_interpind_", trials::shell_nodes::<3>, SHELL).only_in("shell"),
    fortran("global_interpind1d_", trials::shell_nodes::<1>, SHELL).only_in("shell"),
    fortran("pointcopy_", trials::point_copy, NOTHING).only_in("shell"),
];

/// The files that hold them, and their fingerprints in xiaoqu0000/NR-amssncku and ZJUSCT/HPC101.
pub const FORTRAN_FILES: &[(&str, &[&str])] = &[
    ("bssn_rhs", &["999654671c88", "c4f5d46142ba"]),
    ("diff_new", &["dc60a38b470b", "56cddda800f2"]),
    ("enforce_algebra", &["4cf5934e3f38", "11db194c9ffb"]),
    ("fadmquantites_bssn", &["de23933167c9", "9f881f3f8067"]),
    ("fmisc", &["51c4be0a18f8", "fcb056b5ae7b"]),
    ("getnp4", &["48ec6b2dd83d", "c4a6a13ffa10"]),
    ("kodiss", &["26b42663dff6", "cd5ae26540a4"]),
    ("lopsidediff", &["aca665544339", "5f6028a0d64a"]),
    ("prolongrestrict_cell", &["8c7daa41c5a3"]),
    ("prolongrestrict_vertex", &["8a3d062473df"]),
    ("rungekutta4_rout", &["861f75ba4b02"]),
    ("sommerfeld_rout", &["305c88314ed6"]),
    ("Z4c_rhs", &["a92b3e5a326f"]),
    ("bssnEScalar_rhs", &["751acc507ca9"]),
    ("getnp4EScalar", &["642e11591d2f"]),
    ("empart", &["18a4e056b073"]),
    ("getnpem2", &["4b4e68fcd2ff"]),
];

/// A C++ routine. It is replaced if its source is one that we have read.
pub struct Adapted {
    pub name: &'static str,
    pub symbol: &'static str,
    /// The one of `compile::SOURCES` that defines it.
    pub file: &'static str,
    /// The macro that asks the adapter for it.
    pub switch: &'static str,
    /// Its source, with that of the helpers whose work ours does too.
    pub pieces: &'static [Piece<'static>],
    /// The fingerprints of the pieces in the trees of [`FORTRAN_FILES`].
    pub known: &'static [&'static str],
    /// The routines that the host's calls, and ours does not. Each comes earlier in these lists.
    pub bypasses: &'static [&'static str],
    pub cost: &'static str,
}

const SPHERE_FILE: &str = "surface_integral.C";
const SPHERE: Piece<'_> =
    Function { file: SPHERE_FILE, start: "surface_integral::surface_integral(", without: &[] };
const PI: Piece<'_> = Macro { file: SPHERE_FILE, name: "PI" };
const OTHER_OVERLOADS: &[&str] = &["MPI_Comm", "ShellPatch", "NullShellPatch", "NullShellPatch2", "funcs"];
const POINTS: &str = "Patch::Interp_Points";

pub const ADAPTED: &[Adapted] = &[
    Adapted {
        name: "Parallel::transfer",
        symbol: "_ZN8Parallel8transferEPP6MyListINS_7gridsegEES4_PS0_I3varES7_i",
        file: "Parallel",
        switch: "GRAFT_TRANSFER",
        pieces: &[
            Function { file: "Parallel.C", start: "void Parallel::transfer(", without: &[] },
            Function { file: "Parallel.C", start: "int Parallel::data_packer(", without: &[] },
            Macro { file: "fmisc.h", name: "f_copy" },
            Macro { file: "prolongrestrict.h", name: "f_prolong3" },
            Macro { file: "prolongrestrict.h", name: "f_restrict3" },
        ],
        known: &["8d07ea8c6ad7"],
        bypasses: &["copy_", "prolong3_", "restrict3_"],
        cost: "Transfers then go one field at a time, and on a GPU each crosses the bus.",
    },
    Adapted {
        name: POINTS,
        symbol: "_ZN5Patch13Interp_PointsEP6MyListI3varEiPPdS4_i",
        file: "MPatch",
        switch: "GRAFT_POINTS",
        pieces: &[
            Function { file: "MPatch.C", start: "void Patch::Interp_Points(", without: OTHER_OVERLOADS },
            Macro { file: "fmisc.h", name: "f_global_interp" },
            Macro { file: "macrodef.h", name: "feq" },
        ],
        known: &["0c388fa194dd", "90b43c56e050"],
        bypasses: &["global_interp_"],
        cost: "Points are then interpolated one at a time.",
    },
    Adapted {
        name: "surface_integral::surf_Wave",
        symbol: "_ZN16surface_integral9surf_WaveEdiP3cghP3varS3_iiiPdS4_P7monitor",
        file: "surface_integral",
        switch: "GRAFT_WAVE",
        pieces: &[
            Function {
                file: SPHERE_FILE,
                start: "void surface_integral::surf_Wave(",
                without: OTHER_OVERLOADS,
            },
            SPHERE,
            PI,
            Function { file: "misc.C", start: "double misc::Wigner_d_function(", without: &[] },
            Function { file: "misc.C", start: "double misc::fact(", without: &[] },
        ],
        known: &["bababb914b83", "fabd34af59cb"],
        bypasses: &[POINTS],
        cost: "The waves' modes are then summed at the stock speed, on one thread.",
    },
    Adapted {
        name: "surface_integral::surf_MassPAng",
        symbol: "_ZN16surface_integral13surf_MassPAngEdiP3cghP3varS3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_S3_PdP7monitor",
        file: "surface_integral",
        switch: "GRAFT_MASS",
        pieces: &[
            Function {
                file: SPHERE_FILE,
                start: "void surface_integral::surf_MassPAng(",
                without: OTHER_OVERLOADS,
            },
            SPHERE,
            PI,
        ],
        known: &["e56b6aaad1ab", "6a9a2cc7e1b5"],
        bypasses: &[POINTS],
        cost: "The ADM integrals are then summed at the stock speed, on one thread.",
    },
];

/// The name under which the blocks' arrays are listed, beside the routines.
pub const ARRAYS: &str = "arrays";
pub const ARRAYS_COST: &str =
    "Stages are then not fused, and on a GPU the fields cross the bus at every call.";
