//! The gas in the ghost cells of a boundary. Each is made from its mirror image.

use super::Scheme;
use super::gas::Gas;
use crate::pass::{Operator, Pass, Slot};

/// One quantity of a ghost cell: `factor` times that of its mirror image, plus `offset`.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    factor: f64,
    offset: f64,
}

impl Rule {
    /// The image's own value.
    pub const COPIED: Self = Self { factor: 1.0, offset: 0.0 };

    /// This value, whatever the image has.
    pub fn given(value: f64) -> Self {
        Self { factor: 0.0, offset: value }
    }

    /// The value that makes the mean of both cells, and so the value on the boundary, this one.
    pub fn on_boundary(value: f64) -> Self {
        Self { factor: -1.0, offset: 2.0 * value }
    }
}

/// A boundary condition.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    /// The rule for the density.
    pub density: Rule,
    /// The rule for the velocity along each axis.
    pub velocity: [Rule; 3],
    /// The rule for the internal energy in a unit of volume.
    pub internal_energy: Rule,
}

impl Condition {
    /// It as the constants of a pass.
    pub fn constants(&self, dimensions: usize) -> Vec<f64> {
        let rules = [&[self.density], &self.velocity[..dimensions], &[self.internal_energy]].concat();
        rules.into_iter().flat_map(|rule| [rule.factor, rule.offset]).collect()
    }
}

const GHOST: Operator = Operator::new("ghost_cell", |arguments, dimensions| {
    let image = Gas::read(arguments, dimensions);
    let mut by_rule = |value| arguments.one() * value + arguments.one();
    let density = by_rule(image.density);
    let velocity = image.velocity.into_iter().map(&mut by_rule).collect();
    Gas { density, velocity, internal_energy: by_rule(image.internal_energy) }.variables()
});

/// Takes the density and normal momentum of the two nearest cells, the inward sign, and two choices of the variables.
const BY_DIRECTION: Operator = Operator::new("inflow_or_outflow", |arguments, dimensions| {
    let [nearest, second] = [(); 2].map(|()| arguments.array()).map(|[density, momentum]| momentum / density);
    let flows_in = (arguments.one() * (1.5 * nearest - 0.5 * second)).above(0.0);
    let [inflow, outflow] = [(); 2].map(|()| arguments.list(dimensions + 2));
    inflow.into_iter().zip(outflow).map(|(inflow, outflow)| flows_in.select(inflow, outflow)).collect()
});

pub(super) const OPERATORS: &[Operator] = &[GHOST, BY_DIRECTION];

fn ghost(pass: &mut Pass, scheme: Scheme, image: &[Slot]) -> Vec<Slot> {
    let condition = pass.constants(2 * scheme.variables());
    pass.call(GHOST.variant(scheme.dimensions), &[image, &condition])
}

/// Reads the images' variables, and writes the ghost cells'. Its constants are a [`Condition`]'s.
pub fn pass(scheme: Scheme) -> Pass {
    Pass::record(format!("flow_zone_{}d", scheme.dimensions), |pass| {
        let image = pass.values(scheme.variables());
        ghost(pass, scheme, &image)
    })
}

/// As [`pass`], with one condition for gas that flows in and then one for gas that flows out.
///
/// It also reads the density and the normal momentum of the cell beside the boundary, and then of the next. Its last
/// constant is the sign of the inward direction.
pub fn two_way_pass(scheme: Scheme) -> Pass {
    Pass::record(format!("flow_two_way_zone_{}d", scheme.dimensions), |pass| {
        let (image, nearest) = (pass.values(scheme.variables()), pass.values(4));
        let [inflow, outflow] = [(); 2].map(|()| ghost(pass, scheme, &image));
        let inward = pass.constant();
        pass.call(BY_DIRECTION.variant(scheme.dimensions), &[&nearest, &[inward], &inflow, &outflow])
    })
}
