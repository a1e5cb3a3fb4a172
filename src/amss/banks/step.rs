//! One Runge-Kutta stage of one block, for every matter model.

use std::ffi::c_int;
use std::sync::Arc;

use gridgraft_engine::bssn::{self, Problem, Radiation, Update};
use gridgraft_engine::grid::{Faces, Fields, Segment};
use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::{GAMMA, GEOMETRY, MAX_FIELDS, METRIC};
use gridgraft_kernels::bssn::pointwise::STAGES;
use gridgraft_runtime::{Result, ensure, settings};

use super::bank::Bank;
use super::block::Block;
use super::key::{FieldSet, Key};
use super::measure::norms;
use super::{Tag, check, constraints, copy_of, room_for, table};

/// One stage, as the host asks for it.
pub struct Substep {
    /// The grid and the equations.
    pub problem: Problem,
    /// An index into [`STAGES`].
    pub stage: usize,
    /// The whole time step.
    pub dt: f64,
    /// The least value of the stored chi.
    pub chi_floor: f64,
    /// The refinement level, for reports.
    pub level: c_int,
    /// The radiative boundary, if there is one.
    pub radiation: Option<Radiation>,
    /// The faces that are not evolved.
    pub frozen: Faces,
    /// Whether the algebraic constraints are imposed on the input first.
    pub enforce: bool,
    /// Whether the input's constraints are to be had afterwards.
    pub constraints: bool,
    /// Whether the keys name banks. If not, their arrays are read and written.
    pub resident: bool,
    /// The state that the slope is taken at.
    pub input: Key,
    /// The result.
    pub output: Key,
    /// The arrays that the matter model needs.
    pub sources: Option<Key>,
}

/// What a block keeps from one stage to the next.
#[derive(Default)]
pub struct Stepper {
    /// The input of stage 0, until the last stage is done.
    start: Option<Arc<Fields>>,
    /// The running sum of slopes. Its room is kept for the next step.
    sum: Option<Fields>,
    cached_sources: Option<(Key, Sources)>,
    /// Whether the latest resident Maxwell stage had neither fields nor sources.
    uncharged: bool,
    /// Whether a value that is not finite has been reported.
    reported: bool,
}

#[derive(Clone)]
struct Sources {
    fields: Arc<Fields>,
    /// Whether they are Maxwell's, and all zero.
    vanish: bool,
}

/// A stage's input, ready to use.
struct Input {
    fields: Arc<Fields>,
    /// Whether there are Maxwell fields or sources. `None` if nobody looked.
    charged: Option<bool>,
}

impl Stepper {
    pub fn is_under_way(&self) -> bool {
        self.start.is_some()
    }

    fn sources(&mut self, key: &Key, matter: Matter) -> Result<Sources> {
        let is_maxwell = matter == Matter::Maxwell;
        if let Some((_, sources)) = self.cached_sources.as_ref().filter(|(cached, _)| cached == key) {
            return Ok(sources.clone());
        }
        let vanish =
            is_maxwell && bssn::all_zero(&Vec::from_iter(key.read(FieldSet::ALL).map(|(_, array)| array)));
        let sources = Sources { fields: Arc::new(copy_of(key)?), vanish };
        if is_maxwell && settings()?.cache_sources {
            self.cached_sources = Some((*key, sources.clone()));
        }
        Ok(sources)
    }
}

/// Whether the block's latest resident Maxwell stage had neither fields nor sources.
pub fn is_uncharged(tag: Tag) -> bool {
    table::inspect(tag, |block| block.stepper.uncharged) == Some(true)
}

impl Substep {
    /// Runs the stage. Stage 0 with a new shape drops the block's old banks.
    pub fn run(&self, tag: Tag) -> Result {
        let (shape, count) = (self.problem.grid.shape, self.input.count());
        let work = |block: &mut Block| {
            let started = block.stepper.start.as_ref().and(block.stepper.sum.as_ref()).map(Fields::count);
            ensure!(
                self.stage == 0 || started == Some(count),
                "RK4 is {}, but block_tag {tag} has had no stage 0 of {count} fields in this step",
                self.stage
            );
            let mut sum = match block.stepper.sum.take_if(|sum| sum.count() == count) {
                Some(sum) => sum,
                None => room_for(&self.input)?,
            };
            let outcome = self.advance(block, &mut sum);
            if outcome.is_ok() || started == Some(count) {
                block.stepper.sum = Some(sum);
            }
            outcome
        };
        if self.stage == 0 { table::with_any_shape(tag, shape, work) } else { table::with(tag, shape, work) }
    }

