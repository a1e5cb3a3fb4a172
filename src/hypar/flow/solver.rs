//! Takes a block through its time steps.

use std::mem;

use gridgraft_engine::Backend;
use gridgraft_engine::backend::NanSearch;
use gridgraft_engine::cpu::CPU;
use gridgraft_engine::memory::{Buffer, view, view_mut};
use gridgraft_runtime::{Result, ensure, profile};
use gridgraft_store::exchange::Network;

use super::block::Block;
use super::ghosts::Ghosts;
use super::inviscid::Faces;
use super::layout::Layout;
use super::measures::{Accounts, Progress};
use super::problem::Problem;
use super::runge_kutta::{RateTerms, RungeKutta};
use super::viscous::ViscousFlux;

/// The fields of a block that never change. A list is empty if the scheme has no use for it.
pub struct Surroundings {
    /// The atmosphere's specific volume and its pressure.
    pub atmosphere: Vec<Buffer>,
    /// 1 in the flow, and 0 in a body.
    pub mask: Vec<Buffer>,
}

/// What a step has done to a block.
#[derive(Default)]
pub struct Measures {
    pub cfl: f64,
    pub squared_change: f64,
    /// For each variable, how much the block has and how much has left it. It is empty unless accounts are kept.
    pub totals: Vec<[f64; 2]>,
}

pub struct Solver {
    block: Block,
    surroundings: Surroundings,
    pressure_over_density: f64,
    ghosts: Ghosts,
    faces: Vec<Faces>,
    viscous: Option<ViscousFlux>,
    runge_kutta: RungeKutta,
    progress: Progress,
    accounts: Option<Accounts>,
    state: Vec<Buffer>,
    /// Between steps, the state before the latest. In a step, the state of the present stage.
    other: Vec<Buffer>,
    /// Room for the next stage's state.
    spare: Vec<Buffer>,
    /// The search for a NaN in the latest state, with that state's time. It runs while the next step is queued.
    search: Option<(f64, NanSearch)>,
}

impl Solver {
    /// Takes all the memory and the code that the steps need. `surroundings` are in the CPU's memory.
    pub fn new(
        block: Block,
        problem: &Problem,
        layout: &Layout,
        surroundings: &Surroundings,
    ) -> Result<Self> {
        let variables = block.scheme.variables();
        let solver = Self {
            surroundings: Surroundings {
                atmosphere: block.import(&surroundings.atmosphere)?,
                mask: block.import(&surroundings.mask)?,
            },
            pressure_over_density: problem.pressure_over_density,
            ghosts: Ghosts::new(&block, problem, layout)?,
            faces: (0..block.scheme.dimensions)
                .map(|axis| Faces::new(&block, axis, problem.eps))
                .collect::<Result<_>>()?,
            viscous: problem.viscosity.map(|viscosity| ViscousFlux::new(&block, viscosity)).transpose()?,
            runge_kutta: RungeKutta::new(&block, &problem.tableau)?,
            progress: Progress::new(&block),
            accounts: problem.is_accounted.then(|| Accounts::new(&block, problem)).transpose()?,
            state: block.fields(variables)?,
            other: block.fields(variables)?,
            spare: block.fields(variables)?,
            search: None,
            block,
        };
        let mut passes = Vec::from_iter(solver.faces.iter().map(|faces| &faces.pass));
        passes.extend(solver.runge_kutta.stages.iter().map(|stage| &stage.pass));
        passes.extend(solver.viscous.iter().flat_map(|viscous| &viscous.passes));
        passes.extend(solver.ghosts.passes().chain(&solver.progress.passes));
        passes.extend(solver.accounts.iter().map(|accounts| &accounts.pass));
        solver.block.backend.load_passes(&passes)?;
        Ok(solver)
    }

    /// Takes a state from the CPU's memory.
    pub fn load(&mut self, state: &[Buffer]) -> Result {
        let sources = state.iter().map(|field| field.array().host());
        self.block.backend.copy_in(view_mut(&mut self.state).into_iter().zip(sources).collect())?;
        // A ghost that no zone covers keeps this value at every stage.
        copy(self.block.backend, &mut self.other, &self.state)?;
        copy(self.block.backend, &mut self.spare, &self.state)
    }

