//! WENO5's weights, and the values that they give on a face.
//!
//! The schemes are those of Jiang and Shu (1996), of Henrick, Aslam and Powers (2005), of Borges,
//! Carmona, Costa and Don (2008), and of Yamaleev and Carpenter (2009).

use std::array;
use std::ops::Range;

use crate::{Expr, Function, Precision};

/// The weights that give fifth order: first for WENO, then for the compact CRWENO.
pub const OPTIMAL: [[f64; 3]; 2] = [[0.1, 0.6, 0.3], [0.2, 0.5, 0.3]];

/// The number of cells on each side of a face that its weights depend on.
pub const REACH: usize = 3;

/// How the weights follow from the smoothness of the three candidate stencils.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// The original weights.
    JiangShu,
    /// Those weights, mapped towards the optimal ones.
    Mapped,
    /// WENO-Z.
    Z,
    /// WENO-Z with the fourth difference as its measure of roughness.
    YamaleevCarpenter,
}

/// One value for each candidate stencil, the most upwind first.
type Three = [Expr; 3];

impl Scheme {
    /// The schemes, in the order of their numbers in the C interface.
    pub const ALL: [Self; 4] = [Self::JiangShu, Self::Mapped, Self::Z, Self::YamaleevCarpenter];

    pub(crate) fn name(self) -> &'static str {
        ["jiang_shu", "mapped", "z", "yamaleev_carpenter"][self as usize]
    }

    /// Numbers in proportion to the left-biased weights of the face amid six cells, and to the right-biased ones.
    pub(crate) fn proportions(self, cells: [Expr; 6], optimal: Three, eps: Expr) -> [Three; 2] {
        let rise: [Expr; 5] = array::from_fn(|n| cells[n + 1] - cells[n]);
        let bend: [Expr; 4] = array::from_fn(|n| rise[n + 1] - rise[n]);
        // Read backwards, the cells have the opposite rises and the same bends. So both sides share them.
        [
            self.upwind_proportions([rise[1], rise[2]], [bend[0], bend[1], bend[2]], optimal, eps),
            self.upwind_proportions([-rise[3], -rise[2]], [bend[3], bend[2], bend[1]], optimal, eps),
        ]
    }

    /// The same for one side, from the first differences beside its cell and the second differences of its stencils.
    fn upwind_proportions(self, rise: [Expr; 2], bend: Three, optimal: Three, eps: Expr) -> Three {
        let slope = [bend[0] + 2.0 * rise[0], rise[0] + rise[1], bend[2] - 2.0 * rise[1]];
        // Four times the smoothness indicators, with eps.
        let rough: Three =
            array::from_fn(|k| 4.0 * eps + 13.0 / 3.0 * bend[k] * bend[k] + slope[k].squared());
        match self {
            Self::JiangShu => jiang_shu(rough, optimal),
            Self::Mapped => mapped(jiang_shu(rough, optimal), optimal),
            Self::Z => relative_to(rough[2] - rough[0], rough, optimal),
            Self::YamaleevCarpenter => {
                relative_to(4.0 * (bend[0] + bend[2] - 2.0 * bend[1]).squared(), rough, optimal)
            }
        }
    }
}

/// The values on the left and the right of the face amid six cells, given numbers in proportion to each side's weights.
pub(crate) fn face_values(cells: [Expr; 6], [left, right]: [Three; 2]) -> [Expr; 2] {
    let rise: [Expr; 5] = array::from_fn(|n| cells[n + 1] - cells[n]);
    // Each candidate's distance from the upwind cell's value, three times over.
    let departure = |[a, b, c, d]: [Expr; 4], weights: Three| {
        weights[0] * (2.5 * b - a) + weights[1] * (0.5 * b + c) + weights[2] * (2.0 * c - 0.5 * d)
    };
    let departures = [
        departure([rise[0], rise[1], rise[2], rise[3]], left),
        departure([-rise[4], -rise[3], -rise[2], -rise[1]], right),
    ];
    let scales = [left, right].map(|weights| 1.0 / (3.0 * total(weights)));
    [cells[2] + departures[0] * scales[0], cells[3] + departures[1] * scales[1]]
}

fn total([a, b, c]: Three) -> Expr {
    a + b + c
}

fn normalised(values: Three) -> Three {
    let scale = 1.0 / total(values);
    values.map(|value| value * scale)
}

/// Numbers in proportion to the reciprocals of `values`, with no division.
fn inverse_proportions([a, b, c]: Three) -> Three {
    [b * c, a * c, a * b]
}

/// In proportion to `optimal / rough²`. The ratios are scaled before they are squared, so no product
/// has a wider range than `rough²` itself.
fn jiang_shu(rough: Three, optimal: Three) -> Three {
    let smooth = inverse_proportions(rough);
    let scale = total(smooth).normaliser();
    array::from_fn(|k| optimal[k] * (smooth[k] * scale).squared())
}

/// In proportion to ω (o + o² − 3oω + ω²) / (o² + ω (1 − 2o)), where ω is `alpha` over its sum.
fn mapped(alpha: Three, optimal: Three) -> Three {
    let sum = total(alpha);
    let numerator = |a: Expr, o: Expr| a * (a * (a - 3.0 * o * sum) + (o + o * o) * sum.squared());
    let denominator = |a: Expr, o: Expr| o * o * sum + (1.0 - 2.0 * o) * a;
    let inverse = inverse_proportions(array::from_fn(|k| denominator(alpha[k], optimal[k])));
    array::from_fn(|k| numerator(alpha[k], optimal[k]) * inverse[k])
}

/// `optimal (1 + (tau / rough)²)`.
fn relative_to(tau: Expr, rough: Three, optimal: Three) -> Three {
    array::from_fn(|k| optimal[k] * (1.0 + (tau * (1.0 / rough[k])).squared()))
}

/// The functions that both back ends print: from the six cells around a face to its three
/// left-biased and three right-biased weights.
pub fn functions() -> Vec<Function> {
    let function = |scheme: Scheme| {
        Function::record(scheme.name(), Precision::F64, |inputs| {
            let cells = inputs.array("cells");
            let (optimal, eps) = (inputs.array("optimal"), inputs.scalar("eps"));
            scheme.proportions(cells, optimal, eps).into_iter().flat_map(normalised)
        })
    };
    Scheme::ALL.map(function).into()
}

/// Where the cells of each weight lie, for one direction, in either layout.
///
/// The weights form a dense array with four axes, the first fastest. Three are those of space. The
/// variables are either the fourth, or folded into the first.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The extents of the weights.
    pub extents: [usize; 4],
    /// How far apart neighbours along each axis are among the cells. The first is 1.
    pub strides: [usize; 4],
    /// The first of the six cells of the first weight.
    pub origin: usize,
    /// How far apart the six cells are.
    pub step: usize,
    /// The axis that the six cells lie along.
    pub axis: usize,
    /// The coordinates along `axis` at which CRWENO's optimal weights hold.
    pub compact: Range<usize>,
}

impl Sweep {
    /// The number of weights of each kind.
    pub fn count(&self) -> usize {
        self.extents.iter().product()
    }
}
