//! Where the latest values of each host array are. Keys may overlap, so truth is kept for arrays and not for keys.
//!
//! The copies of a key that is in use lie in a row, in the order of its fields. So a steady call searches for
//! the first alone, and works on a slice. Keys that share arrays take them from each other's rows.

use std::collections::BTreeSet;
use std::ops::Range;

use gridgraft_engine::grid::{Segment, Shape, View, ViewMut};
use gridgraft_engine::memory::Buffer;
use gridgraft_kernels::bssn::Matter;
use gridgraft_runtime::{Result, warn};
use triomphe::Arc;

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
    /// The number of the latest write that replaced all of its values.
    version: u64,
    /// Of the host's array as the library last knew it, if the host is being checked.
    digest: u64,
}

/// The copies of one block.
#[derive(Default)]
pub struct Copies {
    copies: Vec<Copy>,
    /// The latest version of any.
    version: u64,
    /// Whether two of their arrays have ever overlapped. Until then, the arrays of any row lie apart.
    may_overlap: bool,
    /// The arrays that the library has left a state in. Unless one has a copy, it is the truth itself.
    returned: BTreeSet<usize>,
}

/// A key whose arrays lie apart, with the memory that it takes to overwrite their copies.
pub struct Target<'a> {
    pub key: &'a Key,
    spares: Vec<Buffer>,
}

impl Copies {
    /// Where the copy of an array is. The search starts at `guess`.
    #[inline]
    fn position(&self, address: usize, guess: usize) -> Option<usize> {
        if self.copies.get(guess).is_some_and(|copy| copy.address == address) {
            return Some(guess);
        }
        self.copies.iter().position(|copy| copy.address == address)
    }

    /// Where the copy of each array is.
    fn positions(&self, key: &Key) -> impl Iterator<Item = Option<usize>> {
        let mut next = 0;
        key.addresses().map(move |address| self.position(address, next).inspect(|at| next = at + 1))
    }

    fn of(&self, key: &Key) -> impl Iterator<Item = Option<&Copy>> {
        self.positions(key).map(|at| Some(&self.copies[at?]))
    }

    /// Where the copies of `key` are, if they lie in a row.
    fn row(&self, key: &Key) -> Option<Range<usize>> {
        let first = key.addresses().next().map_or(Some(0), |address| self.position(address, 0))?;
        let row = first..first + key.fields().len();
        let copies = self.copies.get(row.clone())?;
        copies.iter().zip(key.addresses()).all(|(copy, address)| copy.address == address).then_some(row)
    }

    /// Puts the copies of a key that is loaded in a row. An array that it repeats is there once.
    fn line_up(&mut self, key: &Key) -> &mut [Copy] {
        let row = self.row(key).unwrap_or_else(|| {
            self.copies.sort_by_cached_key(|copy| key.addresses().position(|own| own == copy.address));
            self.copies.partition_point(|copy| !key.has(copy.address))..self.copies.len()
        });
        &mut self.copies[row]
    }

    /// The fields of `key` whose arrays have a copy.
    pub fn resident(&self, key: &Key) -> FieldSet {
        key.fields().select(self.of(key).map(|copy| copy.is_some()))
    }

    /// Those whose copy is newer than the host's array.
    pub fn newer(&self, key: &Key) -> FieldSet {
        key.fields().select(self.of(key).map(|copy| copy.is_some_and(|copy| copy.is_newer)))
    }

    /// The arrays of `key` that have never held a state of this block.
    pub fn strange(&self, key: &Key) -> Key {
        key.without(self.resident(key)).filter(|address| !self.returned.contains(&address))
    }

    /// A number that grows whenever an array of `key` is given new values throughout.
    pub fn version(&self, key: &Key) -> Option<u64> {
        self.of(key).flatten().map(|copy| copy.version).max()
    }

    fn buffers(&self, key: &Key) -> impl Iterator<Item = &Arc<Buffer>> {
        self.of(key).map(|copy| &copy.expect("the key is loaded").buffer)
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
        let mut kept = self.share(&key.only(newer)).into_iter();
        let next = |field| if newer.has(field) { kept.next() } else { fresh.next() };
        Ok(key.fields().iter().map(next).map(|buffer| buffer.expect("each field has one")).collect())
    }

    /// Uploads the arrays of `key` that have no copy.
    pub fn load(&mut self, key: &Key) -> Result {
        if self.row(key).is_none() {
            self.upload(&key.without(self.resident(key)))?;
            self.line_up(key);
        }
        Ok(())
    }

    /// Fills the copies of `key` from its arrays.
    pub fn upload(&mut self, key: &Key) -> Result {
        let key = &key.without_repeats();
        self.overwrite(self.target(key, &[])?, |copies| key.copy_to(copies))?;
        self.agree(key);
        Ok(())
    }

    /// Refuses arrays that overlap, for a call that writes them.
    pub fn check_apart(&self, key: &Key) -> Result {
        if !self.may_overlap && self.row(key).is_some() { Ok(()) } else { key.check_apart() }
    }

