//! Where the latest values of each host array are. Keys may overlap, so truth is kept for arrays and not for keys.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use gridgraft_engine::grid::{Segment, Shape, View, ViewMut};
use gridgraft_engine::memory::{Buffer, view};
use gridgraft_kernels::bssn::Matter;
use gridgraft_runtime::{Result, warn};

use super::key::{FieldSet, Key};
use super::{Tag, check};
use crate::amss::PLACEMENT;

/// Arrays on the back end that a step, or constraints that are yet to be computed, may hold on to.
pub type State = Vec<Arc<Buffer>>;

/// The back end's copy of one host array. While there is one, it is the truth.
struct Copy {
    address: usize,
    buffer: Arc<Buffer>,
    /// Whether it has changed since it last equalled the host's array.
    is_newer: bool,
    /// Of the host's array as the library last knew it, if the host is being checked.
    digest: Option<u64>,
}

/// The copies of one block.
#[derive(Default)]
pub struct Copies {
    /// By address.
    copies: Vec<Copy>,
    /// Where a search last found each hash of an address. Small calls would spend their time searching.
    hints: Hints,
    /// The arrays that the library has left a state in. Unless one has a copy, it is the truth itself.
    returned: BTreeSet<usize>,
}

struct Hints([Cell<u8>; 1 << 10]);

impl Default for Hints {
    fn default() -> Self {
        Self([const { Cell::new(0) }; _])
    }
}

