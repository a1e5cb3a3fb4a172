//! The memory of messages. One exchange hands it on to the next, since getting it is slow, and a network that has seen
//! its addresses before is quicker.

use gridgraft_engine::MessageBuffer;
use gridgraft_engine::grid::Space;
use gridgraft_runtime::{ErrorKind, Result};
use parking_lot::Mutex;

/// At most one of each kind.
static SPARE: Mutex<Vec<Buffer>> = Mutex::new(Vec::new());

/// What a buffer is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    pub is_outgoing: bool,
    /// Where the blocks are that it serves.
    pub space: Space,
    /// Whether the network takes a GPU's memory.
    pub is_direct: bool,
}

/// Room for the messages that go one way.
pub struct Buffer {
    pub kind: Kind,
    pub memory: MessageBuffer,
    len: usize,
}

impl Buffer {
    /// Room for at least `len` doubles. If a GPU has none, it is in the CPU's memory.
    pub fn take(kind: Kind, len: usize) -> Result<Self> {
        let spare = SPARE.lock().extract_if(.., |spare| spare.kind == kind).next();
        if let Some(spare) = spare.filter(|spare| spare.len >= len) {
            return Ok(spare);
        }
        // Messages vary a little from regrid to regrid.
        let room = len + len / 4;
        match MessageBuffer::new(kind.space, room, kind.is_direct) {
            Err(error) if kind.space != Space::Host && error.kind() == ErrorKind::OutOfMemory => {
                Self::take(Kind { space: Space::Host, ..kind }, len)
            }
            made => Ok(Self { kind, memory: made?, len: room }),
        }
    }

    /// Keeps it for the next exchange.
    pub fn put_back(self) {
        let mut spare = SPARE.lock();
        spare.retain(|other| other.kind != self.kind);
        spare.push(self);
    }
}
