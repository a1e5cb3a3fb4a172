//! The stages of a step, and the rates that they keep for each other.

use gridgraft_engine::grid::{Operand, PassJob};
use gridgraft_engine::memory::{Buffer, view_mut};
use gridgraft_kernels::flow::stage;
use gridgraft_kernels::pass::Pass;
use gridgraft_runtime::Result;

use super::block::Block;
use super::problem::Tableau;

pub struct Stage {
    pub pass: Pass,
    /// The share of the time step at which it is taken.
    pub time: f64,
    /// Its rate's weight in the whole step.
    pub weight: f64,
    /// The stages whose rates go into the next state, each with its weight. The last is this one.
    terms: Vec<(usize, f64)>,
    /// Its rates, if a later stage needs them.
    rates: Vec<Buffer>,
}

/// What [`stage::pass`] needs for a rate, in its order.
pub struct RateTerms<'a> {
    pub inputs: Vec<Operand<'a>>,
    pub constants: Vec<f64>,
}

pub struct RungeKutta {
    pub stages: Vec<Stage>,
}

impl RungeKutta {
    pub fn new(block: &Block, Tableau { times, weights }: &Tableau) -> Result<Self> {
        let stage = |number: usize| {
            let mut terms = Vec::from_iter(weights[number].iter().copied().enumerate());
            terms.retain(|&(stage, weight)| stage == number || weight != 0.0);
            let keeps_rate = weights[number + 1..].iter().any(|later| later[number] != 0.0);
            Ok(Stage {
                pass: stage::pass(block.scheme, terms.len() - 1, keeps_rate),
                time: times[number],
                weight: weights[weights.len() - 1][number],
                terms,
                rates: if keeps_rate { block.fields(block.scheme.variables())? } else { Vec::new() },
            })
        };
        Ok(Self { stages: (0..times.len()).map(stage).collect::<Result<_>>()? })
    }

    /// Ends the stage of this number, in a step of `dt` from `start`.
    pub fn advance(
        &mut self,
        block: &Block,
        number: usize,
        dt: f64,
        start: &[Buffer],
        rate: RateTerms,
        next: &mut [Buffer],
    ) -> Result {
        let (earlier, rest) = self.stages.split_at_mut(number);
        let Stage { pass, terms, rates, .. } = &mut rest[0];
        let corner = block.interior.to;
        let mut inputs = [block.operands(start, corner), rate.inputs].concat();
        let kept = terms.iter().filter_map(|&(stage, _)| earlier.get(stage));
        inputs.extend(kept.flat_map(|stage| block.operands(&stage.rates, corner)));
        let mut constants = rate.constants;
        constants.extend(terms.iter().map(|(_, weight)| dt * weight));
        let mut outputs = view_mut(next);
        outputs.extend(view_mut(rates));
        block
            .backend
            .run_pass(&PassJob::new(pass, inputs, &constants, block.shape, block.interior), &mut outputs)
    }
}
