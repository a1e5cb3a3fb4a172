//! What AMSS-NCKU measures far from the holes: Ψ₄, and the ADM mass, momentum and spin.
//!
//! The two systems here evolve nothing. Their fields are the first of BSSN's, and each has only outputs.

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::fields::{CHI, CURVATURE, GAMMA, LAPSE, METRIC, NAMES, PARITY, TRK};
use crate::pointwise::whole_metric;
use crate::system::{Field, Output, Point, Slot, Step, System};
use crate::tensor::{Sym, Vector, delta, dot, epsilon, sum, vector};
use crate::{Expr, Function, Precision};

/// The real and imaginary parts of Ψ₄, for each of the host's three tetrads.
///
/// The sources are the 18 Christoffel symbols and the Ricci tensor. The parameters are the coordinate
/// that is nearest to 0 on each axis, and then half of each spacing.
pub static PSI4: LazyLock<System> =
    LazyLock::new(|| System { sources: 24, parameters: 6, ..measuring("psi4", GAMMA, &TETRADS, 2) });

/// The vector whose flux through a sphere is the ADM mass.
pub static MASS: LazyLock<System> = LazyLock::new(|| measuring("mass", LAPSE, &[MASS_DENSITY], 3));

pub(super) const TETRADS: [Step; 3] = [
    Step { name: "psi4_tetrad0", record: |p| psi4(p, [RADIAL, AZIMUTHAL, POLAR], false) },
    Step { name: "psi4_tetrad1", record: |p| psi4(p, [POLAR, AZIMUTHAL, RADIAL], false) },
    Step { name: "psi4_tetrad2", record: |p| psi4(p, [RADIAL, AZIMUTHAL, POLAR], true) },
];
pub(super) const MASS_DENSITY: Step = Step { name: "mass_density", record: mass_density };

const RADIAL: usize = 0;
const AZIMUTHAL: usize = 1;
const POLAR: usize = 2;

fn measuring(name: &str, fields: usize, steps: &[Step], results: usize) -> System {
    let slots = Vec::from_iter((0..results).map(Slot::Local));
    let output = |&step: &Step| Output { name: step.name.into(), steps: vec![step], slots: slots.clone() };
    System {
        name: name.into(),
        fields: (0..fields).map(|n| Field::new(NAMES[n], PARITY[n])).collect(),
        outputs: steps.iter().map(output).collect(),
        ..System::default()
    }
}

/// The directions of r, φ and θ, of any length. On the z axis they are those of a point just beside it.
fn directions(p: &Point) -> [Vector; 3] {
    const TINY: f64 = 1e-14;
    // Rounding decides whether a vertex is on the axis. So the host's own coordinate is used there.
    let (nearest, reach) = (p.vector(Slot::Parameter, 0), p.vector(Slot::Parameter, 3));
    let at = p.vector(Slot::Position, 0);
    let at @ [x, y, z] = vector(|i| (at[i] - nearest[i]).abs().below(reach[i]).select(nearest[i], at[i]));
    let from_axis = x.abs().at_least(y.abs());
    let [x, y] = [x, y].map(|coordinate| from_axis.below(TINY).select(TINY, coordinate));
    let radial = at.map(|coordinate| from_axis.at_least(z.abs()).below(TINY).select(TINY, coordinate));
    [radial, [-y, x, 0.0.into()], [x * z, y * z, -x * x - y * y]]
}

