//! Where each route's piece lies in the buffer of the messages that go one way.
//!
//! A piece holds one segment, with its fields one after another. A peer's pieces make one message, in the order of
//! their routes. Both ranks thus find the same layout, each from its own routes.

use std::ops::Range;

use gridgraft_engine::grid::{ArrayMut, ViewMut};

use super::buffers::Buffer;
use super::network::Message;
use super::route::{Place, Route};

/// The pieces that leave, or those that arrive. Sizes are for one field.
pub struct Layout {
    /// Each piece's route and points, in the buffer's order.
    pieces: Vec<(usize, usize)>,
    /// Each peer, with its part of the buffer.
    messages: Vec<(usize, Range<usize>)>,
    route_count: usize,
}

/// A buffer, cut into the piece of each route that has one.
pub struct Pieces<'a>(Vec<Option<ArrayMut<'a>>>);

impl Layout {
    /// Lays out those routes whose `end` is a peer.
    pub fn new(routes: &[Route], end: fn(&Route) -> Place) -> Self {
        let remote = routes.iter().enumerate().filter_map(|(number, route)| match end(route) {
            Place::Peer(peer) => Some((peer, number, route.segment.points())),
            Place::Block(_) => None,
        });
        let mut remote = Vec::from_iter(remote);
        remote.sort_unstable();

        let mut messages = Vec::new();
        let mut start = 0;
        for pieces in remote.chunk_by(|a, b| a.0 == b.0) {
            let end = start + pieces.iter().map(|&(_, _, points)| points).sum::<usize>();
            messages.push((pieces[0].0, start..end));
            start = end;
        }
        let pieces = remote.into_iter().map(|(_, number, points)| (number, points)).collect();
        Self { pieces, messages, route_count: routes.len() }
    }

    /// The points of all pieces.
    pub fn points(&self) -> usize {
        self.messages.last().map_or(0, |(_, points)| points.end)
    }

    /// Each peer's message, in a buffer for so many fields. With no buffer there are none.
    pub fn messages_in(&self, buffer: Option<&mut Buffer>, fields: usize) -> Vec<Message> {
        let Some(start) = buffer.map(|buffer| buffer.memory.start()) else { return Vec::new() };
        let message = |(peer, points): &(usize, Range<usize>)| Message {
            peer: *peer,
            start: start.wrapping_add(fields * points.start),
            len: fields * points.len(),
        };
        self.messages.iter().map(message).collect()
    }

    /// Cuts a buffer for so many fields into its pieces.
    pub fn cut<'a>(&self, mut buffer: ArrayMut<'a>, fields: usize) -> Pieces<'a> {
        let mut by_route = Vec::new();
        by_route.resize_with(self.route_count, || None);
        for &(route, points) in &self.pieces {
            by_route[route] = Some(buffer.split_off(fields * points));
        }
        Pieces(by_route)
    }
}

impl<'a> Pieces<'a> {
    /// Takes out the pieces of these routes.
    pub fn take(&mut self, routes: &[usize]) -> ViewMut<'a> {
        routes.iter().map(|&route| self.0[route].take().expect("a route is in one batch")).collect()
    }
}
