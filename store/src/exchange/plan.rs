//! The checked routes of an exchange, and all that follows from them.

use gridgraft_engine::grid::Shape;
use gridgraft_kernels::system::Signs;
use gridgraft_runtime::{Result, ensure};

use super::aliasing::Aliasing;
use super::block::{Block, Boxes};
use super::layout::Layout;
use super::route::Route;
use super::schedule::{Batch, Schedule};

/// Boxes that move among this rank's blocks, and to and from other ranks. It is planned once, and run many times.
///
/// It holds no array, so it serves any fields on blocks of the same shapes. A run's result is as if every source were
/// read before any target is written, and the targets were then written in the order of the routes.
pub struct Exchange {
    sources: Vec<Shape>,
    targets: Vec<Shape>,
    pub(super) routes: Vec<Route>,
    pub(super) outgoing: Layout,
    pub(super) incoming: Layout,
    /// How the blocks shared memory at the latest run, which the schedule is for.
    aliasing: Option<Aliasing>,
    pub(super) schedule: Schedule,
}

/// The arrays of one run of an [`Exchange`].
#[derive(Debug)]
pub struct Fields<'a> {
    /// Each block that is read.
    pub sources: Vec<Block<'a>>,
    /// Each block that is written.
    pub targets: Vec<Block<'a>>,
    /// Each field's signs under the mirrors. There is at least one field.
    pub signs: &'a [Signs],
}

impl Exchange {
    /// Plans routes between blocks of these shapes. Two ranks list the routes between them in the same order.
    pub fn new(sources: Vec<Shape>, targets: Vec<Shape>, routes: Vec<Route>) -> Result<Self> {
        routes.iter().try_for_each(|route| route.check(&sources, &targets))?;
        let outgoing = Layout::new(&routes, |route| route.target);
        let incoming = Layout::new(&routes, |route| route.source);
        Ok(Self {
            sources,
            targets,
            routes,
            outgoing,
            incoming,
            aliasing: None,
            schedule: Schedule::default(),
        })
    }

    /// Whether any route has an end on another rank.
    pub(super) fn has_messages(&self) -> bool {
        self.outgoing.points() + self.incoming.points() > 0
    }

    /// Whether it was planned for blocks of these shapes.
    pub(super) fn is_between(&self, sources: &[Shape], targets: &[Shape]) -> bool {
        self.sources == sources && self.targets == targets
    }

    /// Checks the arrays of a run, and makes the schedule if they share memory in a new way.
    pub(super) fn prepare(&mut self, fields: &Fields) -> Result {
        let count = fields.signs.len();
        let fit = |blocks: &[Block], shapes: &[Shape]| {
            blocks
                .iter()
                .map(|block| (block.shape, block.arrays.len()))
                .eq(shapes.iter().map(|&shape| (shape, count)))
        };
        ensure!(
            count > 0 && fit(&fields.sources, &self.sources) && fit(&fields.targets, &self.targets),
            "the blocks are not those that the exchange was planned for"
        );
        let aliasing = Aliasing::of(&fields.sources, &fields.targets)?;
        if self.aliasing.as_ref() != Some(&aliasing) {
            self.schedule = Schedule::new(&self.routes, &aliasing);
            self.aliasing = Some(aliasing);
        }
        Ok(())
    }
}

impl<'a> Fields<'a> {
    /// The block that a batch reads, unless it reads messages.
    pub(super) fn source(&self, batch: &Batch) -> Option<&Block<'a>> {
        batch.source.map(|block| &self.sources[block])
    }

    /// The block that a batch writes, unless it writes messages.
    pub(super) fn target(&self, batch: &Batch) -> Option<&Block<'a>> {
        batch.target.map(|block| &self.targets[block])
    }

    /// What a batch moves of them.
    pub(super) fn boxes<'b>(&'b self, batch: &'b Batch) -> Boxes<'b> {
        Boxes { sampling: batch.sampling, segments: &batch.segments, signs: self.signs }
    }
}
