//! An ideal gas: its state, its inviscid flux, and the waves that cross a face.

use crate::Expr;
use crate::pass::{Arguments, Operator};

/// From a cell's variables and γ, their flux along the first axis.
pub const FLUX: Operator = Operator::new("inviscid_flux", |arguments, dimensions| {
    let variables = arguments.list(dimensions + 2);
    let gas = Gas::of(&variables);
    let pressure = gas.pressure(arguments.one());
    let mut flux = Vec::from_iter(variables.iter().map(|&variable| variable * gas.velocity[0]));
    flux[0] = variables[1];
    flux[1] += pressure;
    flux[dimensions + 1] = (variables[dimensions + 1] + pressure) * gas.velocity[0];
    flux
});

/// From a cell's variables and the atmosphere's two profiles, variables that are uniform when that is at rest.
///
/// The profiles are the atmosphere's specific volume and its pressure, each over its value at the ground.
pub const BALANCED: Operator = Operator::new("balanced_variables", |arguments, dimensions| {
    let gas = Gas::read(arguments, dimensions);
    let [volume, pressure] = arguments.array();
    Gas { density: gas.density * volume, internal_energy: gas.internal_energy / pressure, ..gas }.variables()
});

/// From the variables of two cells and γ, the parameters of the [`Waves`] between them.
pub const WAVES: Operator = Operator::new("waves", |arguments, dimensions| {
    let [left, right] = [(); 2].map(|()| Gas::read(arguments, dimensions));
    Waves::between(&left, &right, arguments.one()).parameters()
});

pub const PROJECT: Operator = Operator::new("project_on_waves", |arguments, dimensions| {
    Waves::read(arguments, dimensions).project(&arguments.list(dimensions + 2))
});

pub const COMPOSE: Operator = Operator::new("compose_waves", |arguments, dimensions| {
    Waves::read(arguments, dimensions).compose(&arguments.list(dimensions + 2))
});

pub const OPERATORS: &[Operator] = &[FLUX, BALANCED, WAVES, PROJECT, COMPOSE];

pub fn dot(a: &[Expr], b: &[Expr]) -> Expr {
    a.iter().zip(b).map(|(&a, &b)| a * b).sum()
}

/// The state of a cell.
#[derive(Clone)]
pub struct Gas {
    pub density: Expr,
    pub velocity: Vec<Expr>,
    /// For a unit of volume.
    pub internal_energy: Expr,
}

impl Gas {
    pub fn of(variables: &[Expr]) -> Self {
        let &[density, ref momentum @ .., energy] = variables else { panic!("a gas has more variables") };
        let velocity = Vec::from_iter(momentum.iter().map(|&momentum| momentum * (1.0 / density)));
        Self { density, internal_energy: energy - 0.5 * dot(momentum, &velocity), velocity }
    }

    /// The gas whose variables are the next arguments.
    pub fn read(arguments: &mut Arguments, dimensions: usize) -> Self {
        Self::of(&arguments.list(dimensions + 2))
    }

    pub fn variables(&self) -> Vec<Expr> {
        let momentum = Vec::from_iter(self.velocity.iter().map(|&velocity| self.density * velocity));
        let energy = self.internal_energy + 0.5 * dot(&momentum, &self.velocity);
        [&[self.density], &momentum[..], &[energy]].concat()
    }

    pub fn pressure(&self, gamma: Expr) -> Expr {
        (gamma - 1.0) * self.internal_energy
    }

    /// The square of the speed of sound, which is also the temperature in the units of the viscosity.
    pub fn sound_squared(&self, gamma: Expr) -> Expr {
        // A boundary may give a pressure of zero, which rounding must not make negative.
        let energy = self.internal_energy * (1.0 / self.density);
        let is_rounding = energy.abs().below(2.0 * f64::EPSILON * dot(&self.velocity, &self.velocity));
        is_rounding.select(0.0, gamma * (gamma - 1.0) * energy)
    }

    /// The speed of the fastest wave along an axis.
    pub fn fastest(&self, gamma: Expr, axis: usize) -> Expr {
        self.velocity[axis].abs() + self.sound_squared(gamma).sqrt()
    }

    /// The speed of each of the [`Waves`] in this gas.
    pub fn speeds(&self, gamma: Expr) -> Vec<Expr> {
        speeds(&self.velocity, self.sound_squared(gamma).sqrt())
    }

