//! Makes a state ready for its fluxes: the boundaries, the other blocks' cells, and the inside of a body.

use gridgraft_engine::backend::Blocks;
use gridgraft_engine::grid::StridedCopy;
use gridgraft_engine::memory::{Buffer, view, view_mut};
use gridgraft_kernels::pass::Pass;
use gridgraft_runtime::Result;
use gridgraft_store::exchange::{Exchange, Network};

use super::block::Block;
use super::body::BodyCells;
use super::layout::Layout;
use super::problem::Problem;
use super::zones::Zones;

pub struct Ghosts {
    zones: Zones,
    body: Vec<BodyCells>,
    exchange: Exchange,
    /// Fills only the ghosts that lie inside the domain.
    seams: Exchange,
}

impl Ghosts {
    pub fn new(block: &Block, problem: &Problem, layout: &Layout) -> Result<Self> {
        // A face's flux reads along one axis, a mixed derivative along two, and a probe along all.
        let axes = if block.scheme.has_body { 3 } else { 1 + usize::from(block.scheme.is_viscous) };
        Ok(Self {
            zones: Zones::new(block, &problem.zones)?,
            body: problem.body.as_ref().map_or(Ok(Vec::new()), |body| BodyCells::of(block, body))?,
            exchange: layout.ghost_filling(problem.is_periodic, axes)?,
            seams: layout.ghost_filling([false; 3], 3)?,
        })
    }

    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.zones.passes().chain(self.body.iter().map(|cells| &cells.pass))
    }

    pub fn fill(
        &mut self,
        block: &Block,
        state: &mut [Buffer],
        time: f64,
        network: &mut impl Network,
    ) -> Result {
        self.zones.fill(block, state)?;
        run(&self.exchange, block, state, network)?;
        if block.scheme.has_body {
            self.body.iter_mut().try_for_each(|cells| cells.set(block, state, time))?;
            run(&self.exchange, block, state, network)?;
        }
        Ok(())
    }

    /// Gives the state after a step the ghosts that HyPar's has on one rank: those of the state `before`.
    pub fn inherit(
        &self,
        block: &Block,
        state: &mut [Buffer],
        before: &[Buffer],
        network: &mut impl Network,
    ) -> Result {
        let Block { backend, shape, interior, .. } = *block;
        let copies =
            Vec::from_iter(interior.around(shape).into_iter().map(|ghosts| StridedCopy::plain(1, 0, ghosts)));
        let mut blocks =
            Blocks { written: vec![(shape, view_mut(state))], read: vec![(shape, view(before))] };
        backend.copy_strided(&mut blocks, &vec![[1.0; 3]; before.len()], &copies)?;
        run(&self.seams, block, state, network)
    }
}

fn run(exchange: &Exchange, block: &Block, state: &mut [Buffer], network: &mut impl Network) -> Result {
    let mut blocks = Blocks { written: vec![(block.shape, view_mut(state))], read: Vec::new() };
    exchange.run_on(block.backend, &mut blocks, block.scheme.variables(), network)
}
