//! Newton's method, for v and the bare masses together.

use gridgraft_runtime::{Result, ensure};
use nalgebra::{DVector, Vector2};

use crate::equation::Equation;
use crate::gmres::gmres;
use crate::laplacian::Field;
use crate::problem::{Masses, Problem};

const MOST_STEPS: usize = 60;
/// How much each linear solve gains.
const GAIN: f64 = 1e-3;
/// The masses are held while a step may change v by more than this, or high spins diverge.
const CALM: f64 = 0.05;
/// An error below this is rounding. One below the next is, if a step fails to halve it.
const EXACT: f64 = 1e-14;
const STALLED: f64 = 1e-9;

/// Initial data.
#[derive(Clone, Debug)]
pub struct Solution {
    /// v at each point. A runs fastest, and then B.
    pub values: Vec<f64>,
    /// The bare masses.
    pub bare_masses: [f64; 2],
    /// The puncture masses.
    pub masses: [f64; 2],
    /// The mass of the whole.
    pub adm_mass: f64,
    /// The largest residual, as the host measures it. Rounding can keep it above the problem's tolerance.
    pub residual: f64,
    /// The number of Newton steps.
    pub steps: usize,
}

/// Solves the problem to rounding, whatever its tolerance.
pub fn solve(problem: &Problem) -> Result<Solution> {
    let (equation, [rows, columns, angles]) = (Equation::new(problem)?, problem.sizes);
    let (mut bare, targets) = match problem.masses {
        Masses::Bare(masses) => (Vector2::from(masses), None),
        Masses::Target { masses, .. } => (masses.into(), Some(Vector2::from(masses))),
    };
    let (mut v, mut error_before) = (Field::zeros(rows * columns, angles), f64::INFINITY);
    for steps in 0..=MOST_STEPS {
        // The residual itself hardly sees the far points. So the error is what the Laplacian's inverse makes of it.
        let (residual, slopes) = equation.residual(&v, bare);
        let (excess, masses) = (equation.laplacian.invert(&residual), equation.masses(&v, bare).0);
        ensure!(
            excess.norm().is_finite() && masses.norm().is_finite(),
            "the solve has overflowed; check the sizes of b, the masses, the momenta and the spins"
        );
        let misses = targets.map(|targets| (masses - targets).component_div(&bare));
        let error = excess.amax().max(misses.map_or(0.0, |misses| misses.amax()));
        if error < EXACT || error < STALLED && error > 0.5 * error_before {
            let (adm_mass, residual) = (equation.adm_mass(&v, bare), equation.hosts_norm(&residual));
            let values = v.data.into();
            return accept(
                problem,
                Solution {
                    values,
                    bare_masses: bare.into(),
                    masses: masses.into(),
                    adm_mass,
                    residual,
                    steps,
                },
            );
        }
        let misses = misses.filter(|_| excess.amax() < CALM);
        let (change, growth) = newton_step(&equation, (&v, bare), &slopes, &excess, misses);
        // No step more than halves a mass.
        let share = 0.5 / (-growth.min()).max(0.5);
        (v, bare, error_before) = (v + share * change, bare + share * growth.component_mul(&bare), error);
        ensure!(
            targets.is_none_or(|targets| bare.component_div(&targets).min() > 1e-3),
            "no bare masses give Mp and Mm; a hole of this kind has a spin of at most 0.93 times its mass squared"
        );
    }
    Err(gridgraft_runtime::error!(
        "the solve has not converged in {MOST_STEPS} steps; check the momenta and the spins"
    ))
}

/// The change of v, and the relative change of the bare masses. With no `misses`, those are held.
fn newton_step(
    equation: &Equation,
    (v, bare): (&Field, Vector2<f64>),
    slopes: &Field,
    excess: &Field,
    misses: Option<Vector2<f64>>,
) -> (Field, Vector2<f64>) {
    // The masses follow the field in one vector, and each weighs as much as all of it.
    let (count, weight, mass_slopes) = (v.len(), (v.len() as f64).sqrt(), equation.masses(v, bare).1);
    let join = |field: &Field, masses: Vector2<f64>| {
        DVector::from_vec([field.as_slice(), (weight * masses).as_slice()].concat())
    };
    let split = |all: &DVector<f64>| {
        (
            Field::from_column_slice(v.nrows(), v.ncols(), &all.as_slice()[..count]),
            all.fixed_rows::<2>(count) / weight,
        )
    };
    let linearised = |all: &DVector<f64>| {
        let (change, growth) = split(all);
        let gain = growth.component_mul(&bare);
        let response = equation.laplacian.invert(&equation.potential(&change, gain).component_mul(slopes));
        let missed = misses.map(|_| (mass_slopes * gain).component_div(&bare) + equation.at_holes(&change));
        join(&(change + response), missed.unwrap_or_default())
    };
    split(&gmres(linearised, &-join(excess, misses.unwrap_or_default()), GAIN))
}

fn accept(problem: &Problem, solution: Solution) -> Result<Solution> {
    let residual = solution.residual;
    ensure!(
        residual <= problem.tolerance.max(STALLED),
        "the residual stalls at {residual:.1e}, far above Newtontol"
    );
    if let Masses::Target { masses, tolerance } = problem.masses {
        let miss = (Vector2::from(solution.masses) - Vector2::from(masses)).amax();
        ensure!(miss <= tolerance, "admtol is {tolerance:e}, but rounding leaves the masses {miss:.1e} off");
    }
    Ok(solution)
}