    fn advance(&self, block: &mut Block, sum: &mut Fields) -> Result {
        let (problem, stage) = (&self.problem, STAGES[self.stage]);
        let matter = problem.physics.matter;
        let sources = self.sources.as_ref().map(|key| block.stepper.sources(key, matter)).transpose()?;
        let reserved = if self.resident { block.reserve(&self.output, &self.input)? } else { None };
        let Input { fields: input, charged } = self.prepare(block, sources.as_ref())?;
        let sources = sources.map(|sources| sources.fields);
        let start = block.stepper.start.clone().filter(|_| !stage.first).unwrap_or_else(|| input.clone());

        let faces_follow_input = matches!(matter, Matter::Vacuum | Matter::Given) || charged == Some(false);
        let update = Update {
            stage,
            dt: self.dt,
            chi_floor: self.chi_floor,
            start: &start,
            radiation: self.radiation.as_ref(),
            frozen: self.frozen,
            frozen_values: if faces_follow_input { &input } else { &start },
        };
        let mut write =
            |output: &mut Fields| bssn::advance(problem, &input, sources.as_deref(), &update, sum, output);
        let output = if self.resident {
            let bank = block.overwrite(&self.output, reserved, write)?;
            bank.charged = charged == Some(true);
            bank.fields.clone()
        } else {
            let (mut output, mut arrays) = (room_for(&self.output)?, self.output);
            write(&mut output)?;
            output.download(arrays.write(FieldSet::ALL))?;
            block.excuse(&arrays);
            Arc::new(output)
        };

        block.stepper.start = (!stage.last).then_some(start);
        if let Some(charged) = charged {
            block.stepper.uncharged = !charged;
        }
        if self.constraints {
            constraints::Inputs { problem: *problem, state: input, sources }.remember();
        }
        self.check(block.tag, &mut block.stepper.reported, &output, "output")
    }

    /// Brings the input to the back end, and imposes the algebraic constraints on it.
    fn prepare(&self, block: &mut Block, sources: Option<&Sources>) -> Result<Input> {
        let tag = block.tag;
        if !self.resident {
            let mut fields = copy_of(&self.input)?;
            self.check(tag, &mut block.stepper.reported, &fields, "input")?;
            if self.enforce {
                bssn::enforce(&mut fields)?;
            }
            return Ok(Input { fields: Arc::new(fields), charged: None });
        }
        let mut reported = block.stepper.reported;
        let bank = block.read(Some(&self.input), self.input.count())?;
        self.check(tag, &mut reported, &bank.fields, "input")?;
        let maxwell_sources = sources.filter(|_| self.problem.physics.matter == Matter::Maxwell);
        let charged = maxwell_sources.map(|sources| is_charged(bank, sources)).transpose()?;
        if self.enforce {
            if self.constraints {
                constraints::forget(&bank.fields);
            }
            bank.change(FieldSet::range(METRIC..GAMMA), bssn::enforce)?;
        }
        let fields = bank.fields.clone();
        block.stepper.reported = reported;
        Ok(Input { fields, charged })
    }

    /// Reports the block's first value that is not finite, if asked to.
    fn check(&self, tag: Tag, reported: &mut bool, state: &Fields, role: &str) -> Result {
        if check::is_on() && !*reported {
            let place = format!("the {role} of stage {} on level {}, block {tag}", self.stage, self.level);
            *reported = check::report_non_finite(&self.problem, state, place)?;
        }
        Ok(())
    }
}

/// Whether there are Maxwell fields or sources. Looking at the fields waits for the GPU, so it comes last.
fn is_charged(bank: &mut Bank, sources: &Sources) -> Result<bool> {
    if sources.vanish && !bank.charged {
        let norms = norms(&bank.fields, GEOMETRY..MAX_FIELDS, &Segment::whole(bank.fields.shape()))?;
        bank.charged = norms.iter().any(|norm| norm.largest != 0.0);
    }
    Ok(bank.charged || !sources.vanish)
}
