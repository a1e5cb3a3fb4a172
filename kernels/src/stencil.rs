//! Which finite differences a point uses, near the edges of a block too.
//!
//! The edge rules are data and not branches. A point's *plan* holds a weight for every tap of the
//! widest stencils, and taps that the point does not use weigh zero. So every point of every field
//! runs the same code. The plan depends only on the point's *room*: the number of points below and
//! above it on each axis, mirror images included. Its weights are for a spacing of 1.
//!
//! These are the rules of [`Edges::LowerOrder`](crate::scheme::Edges). A point with a ghost width of room on every
//! side gets the full stencils from them, so `Edges::Interior` uses the same plans.

use std::ops::RangeInclusive;

use crate::scheme::{Coordinates, MAX_GHOST_WIDTH};
use crate::tensor::{Vector, vector};
use crate::{Expr, Function, Precision};

/// The parts of a plan. Each holds [`TAPS`] weights for each of three axes.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// The first derivative. Entry m weighs f(+m) − f(−m).
    First,
    /// The second derivative. Entry m weighs f(+m) + f(−m), and entry 0 weighs f(0).
    Second,
    /// As `First`, for both factors of the mixed derivative across the other two axes.
    Mixed,
    /// The derivative for advection by a positive shift. Entry [`span`] + m weighs f(m).
    Forward,
    /// The derivative for advection by a negative shift. Entry [`span`] + m weighs f(m).
    Backward,
    /// Kreiss-Oliger dissipation of unit strength. Entry [`span`] + m weighs f(m).
    Dissipation,
}

/// The most taps that a stencil has.
pub const TAPS: usize = 2 * MAX_GHOST_WIDTH + 1;

/// The number of weights in a plan.
pub const PLAN_LENGTH: usize = Part::ALL.len() * 3 * TAPS;

impl Part {
    /// Every part.
    pub const ALL: [Self; 6] =
        [Self::First, Self::Second, Self::Mixed, Self::Forward, Self::Backward, Self::Dissipation];

    /// Where a plan keeps a weight of this part.
    #[inline(always)]
    pub const fn at(self, axis: usize, entry: usize) -> usize {
        (self as usize * 3 + axis) * TAPS + entry
    }
}

/// A finite difference on consecutive points.
#[derive(Clone, Debug)]
struct Stencil {
    offsets: RangeInclusive<i32>,
    weights: Vec<f64>,
}

impl Stencil {
    /// The derivative of this order at 0 of the polynomial through the points at `offsets`.
    fn derivative(order: usize, offsets: RangeInclusive<i32>) -> Self {
        let weight = |node: i32| {
            // The Lagrange polynomial of `node`, in whole numbers, so that the weight is rounded once.
            let (mut coefficients, mut denominator) = (vec![1_i64], 1_i64);
            for other in offsets.clone().filter(|&other| other != node).map(i64::from) {
                coefficients.insert(0, 0);
                for power in 1..coefficients.len() {
                    coefficients[power - 1] -= other * coefficients[power];
                }
                denominator *= i64::from(node) - other;
            }
            (coefficients[order] * (1..=order as i64).product::<i64>()) as f64 / denominator as f64
        };
        Self { weights: offsets.clone().map(weight).collect(), offsets }
    }

    fn centred(order: usize, radius: usize) -> Self {
        Self::derivative(order, -(radius as i32)..=radius as i32)
    }

    fn scaled(self, factor: f64) -> Self {
        Self { weights: self.weights.iter().map(|weight| weight * factor).collect(), ..self }
    }

    fn weight(&self, offset: i32) -> f64 {
        if self.offsets.contains(&offset) {
            self.weights[(offset - self.offsets.start()) as usize]
        } else {
            0.0
        }
    }
}

/// The weights from distance 0 on of the centred derivative of this order and radius. With no radius there is none.
pub fn centred(order: usize, radius: usize) -> Vec<f64> {
    if radius == 0 { vec![0.0] } else { Stencil::centred(order, radius).weights.split_off(radius) }
}

/// The weights of the first derivative at 0, from the points at `offsets`.
pub fn first_derivative(offsets: RangeInclusive<i32>) -> Vec<f64> {
    Stencil::derivative(1, offsets).weights
}

/// The weight at `offset` of the first of `stencils` that fits, or 0 if none does.
fn first_that_fits(stencils: &[Stencil], behind: Expr, ahead: Expr, offset: i32) -> Expr {
    stencils.iter().rev().fold(0.0.into(), |otherwise, stencil| {
        let (back, front) = (f64::from(-stencil.offsets.start()), f64::from(*stencil.offsets.end()));
        (behind - back).at_most(ahead - front).below(0.0).select(otherwise, stencil.weight(offset))
    })
}

/// The stencils for advection by a positive shift, in order of preference. They lean forwards.
fn advection(width: usize) -> Vec<Stencil> {
    let w = width as i32;
    let leaning = |by: i32| Stencil::derivative(1, 1 - w + by..=w - 1 + by);
    let centred = (1..width).rev().map(|radius| Stencil::centred(1, radius));
    match width {
        2 => vec![leaning(1), Stencil::derivative(1, 0..=1)],
        3 => vec![leaning(1), leaning(0), leaning(-1)],
        4 => [leaning(1), leaning(2)].into_iter().chain(centred).collect(),
        _ => [leaning(1)].into_iter().chain(centred).collect(),
    }
}

