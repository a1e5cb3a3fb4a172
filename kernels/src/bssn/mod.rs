//! Einstein's equations in the BSSN form.

pub mod analysis;
mod constraints;
mod evolution;
pub mod fields;
mod gauge;
mod geometry;
mod matter;
mod point;
pub mod weyl;

use std::sync::OnceLock;

pub use fields::Matter;
pub use point::Parameter;

use self::fields::{CHI, CURVATURE, DRIVER, GEOMETRY, METRIC};
use self::point::local;
use crate::scheme::GAUGES;
use crate::system::{Field, Output, Step, System};

/// The inverse metric, the Christoffel symbols and the Ricci tensor.
const CURVE: Step = Step { name: "geometry", record: geometry::geometry };
/// For each of [`Matter::ALL`], the stress-energy tensor and the rates of the model's own fields.
const MATTER: [Step; 4] = [
    Step { name: "vacuum", record: |p| matter::matter(p, Matter::Vacuum) },
    Step { name: "given_matter", record: |p| matter::matter(p, Matter::Given) },
    Step { name: "scalar_field", record: |p| matter::matter(p, Matter::Scalar) },
    Step { name: "maxwell_field", record: |p| matter::matter(p, Matter::Maxwell) },
];
/// The rates of χ, K, the metric, A and Γ.
const EVOLVE: Step = Step { name: "bssn_evolution", record: evolution::evolution };
/// For each of [`GAUGES`], the rates of the lapse, the shift and B.
const GAUGE: [Step; 8] = {
    macro_rules! gauges {
        ($($n:literal)*) => { [$(Step { name: concat!("gauge", $n), record: |p| gauge::gauge(p, $n) }),*] };
    }
    gauges!(0 1 2 3 4 5 6 7)
};
const CONSTRAIN: Step = Step { name: "bssn_constraints", record: constraints::constraints };
const CONSTRAIN_SCALAR: Step = Step { name: "scalar_constraint", record: matter::scalar_constraint };
const WEYL: Step = Step { name: "weyl", record: weyl::weyl };

/// Every step.
pub fn steps() -> Vec<Step> {
    let lone = [CURVE, EVOLVE, CONSTRAIN, CONSTRAIN_SCALAR, WEYL, analysis::MASS_DENSITY];
    [&lone[..], &MATTER, &GAUGE, &analysis::TETRADS].concat()
}

/// The outputs of each BSSN system, in their order there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diagnostic {
    /// The 18 Christoffel symbols, and the 6 components of the Ricci tensor.
    Curvature,
    /// The Hamiltonian constraint, three of momentum and three of Γ. The scalar field has an eighth.
    Constraints,
    /// The [`weyl::WEYL_FIELDS`] that Ψ₄ is made from.
    Weyl,
}

impl Diagnostic {
    /// That output of a BSSN system.
    pub fn of(self, system: &System) -> &Output {
        &system.outputs[self as usize]
    }
}

/// The equations with this matter, in the gauge of this number.
pub fn system(matter: Matter, gauge: usize) -> &'static System {
    static SYSTEMS: [[OnceLock<System>; *GAUGES.end() + 1]; MATTER.len()] =
        [const { [const { OnceLock::new() }; _] }; _];
    SYSTEMS[matter as usize][gauge].get_or_init(|| describe(matter, gauge))
}

fn describe(matter: Matter, gauge: usize) -> System {
    let (model, stress) = (format!("bssn-{matter:?}").to_lowercase(), MATTER[matter as usize]);
    let field = |n: usize| Field {
        transported: gauge::has_driver(gauge) || !(DRIVER..GEOMETRY).contains(&n),
        floored: n == CHI,
        in_registers: (METRIC..CURVATURE).contains(&n),
        ..Field::new(matter.name(n), matter.parity()[n])
    };
    let output = |name: &str, steps: &[Step], count: usize| Output {
        name: format!("{model}-{name}"),
        steps: [&[CURVE, stress], steps].concat(),
        slots: (0..count).map(local::diagnostic).collect(),
    };
    let ricci = Vec::from_iter((0..6).map(local::ricci));
    let curvature = (0..18).map(local::christoffel).chain(ricci.clone()).collect();
    let constraints = match matter {
        Matter::Scalar => output("constraints", &[CONSTRAIN, CONSTRAIN_SCALAR], 8),
        _ => output("constraints", &[CONSTRAIN], 7),
    };
    System {
        name: format!("{model}-gauge{gauge}"),
        fields: (0..matter.fields()).map(field).collect(),
        sources: matter.sources(),
        parameters: Parameter::COUNT,
        steps: vec![CURVE, stress, EVOLVE, GAUGE[gauge]],
        velocity: Some(fields::SHIFT),
        outputs: vec![
            Output { name: format!("{model}-curvature"), steps: vec![CURVE], slots: curvature },
            constraints,
            output("weyl", &[WEYL], weyl::WEYL_FIELDS),
        ],
        costliest: ricci,
    }
}
