//! Which rank has which cells: the host's pieces, the working ranks' blocks, and the boxes that move between them.

use std::array;
use std::ops::Range;

use gridgraft_engine::grid::{Sampling, Segment, Shape};
use gridgraft_kernels::flow::viscous;
use gridgraft_kernels::weno;
use gridgraft_runtime::Result;
use gridgraft_store::exchange::{Exchange, Place, Route};

/// The ghost cells on each side of a piece.
pub const PIECE_GHOSTS: usize = weno::REACH;
/// Those of a block. With these, the viscous terms need no exchange of their own.
pub const BLOCK_GHOSTS: usize = 2 * viscous::REACH;

/// A place in the grid of pieces, or in that of blocks.
type Position = [usize; 3];

/// A box of cells with ghosts around it.
#[derive(Clone)]
pub struct Patch {
    /// Its cells, by their indices in the whole grid.
    pub cells: [Range<usize>; 3],
    /// The ghosts on each side, along each axis.
    pub ghosts: [usize; 3],
}

impl Patch {
    pub fn shape(&self) -> Result<Shape> {
        Shape::named(
            "a block",
            array::from_fn(|axis| (self.cells[axis].len() + 2 * self.ghosts[axis]) as i32),
        )
    }

    /// Its cells, by their indices in its arrays.
    pub fn interior(&self) -> Segment {
        Segment::at(self.ghosts, self.cells.each_ref().map(Range::len))
    }

    /// The index in its arrays of a cell of the whole grid.
    pub fn local(&self, axis: usize, index: isize) -> isize {
        index + self.ghosts[axis] as isize - self.cells[axis].start as isize
    }
}

pub struct Layout {
    dimensions: usize,
    /// For each axis, where each piece starts, and then the number of cells.
    cuts: [Vec<usize>; 3],
    /// The number of blocks along each axis.
    blocks: [usize; 3],
    /// The rank of each block. As for the pieces, x runs fastest.
    workers: Vec<usize>,
    rank: usize,
}

impl Layout {
    /// Gives blocks to as many of `workers` as shortens the largest block.
    pub fn new(dimensions: usize, cuts: [Vec<usize>; 3], workers: &[usize], rank: usize) -> Self {
        let mut layout = Self { dimensions, cuts, blocks: [1; 3], workers: Vec::new(), rank };
        let choices = positions(layout.pieces()).map(|position| position.map(|index| index + 1));
        let allowed = choices.filter(|blocks| blocks.iter().product::<usize>() <= workers.len());
        let largest = |blocks: Position| -> usize {
            let width =
                |axis| (0..blocks[axis]).map(|block| layout.span(axis, block, blocks[axis]).len()).max();
            (0..3).map(|axis| width(axis).unwrap_or(0) + 2 * BLOCK_GHOSTS).product()
        };
        // Rows are kept long.
        let best = allowed.min_by_key(|&blocks| (largest(blocks), blocks[0]));
        layout.blocks = best.unwrap_or([1; 3]);
        layout.workers = workers[..layout.blocks.iter().product()].into();
        layout
    }

    /// The number of cells along an axis.
    pub fn extent(&self, axis: usize) -> usize {
        self.cuts[axis][self.pieces()[axis]]
    }

    pub fn own_piece(&self) -> Patch {
        self.piece(positions(self.pieces()).nth(self.rank).expect("each rank has a piece"))
    }

    /// This rank's block, unless it rests.
    pub fn own_block(&self) -> Option<Patch> {
        self.each_block().find(|&(rank, _)| rank == self.rank).map(|(_, position)| self.block(position))
    }

    fn pieces(&self) -> Position {
        self.cuts.each_ref().map(|cuts| cuts.len() - 1)
    }

    /// The pieces along an axis that make up one of `count` blocks.
    fn members(&self, axis: usize, block: usize, count: usize) -> Range<usize> {
        let pieces = self.pieces()[axis];
        block * pieces / count..(block + 1) * pieces / count
    }

    fn span(&self, axis: usize, block: usize, count: usize) -> Range<usize> {
        let members = self.members(axis, block, count);
        self.cuts[axis][members.start]..self.cuts[axis][members.end]
    }

    fn patch(&self, ghosts: usize, cells: impl Fn(usize) -> Range<usize>) -> Patch {
        Patch {
            cells: array::from_fn(cells),
            ghosts: array::from_fn(|axis| if axis < self.dimensions { ghosts } else { 0 }),
        }
    }

    fn piece(&self, position: Position) -> Patch {
        self.patch(PIECE_GHOSTS, |axis| self.span(axis, position[axis], self.pieces()[axis]))
    }

    fn block(&self, position: Position) -> Patch {
        self.patch(BLOCK_GHOSTS, |axis| self.span(axis, position[axis], self.blocks[axis]))
    }

    /// Each block's rank and position.
    fn each_block(&self) -> impl Iterator<Item = (usize, Position)> {
        self.workers.iter().copied().zip(positions(self.blocks))
    }

    /// The route of a box between two ranks, if this is one of them. `blocks` numbers its source and its target here.
    fn route(&self, ranks: [usize; 2], blocks: [usize; 2], segment: Segment) -> Option<Route> {
        let [source, target] = [0, 1].map(|end| {
            if ranks[end] == self.rank { Place::Block(blocks[end]) } else { Place::Peer(ranks[end]) }
        });
        ranks.contains(&self.rank).then_some(Route { source, target, sampling: Sampling::Copy, segment })
    }
}

