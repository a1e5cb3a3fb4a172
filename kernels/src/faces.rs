//! What any conservation law needs of a grid's faces: the values on both sides of one, and the difference of its fluxes.
//!
//! A face has the index of the cell above it. Nothing here knows the law, which gives only its basis of waves.

use std::array;

use crate::Expr;
use crate::pass::{Input, Operator, Pass, Slot};
use crate::weno::{self, OPTIMAL, REACH, Scheme};

const WEIGHTS: Operator = Operator::new("weno_weights", |arguments, scheme| {
    let (cells, eps) = (arguments.array(), arguments.one());
    Scheme::ALL[scheme].proportions(cells, OPTIMAL[0].map(Expr::from), eps).concat()
});

const WEIGHTED: Operator = Operator::new("weighted_face_values", |arguments, _| {
    weno::face_values(arguments.array(), [arguments.array(), arguments.array()]).into()
});

const LINEAR: Operator = Operator::new("linear_face_values", |arguments, _| {
    weno::face_values(arguments.array(), [OPTIMAL[0].map(Expr::from); 2]).into()
});

/// `sum + factor (to − from)`.
pub const ADD_DIFFERENCE: Operator = Operator::new("add_difference", |arguments, _| {
    let [sum, factor, to, from] = arguments.array();
    vec![sum + factor * (to - from)]
});

/// `sum + factor term`.
pub const ADD_PRODUCT: Operator = Operator::new("add_product", |arguments, _| {
    let [sum, factor, term] = arguments.array();
    vec![sum + factor * term]
});

/// The operators that the CPU needs.
pub fn operators() -> Vec<Operator> {
    let weights = Scheme::ALL.map(|scheme| WEIGHTS.variant(scheme as usize));
    [&weights[..], &[WEIGHTED, LINEAR, ADD_DIFFERENCE, ADD_PRODUCT]].concat()
}

/// Some variables in each of the six cells around a face, from the lowest.
pub type Cells = [Vec<Slot>; 2 * REACH];

/// Some variables just below a face, and just above it.
pub type Sides = [Vec<Slot>; 2];

/// Reads arrays in the cells around a face that is normal to the pass's first axis.
pub fn cells(pass: &mut Pass, inputs: &[Input]) -> Cells {
    let distance = |cell: usize| cell as isize - REACH as isize;
    array::from_fn(|cell| inputs.iter().map(|&input| pass.read(input, 0, distance(cell))).collect())
}

/// The waves at a face. Each operator takes the parameters, and then a value for each variable.
#[derive(Clone)]
pub struct Basis {
    /// Gives the amplitude of each wave.
    pub project: Operator,
    /// Adds up waves of these amplitudes.
    pub compose: Operator,
    /// What both need to know of the face.
    pub parameters: Vec<Slot>,
}

/// A reconstruction of fifth order.
pub struct Reconstruction {
    /// The WENO weights, or `None` for the optimal ones.
    pub weights: Option<Scheme>,
    /// What is added to each smoothness indicator.
    pub eps: Slot,
    /// The waves that are reconstructed, or `None` for the variables themselves.
    pub basis: Option<Basis>,
}

impl Reconstruction {
    /// The values of `cells` beside the face, with the weights that suit `guide`.
    pub fn sides(&self, pass: &mut Pass, cells: &Cells, guide: &Cells) -> Sides {
        let Some(Basis { project, compose, parameters }) = &self.basis else {
            return self.by_components(pass, cells, guide);
        };
        let [cells, guide] =
            [cells, guide].map(|cells| cells.each_ref().map(|cell| pass.call(*project, &[parameters, cell])));
        self.by_components(pass, &cells, &guide)
            .map(|amplitudes| pass.call(*compose, &[parameters, &amplitudes]))
    }

    fn by_components(&self, pass: &mut Pass, cells: &Cells, guide: &Cells) -> Sides {
        let mut sides = Sides::default();
        for variable in 0..cells[0].len() {
            let [values, guide] = [cells, guide].map(|cells| cells.each_ref().map(|cell| cell[variable]));
            let pair = match self.weights {
                Some(scheme) => {
                    let weights = pass.call(WEIGHTS.variant(scheme as usize), &[&guide, &[self.eps]]);
                    pass.call(WEIGHTED, &[&values, &weights])
                }
                None => pass.call(LINEAR, &[&values]),
            };
            sides.iter_mut().zip(pair).for_each(|(side, value)| side.push(value));
        }
        sides
    }
}

/// Adds to a cell's `rate` what a flux brings in through its two faces along an axis.
pub fn add_inflow(pass: &mut Pass, rate: Slot, flux: Input, axis: usize, inverse_width: Slot) -> Slot {
    let [low, high] = [0, 1].map(|distance| pass.read(flux, axis, distance));
    pass.scalar(ADD_DIFFERENCE, &[&[rate, inverse_width, low, high]])
}