impl Copies {
    #[inline]
    fn position(&self, address: usize) -> Result<usize, usize> {
        let hint = &self.hints.0[address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - 10)];
        if self.copies.get(usize::from(hint.get())).is_some_and(|copy| copy.address == address) {
            return Ok(hint.get().into());
        }
        self.copies.binary_search_by_key(&address, |copy| copy.address).inspect(|&at| hint.set(at as u8))
    }

    fn get(&self, address: usize) -> Option<&Copy> {
        self.position(address).ok().map(|index| &self.copies[index])
    }

    /// The fields of `key` whose arrays have a copy.
    pub fn resident(&self, key: &Key) -> FieldSet {
        key.fields_where(|address| self.get(address).is_some())
    }

    /// Those whose copy is newer than the host's array.
    pub fn newer(&self, key: &Key) -> FieldSet {
        key.fields_where(|address| self.get(address).is_some_and(|copy| copy.is_newer))
    }

    /// Those whose arrays have never held a state of this block.
    pub fn strange(&self, key: &Key) -> FieldSet {
        key.fields_where(|address| self.get(address).is_none() && !self.returned.contains(&address))
    }

    fn buffers(&self, key: &Key) -> impl Iterator<Item = &Arc<Buffer>> {
        key.addresses().map(|address| &self.get(address).expect("the key is loaded").buffer)
    }

    /// The copies of a key that is loaded.
    pub fn view(&self, key: &Key) -> View<'_> {
        self.buffers(key).map(|buffer| buffer.array()).collect()
    }

    /// The same, to hold on to. They keep their present values.
    pub fn share(&self, key: &Key) -> State {
        self.buffers(key).cloned().collect()
    }

    /// The latest values of `key`, for a call that reads the host's arrays and makes no bank.
    pub fn latest(&self, key: &Key) -> Result<State> {
        let newer = self.newer(key);
        let mut fresh = PLACEMENT.backend()?.import(&key.without(newer).read())?.into_iter().map(Arc::new);
        let copy = |address| self.get(address).filter(|copy| copy.is_newer).map(|copy| copy.buffer.clone());
        Ok(key.addresses().filter_map(|address| copy(address).or_else(|| fresh.next())).collect())
    }

    /// Uploads the arrays of `key` that have no copy.
    pub fn load(&mut self, key: &Key) -> Result {
        if key.addresses().all(|address| self.position(address).is_ok()) {
            return Ok(());
        }
        self.upload(&key.without(self.resident(key)).without_repeats())
    }

    /// Fills the copies of `key` from its arrays.
    pub fn upload(&mut self, key: &Key) -> Result {
        self.overwrite(key, |copies| {
            PLACEMENT.backend()?.copy_in(copies.into_iter().zip(key.read()).collect())
        })?;
        self.agree(key);
        Ok(())
    }

    /// The fields of `key` that cannot be overwritten in place.
    pub fn needing_room(&self, key: &Key) -> FieldSet {
        key.fields_where(|address| self.get(address).is_none_or(|copy| Arc::strong_count(&copy.buffer) > 1))
    }

    /// Has `write` fill the copies of `key`, and read none of them. Whoever shares one keeps the old values.
    pub fn overwrite(&mut self, key: &Key, write: impl FnOnce(ViewMut) -> Result) -> Result {
        let needy = self.needing_room(key);
        key.check_apart()?;
        let mut fresh = PLACEMENT.backend()?.allocate(key.shape().points(), needy.len())?;
        let (mut new, mut old) = (fresh.iter_mut(), self.buffers_mut(&key.without(needy)).into_iter());
        let mut next = |field| if needy.has(field) { new.next() } else { old.next().and_then(Arc::get_mut) };
        write(
            key.fields().iter().map(|field| next(field).expect("each field has room").array_mut()).collect(),
        )?;

        for (address, buffer) in key.only(needy).addresses().zip(fresh) {
            let copy = Copy { address, buffer: Arc::new(buffer), is_newer: true, digest: None };
            match self.position(address) {
                Ok(index) => self.copies[index] = copy,
                Err(index) => self.copies.insert(index, copy),
            }
        }
        self.each(key, |copy, array| (copy.is_newer, copy.digest) = (true, check::digest(array)));
        Ok(())
    }

    /// Has `write` change the copies of a key that is loaded. Whoever shares one keeps the old values.
    pub fn change(&mut self, key: &Key, write: impl FnOnce(ViewMut) -> Result) -> Result {
        key.check_apart()?;
        write(unshare(key.shape(), self.buffers_mut(key))?)?;
        self.each(key, |copy, _| copy.is_newer = true);
        Ok(())
    }

    /// The buffers of a key that is loaded, and has no array twice.
    fn buffers_mut(&mut self, key: &Key) -> Vec<&mut Arc<Buffer>> {
        let indices = Vec::from_iter(key.addresses().map(|address| self.position(address)));
        let mut all = Vec::from_iter(self.copies.iter_mut().map(|copy| Some(&mut copy.buffer)));
        indices
            .into_iter()
            .map(|index| all[index.expect("the key is loaded")].take().expect("arrays differ"))
            .collect()
    }

    /// Visits each copy that `key` has, with its host array.
    fn each(&mut self, key: &Key, visit: impl Fn(&mut Copy, &[f64])) {
        for (address, array) in key.addresses().zip(key.read()) {
            _ = self.position(address).map(|index| visit(&mut self.copies[index], array));
        }
    }

    /// Notes that the arrays of `key` equal their copies.
    fn agree(&mut self, key: &Key) {
        self.each(key, |copy, array| (copy.is_newer, copy.digest) = (false, check::digest(array)));
    }

    /// Brings the arrays of `key` up to date from their own copies.
    pub fn write_back(&mut self, key: &Key) -> Result {
        let newer = key.only(self.newer(key)).without_repeats();
        newer.fill_from(self.view(&newer))?;
        self.agree(&newer);
        Ok(())
    }

    /// Drops the copies of `key`, whose arrays hold the latest values.
    pub fn hand_back(&mut self, key: &Key) {
        self.copies.retain(|copy| !key.has(copy.address));
        self.returned.extend(key.addresses());
    }

    /// Forgets every array but those of `key`.
    pub fn keep_only(&mut self, key: &Key) {
        self.copies.retain(|copy| key.has(copy.address));
        self.returned.retain(|&address| key.has(address));
    }

    /// Notes that the library knows of a change to the arrays of `key`.
    pub fn expect_change(&mut self, key: &Key) {
        self.each(key, |copy, array| copy.digest = check::digest(array));
    }

    /// If the host is being checked, warns once for each change that it has made to the arrays of `key`.
    pub fn look_for_changes(&mut self, tag: Tag, key: &Key) {
        if !check::is_on() {
            return;
        }
        let arrays = key.fields().iter().zip(key.addresses().zip(key.read()));
        let changed = arrays
            .filter(|&(_, (at, array))| self.get(at).is_some_and(|copy| copy.digest != check::digest(array)));
        let names = Vec::from_iter(changed.map(|(field, _)| Matter::with_fields(key.count()).name(field)));
        if !names.is_empty() {
            warn(format_args!(
                "block {tag}: the host changed {} while the bank was in use; \
                 the bank does not see that without an upload",
                names.join(", ")
            ));
            self.expect_change(key);
        }
    }
}

/// These buffers, to write. Each that is shared first gives way to a copy.
pub fn unshare(shape: Shape, mut buffers: Vec<&mut Arc<Buffer>>) -> Result<ViewMut<'_>> {
    let shared = Vec::from_iter(buffers.iter_mut().filter(|buffer| Arc::strong_count(buffer) > 1));
    if !shared.is_empty() {
        let originals = State::from_iter(shared.iter().map(|buffer| Arc::clone(buffer)));
        let copies = PLACEMENT.backend()?.crop(shape, &view(&originals), &Segment::whole(shape))?;
        shared.into_iter().zip(copies).for_each(|(buffer, copy)| **buffer = Arc::new(copy));
    }
    Ok(buffers
        .into_iter()
        .map(|buffer| Arc::get_mut(buffer).expect("it is not shared").array_mut())
        .collect())
}
