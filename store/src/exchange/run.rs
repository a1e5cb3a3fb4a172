//! One run of an exchange, from its start to its finish.
//!
//! | Phase | This rank's work |
//! | --- | --- |
//! | `start` | Runs only the queued calls that the messages need, and packs for all peers. On a GPU, a large stage's interior follows. |
//! | `overlap` | Runs the rest of the queue and the local copies, while the messages travel |
//! | `finish` | Unpacks for all peers |
//!
//! A GPU is waited for once, before the messages are posted. That wait also shows that the exchange before has been
//! unpacked, so that its buffer is free.

use std::collections::VecDeque;

use gridgraft_engine::Backend;
use gridgraft_engine::backend::{Rim, StageBlock};
use gridgraft_engine::grid::Space;
use gridgraft_runtime::{Result, profile};

use super::buffers::{Buffer, Kind};
use super::layout::{Layout, Pieces};
use super::network::Message;
use super::plan::{Exchange, Fields};
use super::rim::Rims;
use super::schedule::Batch;
use crate::field::FieldId;
use crate::located::Located;
use crate::staging::Staging;
use crate::store::Store;

/// An exchange that has started.
pub struct Run<'a> {
    exchange: &'a Exchange,
    fields: &'a Fields<'a>,
    outgoing: Option<Buffer>,
    incoming: Option<Buffer>,
    /// What has been read ahead, for each staged batch that has not run.
    staged: VecDeque<Staging<'a>>,
    has_overlapped: bool,
}

impl<'a> Run<'a> {
    /// Packs the messages. They may lie on a GPU if the network `is_direct`. No target is written yet.
    pub fn start(
        store: &mut Store,
        exchange: &'a mut Exchange,
        fields: &'a Fields<'a>,
        is_direct: bool,
    ) -> Result<Self> {
        exchange.prepare(fields)?;
        let mut run = Self {
            exchange,
            fields,
            outgoing: None,
            incoming: None,
            staged: VecDeque::new(),
            has_overlapped: false,
        };
        if run.exchange.incoming.points() > 0 {
            run.expect(store, is_direct)?;
        }
        if run.exchange.outgoing.points() > 0 {
            run.pack(store, is_direct)?;
        }
        Ok(run)
    }

    /// The doubles of all messages that go one way.
    fn len(&self, layout: &Layout) -> usize {
        self.fields.signs.len() * layout.points()
    }

    /// Makes room for the messages that will arrive, where their targets are.
    fn expect(&mut self, store: &mut Store, is_direct: bool) -> Result {
        let arrivals = self.exchange.schedule.late.iter().filter(|batch| batch.source.is_none());
        let targets = arrivals.filter_map(|batch| self.fields.target(batch));
        let targets = targets.map(|target| target.locate_target(store, None)).collect::<Result<Vec<_>>>()?;
        let kind = Kind { is_outgoing: false, space: space_for(store, &targets), is_direct };
        let buffer = Buffer::take(kind, self.len(&self.exchange.incoming))?;
        self.incoming.insert(buffer).memory.release(0)
    }

    /// Fills the messages that will leave, where their sources are.
    fn pack(&mut self, store: &mut Store, is_direct: bool) -> Result {
        let Self { exchange, fields, .. } = *self;
        let packs = &exchange.schedule.packs;
        let blocks = Vec::from_iter(packs.iter().filter_map(|batch| fields.source(batch)));
        let sources = blocks.iter().map(|block| block.locate_source(store)).collect::<Result<Vec<_>>>()?;
        let kind = Kind { is_outgoing: true, space: space_for(store, &sources), is_direct };
        let len = self.len(&exchange.outgoing);
        let buffer = self.outgoing.insert(Buffer::take(kind, len)?);

        let gpu = sources.iter().map(|source| source.home(store)).find(|home| home.space() != Space::Host);
        let last = store.select_writers_of(&fields_of(&sources));
        let is_packed = match gpu.and_then(|gpu| Some((gpu, Rims::of(last, exchange, fields, &sources)?))) {
            Some((gpu, rims)) => pack_before_interiors(store, gpu, &rims, exchange, fields, buffer)?,
            None => store.run_selected(None).map(|()| false)?,
        };
        if is_packed {
            return Ok(());
        }
        let mut pieces = exchange.outgoing.cut(buffer.memory.array(), fields.signs.len());
        for (batch, block) in packs.iter().zip(blocks) {
            block.pack(store, fields.boxes(batch), &mut pieces.take(&batch.routes))?;
        }
        buffer.memory.release(len)
    }

    /// Whether a GPU must be waited for before the messages can be posted.
    pub fn is_on_gpu(&self) -> bool {
        self.outgoing.iter().chain(&self.incoming).any(|buffer| buffer.kind.space != Space::Host)
    }

