//! Where each array lies among the guarded pages, and what the host may do there.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::{Index, IndexMut, Range};
use std::slice;

use gridgraft_engine::memory::CACHE_LINE;
use gridgraft_runtime::pages::{self, Access, GRANULE, Guarded};
use gridgraft_runtime::{Result, ensure, profile};

/// An array's number.
pub type Id = usize;

/// Who has an array's values, with every call so far counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Nobody has written it, and it takes no memory.
    Zero,
    /// A back end has them, or owes them.
    Ours,
    /// The host's pages have a copy.
    Both,
    /// Only the host's pages have them.
    Hosts,
}

impl State {
    pub fn access(self) -> Access {
        match self {
            Self::Zero | Self::Ours => Access::None,
            Self::Both => Access::Read,
            Self::Hosts => Access::Write,
        }
    }
}

/// One array. Places in the range are given as offsets.
pub struct Entry {
    /// Its granules, which are none once it is freed.
    pub pages: Range<usize>,
    /// The bytes that are set aside for whichever array has this number.
    room: usize,
    start: usize,
    pub len: usize,
    pub state: State,
    /// Whether the host has needed it since a right-hand side last asked.
    pub is_touched: bool,
    /// Changes whenever it may have been written, and is never used twice.
    pub version: u64,
}

/// Every array. Neither making nor freeing one that the host has not touched makes a system call.
#[derive(Default)]
pub struct Table {
    range: Option<&'static Guarded>,
    entries: Vec<Entry>,
    /// The entry that each granule is set aside for.
    owners: Vec<u32>,
    /// The entries that are free to use, by their room.
    vacant: BTreeMap<usize, Vec<Id>>,
    versions: u64,
}

impl Table {
    /// A new array, in the state `Zero`.
    pub fn add(&mut self, range: &'static Guarded, bytes: usize) -> Result<Id> {
        ensure!(bytes <= pages::machine_bytes(), "cannot get {bytes} bytes: the machine has fewer");
        self.range = Some(range);
        // Arrays start at different places in a page, or they would all share the cache's sets.
        let size = (bytes + 64 * CACHE_LINE).next_multiple_of(GRANULE);
        let room = size.next_power_of_two();
        let id = match self.vacant.get_mut(&room).and_then(Vec::pop) {
            Some(id) => id,
            None => self.carve(room)?,
        };
        let first = self[id].pages.start;
        self[id] = Entry {
            pages: first..first + size,
            start: first + id * 7 % 64 * CACHE_LINE,
            len: bytes.div_ceil(size_of::<f64>()),
            is_touched: false,
            ..self[id]
        };
        self.renew(id);
        Ok(id)
    }

    fn carve(&mut self, room: usize) -> Result<Id> {
        let (id, start, limit) = (self.entries.len(), self.owners.len() * GRANULE, self.range().bytes());
        ensure!(start + room <= limit, "the {limit} bytes of addresses for arrays are used up");
        self.owners.resize((start + room) / GRANULE, id as u32);
        let state = State::Zero;
        self.entries.push(Entry {
            pages: start..start,
            room,
            start,
            len: 0,
            state,
            is_touched: false,
            version: 0,
        });
        Ok(id)
    }

    /// Takes an array's pages away for good. Its number stays its own until it is [`Self::vacate`]d.
    pub fn remove(&mut self, id: Id) -> Result {
        self.close(id)?;
        self.renew(id);
        let entry = &mut self[id];
        (entry.state, entry.pages.end) = (State::Zero, entry.pages.start);
        Ok(())
    }

    /// Lets a new array have the number of one that is removed.
    pub fn vacate(&mut self, id: Id) {
        self.vacant.entry(self.entries[id].room).or_default().push(id);
    }

    /// One more than the highest number.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The first array with pages among these offsets.
    pub fn first_in(&self, offsets: Range<usize>) -> Option<Id> {
        let first = *self.owners.get(offsets.start / GRANULE)? as Id;
        let mut candidates = (first..self.count()).take_while(|&id| self[id].pages.start < offsets.end);
        candidates.find(|&id| self[id].pages.start.max(offsets.start) < self[id].pages.end.min(offsets.end))
    }

    /// The array that starts at `pointer`.
    pub fn at<T>(&self, pointer: *const T) -> Option<Id> {
        let offset = pages::offset(pointer)?;
        let id = *self.owners.get(offset / GRANULE)? as Id;
        (self[id].start == offset && !self[id].pages.is_empty()).then_some(id)
    }

    /// The array that is just the `len` doubles at `pointer`.
    pub fn whole(&self, pointer: *const f64, len: usize) -> Option<Id> {
        self.at(pointer).filter(|&id| self[id].len == len)
    }

    /// What the host calls an array.
    pub fn pointer(&self, id: Id) -> *mut c_void {
        self.range().pointer(self[id].start)
    }

    /// What the host's pages hold. They must be open.
    pub fn host_values(&self, id: Id) -> &[f64] {
        assert!(self[id].state.access() >= Access::Read);
        // SAFETY: the pages can be read, and the host does not write an array while it passes it to us.
        unsafe { slice::from_raw_parts(self.pointer(id).cast(), self[id].len) }
    }

    pub fn versions(&self, ids: &[Id]) -> Vec<u64> {
        ids.iter().map(|&id| self[id].version).collect()
    }

    /// Gives an array a new version.
    pub fn renew(&mut self, id: Id) {
        self.versions += 1;
        self[id].version = self.versions;
    }

    /// Makes an array `Both` or `Hosts`, if its pages hold its values.
    pub fn open(&mut self, id: Id, state: State) -> Result {
        self.range().allow(&self[id].pages, state.access()).map(|()| self.set(id, state))
    }

    /// The same, with the values that `fill` writes.
    pub fn open_with(&mut self, id: Id, state: State, fill: impl FnOnce(&mut [f64]) -> Result) -> Result {
        let Entry { ref pages, start, len, .. } = self[id];
        let fill =
            |bytes: &mut [u8]| fill(&mut bytemuck::cast_slice_mut(&mut bytes[start - pages.start..])[..len]);
        self.range().open_with(pages, state.access(), fill).map(|()| self.set(id, state))
    }

    /// Makes an array `Ours`, and forgets what its pages hold.
    pub fn close(&mut self, id: Id) -> Result {
        if self[id].state.access() != Access::None {
            self.range().discard(&self[id].pages)?;
        }
        self.set(id, State::Ours);
        Ok(())
    }

    fn set(&mut self, id: Id, state: State) {
        let entry = &mut self[id];
        match [entry.state, state].map(|state| state.access() != Access::None) {
            [false, true] => profile::HOST_MEMORY.add(entry.pages.len()),
            [true, false] => profile::HOST_MEMORY.subtract(entry.pages.len()),
            _ => {}
        }
        entry.state = state;
    }

    fn range(&self) -> &'static Guarded {
        self.range.expect("the first array has brought the range")
    }
}

impl Index<Id> for Table {
    type Output = Entry;

    fn index(&self, id: Id) -> &Entry {
        &self.entries[id]
    }
}

impl IndexMut<Id> for Table {
    fn index_mut(&mut self, id: Id) -> &mut Entry {
        &mut self.entries[id]
    }
}
