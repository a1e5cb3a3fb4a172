//! The routines that a graft can replace, and what it costs to leave each in the host.

use super::finder;
use super::forks;
use super::maxwell;
use super::shell;
use super::trials::{self, Arguments, mesh, physics};
use crate::graft::recipe::Piece::{self, Function, Macro};
use crate::graft::recipe::{Adapted, Arrays, Draft, Fortran, Root, Trials};

// The figures are from docs/performance.md.
const RATES: &str =
    "A step then takes about 3 times as long on a CPU, and over 100 times as long as on a GPU.";
const OPERATOR: &str =
    "Its calls then take up to 2.6 times as long, beside the cost of any caller that stays.";
const STAGE: &str = "Stages are then not fused, and on a GPU their fields cross the bus, which can make them 25 times as long.";
const TRANSFER: &str =
    "On a GPU the fields then cross the bus at every transfer, and a step can take 17 times as long.";
const ANALYSIS: &str =
    "That part of the analysis then takes up to 6 times as long, on fields fetched from any GPU.";
const INTERPOLATION: &str =
    "Interpolation then takes about 40 times as long, on fields fetched from any GPU.";
const SHELL: &str = "A Shell-Patch step then takes up to 9 times as long.";
const NOTHING: &str = "That costs no time.";

/// A Fortran routine, from its symbol, the function that adds a trial's arguments, and its cost.
macro_rules! fortran {
    ($name:expr, $arguments:expr, $cost:expr) => {
        Fortran {
            name: $name,
            trial: |scheme, level| Arguments::trial(scheme, level, $arguments),
            cost: $cost,
            mode: None,
            stock_fault: None,
        }
    };
}

/// A routine that only one mode calls, as `modes.cpp` names that.
const fn only_in(mode: &'static str, routine: Fortran) -> Fortran {
    Fortran { mode: Some(mode), ..routine }
}

/// The right-hand side.
pub const RHS: &str = "compute_rhs_bssn_";

/// Maxwell's right-hand side. Ours mirrors Kphi as the odd field that it is.
pub const MAXWELL: &str = "compute_rhs_empart_";

pub const TRIALS: Trials = Trials {
    routines: FORTRAN,
    files: FORTRAN_FILES,
    drafts: DRAFTS,
    count: trials::COUNT,
    modes: Some("modes.cpp"),
};

/// The right-hand sides, which take a third of a stock build's time.
const DRAFTS: &[Draft] = &[
    Draft { file: "bssn_rhs", modes: &[] },
    Draft { file: "bssn_rhs_ss", modes: &["shell"] },
    Draft { file: "Z4c_rhs", modes: &["z4c"] },
    Draft { file: "Z4c_rhs_ss", modes: &["z4c", "shell"] },
    Draft { file: "bssnEScalar_rhs", modes: &["scalar"] },
    Draft { file: "empart", modes: &["maxwell"] },
];