    /// The state, in the CPU's memory. It fails if that has a NaN.
    pub fn export(&mut self, network: &mut impl Network) -> Result<Vec<Buffer>> {
        refuse_nan(self.search.take())?;
        self.ghosts.inherit(&self.block, &mut self.state, &self.other, network)?;
        let mut copies = CPU.allocate(self.block.shape.points(), self.state.len())?;
        let targets = copies.iter_mut().map(|copy| copy.array_mut().into_host());
        self.block.backend.copy_out(targets.zip(view(&self.state)).collect())?;
        Ok(copies)
    }

    /// Takes a step from `time`. It fails if the step before has left a NaN.
    pub fn step(&mut self, time: f64, dt: f64, network: &mut impl Network) -> Result {
        let Block { backend, scheme, interior, .. } = self.block;
        let stages = self.runge_kutta.stages.len();
        profile::points(stages * interior.points());
        self.ghosts.fill(&self.block, &mut self.state, time, network)?;
        for number in 0..stages {
            // Setting a body's cells again can change them, and HyPar does so for the first stage alone.
            let is_at_start = number == 0 && !scheme.has_body;
            if number == 0 && scheme.has_body {
                copy(backend, &mut self.other, &self.state)?;
            }
            if !is_at_start {
                let time = time + dt * self.runge_kutta.stages[number].time;
                self.ghosts.fill(&self.block, &mut self.other, time, network)?;
            }
            self.take_stage(number, dt, is_at_start)?;
            mem::swap(&mut self.other, &mut self.spare);
        }
        mem::swap(&mut self.state, &mut self.other);
        let search = backend.search_for_nan(&view(&self.state))?;
        refuse_nan(self.search.replace((time + dt, search)))
    }

    /// Measures the latest step, whose length was `dt`. It fails if that has left a NaN.
    pub fn measure(&mut self, dt: f64) -> Result<Measures> {
        refuse_nan(self.search.take())?;
        let Self { block, state, other: before, .. } = self;
        let scratch = self.faces[0].as_scratch();
        let totals = self
            .accounts
            .iter()
            .flat_map(|accounts| (0..state.len()).map(|n| accounts.totals(block, state, n)));
        Ok(Measures {
            cfl: dt * self.progress.crossing_rate(block, before, scratch)?,
            squared_change: self.progress.squared_change(block, [state, before], scratch)?,
            totals: totals.collect::<Result<_>>()?,
        })
    }

    /// Fills `spare` with the state after a stage, whose own state is `other` unless it `is_at_start`.
    fn take_stage(&mut self, number: usize, dt: f64, is_at_start: bool) -> Result {
        let Self { block, surroundings: Surroundings { atmosphere, mask }, faces, .. } = self;
        let state = if is_at_start { &self.state } else { &self.other };
        let (corner, cells) = (block.interior.to, block.interior.points());
        profile::apart("(inviscid fluxes)", cells, || {
            faces.iter_mut().try_for_each(|faces| faces.compute(block, state, atmosphere))
        })?;
        if let Some(accounts) = &mut self.accounts {
            accounts.add(block, faces, dt * self.runge_kutta.stages[number].weight)?;
        }

        let mut rate = RateTerms { inputs: Vec::new(), constants: Vec::new() };
        for (axis, faces) in faces.iter().enumerate() {
            rate.inputs.push(block.inverse_width(axis, corner));
            rate.inputs.extend(block.operands(faces.flux(), corner));
        }
        if let Some(viscous) = &mut self.viscous {
            profile::apart("(viscous fluxes)", cells, || viscous.compute(block, state))?;
            rate.inputs.extend(block.operands(&viscous.parts, corner));
            rate.constants.extend(viscous.weights);
        }
        rate.inputs.extend(block.operands(mask, corner));
        if block.scheme.gravity.contains(&true) {
            let fields = [state, &atmosphere[..1]].into_iter().chain(faces.iter().map(Faces::pressures));
            rate.inputs.extend(fields.flat_map(|fields| block.operands(fields, corner)));
            rate.constants.push(self.pressure_over_density);
        }
        profile::apart("(rates and updates)", cells, || {
            self.runge_kutta.advance(block, number, dt, &self.state, rate, &mut self.spare)
        })
    }
}

fn copy(backend: &'static dyn Backend, targets: &mut [Buffer], sources: &[Buffer]) -> Result {
    backend.fill(&mut Vec::from_iter(view_mut(targets).into_iter().zip(view(sources).into_iter().map(Some))))
}

fn refuse_nan(search: Option<(f64, NanSearch)>) -> Result {
    let Some((time, has_nan)) = search else { return Ok(()) };
    ensure!(!has_nan()?, "the flow has blown up: it has a NaN at t = {time:e}");
    Ok(())
}
