//! Joins the host's two right-hand sides of a Maxwell stage.
//!
//! The host takes the Maxwell fields' rates and their matter, and then hands that matter to BSSN. Together those are
//! the rates of one system, whose stage can be fused.

use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::{CHI, CURVATURE, DRIVER, GEOMETRY, LAPSE};
use gridgraft_store::op::Output;
use gridgraft_store::{FieldId, Store, Version};
use parking_lot::Mutex;

/// The latest right-hand side, if it was Maxwell's.
static LATEST: Mutex<Option<Maxwell>> = Mutex::new(None);

struct Maxwell {
    /// The rates of the Maxwell fields.
    rates: Output,
    /// The fields that got their matter.
    matter: Vec<FieldId>,
    /// Those of [`Self::fields`], just after the call.
    versions: Vec<Version>,
}

impl Maxwell {
    fn fields(&self) -> impl Iterator<Item = FieldId> {
        let Output { state, sources, results, .. } = &self.rates;
        [state, sources, results, &self.matter].into_iter().flatten().copied()
    }

    fn is_unchanged(&self, store: &Store) -> bool {
        self.fields().map(|field| store.version(field)).eq(self.versions.iter().copied())
    }

    /// Whether `outputs` are BSSN's for this state and matter, and leave this call's fields alone.
    fn is_continued_by(&self, outputs: &[Output]) -> bool {
        let own = &self.rates;
        let next = &outputs[0];
        let map = &own.sources[Matter::Maxwell.sources()..];
        let is_same_state =
            (0..GEOMETRY).all(|field| own.state[field] == next.state[field] || !is_read_by_maxwell(field));
        let mut results = outputs.iter().flat_map(|output| &output.results);
        next.geometry == own.geometry
            && next.equations.dissipation == own.equations.dissipation
            && next.sources == [&self.matter, map].concat()
            && is_same_state
            && results.all(|&result| self.fields().all(|field| field != result))
            && next.state.iter().all(|field| !own.results.contains(field))
    }
}

/// χ, K, the metric, the lapse and the shift.
fn is_read_by_maxwell(field: usize) -> bool {
    (CHI..CURVATURE).contains(&field) || (LAPSE..DRIVER).contains(&field)
}

/// Notes a Maxwell right-hand side that has just been queued.
pub fn remember(store: &Store, rates: Output, matter: Vec<FieldId>) {
    let mut maxwell = Maxwell { rates, matter, versions: Vec::new() };
    maxwell.versions = maxwell.fields().map(|field| store.version(field)).collect();
    *LATEST.lock() = Some(maxwell);
}

/// Notes a right-hand side that neither is Maxwell's nor can follow it.
pub fn forget() {
    *LATEST.lock() = None;
}

/// The rates of the Maxwell fields, if the outputs of a BSSN right-hand side go on from them. The rates come first
/// among `outputs`.
pub fn take_predecessor(store: &Store, outputs: &[Output]) -> Option<Output> {
    let latest = LATEST.lock().take()?;
    (latest.is_continued_by(outputs) && latest.is_unchanged(store)).then_some(latest.rates)
}