/// How far the widest stencil reaches. More room than this makes no difference.
pub const fn span(width: usize) -> usize {
    if width == 4 { 5 } else { width }
}

/// The room that advection at the fourth order has below index 0, on an axis of `extent` points.
///
/// That is `images`, the room of the other stencils, on an axis that is too short for a stencil of
/// its own. On a longer one it is enough for any stencil, mirror or not.
pub const fn room_for_advection(extent: usize, images: usize) -> usize {
    if extent < 5 { images } else { extent - 1 }
}

/// The name of the function that [`plan`] gives.
pub fn plan_name(width: usize, coordinates: Coordinates) -> String {
    match coordinates {
        Coordinates::Cartesian => format!("plan_w{width}"),
        Coordinates::Curvilinear => format!("centred_plan_w{width}"),
    }
}

/// The plan of a point.
///
/// It takes the room below and above, and below by the rule of [`room_for_advection`].
pub fn plan(width: usize, coordinates: Coordinates) -> Function {
    let is_cartesian = coordinates == Coordinates::Cartesian;
    Function::record(plan_name(width, coordinates), Precision::F64, |inputs| {
        let (below, above): (Vector, Vector) = (inputs.array("below"), inputs.array("above"));
        let for_advection: Vector = inputs.array("for_advection");
        let reach = vector(|axis| below[axis].at_most(above[axis]));
        let least = |room: Vector| room[0].at_most(room[1]).at_most(room[2]);
        // On the three top faces of a Cartesian block there is no derivative and no advection.
        let unless_on_top =
            |room: Expr| if is_cartesian { least(above).below(1.0).select(0.0, room) } else { room };
        // There the fourth order has two rules of its own. One short axis lowers every derivative.
        // And at a low edge, advection reads an image even with no mirror there.
        let fourth_order = is_cartesian && width == 3;
        let reach_along = |a: usize, b: usize| {
            if fourth_order { least(reach) } else { unless_on_top(reach[a].at_most(reach[b])) }
        };
        let floor = if fourth_order { for_advection } else { below };

        let [first, second] = [1, 2]
            .map(|order| (1..width).rev().map(|radius| Stencil::centred(order, radius)).collect::<Vec<_>>());
        let advection = advection(width);
        let dissipation = [Stencil::centred(2 * width, width).scaled(-(-0.25_f64).powi(width as i32))];

        let mut weights = [Expr::from(0.0); PLAN_LENGTH];
        for axis in 0..3 {
            let (own, across) = (reach_along(axis, axis), reach_along((axis + 1) % 3, (axis + 2) % 3));
            for m in 0..width {
                weights[Part::First.at(axis, m)] = first_that_fits(&first, own, own, m as i32);
                weights[Part::Second.at(axis, m)] = first_that_fits(&second, own, own, m as i32);
                weights[Part::Mixed.at(axis, m)] = first_that_fits(&first, across, across, m as i32);
            }
            let (down, up) = (unless_on_top(below[axis]), unless_on_top(above[axis]));
            for (tap, m) in (-(span(width) as i32)..=span(width) as i32).enumerate() {
                let [forward, backward] = if is_cartesian {
                    [
                        first_that_fits(&advection, floor[axis], up, m),
                        -first_that_fits(&advection, above[axis], down, -m),
                    ]
                } else {
                    [first_that_fits(&first, own, own, m); 2]
                };
                weights[Part::Forward.at(axis, tap)] = forward;
                weights[Part::Backward.at(axis, tap)] = backward;
                weights[Part::Dissipation.at(axis, tap)] =
                    first_that_fits(&dissipation, least(reach), least(reach), m);
            }
        }
        weights
    })
}

/// The weights at offsets −2 to 2 of the derivative on the outer boundary, as the function `outflow`.
///
/// It leans against `flow`, the sign of the wave's velocity along the axis. `below` and `above` are
/// the point's room.
pub fn outflow() -> Function {
    Function::record("outflow", Precision::F64, |inputs| {
        let [flow, below, above] = ["flow", "below", "above"].map(|name| inputs.scalar(name));
        let stencils = [-2..=0, -1..=1, 0..=2].map(|offsets| Stencil::derivative(1, offsets));
        [-2, -1, 0, 1, 2].map(|m| {
            flow.above(0.0).select(
                first_that_fits(&stencils, below, above, m),
                -first_that_fits(&stencils, above, below, -m),
            )
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_the_textbook_ones() {
        let over = |denominator: f64, numerators: &[f64]| {
            numerators.iter().map(|n| n / denominator).collect::<Vec<_>>()
        };
        assert_eq!(Stencil::centred(1, 2).weights, over(12.0, &[1.0, -8.0, 0.0, 8.0, -1.0]));
        assert_eq!(Stencil::centred(2, 3).weights[3..], over(180.0, &[-490.0, 270.0, -27.0, 2.0]));
        assert_eq!(Stencil::centred(6, 3).weights, [1.0, -6.0, 15.0, -20.0, 15.0, -6.0, 1.0]);
        assert_eq!(advection(3)[0].weights, over(12.0, &[-3.0, -10.0, 18.0, -6.0, 1.0]));
    }
}
