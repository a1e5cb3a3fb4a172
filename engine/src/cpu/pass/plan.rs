//! Gives each of a pass's values a row of scratch. Rows are used again, so that all of them stay in the nearest cache.

use std::collections::BTreeMap;
use std::sync::Arc;

use gridgraft_kernels::pass::{Origin, Pass, Slot};
use gridgraft_runtime::{Result, error};
use gridgraft_simd::operators::{Routine, routine};
use parking_lot::Mutex;

/// Where a value is, for the points that are being worked on.
#[derive(Clone, Copy)]
pub enum Place {
    /// In the array of the pass's read of this number, or in a copy of that.
    Read(usize),
    /// In the row of this number.
    Row(usize),
}

pub struct Step {
    pub routine: Routine,
    pub arguments: Vec<Place>,
    /// The row of each result.
    pub results: Vec<usize>,
}

pub struct Plan {
    /// What fills each of the first rows, which never change.
    pub uniform: Vec<Origin>,
    pub row_count: usize,
    pub steps: Vec<Step>,
    pub outputs: Vec<Place>,
}

impl Plan {
    /// The plan of a pass, which is made at its first use.
    pub fn of(pass: &Pass) -> Result<Arc<Self>> {
        static KNOWN: Mutex<BTreeMap<String, Arc<Plan>>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock();
        if !known.contains_key(&pass.name) {
            known.insert(pass.name.clone(), Arc::new(Self::new(pass)?));
        }
        Ok(known[&pass.name].clone())
    }

    fn new(pass: &Pass) -> Result<Self> {
        let (mut reads, mut uniform) = (0.., Vec::new());
        let mut places = Vec::from_iter(pass.origins.iter().map(|&origin| match origin {
            Origin::Read(..) => reads.next().map(Place::Read),
            Origin::Result => None,
            Origin::Constant(_) | Origin::Literal(_) => {
                uniform.push(origin);
                Some(Place::Row(uniform.len() - 1))
            }
        }));
        let place_of =
            |places: &[Option<Place>], slot: &Slot| places[slot.0].expect("a value is made before its use");

        let mut row_count = uniform.len();
        let mut free = Vec::new();
        let mut taken: Vec<(Slot, usize)> = Vec::new();
        let mut steps = Vec::new();
        for (number, call) in pass.calls.iter().enumerate() {
            let is_needed = |slot: &Slot| {
                pass.outputs.contains(slot)
                    || pass.calls[number..].iter().any(|later| later.arguments.contains(slot))
            };
            free.extend(taken.extract_if(.., |(slot, _)| !is_needed(slot)).map(|(_, row)| row));
            let mut results = Vec::new();
            for &slot in &call.results {
                let row = free.pop().unwrap_or(row_count);
                row_count = row_count.max(row + 1);
                places[slot.0] = Some(Place::Row(row));
                taken.push((slot, row));
                results.push(row);
            }
            let lacking = || error!("this build has no CPU code for {}", call.operator.name());
            let arguments = call.arguments.iter().map(|slot| place_of(&places, slot)).collect();
            steps.push(Step { routine: routine(call.operator).ok_or_else(lacking)?, arguments, results });
        }
        let outputs = pass.outputs.iter().map(|slot| place_of(&places, slot)).collect();
        Ok(Self { uniform, row_count, steps, outputs })
    }
}
