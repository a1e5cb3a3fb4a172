//! The banks of one block: which one a call means, and which one makes room.

use gridgraft_engine::grid::{Fields, Shape};
use gridgraft_kernels::bssn::fields::GEOMETRY;
use gridgraft_runtime::{Result, ensure, error};

use super::bank::Bank;
use super::key::{FieldSet, Key};
use super::step::Stepper;
use super::{MAX_BANKS, Tag, room_for};

/// Everything that is kept under one tag.
pub struct Block {
    pub tag: Tag,
    pub shape: Shape,
    pub stepper: Stepper,
    banks: Vec<Bank>,
    clock: u64,
}

impl Block {
    pub fn new(tag: Tag, shape: Shape) -> Self {
        Self { tag, shape, stepper: Stepper::default(), banks: Vec::new(), clock: 0 }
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

    /// The bank that has the arrays of `key`, or else the current one. It must have `count` fields.
    fn find_or_current(&self, key: Option<&Key>, count: usize) -> Result<usize> {
        let current = || (0..self.banks.len()).max_by_key(|&index| self.banks[index].seen);
        let index = key.and_then(|key| self.find(key)).or_else(current);
        let index = index.ok_or_else(|| error!("block_tag is {}, which has no resident state", self.tag))?;
        has_fields(self.banks[index].fields.count(), count).map(|()| index)
    }

    /// Makes a bank the current one.
    fn see(&mut self, index: usize) -> &mut Bank {
        self.clock += 1;
        self.banks[index].seen = self.clock;
        &mut self.banks[index]
    }

    /// Makes a bank the current one and the youngest.
    fn touch(&mut self, index: usize) -> &mut Bank {
        let bank = self.see(index);
        bank.used = bank.seen;
        bank
    }

    /// The bank of `key`, if there is one. Its age stays, and so does the current bank.
    pub fn peek(&mut self, key: &Key) -> Option<&mut Bank> {
        let index = self.find(key)?;
        self.banks[index].watch.compare(self.tag, key);
        Some(&mut self.banks[index])
    }

    /// The bank of `key`, uploaded if it is new, or with no key the current one. It has `count` fields.
    pub fn read(&mut self, key: Option<&Key>, count: usize) -> Result<&mut Bank> {
        let Some(key) = key else {
            let index = self.find_or_current(None, count)?;
            return Ok(&mut self.banks[index]);
        };
        let Some(index) = self.find(key) else {
            has_fields(key.count(), count)?;
            return self.upload(key);
        };
        has_fields(self.banks[index].fields.count(), count)?;
        self.banks[index].watch.compare(self.tag, key);
        Ok(self.touch(index))
    }

    /// The same bank as [`Block::read`], for a call that changes it.
    pub fn write(&mut self, key: Option<&Key>, count: usize) -> Result<&mut Bank> {
        if key.is_some() {
            return self.read(key, count);
        }
        self.find_or_current(None, count).map(|index| self.touch(index))
    }

    /// The memory that [`Block::overwrite`] will need, to be taken before `input` is changed.
    pub fn reserve(&self, output: &Key, input: &Key) -> Result<Option<Fields>> {
        let is_free = |index: usize| !self.banks[index].is_shared() && Some(index) != self.find(input);
        (!self.find(output).is_some_and(is_free)).then(|| room_for(output)).transpose()
    }

    /// Has `write` fill the bank of `key`, which is made if it is new. Nothing is uploaded.
    pub fn overwrite(
        &mut self,
        key: &Key,
        reserved: Option<Fields>,
        write: impl FnOnce(&mut Fields) -> Result,
    ) -> Result<&mut Bank> {
        let fresh = || reserved.map_or_else(|| room_for(key), Ok);
        let index = match self.find(key) {
            Some(index) => self.banks[index].overwrite(key.count(), fresh, write).map(|()| index)?,
            None => {
                let mut fields = fresh()?;
                self.evict_for(key)?;
                write(&mut fields)?;
                self.banks.push(Bank::new(*key, fields));
                self.banks.len() - 1
            }
        };
        let bank = self.touch(index);
        bank.charged = false;
        bank.watch.note(key, FieldSet::ALL);
        Ok(bank)
    }

    /// Evicts what a new key displaces. The banks that a call has taken are the youngest, so they stay.
    fn evict_for(&mut self, key: &Key) -> Result {
        // A call on the first few fields of a state leaves a fragment, which the whole state replaces.
        let is_fragment = |bank: &Bank| bank.fields.count() < GEOMETRY && bank.key.is_part_of(key);
        while let Some(index) = self.banks.iter().position(is_fragment) {
            self.evict(index)?;
        }
        let oldest = (0..self.banks.len()).min_by_key(|&index| self.banks[index].used);
        oldest.filter(|_| self.banks.len() == MAX_BANKS).map_or(Ok(()), |index| self.evict(index))
    }

    fn evict(&mut self, index: usize) -> Result {
        let bank = &mut self.banks[index];
        bank.watch.compare(self.tag, &bank.key);
        bank.download(bank.key)?;
        self.banks.swap_remove(index);
        Ok(())
    }

    /// Fills the bank of `key` from its arrays.
    pub fn upload(&mut self, key: &Key) -> Result<&mut Bank> {
        let bank = self.overwrite(key, None, |fields| fields.upload(key.read(FieldSet::ALL)))?;
        bank.agree_with(key);
        Ok(bank)
    }

    /// Fills some fields of the bank that has these arrays, or else of the current one.
    pub fn upload_subset(&mut self, subset: &Key) -> Result {
        if !self.has_banks() && subset.fields() == FieldSet::range(0..subset.count()) {
            return self.upload(subset).map(drop);
        }
        let bank = self.find_or_current(Some(subset), subset.count()).map(|index| self.touch(index))?;
        bank.change(subset.fields(), |fields| fields.upload(subset.read(FieldSet::ALL)))?;
        bank.agree_with(subset);
        bank.charged = false;
        Ok(())
    }

    /// Brings some arrays up to date from the bank that has them, or else from the current one.
    pub fn download_subset(&mut self, subset: &Key) -> Result {
        let index = self.find_or_current(Some(subset), subset.count())?;
        self.peek(subset);
        self.see(index).download(*subset)
    }

    /// Brings the arrays of `key` up to date. If they have no bank, the current one becomes theirs.
    pub fn download(&mut self, key: &Key) -> Result {
        if self.find(key).is_none() {
            let index = self.find_or_current(None, key.count())?;
            self.banks[index].rekey(*key);
        }
        self.download_subset(key)
    }

    /// Brings the arrays of `key` up to date, if they have a bank.
    pub fn download_if_present(&mut self, key: &Key) -> Result {
        self.find(key).map_or(Ok(()), |_| self.download_subset(key))
    }

    /// Drops every other bank, if `key` has one. Nothing is written back.
    pub fn keep_only(&mut self, key: &Key) {
        if let Some(index) = self.find(key) {
            self.banks = vec![self.banks.swap_remove(index)];
        }
    }

    /// Tells each bank that the host and the library agree on how its array in `key` has changed.
    pub fn excuse(&mut self, key: &Key) {
        self.banks.iter_mut().for_each(|bank| bank.watch.note(key, key.shared_with(&bank.key)));
    }
}

fn has_fields(present: usize, needed: usize) -> Result {
    ensure!(needed <= present, "the call needs field {}, but the state has {present} fields", needed - 1);
    Ok(())
}