/// Between pieces and blocks.
impl Layout {
    /// Fills each block from its pieces, and its nearest ghosts from theirs. The block is listed before the piece.
    pub fn joining(&self) -> Result<Exchange> {
        let targets = Vec::from_iter(self.own_block().map(|block| block.shape()).transpose()?);
        let routes = self.memberships().filter_map(|(ranks, piece, block)| {
            let indices = array::from_fn(|axis| {
                let (cells, outer) = (&piece.cells[axis], &block.cells[axis]);
                let ghosts = |is_at_end: bool| if is_at_end { piece.ghosts[axis] as isize } else { 0 };
                cells.start as isize - ghosts(cells.start == outer.start)
                    ..cells.end as isize + ghosts(cells.end == outer.end)
            });
            self.route(ranks, [targets.len(), 0], between(&piece, &block, indices))
        });
        let routes = routes.collect();
        Exchange::new([&targets[..], &[self.own_piece().shape()?]].concat(), targets, routes)
    }

    /// Fills each piece, with its ghosts, from its block. The piece is listed before the block.
    pub fn parting(&self) -> Result<Exchange> {
        let routes = self.memberships().filter_map(|([member, worker], piece, block)| {
            let indices = array::from_fn(|axis| {
                let (cells, ghosts) = (&piece.cells[axis], piece.ghosts[axis] as isize);
                cells.start as isize - ghosts..cells.end as isize + ghosts
            });
            self.route([worker, member], [1, 0], between(&block, &piece, indices))
        });
        let shapes = [self.own_piece()].into_iter().chain(self.own_block()).map(|patch| patch.shape());
        let shapes = shapes.collect::<Result<Vec<_>>>()?;
        Exchange::new(shapes.clone(), shapes[..1].into(), routes.collect())
    }

    /// Each piece with its block, after the ranks of both.
    fn memberships(&self) -> impl Iterator<Item = ([usize; 2], Patch, Patch)> {
        self.each_block().flat_map(move |(worker, block)| {
            let members: [_; 3] = array::from_fn(|axis| self.members(axis, block[axis], self.blocks[axis]));
            positions(members.each_ref().map(Range::len)).map(move |offset| {
                let piece = array::from_fn(|axis| members[axis].start + offset[axis]);
                ([number(piece, self.pieces()), worker], self.piece(piece), self.block(block))
            })
        })
    }
}

/// Neighbouring indices of a block along one axis, whose values one block has side by side.
struct Run {
    /// That block's place along the axis, and its first index.
    owner: usize,
    from: isize,
    to: usize,
    len: usize,
}

/// Among blocks.
impl Layout {
    /// Fills the ghosts that stand for another block's cells, or for a periodic image, along at most `most_axes` axes.
    /// A wall's ghosts count as the cells of the block beside them.
    pub fn ghost_filling(&self, is_periodic: [bool; 3], most_axes: usize) -> Result<Exchange> {
        let mut routes = Vec::new();
        for (target, position) in self.each_block() {
            let runs: [_; 3] = array::from_fn(|axis| self.runs(axis, position, is_periodic[axis]));
            for choice in positions(runs.each_ref().map(Vec::len)) {
                let runs: [_; 3] = array::from_fn(|axis| &runs[axis][choice[axis]]);
                let is_foreign = |&axis: &usize| {
                    (runs[axis].owner, runs[axis].from) != (position[axis], runs[axis].to as isize)
                };
                if (1..=most_axes).contains(&(0..3).filter(is_foreign).count()) {
                    let source = self.workers[number(runs.map(|run| run.owner), self.blocks)];
                    let segment = Segment {
                        from: runs.map(|run| run.from),
                        to: runs.map(|run| run.to),
                        size: runs.map(|run| run.len),
                    };
                    routes.extend(self.route([source, target], [0, 0], segment));
                }
            }
        }
        let shapes = Vec::from_iter(self.own_block().map(|block| block.shape()).transpose()?);
        Exchange::new(shapes.clone(), shapes, routes)
    }

    fn runs(&self, axis: usize, position: Position, is_periodic: bool) -> Vec<Run> {
        let (Patch { cells, ghosts }, count) = (self.block(position), self.blocks[axis]);
        let (first, ghosts) = (cells[axis].start as isize, ghosts[axis] as isize);
        let mut runs: Vec<Run> = Vec::new();
        for (to, index) in (first - ghosts..cells[axis].end as isize + ghosts).enumerate() {
            let index = if is_periodic { index.rem_euclid(self.extent(axis) as isize) } else { index };
            let owner = (0..count)
                .find(|&block| index < self.span(axis, block, count).end as isize)
                .unwrap_or(count - 1);
            let from = index + ghosts - self.span(axis, owner, count).start as isize;
            match runs.last_mut() {
                Some(run) if (run.owner, run.from + run.len as isize) == (owner, from) => run.len += 1,
                _ => runs.push(Run { owner, from, to, len: 1 }),
            }
        }
        runs
    }
}

/// Each place in a grid of these counts, with x fastest.
fn positions([nx, ny, nz]: [usize; 3]) -> impl Iterator<Item = Position> {
    (0..nx * ny * nz).map(move |number| [number % nx, number / nx % ny, number / (nx * ny)])
}

fn number([i, j, k]: Position, [nx, ny, _]: [usize; 3]) -> usize {
    i + nx * (j + ny * k)
}

/// The box that has these indices in the whole grid, as it moves from one patch to another.
fn between(source: &Patch, target: &Patch, indices: [Range<isize>; 3]) -> Segment {
    Segment {
        from: array::from_fn(|axis| source.local(axis, indices[axis].start)),
        to: array::from_fn(|axis| target.local(axis, indices[axis].start) as usize),
        size: indices.map(|range| range.len()),
    }
}
