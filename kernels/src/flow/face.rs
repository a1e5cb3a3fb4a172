//! The pass that gives the inviscid flux at each face along one axis.

use std::array;

use super::gas::{BALANCED, COMPOSE, FLUX, PROJECT, WAVES};
use super::upwind::{ROE, ROE_FIXED, RUSANOV};
use super::{Scheme, Upwinding};
use crate::faces::{self, Basis, Cells, Reconstruction};
use crate::pass::{Operator, Pass, Slot};
use crate::weno::{self, REACH};

const LARGER: Operator =
    Operator::new("larger", |arguments, _| vec![arguments.one().at_least(arguments.one())]);

const MEAN: Operator = Operator::new("mean", |arguments, _| vec![0.5 * (arguments.one() + arguments.one())]);

pub(super) const OPERATORS: &[Operator] = &[LARGER, MEAN];

/// Reads the variables, and then any atmosphere's specific volume and pressure. Its constants are γ and WENO's eps.
///
/// It writes the flux. If the face `bears_weight`, it also writes the atmosphere's pressure there twice: as the flux of
/// the normal momentum is reconstructed, and as that of the energy is. Gravity then cancels those fluxes exactly.
pub fn pass(scheme: Scheme, bears_weight: bool) -> Pass {
    let Scheme { dimensions, weights, upwinding, has_atmosphere, .. } = scheme;
    // With fixed weights, a change of basis changes nothing.
    let is_characteristic = scheme.is_characteristic && weights.is_some();
    let name = format!(
        "flow_face_{dimensions}d_{}_{upwinding:?}{}{}{}",
        weights.map_or("linear", weno::Scheme::name),
        if is_characteristic { "_waves" } else { "" },
        if has_atmosphere { "_balanced" } else { "" },
        if bears_weight { "_weight" } else { "" },
    );
    Pass::record(name.to_lowercase(), |pass| {
        let mut read = |count: usize| {
            let inputs = pass.inputs(count);
            faces::cells(pass, &inputs)
        };
        let cells = read(scheme.variables());
        let atmosphere = has_atmosphere.then(|| read(2));
        let [gamma, eps] = [pass.constant(), pass.constant()];
        let beside = [&cells[REACH - 1][..], &cells[REACH]].concat();

        let waves = pass.call(WAVES.variant(dimensions), &[&beside, &[gamma]]);
        let basis = is_characteristic.then(|| Basis {
            project: PROJECT.variant(dimensions),
            compose: COMPOSE.variant(dimensions),
            parameters: waves.clone(),
        });
        let reconstruction = Reconstruction { weights, eps, basis };
        let balanced: Cells = array::from_fn(|cell| match &atmosphere {
            Some(atmosphere) => pass.call(BALANCED.variant(dimensions), &[&cells[cell], &atmosphere[cell]]),
            None => cells[cell].clone(),
        });
        let variables = reconstruction.sides(pass, &balanced, &cells).concat();
        let fluxes = cells.each_ref().map(|cell| pass.call(FLUX.variant(dimensions), &[cell, &[gamma]]));
        let sides = [reconstruction.sides(pass, &fluxes, &fluxes).concat(), variables].concat();

        let pressures = atmosphere.map(|atmosphere| atmosphere.map(|profiles| profiles[1]));
        // HyPar scales the damping to the atmosphere, but not in its Roe flux in three dimensions.
        let factor = match pressures.filter(|_| (upwinding, dimensions) != (Upwinding::Roe, 3)) {
            Some(pressures) => pass.scalar(LARGER, &[&pressures[REACH - 1..=REACH]]),
            None => pass.literal(1.0),
        };
        let mut outputs = match upwinding {
            Upwinding::Roe => pass.call(ROE.variant(dimensions), &[&sides, &waves, &[factor]]),
            Upwinding::Rusanov => {
                pass.call(RUSANOV.variant(dimensions), &[&sides, &waves, &[factor], &beside, &[gamma]])
            }
            Upwinding::RoeFixed => pass.call(ROE_FIXED.variant(dimensions), &[&sides, &[gamma]]),
        };
        if let Some(pressures) = pressures.filter(|_| bears_weight) {
            outputs.extend(supporting_pressures(pass, &reconstruction, pressures, &fluxes));
        }
        outputs
    })
}

/// The atmosphere's pressure at the face, in the places of the normal momentum and of the energy.
fn supporting_pressures(
    pass: &mut Pass,
    reconstruction: &Reconstruction,
    pressures: [Slot; 2 * REACH],
    fluxes: &Cells,
) -> [Slot; 2] {
    let variables = fluxes[0].len();
    let places = [1, variables - 1];
    let zero = pass.literal(0.0);
    let cells = pressures
        .map(|pressure| (0..variables).map(|n| if places.contains(&n) { pressure } else { zero }).collect());
    let [left, right] = reconstruction.sides(pass, &cells, fluxes);
    places.map(|place| pass.scalar(MEAN, &[&[left[place], right[place]]]))
}