    /// The fields of `key` that cannot be overwritten in place while the copies of `held` are shared.
    fn needing_room(&self, key: &Key, held: &[Key]) -> FieldSet {
        let mut is_held = vec![false; if held.is_empty() { 0 } else { self.copies.len() }];
        held.iter().flat_map(|key| self.positions(key)).flatten().for_each(|at| is_held[at] = true);
        let is_shared = |at: usize| is_held.get(at) == Some(&true) || !self.copies[at].buffer.is_unique();
        key.fields().select(self.positions(key).map(|at| at.is_none_or(is_shared)))
    }

    /// Checks a key that is to be overwritten from the banks of `sources`, and takes the memory for that.
    pub fn target<'a>(&self, key: &'a Key, sources: &[Key]) -> Result<Target<'a>> {
        self.check_apart(key)?;
        Ok(Target { key, spares: key.allocate(self.needing_room(key, sources).len())? })
    }

    /// Has `write` fill the copies of a target, and read none of them. Whoever shares one keeps the old values.
    pub fn overwrite(&mut self, target: Target, write: impl FnOnce(ViewMut) -> Result) -> Result {
        let Target { key, mut spares } = target;
        let needy = self.needing_room(key, &[]);
        // An eviction since the target was made may have taken some of its copies. The pool then has their room.
        spares.extend(key.allocate(needy.len().saturating_sub(spares.len()))?);
        let (mut new, mut old) = (spares.iter_mut(), self.line_up(&key.without(needy)).iter_mut());
        let mut next =
            |field| if needy.has(field) { new.next() } else { Arc::get_mut(&mut old.next()?.buffer) };
        write(key.fields().iter().map(|f| next(f).expect("each field has room").array_mut()).collect())?;

        let mut guess = 0;
        for (address, buffer) in key.only(needy).addresses().zip(spares.into_iter().map(Arc::new)) {
            if let Some(at) = self.position(address, guess) {
                (self.copies[at].buffer, guess) = (buffer, at + 1);
            } else {
                self.may_overlap |= self.copies.iter().any(|copy| key.overlap(copy.address, address));
                self.copies.push(Copy { address, buffer, is_newer: true, version: 0, digest: 0 });
            }
        }
        self.version += 1;
        let version = self.version;
        self.line_up(key).iter_mut().for_each(|copy| (copy.is_newer, copy.version) = (true, version));
        self.expect_change(key);
        Ok(())
    }

    /// Has `write` change the copies of a key that is loaded. Whoever shares one keeps the old values.
    pub fn change(&mut self, key: &Key, write: impl FnOnce(ViewMut) -> Result) -> Result {
        self.check_apart(key)?;
        let row = self.line_up(key);
        write(unshare(key.shape(), row, |copy| &mut copy.buffer)?)?;
        row.iter_mut().for_each(|copy| copy.is_newer = true);
        Ok(())
    }

    /// Notes that the arrays of a key that is loaded equal their copies.
    fn agree(&mut self, key: &Key) {
        let positions = Vec::from_iter(self.positions(key).flatten());
        positions.into_iter().for_each(|at| self.copies[at].is_newer = false);
        self.expect_change(key);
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

    /// If the host is being checked, takes new digests of the arrays of `key`. Gives the fields whose digests differ.
    pub fn expect_change(&mut self, key: &Key) -> FieldSet {
        if !check::is_on() {
            return FieldSet::default();
        }
        let (positions, digests) =
            (Vec::from_iter(self.positions(key)), key.read().into_iter().map(check::digest));
        let renew = |(at, digest): (Option<usize>, u64)| {
            at.is_some_and(|at| std::mem::replace(&mut self.copies[at].digest, digest) != digest)
        };
        key.fields().select(positions.into_iter().zip(digests).map(renew))
    }

    /// If the host is being checked, warns once for each change that it has made to the arrays of `key`.
    pub fn look_for_changes(&mut self, tag: Tag, key: &Key) {
        let changed = self.expect_change(key);
        if changed.len() > 0 {
            let names =
                Vec::from_iter(changed.iter().map(|field| Matter::with_fields(key.count()).name(field)));
            warn(format_args!(
                "block {tag}: the host changed {} while the bank was in use; \
                 the bank does not see that without an upload",
                names.join(", ")
            ));
        }
    }
}

/// The `buffer` of each owner, to write. Each that is shared first gives way to a copy.
pub fn unshare<T>(
    shape: Shape,
    owners: &mut [T],
    buffer: impl Fn(&mut T) -> &mut Arc<Buffer>,
) -> Result<ViewMut<'_>> {
    let shared = Vec::from_iter(owners.iter_mut().map(&buffer).filter(|buffer| !buffer.is_unique()));
    if !shared.is_empty() {
        let originals = shared.iter().map(|buffer| buffer.array()).collect::<View>();
        let copies = PLACEMENT.backend()?.crop(shape, &originals, &Segment::whole(shape))?;
        shared.into_iter().zip(copies).for_each(|(buffer, copy)| *buffer = Arc::new(copy));
    }
    Ok(owners
        .iter_mut()
        .map(|owner| Arc::get_mut(buffer(owner)).expect("it is not shared").array_mut())
        .collect())
}