/// The directions are made orthonormal in this `order`. The radial one may first have its index raised.
fn psi4(p: &mut Point, order: [usize; 3], is_raised: bool) {
    let (chi, k, g_dd, a_dd) = (p.chi(), p.tr_k(), p.g_dd(), p.a_dd());
    let (g_uu, over_chi, mut triad) = (g_dd.inverse(), 1.0 / chi, directions(p));
    if is_raised {
        triad[RADIAL] = g_uu.dot(triad[RADIAL]);
    }
    let product = |a: Vector, b: Vector| dot(g_dd.dot(a), b) * over_chi;
    for (place, &n) in order.iter().enumerate() {
        for &earlier in &order[..place] {
            let overlap = product(triad[earlier], triad[n]);
            triad[n] = vector(|i| triad[n][i] - overlap * triad[earlier][i]);
        }
        let scale = 1.0 / product(triad[n], triad[n]).sqrt();
        triad[n] = triad[n].map(|component| scale * component);
    }
    let [radial, azimuthal, polar] = triad;

    // χ Kᵢⱼ, and χ times its covariant derivative along the last index.
    let (gamma_udd, ricci_dd) = (p.symbols(Slot::Source), p.sym(Slot::Source, 18));
    let (da_ddd, d_chi, d_k) = (p.d_sym(CURVATURE), p.d(CHI), p.d(TRK));
    let k_dd = Sym::new(|i, j| a_dd[(i, j)] + g_dd[(i, j)] * (k / 3.0));
    let slope = |i: usize, j: usize, m: usize| {
        let (i, j) = (i.min(j), i.max(j));
        da_ddd[m][(i, j)] - a_dd[(i, j)] * (d_chi[m] * over_chi) + g_dd[(i, j)] * (d_k[m] / 3.0)
            - sum(|l| gamma_udd[l][(m, i)] * a_dd[(l, j)] + gamma_udd[l][(m, j)] * a_dd[(i, l)])
    };
    let row = |i: usize| vector(|l| k_dd[(i, l)]);
    let wave_dd = Sym::new(|i, j| {
        let curl = sum(|m| radial[m] * (0.5 * (slope(i, m, j) + slope(j, m, i)) - slope(i, j, m)));
        ricci_dd[(i, j)] + (k * k_dd[(i, j)] - dot(row(i), g_uu.dot(row(j))) + curl) * over_chi
    });
    let along = |a: Vector, b: Vector| dot(wave_dd.dot(a), b);
    let real = 0.5 * (along(polar, polar) - along(azimuthal, azimuthal));
    p.set(Slot::Local, 0, [real, -along(azimuthal, polar)]);
}

fn mass_density(p: &mut Point) {
    let (chi, gamma_u) = (p.chi(), p.vector(Slot::Value, GAMMA));
    let (d_chi_u, scale) = (p.g_dd().inverse().dot(p.d(CHI)), 0.25 / (chi * chi.sqrt().sqrt()));
    p.set(Slot::Local, 0, vector(|i| (gamma_u[i] / 8.0 + scale * d_chi_u[i]) / (2.0 * PI)));
}

/// The fields that [`adm_flux`] takes: the three outputs of [`MASS`], χ, K, the metric and A.
pub const FLUX_FIELDS: usize = 3 + GAMMA;

/// The mass, the momentum and the angular momentum for each unit of a sphere's area, where it has this normal.
fn adm_flux() -> Function {
    Function::record("adm_flux", Precision::F64, |inputs| {
        let (radius, normal): (Expr, Vector) = (inputs.scalar("radius"), inputs.array("normal"));
        let fields: [Expr; FLUX_FIELDS] = inputs.array("fields");
        let (density, state) = (vector(|i| fields[i]), &fields[3..]);
        let tensor = |first: usize| std::array::from_fn(|n| state[first + n]);
        let (g_dd, a_dd, k) = (whole_metric(tensor(METRIC)), Sym(tensor(CURVATURE)), state[TRK]);
        let over_chi = 1.0 / (state[CHI] + 1.0);
        let scale = over_chi * over_chi.sqrt() / (8.0 * PI);

        let k_dd = Sym::new(|i, j| over_chi * (a_dd[(i, j)] + g_dd[(i, j)] * (k / 3.0)));
        let momentum = Sym::new(|i, j| k_dd[(i, j)] - delta(i, j) * k).dot(normal);
        let stress = a_dd.dot(g_dd.inverse().dot(normal));
        let spin = epsilon(|j, l| radius * normal[j] * stress[l]);
        [dot(density, normal)]
            .into_iter()
            .chain(momentum.into_iter().chain(spin).map(move |flux| scale * flux))
    })
}

/// The functions that both back ends print.
pub fn functions() -> Vec<Function> {
    vec![adm_flux()]
}
