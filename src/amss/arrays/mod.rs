//! Arrays that the library owns, and the calls on them that wait.
//!
//! At any point, the host sees what it would have seen with plain arrays. `table` knows what the host may
//! touch now, and `values` what each array holds once the calls before have run. `store` keeps the two in step.

mod batch;
mod call;
mod excerpt;
mod fuse;
mod operand;
mod rates;
mod record;
mod replay;
mod run;
mod store;
mod table;
mod transfer;
mod values;

use std::cell::RefCell;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, Once, PoisonError};

use gridgraft_runtime::pages::{self, Access, Keeper, Routine};
use gridgraft_runtime::{Result, entry, fork, threads};

pub use self::call::{Formula, Operation, Radiation};
pub use self::excerpt::value_in_backend;
pub use self::operand::{HostArray, is_held, read};
pub use self::rates::record_rates;
pub use self::record::{record, record_output};
use self::store::Store;
pub use self::transfer::{End, Move, transfer};

/// This kind of lock can be released in a forked child.
static STORE: LazyLock<Mutex<Store>> = LazyLock::new(Mutex::default);

/// Whoever holds this must not touch the host's memory unless it has exposed it, nor call the host.
fn store() -> MutexGuard<'static, Store> {
    STORE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A new array of zeros.
pub fn allocate(bytes: usize) -> Result<*mut c_void> {
    static FORKS: Once = Once::new();
    FORKS.call_once(|| {
        // SAFETY: the library is never unloaded.
        _ = unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork)) }
    });
    let mut store = store();
    store.allocate(pages::reserve(&Pages)?, bytes)
}

/// Ends an array. Work that is pending on it still runs.
pub fn free(array: *mut c_void) -> Result {
    store().free(array)
}

struct Pages;

impl Keeper for Pages {
    fn expose(&self, offsets: Range<usize>, access: Access) -> Result {
        store().touch_all(offsets, access)
    }

    fn fault(&self, offset: usize, routine: &Routine) -> bool {
        // The lock comes first, so that a fork does not find this thread inside a call.
        let mut store = store();
        let Some(id) = store.table.first_in(offset..offset + 1) else { return false };
        // A write to closed pages faults twice. That saves asking the processor which it was.
        let access =
            if store.table[id].state.access() == Access::None { Access::Read } else { Access::Write };
        entry("(host touches)", || store.touch(id, access, routine)) == 0
    }
}

thread_local!(static FORKING: RefCell<Option<MutexGuard<'static, Store>>> = const { RefCell::new(None) });

/// A child cannot reach its parent's GPU, so what is there comes back first.
extern "C" fn before_fork() {
    if fork::is_in_call() {
        return;
    }
    super::start::finish();
    let mut locked = store();
    if locked.values.has_gpu() {
        let store = &mut *locked;
        entry("fork", || threads::aside(|| store.give_all_to_host()));
    }
    FORKING.set(Some(locked));
}

extern "C" fn after_fork() {
    _ = FORKING.try_with(RefCell::take);
}
