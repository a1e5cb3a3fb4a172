//! Fills the ghosts at the boundaries that are not periodic.

use std::array;

use gridgraft_engine::backend::Blocks;
use gridgraft_engine::grid::{PassJob, Segment, StridedCopy};
use gridgraft_engine::memory::{Buffer, view, view_mut};
use gridgraft_kernels::flow::zones;
use gridgraft_kernels::pass::Pass;
use gridgraft_runtime::Result;

use super::block::{Block, with};
use super::layout::PIECE_GHOSTS;
use super::pieces::zeros;
use super::problem::Zone;

/// The zones that touch a block, in their order.
pub struct Zones {
    parts: Vec<Part>,
    have_overlaps: bool,
}

/// A block's part of one zone.
struct Part {
    axis: usize,
    is_high: bool,
    is_two_way: bool,
    pass: Pass,
    constants: Vec<f64>,
    /// The block's ghosts.
    ghosts: Segment,
    /// Their new values. A pass cannot write the arrays that it reads.
    values: Vec<Buffer>,
}

impl Zones {
    pub fn new(block: &Block, zones: &[Zone]) -> Result<Self> {
        let parts =
            zones.iter().filter_map(|zone| Part::new(block, zone).transpose()).collect::<Result<Vec<_>>>()?;
        let meet = |a: &Part, b: &Part| {
            a.ghosts.ranges().iter().zip(b.ghosts.ranges()).all(|(a, b)| a.start < b.end && b.start < a.end)
        };
        let have_overlaps =
            (0..parts.len()).any(|n| parts[..n].iter().any(|earlier| meet(earlier, &parts[n])));
        Ok(Self { parts, have_overlaps })
    }

    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.parts.iter().map(|part| &part.pass)
    }

    pub fn fill(&mut self, block: &Block, state: &mut [Buffer]) -> Result {
        self.parts.iter_mut().try_for_each(|part| part.compute(block, state))?;
        let signs = vec![[1.0; 3]; state.len()];
        let read = self.parts.iter().map(|part| (part.ghosts.shape(), view(&part.values))).collect();
        let mut blocks = Blocks { written: vec![(block.shape, view_mut(state))], read };
        let copy = |(number, part): (usize, &Part)| {
            StridedCopy::plain(1 + number, 0, Segment { from: [0; 3], ..part.ghosts })
        };
        let copies = Vec::from_iter(self.parts.iter().enumerate().map(copy));
        let together = if self.have_overlaps { 1 } else { usize::MAX };
        copies.chunks(together).try_for_each(|copies| block.backend.copy_strided(&mut blocks, &signs, copies))
    }
}

impl Part {
    fn new(block: &Block, zone: &Zone) -> Result<Option<Self>> {
        let &Zone { axis, is_high, ref cells, condition, outflow } = zone;
        let (scheme, interior) = (block.scheme, block.interior.ranges());
        let ranges = array::from_fn(|along| match along == axis {
            true if is_high => interior[axis].end..interior[axis].end + PIECE_GHOSTS,
            true => interior[axis].start - PIECE_GHOSTS..interior[axis].start,
            false => {
                let Segment { to, size, .. } = block.interior;
                let within = |index: usize| {
                    block
                        .patch
                        .local(along, index as isize)
                        .clamp(to[along] as isize, (to[along] + size[along]) as isize)
                };
                within(cells[along].start) as usize..within(cells[along].end) as usize
            }
        });
        let ghosts = Segment::spanning(ranges);
        if !block.walls[axis][usize::from(is_high)] || ghosts.points() == 0 {
            return Ok(None);
        }
        let mut constants = condition.constants(scheme.dimensions);
        if let Some(outflow) = outflow {
            constants.extend(outflow.constants(scheme.dimensions));
            constants.push(if is_high { -1.0 } else { 1.0 });
        }
        let is_two_way = outflow.is_some();
        let pass = if is_two_way { zones::two_way_pass(scheme) } else { zones::pass(scheme) };
        let values = zeros(block.backend, ghosts.shape(), scheme.variables())?;
        Ok(Some(Self { axis, is_high, is_two_way, pass, constants, ghosts, values }))
    }

    fn compute(&mut self, block: &Block, state: &[Buffer]) -> Result {
        let Self { axis, is_high, ghosts, .. } = *self;
        let cells = &block.interior.ranges()[axis];
        // The cells at so many layers from the boundary.
        let layer = |depth: usize| {
            with(ghosts.to, axis, if is_high { cells.end - 1 - depth } else { cells.start + depth })
        };
        let images = block.operands(state, layer(if is_high { 0 } else { PIECE_GHOSTS - 1 }));
        let mut inputs = Vec::from_iter(images.into_iter().map(|image| image.stepping(axis, -1)));
        if self.is_two_way {
            for nearest in [0, 1].map(|depth| block.operands(state, layer(depth))) {
                inputs.extend([nearest[0], nearest[1 + axis]].map(|operand| operand.stepping(axis, 0)));
            }
        }
        let job =
            PassJob::new(&self.pass, inputs, &self.constants, ghosts.shape(), Segment::whole(ghosts.shape()));
        block.backend.run_pass(&job, &mut view_mut(&mut self.values))
    }
}