    /// Waits until the network may have the buffers. Gives the messages to receive, and those to send.
    pub fn messages(&mut self) -> Result<[Vec<Message>; 2]> {
        if self.is_on_gpu() {
            profile::count("waits", 1);
            let mut buffers = self.outgoing.iter().chain(&self.incoming);
            profile::apart("(waiting for the GPU to pack)", 0, || {
                buffers.try_for_each(|buffer| buffer.memory.wait())
            })?;
        }
        let count = self.fields.signs.len();
        Ok([
            self.exchange.incoming.messages_in(self.incoming.as_mut(), count),
            self.exchange.outgoing.messages_in(self.outgoing.as_mut(), count),
        ])
    }

    /// Does all that needs no message, unless that has been done. On a GPU, this only starts it.
    pub fn overlap(&mut self, store: &mut Store) -> Result {
        if std::mem::replace(&mut self.has_overlapped, true) {
            return Ok(());
        }
        store.flush()?;
        let Self { exchange: Exchange { schedule, .. }, fields, .. } = *self;
        for batch in schedule.early.iter().chain(&schedule.late).filter(|batch| batch.is_staged) {
            let source = fields.source(batch).expect("only a block is staged");
            self.staged.push_back(source.stage(store, fields.boxes(batch))?);
        }
        schedule.early.iter().try_for_each(|batch| write(store, fields, batch, &mut self.staged, None))
    }

    /// Writes the rest, once the network is done with the messages.
    pub fn finish(mut self, store: &mut Store) -> Result {
        self.overlap(store)?;
        let Self { exchange, fields, .. } = self;
        let len = self.len(&exchange.incoming);
        if let Some(buffer) = &mut self.incoming {
            // The store may have been unlocked, and another thread may have queued a call.
            store.flush()?;
            buffer.memory.reclaim(len)?;
            let mut pieces = exchange.incoming.cut(buffer.memory.array(), fields.signs.len());
            for batch in &exchange.schedule.late {
                write(store, fields, batch, &mut self.staged, Some(&mut pieces))?;
            }
        }
        self.outgoing.into_iter().chain(self.incoming).for_each(Buffer::put_back);
        Ok(())
    }
}

/// Runs the selected calls, and packs as soon as their last stages have done their rims. Says whether it has packed,
/// which it leaves to the caller if the stages have had to leave the `gpu`, or if anything else goes wrong with that.
fn pack_before_interiors(
    store: &mut Store,
    gpu: &'static dyn Backend,
    rims: &Rims,
    exchange: &Exchange,
    fields: &Fields,
    buffer: &mut Buffer,
) -> Result<bool> {
    let count = fields.signs.len();
    let mut pack = |stages: &[StageBlock]| {
        let mut pieces = exchange.outgoing.cut(buffer.memory.array(), count);
        for (batch, arrays) in exchange.schedule.packs.iter().zip(rims.views(stages)) {
            let block = fields.source(batch).expect("the batch packs a block");
            block.pack_from(gpu, &arrays, fields.boxes(batch), &mut pieces.take(&batch.routes))?;
        }
        buffer.memory.release(count * exchange.outgoing.points())
    };
    let mut is_packed = false;
    let when_done = &mut |stages: &[StageBlock]| {
        is_packed = stages[0].output[0].read().space() == gpu.space() && pack(stages).is_ok();
    };
    store.run_selected(Some(&mut Rim { interiors: &rims.interiors, when_done }))?;
    profile::count("exchanges beside a stage's interior", is_packed.into());
    Ok(is_packed)
}

/// Runs a batch that writes a block.
fn write(
    store: &mut Store,
    fields: &Fields,
    batch: &Batch,
    staged: &mut VecDeque<Staging>,
    arrived: Option<&mut Pieces>,
) -> Result {
    let target = fields.target(batch).expect("the batch writes a block");
    let boxes = fields.boxes(batch);
    match fields.source(batch) {
        Some(source) if batch.is_staged => {
            let mut staging = staged.pop_front().expect("its source has been read ahead");
            target.unpack(store, Some(source), boxes, &staging.pieces()?)
        }
        Some(source) => target.fill_from(store, source, boxes),
        None => target.unpack(store, None, boxes, &arrived.expect("it is a late batch").take(&batch.routes)),
    }
}

/// The memory for the messages of some blocks: a GPU's, if any of them is there.
fn space_for(store: &Store, blocks: &[Located]) -> Space {
    let mut spaces = blocks.iter().map(|block| block.home(store).space());
    spaces.find(|&space| space != Space::Host).unwrap_or(Space::Host)
}

/// The fields of those blocks that a back end has.
fn fields_of(blocks: &[Located]) -> Vec<FieldId> {
    let lists =
        blocks.iter().map(|block| if let Located::Backend(fields) = block { &fields[..] } else { &[] });
    lists.flatten().copied().collect()
}
