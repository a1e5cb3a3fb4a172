//! Follows each block through its Runge-Kutta step, to tell when a state must be searched for a NaN.
//!
//! AMSS-NCKU's right-hand side returns 1 for such a state, and the host then stops before it writes anything. For a
//! small block on the CPU, ours does so at the very same call. A search at every stage would drain a GPU's queue, and
//! would read a large block from memory once more. There a level's step is searched once, at its last right-hand side.
//! A NaN stays one from stage to stage. Before that, values reach the host only after a search of their own, which
//! fails the call that asked for them.

use std::collections::BTreeMap;
use std::mem;

use gridgraft_kernels::pointwise::RungeKutta;
use gridgraft_runtime::Result;
use gridgraft_store::{FieldId, Op, Store};
use parking_lot::Mutex;

/// The points of the least block that the CPU searches once a step.
pub const SEARCHED_LATE_FROM: usize = 1 << 16;

/// The number of the last Runge-Kutta stage, counted from 0.
const LAST_STAGE: u8 = 3;

static STEPS: Mutex<Steps> = Mutex::new(Steps {
    progress: BTreeMap::new(),
    latest: None,
    stages: 0,
    is_irregular: false,
    has_drained_gpu: false,
});

/// How far a block is in its step.
#[derive(Clone, Copy)]
struct Progress {
    /// The stage that comes next.
    stage: u8,
    /// When it got there, counted in stages of all blocks.
    since: u64,
}

/// A right-hand side that no update has followed yet.
struct Latest {
    block: FieldId,
    /// The stage that it should be, if the block has been seen to take one before.
    expected: Option<u8>,
}

struct Steps {
    /// The blocks whose latest right-hand side has been followed by an update.
    progress: BTreeMap<FieldId, Progress>,
    latest: Option<Latest>,
    /// The stages of all blocks so far.
    stages: u64,
    /// Whether the host has been seen not to take RK4's steps.
    is_irregular: bool,
    /// Whether the search at a step's last stage has drained the GPU. That stage then starts as soon as it is whole.
    has_drained_gpu: bool,
}

/// Notes a block's right-hand side. Says whether, if it is a stage's, another of the same step is sure to follow.
pub fn begin_rates(store: &Store, block: FieldId) -> bool {
    let mut steps = STEPS.lock();
    let own = steps.progress.remove(&block);
    steps.latest = Some(Latest { block, expected: own.map(|own| own.stage) });
    steps.has_drained_gpu = false;
    let Some(own) = own else {
        steps.progress.retain(|&other, _| store.is_live(other));
        return false;
    };
    // A level's blocks take each stage in one order.
    let comes_later = |(&block, other): (&FieldId, &Progress)| {
        other.stage == LAST_STAGE && other.since > own.since && store.is_live(block)
    };
    !steps.is_irregular && (own.stage < LAST_STAGE || steps.progress.iter().any(comes_later))
}

/// Whether a block's next right-hand side continues a step.
pub fn is_within_step(block: FieldId) -> bool {
    STEPS.lock().progress.get(&block).is_some_and(|progress| progress.stage > 0)
}

/// Searches the watched states now, and fails if one holds a NaN.
pub fn search_now(store: &mut Store) -> Result {
    let mut steps = STEPS.lock();
    let is_last_stage = steps.latest.as_ref().is_some_and(|latest| latest.expected == Some(LAST_STAGE));
    steps.has_drained_gpu = store.has_gpu() && is_last_stage;
    // The last stages of the level's other blocks keep the GPU busy while the host queues this one's.
    if steps.has_drained_gpu { store.refuse_blow_up_and_flush() } else { store.refuse_blow_up() }
}

/// Queues one of the calls that follow a right-hand side.
#[inline]
pub fn push(store: &mut Store, op: Op) -> Result {
    let mut starts_now = false;
    match op {
        Op::Update { rule, .. } => STEPS.lock().note_update(rule),
        // The floor ends a stage.
        Op::ClampBelow { .. } => starts_now = mem::take(&mut STEPS.lock().has_drained_gpu),
        _ => {}
    }
    store.push(op)?;
    if starts_now { store.flush() } else { Ok(()) }
}

impl Steps {
    /// Notes an update. The first after a right-hand side shows which stage that was.
    fn note_update(&mut self, rule: RungeKutta) {
        let Some(Latest { block, expected }) = self.latest.take() else { return };
        let stage = if rule.first {
            Some(0)
        } else if rule.last {
            Some(LAST_STAGE)
        } else {
            // The two middle stages can be told apart only by what came before.
            expected.filter(|stage| (1..LAST_STAGE).contains(stage))
        };
        self.is_irregular |= expected.is_some() && expected != stage;
        if let Some(stage) = stage {
            self.stages += 1;
            self.progress
                .insert(block, Progress { stage: (stage + 1) % (LAST_STAGE + 1), since: self.stages });
        }
    }
}