const FORTRAN: &[Fortran] = &[
    fortran!(RHS, physics::rates, RATES),
    fortran!("fderivs_", mesh::derivatives::<3>, OPERATOR),
    fortran!("fdderivs_", mesh::derivatives::<6>, OPERATOR),
    fortran!("lopsided_", mesh::advection, OPERATOR),
    fortran!("kodis_", mesh::dissipation, OPERATOR),
    fortran!("enforce_ga_", physics::algebraic_constraints, STAGE),
    fortran!("rungekutta4_rout_", mesh::update, STAGE),
    fortran!("rungekutta4_scalar_", mesh::scalar_update::<1>, NOTHING),
    fortran!("rungekutta4_cplxscalar_", mesh::scalar_update::<2>, NOTHING),
    fortran!("sommerfeld_routbam_", mesh::radiative_boundary, STAGE),
    fortran!("sommerfeld_rout_", mesh::ray_boundary, STAGE),
    fortran!("lowerboundset_", mesh::floor, STAGE),
    fortran!("average_", mesh::average::<2>, TRANSFER),
    fortran!("average3_", mesh::average::<2>, TRANSFER),
    fortran!("average2_", mesh::average::<3>, TRANSFER),
    // The stock routine repeats `average2m_` by mistake, and ours corrects that.
    Fortran { stock_fault: Some("average2m_"), ..fortran!("average2p_", mesh::average::<3>, TRANSFER) },
    fortran!("average2m_", mesh::average::<3>, TRANSFER),
    fortran!("copy_", mesh::copy, TRANSFER),
    fortran!("prolong3_", mesh::prolongation, TRANSFER),
    fortran!("restrict3_", mesh::restriction, TRANSFER),
    fortran!("global_interp_", mesh::point, INTERPOLATION),
    fortran!("getnp4_", physics::psi4, ANALYSIS),
    fortran!("admmass_bssn_", physics::mass_integrand, ANALYSIS),
    fortran!("l2normhelper_", mesh::norm, ANALYSIS),
    only_in("z4c", fortran!("compute_rhs_z4c_", physics::z4c_rates, RATES)),
    only_in("scalar", fortran!("compute_rhs_bssn_escalar_", physics::scalar_rates, RATES)),
    only_in("scalar", fortran!("compute_constraint_fr_", physics::scalar_residual, ANALYSIS)),
    only_in("scalar", fortran!("getnp4scalar_", physics::scalar_psi4, ANALYSIS)),
    only_in("maxwell", fortran!(MAXWELL, physics::maxwell_rates, STAGE)),
    only_in("maxwell", fortran!("getnpem1_", physics::maxwell_scalar, ANALYSIS)),
    only_in("maxwell", fortran!("getnpem2_", physics::maxwell_scalar, ANALYSIS)),
    only_in("shell", fortran!("global_interp_ss_", mesh::shell_point, SHELL)),
    only_in("shell", fortran!("global_interpind_", mesh::shell_nodes::<3>, SHELL)),
    only_in("shell", fortran!("global_interpind1d_", mesh::shell_nodes::<1>, SHELL)),
    only_in("shell", fortran!("pointcopy_", mesh::point_copy, NOTHING)),
    only_in("shell", fortran!(shell::RHS, trials::shell::rates, shell::STAGES)),
    only_in(
        "scalar_on_shell",
        fortran!(shell::SCALAR_RHS, trials::shell::scalar_rates, shell::SCALAR_STAGES),
    ),
    only_in("maxwell_on_shell", fortran!(shell::MAXWELL_RHS, trials::shell::maxwell_rates, shell::STAGES)),
    only_in("shell", fortran!("sommerfeld_routbam_ss_", trials::shell::boundary, shell::STAGES)),
    only_in("shell", fortran!("getnp4_ss_", trials::shell::psi4, shell::ANALYSIS)),
    only_in("shell", fortran!("admmass_bssn_ss_", trials::shell::mass_integrand, shell::ANALYSIS)),
];

/// The stems of the stock files that hold the Fortran routines.
const FORTRAN_FILES: &[&str] = &[
    "bssn_rhs",
    "bssn_rhs_ss",
    "diff_new",
    "enforce_algebra",
    "fadmquantites_bssn",
    "fmisc",
    "getnp4",
    "kodiss",
    "lopsidediff",
    "prolongrestrict_cell",
    "prolongrestrict_vertex",
    "rungekutta4_rout",
    "sommerfeld_rout",
    "Z4c_rhs",
    "bssnEScalar_rhs",
    "getnp4EScalar",
    "empart",
    "getnpem2",
];

const SPHERE_FILE: &str = "surface_integral.C";
const SPHERE: Piece<'_> =
    Function { file: SPHERE_FILE, start: "surface_integral::surface_integral(", without: &[] };
const PI: Piece<'_> = Macro { file: SPHERE_FILE, name: "PI" };
const OTHER_OVERLOADS: &[&str] = &["MPI_Comm", "ShellPatch", "NullShellPatch", "NullShellPatch2", "funcs"];

/// The overloads of one of the integrals over a sphere, but for those whose parameters have a word of `without`.
pub const fn of_sphere<'a>(name: &'a str, without: &'a [&'a str]) -> Root<'a> {
    Root::Function { stem: "surface_integral", scope: "surface_integral", name, without }
}

