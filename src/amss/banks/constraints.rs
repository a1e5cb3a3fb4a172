//! The constraints of the latest call that asked for them. They are computed when they are downloaded.

use std::cell::RefCell;
use std::sync::Arc;

use gridgraft_engine::bssn::{self, Diagnostic, Problem};
use gridgraft_engine::grid::Fields;
use gridgraft_runtime::{Result, ensure, error};
use parking_lot::Mutex;

use super::copy_of;
use super::key::{FieldSet, Key};

/// All that the constraints depend on.
pub struct Inputs {
    pub problem: Problem,
    pub state: Arc<Fields>,
    pub sources: Option<Arc<Fields>>,
}

static OF_PROCESS: Mutex<Option<Arc<Inputs>>> = Mutex::new(None);
// A thread's entry ends with the thread.
thread_local!(static OF_THREAD: RefCell<Option<Arc<Inputs>>> = const { RefCell::new(None) });

impl Inputs {
    /// Makes these the latest of this thread and of the process.
    pub fn remember(self) {
        let inputs = Arc::new(self);
        let _old = OF_PROCESS.lock().replace(inputs.clone());
        _ = OF_THREAD.try_with(|latest| latest.replace(Some(inputs)));
    }

    fn download(&self, mut outputs: Key) -> Result {
        let Self { problem, state, sources } = self;
        let constraints = bssn::diagnose(problem, Diagnostic::Constraints, state, sources.as_deref())?;
        constraints.download(outputs.write(FieldSet::ALL))
    }
}

/// Lets go of `state`, for a call that is about to change it and to remember constraints of its own.
pub fn forget(state: &Arc<Fields>) {
    let holds_it = |inputs: &mut Arc<Inputs>| Arc::ptr_eq(&inputs.state, state);
    _ = OF_THREAD.try_with(|latest| latest.borrow_mut().take_if(holds_it));
    let _old = OF_PROCESS.lock().take_if(holds_it);
}

/// Fills `outputs` with the latest constraints of this thread, or else of the process.
pub fn download_constraints(outputs: Key) -> Result {
    let latest = match OF_THREAD.try_with(|latest| latest.borrow().clone()) {
        Ok(Some(inputs)) => Some(inputs),
        _ => OF_PROCESS.lock().clone(),
    };
    let inputs = latest.ok_or_else(|| error!("there are no constraints: no call has had co = 0"))?;
    let (asked, kept) = (outputs.shape(), inputs.problem.grid.shape);
    ensure!(asked == kept, "ex is {asked}, but the latest call with co = 0 had {kept}");
    inputs.download(outputs)
}

/// Fills `outputs` with the constraints of a state on the host, which become the latest.
pub fn compute_constraints(problem: Problem, state: &Key, outputs: Key) -> Result {
    let inputs = Inputs { problem, state: Arc::new(copy_of(state)?), sources: None };
    inputs.download(outputs)?;
    inputs.remember();
    Ok(())
}
