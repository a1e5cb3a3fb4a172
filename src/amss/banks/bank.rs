//! One state on the back end, and what the host's arrays lack of it.

use std::sync::Arc;

use gridgraft_engine::grid::Fields;
use gridgraft_runtime::Result;

use super::check::Watch;
use super::key::{FieldSet, Key};

/// One state, which stands for the arrays of its key.
pub struct Bank {
    pub key: Key,
    /// Shared with a step that started here, and with constraints that are yet to be computed.
    pub fields: Arc<Fields>,
    /// The fields that have changed since they last equalled their host arrays.
    stale: FieldSet,
    /// When it was last written, or used by its key. The oldest bank is evicted.
    pub used: u64,
    /// The same, but downloads count too. The youngest bank is the current one.
    pub seen: u64,
    /// Whether its Maxwell fields are known not to be zero, so that nobody need look again.
    pub charged: bool,
    pub watch: Watch,
}

impl Bank {
    /// A bank that the host's arrays have nothing of.
    pub fn new(key: Key, fields: Fields) -> Self {
        let (fields, watch) = (Arc::new(fields), Watch::default());
        Self { key, fields, stale: FieldSet::ALL, used: 0, seen: 0, charged: false, watch }
    }

    /// Runs `write`, which changes the fields in `changed`. Whoever shares them keeps the old values.
    pub fn change(&mut self, changed: FieldSet, write: impl FnOnce(&mut Fields) -> Result) -> Result {
        if self.is_shared() {
            self.fields = Arc::new(self.fields.try_clone()?);
        }
        write(Arc::get_mut(&mut self.fields).expect("the fields are not shared"))?;
        self.stale = self.stale.with(changed);
        Ok(())
    }

    /// Whether anything else holds its fields.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.fields) > 1
    }

    /// Runs `write`, which fills the first `count` fields and reads none of them.
    ///
    /// Shared fields give way to `fresh` ones.
    pub fn overwrite(
        &mut self,
        count: usize,
        fresh: impl FnOnce() -> Result<Fields>,
        write: impl FnOnce(&mut Fields) -> Result,
    ) -> Result {
        if count < self.fields.count() || !self.is_shared() {
            return self.change(FieldSet::range(0..count), write);
        }
        let mut fresh = fresh()?;
        write(&mut fresh)?;
        (self.fields, self.stale) = (Arc::new(fresh), FieldSet::ALL);
        Ok(())
    }

    /// Notes that the arrays of `key` now equal their fields. That counts only for the bank's own.
    pub fn agree_with(&mut self, key: &Key) {
        let own = key.shared_with(&self.key);
        self.stale = self.stale.without(own);
        self.watch.note(key, own);
    }

    /// Fills the arrays of `key`, but for those of the bank's own that are up to date.
    pub fn download(&mut self, mut key: Key) -> Result {
        let current = key.shared_with(&self.key).without(self.stale);
        self.fields.download(key.write(FieldSet::ALL.without(current)))?;
        self.agree_with(&key);
        Ok(())
    }

    /// Lets the bank stand for other arrays.
    pub fn rekey(&mut self, key: Key) {
        (self.key, self.stale, self.watch) = (key, FieldSet::ALL, Watch::default());
    }
}
