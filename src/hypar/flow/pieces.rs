//! Moves fields between the host's pieces, in which a cell's values lie together, and the blocks, which have an array for
//! each. Every rank takes part. It all happens in the CPU's memory, so a rank that rests never starts a GPU.

use gridgraft_engine::Backend;
use gridgraft_engine::backend::Blocks;
use gridgraft_engine::cpu::CPU;
use gridgraft_engine::grid::Shape;
use gridgraft_engine::memory::{Buffer, view, view_mut};
use gridgraft_runtime::{Result, threads};
use gridgraft_store::exchange::{Exchange, Network};

use super::layout::Layout;

/// The cells that one thread rearranges at a time.
const TASK_CELLS: usize = 1 << 14;

pub struct Pieces {
    piece: Shape,
    block: Option<Shape>,
    joining: Exchange,
    parting: Exchange,
}

impl Pieces {
    pub fn new(layout: &Layout) -> Result<Self> {
        Ok(Self {
            piece: layout.own_piece().shape()?,
            block: layout.own_block().map(|block| block.shape()).transpose()?,
            joining: layout.joining()?,
            parting: layout.parting()?,
        })
    }

    /// The cells of this rank's piece, with its ghosts.
    pub fn cells(&self) -> usize {
        self.piece.points()
    }

    /// This rank's block of each field in the pieces' `values`. A rank that rests gets none.
    pub fn join(&self, values: &[f64], network: &mut impl Network) -> Result<Vec<Buffer>> {
        let count = values.len() / self.cells();
        let mut fields = CPU.allocate(self.cells(), count)?;
        let tasks = view_mut(&mut fields).into_iter().enumerate().flat_map(|(number, field)| {
            let parts = field.into_host().chunks_mut(TASK_CELLS).zip(values.chunks(count * TASK_CELLS));
            parts.map(move |(part, cells)| (number, part, cells))
        });
        self.share(tasks, |(number, part, cells)| {
            part.iter_mut().zip(cells.chunks(count)).for_each(|(value, cell)| *value = cell[number]);
        });

        let mut joined = self.block.map_or(Ok(Vec::new()), |block| zeros(&CPU, block, count))?;
        let written = Vec::from_iter(self.block.map(|block| (block, view_mut(&mut joined))));
        let mut blocks = Blocks { written, read: vec![(self.piece, view(&fields))] };
        self.joining.run_on(&CPU, &mut blocks, count, network)?;
        Ok(joined)
    }

    /// Fills the pieces' `values` from the blocks' fields, of which a rank that rests has none.
    pub fn part(&self, joined: &[Buffer], values: &mut [f64], network: &mut impl Network) -> Result {
        let count = values.len() / self.cells();
        let mut fields = CPU.allocate(self.cells(), count)?;
        let read = Vec::from_iter(self.block.map(|block| (block, view(joined))));
        let mut blocks = Blocks { written: vec![(self.piece, view_mut(&mut fields))], read };
        self.parting.run_on(&CPU, &mut blocks, count, network)?;

        self.share(values.chunks_mut(count * TASK_CELLS).enumerate(), |(task, cells)| {
            for (number, field) in fields.iter().enumerate() {
                let part = &field.array().host()[task * TASK_CELLS..];
                cells.chunks_mut(count).zip(part).for_each(|(cell, value)| cell[number] = *value);
            }
        });
        Ok(())
    }

    /// Runs some tasks. A rank that rests starts no threads, as its cores are another's.
    fn share<T: Send>(&self, tasks: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        if self.block.is_some() { threads::for_each(tasks, work) } else { tasks.for_each(work) }
    }
}

/// So many fields of zeros.
pub fn zeros(backend: &'static dyn Backend, shape: Shape, count: usize) -> Result<Vec<Buffer>> {
    let mut fields = backend.allocate(shape.points(), count)?;
    backend.fill(&mut Vec::from_iter(view_mut(&mut fields).into_iter().map(|field| (field, None))))?;
    Ok(fields)
}
