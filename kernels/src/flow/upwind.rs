//! The flux at a face. Each operator's first arguments are the flux on both sides, and then the variables on both.

use super::gas::{Gas, Waves};
use crate::Expr;
use crate::pass::{Arguments, Operator};

/// Below this speed, Harten's entropy fix rounds off a wave's damping.
const SLOWEST: f64 = 1e-6;

/// Also takes the waves between the two cells, and a factor for the damping.
pub const ROE: Operator = Operator::new("roe", |arguments, dimensions| {
    let face = Face::read(arguments, dimensions);
    let waves = Waves::read(arguments, dimensions);
    let factor = arguments.one();
    let rounded = |speed: Expr| (speed.squared() + SLOWEST * SLOWEST) / (2.0 * SLOWEST);
    let damping = waves
        .speeds()
        .into_iter()
        .map(|speed| speed.abs().below(SLOWEST).select(rounded(speed), speed.abs()));
    let damped =
        Vec::from_iter(damping.zip(waves.project(&face.jump())).map(|(speed, jump)| factor * speed * jump));
    face.damped_by(waves.compose(&damped))
});

/// Also takes the waves between the two cells, a factor for the damping, the variables of both cells, and γ.
pub const RUSANOV: Operator = Operator::new("rusanov", |arguments, dimensions| {
    let face = Face::read(arguments, dimensions);
    let waves = Waves::read(arguments, dimensions);
    let factor = arguments.one();
    let [left, right] = [(); 2].map(|()| Gas::read(arguments, dimensions));
    let gamma = arguments.one();
    let speed = factor * largest([left.fastest(gamma, 0), right.fastest(gamma, 0), waves.fastest()]);
    face.damped_by(face.jump().into_iter().map(|jump| speed * jump).collect())
});

/// Also takes γ. Its waves are those between the two reconstructed states.
pub const ROE_FIXED: Operator = Operator::new("roe_fixed", |arguments, dimensions| {
    let face = Face::read(arguments, dimensions);
    let gamma = arguments.one();
    let [left, right] = face.variables.each_ref().map(|variables| Gas::of(variables));
    let waves = Waves::between(&left, &right, gamma);
    let speeds = [left.speeds(gamma), waves.speeds(), right.speeds(gamma)];
    let [from_left, from_right] = face.flux.each_ref().map(|flux| waves.project(flux));
    let jump = waves.project(&face.jump());
    let flux_of = |wave: usize| {
        let speeds = speeds.each_ref().map(|speeds| speeds[wave]);
        let split = 0.5 * (from_left[wave] + from_right[wave] - largest(speeds.map(Expr::abs)) * jump[wave]);
        let unless_rightward = if_all_positive(speeds.map(|speed| -speed), from_right[wave], split);
        if_all_positive(speeds, from_left[wave], unless_rightward)
    };
    waves.compose(&Vec::from_iter((0..dimensions + 2).map(flux_of)))
});

pub const OPERATORS: &[Operator] = &[ROE, RUSANOV, ROE_FIXED];

/// What has been reconstructed below a face, and above it.
struct Face {
    flux: [Vec<Expr>; 2],
    variables: [Vec<Expr>; 2],
}

impl Face {
    fn read(arguments: &mut Arguments, dimensions: usize) -> Self {
        let mut sides = || [(); 2].map(|()| arguments.list(dimensions + 2));
        Self { flux: sides(), variables: sides() }
    }

    fn jump(&self) -> Vec<Expr> {
        let [left, right] = &self.variables;
        left.iter().zip(right).map(|(&left, &right)| right - left).collect()
    }

    /// The mean of the two fluxes, less half of `damping`.
    fn damped_by(&self, damping: Vec<Expr>) -> Vec<Expr> {
        let [left, right] = &self.flux;
        damping.into_iter().enumerate().map(|(n, damping)| 0.5 * (left[n] + right[n] - damping)).collect()
    }
}

/// The largest of three. As in HyPar, only a NaN in the last is sure to stay, so the same runs survive a strong shock.
fn largest([a, b, c]: [Expr; 3]) -> Expr {
    let larger = |a: Expr, b: Expr| a.above(b).select(a, b);
    larger(larger(a, b), c)
}

fn if_all_positive(values: [Expr; 3], yes: Expr, no: Expr) -> Expr {
    values.into_iter().fold(yes, |so_far, value| value.above(0.0).select(so_far, no))
}
