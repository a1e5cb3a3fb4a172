//! An exchange among arrays that the library owns, and that no host sees. It needs no store.

use gridgraft_engine::Backend;
use gridgraft_engine::backend::Blocks;
use gridgraft_engine::grid::{Sampling, Segment, StridedCopy};
use gridgraft_runtime::{Result, ensure, profile};

use super::buffers::{Buffer, Kind};
use super::layout::Layout;
use super::network::{self, Network};
use super::plan::Exchange;
use super::route::{Place, Route};
use crate::staging;

impl Exchange {
    /// Runs routes that only copy, among `blocks` of so many fields on `backend`. The exchange's sources are all the
    /// blocks, and its targets are those that are written. No route may read what another writes.
    pub fn run_on(
        &self,
        backend: &'static dyn Backend,
        blocks: &mut Blocks,
        fields: usize,
        network: &mut impl Network,
    ) -> Result {
        let shapes = blocks.shapes();
        let is_planned = self.is_between(&shapes, &shapes[..blocks.written.len()]);
        ensure!(is_planned, "the blocks are not those that the exchange was planned for");
        let signs = vec![[1.0; 3]; fields];
        let is_direct = network.takes_device_memory();
        let room = |is_outgoing: bool, layout: &Layout| {
            let kind = Kind { is_outgoing, space: backend.space(), is_direct };
            (layout.points() > 0).then(|| Buffer::take(kind, fields * layout.points())).transpose()
        };
        let mut incoming = room(false, &self.incoming)?;
        let mut outgoing = room(true, &self.outgoing)?;

        if let Some(buffer) = &mut incoming {
            buffer.memory.release(0)?;
        }
        if let Some(buffer) = &mut outgoing {
            let mut pieces = self.outgoing.cut(buffer.memory.array(), fields);
            for (block, &shape) in shapes.iter().enumerate() {
                let Some((routes, segments)) = self.remote(|route| route.source == Place::Block(block))
                else {
                    continue;
                };
                let arrays = Vec::from_iter((0..fields).map(|field| blocks.array(block, field)));
                staging::pack(
                    backend,
                    Sampling::Copy,
                    shape,
                    &arrays,
                    &signs,
                    &segments,
                    &mut pieces.take(&routes),
                )?;
            }
            buffer.memory.release(fields * self.outgoing.points())?;
        }
        backend.copy_strided(blocks, &signs, &self.local_copies())?;
        if !self.has_messages() {
            return Ok(());
        }

        incoming.iter().chain(&outgoing).try_for_each(|buffer| buffer.memory.wait())?;
        let receives = self.incoming.messages_in(incoming.as_mut(), fields);
        network::post(network, &receives, &self.outgoing.messages_in(outgoing.as_mut(), fields));
        profile::apart("(waiting for messages)", 0, || network.wait());

        if let Some(buffer) = &mut incoming {
            buffer.memory.reclaim(fields * self.incoming.points())?;
            let mut pieces = self.incoming.cut(buffer.memory.array(), fields);
            for (block, (shape, arrays)) in blocks.written.iter_mut().enumerate() {
                let Some((routes, segments)) = self.remote(|route| route.target == Place::Block(block))
                else {
                    continue;
                };
                staging::unpack(
                    backend,
                    &staging::to_read(&pieces.take(&routes))?,
                    &segments,
                    *shape,
                    arrays,
                )?;
            }
        }
        incoming.into_iter().chain(outgoing).for_each(Buffer::put_back);
        Ok(())
    }

    /// The numbers and the boxes of the chosen routes that have a peer, if there are any.
    fn remote(&self, is_chosen: impl Fn(&Route) -> bool) -> Option<(Vec<usize>, Vec<Segment>)> {
        let has_peer =
            |route: &Route| [route.source, route.target].iter().any(|end| matches!(end, Place::Peer(_)));
        let chosen = self.routes.iter().enumerate().filter(|(_, route)| has_peer(route) && is_chosen(route));
        let (numbers, segments): (Vec<_>, Vec<_>) =
            chosen.map(|(number, route)| (number, route.segment)).unzip();
        (!numbers.is_empty()).then_some((numbers, segments))
    }

    fn local_copies(&self) -> Vec<StridedCopy> {
        let copy = |route: &Route| match (route.source, route.target) {
            (Place::Block(source), Place::Block(target)) => {
                Some(StridedCopy::plain(source, target, route.segment))
            }
            _ => None,
        };
        self.routes.iter().filter_map(copy).collect()
    }
}