/// The constructor, which stays. Ours take its points to lie where the stock one puts them.
pub const SPHERE_SET_UP: Root<'_> = of_sphere("surface_integral()", OTHER_OVERLOADS);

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
        roots: &[Root::Function { stem: "Parallel", scope: "Parallel", name: "transfer", without: &[] }],
        shares: &[],
        delegates_to: None,
        mode: None,
        cost: TRANSFER,
    },
    forks::SYNC,
    forks::BUFFER_ZONES,
    Adapted {
        name: "Parallel::partition3",
        symbol: "_ZN8Parallel10partition3EPiiS0_iS0_",
        file: "Parallel",
        switch: "GRAFT_PARTITION",
        pieces: &[],
        roots: &[Root::Function { stem: "Parallel", scope: "Parallel", name: "partition3", without: &[] }],
        shares: &[],
        mode: Some("boxes"),
        delegates_to: None,
        cost: "On several ranks, a step can then take a tenth longer.",
    },
    Adapted {
        name: "Patch::Interp_Points",
        symbol: "_ZN5Patch13Interp_PointsEP6MyListI3varEiPPdS4_i",
        file: "MPatch",
        switch: "GRAFT_POINTS",
        pieces: &[
            Function { file: "MPatch.C", start: "void Patch::Interp_Points(", without: OTHER_OVERLOADS },
            Macro { file: "fmisc.h", name: "f_global_interp" },
            Macro { file: "macrodef.h", name: "feq" },
        ],
        roots: &[Root::Function {
            stem: "MPatch",
            scope: "Patch",
            name: "Interp_Points",
            without: OTHER_OVERLOADS,
        }],
        shares: &[],
        delegates_to: None,
        mode: None,
        cost: "Points are then interpolated one at a time, 5 million times in a step of GW150914.",
    },
    Adapted {
        name: "Patch::Interp_ONE_Point",
        symbol: "_ZN5Patch16Interp_ONE_PointEP6MyListI3varEPdS4_i",
        file: "MPatch",
        switch: "GRAFT_ONE_POINT",
        pieces: &[],
        roots: &[Root::Function {
            stem: "MPatch",
            scope: "Patch",
            name: "Interp_ONE_Point",
            without: OTHER_OVERLOADS,
        }],
        shares: &[],
        delegates_to: None,
        mode: None,
        cost: "The constraints between the holes are then interpolated field by field, and depend on the rank count.",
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
        roots: &[of_sphere("surf_Wave", OTHER_OVERLOADS), SPHERE_SET_UP],
        shares: &[],
        delegates_to: None,
        mode: None,
        cost: "The waves' modes then take about 3 s in a step of GW150914, which is otherwise 0.09 s on a GPU.",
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
        roots: &[of_sphere("surf_MassPAng", OTHER_OVERLOADS), SPHERE_SET_UP],
        shares: &["admmass_bssn_", "Parallel::transfer"],
        delegates_to: None,
        mode: None,
        cost: "The ADM integrals then add 0.01 s or more to a step of GW150914, which is otherwise 0.09 s on a GPU.",
    },
    Adapted {
        name: "Ansorg::interpolate_tri_bar",
        symbol: "_ZN6Ansorg19interpolate_tri_barEdddiiiPdS0_S0_S0_",
        file: "Ansorg",
        switch: "GRAFT_INITIAL_DATA",
        pieces: &[],
        roots: &[Root::Function {
            stem: "Ansorg",
            scope: "Ansorg",
            name: "interpolate_tri_bar",
            without: &[],
        }],
        shares: &[],
        delegates_to: None,
        mode: Some("punctures"),
        cost: "The initial data then take about twice as long.",
    },
    finder::GEOMETRY,
    finder::GAUGE,
    finder::EXPANSION,
    finder::JACOBIAN,
    finder::SOLVE,
    finder::INTEGRAL,
    maxwell::WAVE,
    maxwell::SHELL_WAVE,
    shell::GATHER,
    shell::POINTS,
    shell::ONE_POINT,
    shell::WAVE,
    shell::MASS,
];

pub const ARRAYS: Arrays = Arrays {
    file: "Block",
    cost: "Stages are then not fused, and on a GPU the fields cross the bus at every call, which takes 25 times as long.",
};