    /// The total enthalpy of a unit of mass.
    fn enthalpy(&self, gamma: Expr) -> Expr {
        gamma * self.internal_energy * (1.0 / self.density) + 0.5 * dot(&self.velocity, &self.velocity)
    }
}

fn speeds(velocity: &[Expr], sound: Expr) -> Vec<Expr> {
    let mut speeds = vec![velocity[0]; velocity.len() + 2];
    speeds[0] -= sound;
    speeds[velocity.len() + 1] += sound;
    speeds
}

/// The waves along the first axis: the backward sound wave, the entropy wave, the shear waves, and the forward sound wave.
///
/// WENO weights depend on the scale of an amplitude, through their eps. As in HyPar, a shear wave's is a momentum and
/// any other's is a density.
pub struct Waves {
    velocity: Vec<Expr>,
    sound: Expr,
    inverse_sound: Expr,
    enthalpy: Expr,
    /// The kinetic energy of a unit of mass.
    kinetic: Expr,
    /// The density that a sound wave carries for each unit of internal energy.
    compressibility: Expr,
}

impl Waves {
    /// Those of Roe's average of two states.
    pub fn between(left: &Gas, right: &Gas, gamma: Expr) -> Self {
        let share_of_left = 1.0 / (1.0 + (right.density * (1.0 / left.density)).sqrt());
        let average = |left: Expr, right: Expr| right + share_of_left * (left - right);
        let velocity =
            Vec::from_iter(left.velocity.iter().zip(&right.velocity).map(|(&l, &r)| average(l, r)));
        let enthalpy = average(left.enthalpy(gamma), right.enthalpy(gamma));
        let kinetic = 0.5 * dot(&velocity, &velocity);
        let sound = ((gamma - 1.0) * (enthalpy - kinetic)).sqrt();
        let inverse_sound = 1.0 / sound;
        let compressibility = (gamma - 1.0) * inverse_sound.squared();
        Self { velocity, sound, inverse_sound, enthalpy, kinetic, compressibility }
    }

    fn parameters(self) -> Vec<Expr> {
        let scalars = [self.sound, self.inverse_sound, self.enthalpy, self.kinetic, self.compressibility];
        [&self.velocity[..], &scalars].concat()
    }

    /// The waves whose parameters are the next arguments.
    pub fn read(arguments: &mut Arguments, dimensions: usize) -> Self {
        let velocity = arguments.list(dimensions);
        let [sound, inverse_sound, enthalpy, kinetic, compressibility] = arguments.array();
        Self { velocity, sound, inverse_sound, enthalpy, kinetic, compressibility }
    }

    pub fn speeds(&self) -> Vec<Expr> {
        speeds(&self.velocity, self.sound)
    }

    /// The speed of the fastest.
    pub fn fastest(&self) -> Expr {
        self.velocity[0].abs() + self.sound
    }

    /// The amplitude of each wave in some variables, or in their flux.
    pub fn project(&self, variables: &[Expr]) -> Vec<Expr> {
        let &[density, ref momentum @ .., energy] = variables else { panic!("a gas has more variables") };
        let internal_energy = energy + self.kinetic * density - dot(&self.velocity, momentum);
        let compression = self.compressibility * internal_energy;
        let relative = Vec::from_iter(momentum.iter().zip(&self.velocity).map(|(&m, &v)| m - v * density));
        let push = relative[0] * self.inverse_sound;
        let [backward, forward] = [compression - push, compression + push].map(|twice| 0.5 * twice);
        [&[backward, density - compression], &relative[1..], &[forward]].concat()
    }

    /// The variables that waves of these amplitudes add up to.
    pub fn compose(&self, amplitudes: &[Expr]) -> Vec<Expr> {
        let &[backward, entropy, ref shear @ .., forward] = amplitudes else {
            panic!("a gas has more waves")
        };
        let compression = backward + forward;
        let density = entropy + compression;
        let relative = [&[self.sound * (forward - backward)], shear].concat();
        let momentum = Vec::from_iter(relative.iter().zip(&self.velocity).map(|(&m, &v)| m + v * density));
        let energy = self.kinetic * entropy + self.enthalpy * compression + dot(&self.velocity, &relative);
        [&[density], &momentum[..], &[energy]].concat()
    }
}
