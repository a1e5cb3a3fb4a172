//! The banks of one block: which one a call means, and which one makes room.

use gridgraft_engine::grid::{Shape, ViewMut};
use gridgraft_runtime::{Result, ensure, error};

use super::copies::Copies;
use super::key::{FieldSet, Key};
use super::step::Stepper;
use super::{MAX_BANKS, Tag};
use crate::amss::PLACEMENT;

/// Everything that is kept under one tag.
pub struct Block {
    pub tag: Tag,
    pub shape: Shape,
    pub stepper: Stepper,
    pub copies: Copies,
    banks: Vec<Bank>,
    clock: u64,
}

/// A key that is in use. An array keeps its copy for as long as some bank has it.
struct Bank {
    key: Key,
    /// When it was last written, or used by its key. The oldest bank is evicted.
    used: u64,
    /// The same, but downloads count too. The youngest bank is the current one.
    seen: u64,
}

impl Block {
    pub fn new(tag: Tag, shape: Shape) -> Self {
        Self {
            tag,
            shape,
            stepper: Stepper::default(),
            copies: Copies::default(),
            banks: Vec::new(),
            clock: 0,
        }
    }

    pub fn has_banks(&self) -> bool {
        !self.banks.is_empty()
    }

    /// Whether it holds nothing that a later call could miss.
    pub fn is_empty(&self) -> bool {
        !self.has_banks() && !self.stepper.is_under_way()
    }

    /// The youngest bank that has the arrays of `key`.
    fn find(&self, key: &Key) -> Option<usize> {
        let matches = self.banks.iter().enumerate().filter(|(_, bank)| key.is_part_of(&bank.key));
        matches.max_by_key(|(_, bank)| bank.used).map(|(index, _)| index)
    }

    /// The key of the current bank.
    fn current(&self) -> Result<Key> {
        let current = self.banks.iter().max_by_key(|bank| bank.seen).map(|bank| bank.key);
        current.ok_or_else(|| error!("block_tag is {}, which has no resident state", self.tag))
    }

    /// Makes the bank of `key` the current one, if there is one.
    fn see(&mut self, key: &Key) -> Option<&mut Bank> {
        let index = self.find(key)?;
        self.clock += 1;
        self.banks[index].seen = self.clock;
        Some(&mut self.banks[index])
    }

    /// Makes the bank of `key` the current one and the youngest. A new one may evict the oldest.
    fn touch(&mut self, key: &Key) {
        if let Some(bank) = self.see(key) {
            bank.used = bank.seen;
            return;
        }
        self.clock += 1;
        self.banks.retain(|bank| !bank.key.is_part_of(key));
        self.banks.push(Bank { key: *key, used: self.clock, seen: self.clock });
        // One that cannot be written back stays, and so loses nothing.
        while self.banks.len() > MAX_BANKS && self.evict_oldest().is_ok() {}
    }

    fn evict_oldest(&mut self) -> Result {
        self.banks.sort_by_key(|bank| bank.used);
        let key = self.banks[0].key;
        self.copies.look_for_changes(self.tag, &key);
        self.copies.write_back(&key)?;
        self.banks.remove(0);
        let in_use = key.fields_where(|address| self.banks.iter().any(|bank| bank.key.has(address)));
        self.copies.hand_back(&key.without(in_use));
        Ok(())
    }

    /// Loads the bank of `key`, or with no key the current one, and gives its whole key. It has `count`
    /// fields. A call that `writes` it, or names it, counts as its use.
    pub fn open(&mut self, key: Option<&Key>, count: usize, writes: bool) -> Result<Key> {
        let bank = match key {
            Some(key) => self.find(key).map_or(*key, |index| self.banks[index].key),
            None => self.current()?,
        };
        let present = bank.count();
        ensure!(count <= present, "the call needs field {}, but the state has {present} fields", count - 1);
        key.inspect(|key| self.copies.look_for_changes(self.tag, key));
        self.copies.load(&bank)?;
        if writes || key.is_some() {
            self.touch(&bank);
        }
        Ok(bank)
    }

    /// Loads the arrays of `key` if they have a bank, and says whether they do. No bank's age changes.
    pub fn peek(&mut self, key: &Key) -> Result<bool> {
        self.copies.look_for_changes(self.tag, key);
        self.find(key).map_or(Ok(false), |_| self.copies.load(key).map(|()| true))
    }

    /// Has `write` fill the bank of `key`, which is made if it is new. Nothing is uploaded.
    pub fn overwrite(&mut self, key: &Key, write: impl FnOnce(ViewMut) -> Result) -> Result {
        self.copies.overwrite(key, write)?;
        self.stepper.overwritten(key);
        self.touch(key);
        Ok(())
    }

    /// Fills the bank of `key` from its arrays.
    pub fn upload(&mut self, key: &Key) -> Result {
        self.copies.upload(&key.without_repeats())?;
        self.stepper.overwritten(key);
        self.touch(key);
        Ok(())
    }

    /// Fills the copy of each array of `subset`. One that is strange to the block fills the current bank's field.
    pub fn upload_subset(&mut self, subset: &Key) -> Result {
        if !self.has_banks() && subset.fields() == FieldSet::range(0..subset.count()) {
            return self.upload(subset);
        }
        let (strange, own) =
            (subset.only(self.copies.strange(subset)), subset.only(self.copies.resident(subset)));
        if strange.count() > 0 {
            let target = self.open(None, strange.count(), true)?.only(strange.fields());
            self.overwrite(&target, |copies| {
                PLACEMENT.backend()?.copy_in(copies.into_iter().zip(strange.read()).collect())
            })?;
        }
        self.copies.upload(&own.without_repeats())?;
        self.stepper.overwritten(&own);
        if self.find(subset).is_some() {
            self.touch(subset);
        }
        Ok(())
    }

    /// Brings the arrays of `key` up to date. One that is strange to the block gets the current bank's field.
    pub fn download(&mut self, key: &Key) -> Result {
        let strange = key.only(self.copies.strange(key));
        if strange.count() > 0 {
            let source = self.open(None, strange.count(), false)?.only(strange.fields());
            strange.fill_from(self.copies.view(&source))?;
        }
        self.download_own(key)
    }

    /// Brings those arrays of `key` up to date that have a copy.
    pub fn download_own(&mut self, key: &Key) -> Result {
        self.copies.look_for_changes(self.tag, key);
        self.see(key);
        self.copies.write_back(key)
    }

    /// Notes that the library has written the latest values to the host's arrays of `key`.
    pub fn hand_back(&mut self, key: &Key) {
        self.copies.hand_back(key);
        self.stepper.overwritten(key);
    }

    /// Drops every other bank, if `key` has one. Nothing is written back.
    pub fn keep_only(&mut self, key: &Key) {
        if let Some(index) = self.find(key) {
            self.banks = vec![self.banks.swap_remove(index)];
            self.copies.keep_only(&self.banks[0].key);
        }
    }
}
