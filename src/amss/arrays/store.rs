//! The arrays and the queue of calls, and the moves of an array between the host and a back end.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::c_void;
use std::fmt::Display;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use gridgraft_engine::cpu::CPU;
use gridgraft_engine::grid::Shape;
use gridgraft_engine::memory::{Buffer, view};
use gridgraft_runtime::pages::{Access, Guarded};
use gridgraft_runtime::{Error, Result, error, profile};

use super::batch::batches;
use super::call::{Call, Operation};
use super::excerpt::Excerpt;
use super::fuse::fuse;
use super::rates::History;
use super::record::Outputs;
use super::run::run;
use super::table::{Id, State, Table};
use super::values::{Values, within};
use crate::amss::scan::{all_zero, refuse_nan};

/// So many calls run without waiting for a reader. That bounds the queue's memory.
const MOST_CALLS: usize = 1 << 13;

struct Watched {
    shape: Shape,
    names: Vec<&'static str>,
    state: Vec<Arc<Buffer>>,
}

/// All that the library knows of its arrays. A call that waits uses no array in the state `Hosts`.
#[derive(Default)]
pub struct Store {
    pub table: Table,
    pub values: Values,
    pub history: History,
    pub outputs: Outputs,
    pub excerpts: BTreeMap<Id, Excerpt>,
    queue: Vec<Call>,
    /// Calls from before those of the queue. Some are left here only after a failure.
    ready: VecDeque<Vec<Call>>,
    /// Arrays that the host has freed, and that calls may still use.
    freed: Vec<Id>,
    /// The latest state that each block's right-hand side has had since the last wait.
    watched: BTreeMap<Id, Watched>,
    /// The NaN that the next right-hand side reports.
    pub blown_up: Option<Error>,
}

impl Store {
    pub fn allocate(&mut self, range: &'static Guarded, bytes: usize) -> Result<*mut c_void> {
        let id = self.table.add(range, bytes)?;
        self.values.reset(id, self.table[id].len);
        Ok(self.table.pointer(id))
    }

    pub fn free(&mut self, array: *mut c_void) -> Result {
        let unknown =
            || error!("array is {array:p}, which is not from gridgraft_array_alloc, or has been freed");
        let id = self.table.at(array).ok_or_else(unknown)?;
        self.table.remove(id)?;
        self.history.busy.remove(&id);
        self.outputs.remove(&id);
        self.freed.push(id);
        if self.queue.is_empty() && self.ready.is_empty() {
            self.release();
        }
        Ok(())
    }

    fn release(&mut self) {
        for id in self.freed.drain(..) {
            self.values.reset(id, 0);
            self.values.trails.forget(id);
            self.table.vacate(id);
        }
    }

    /// Makes ready for more calls. If this fails, the call that asked must be refused.
    pub fn make_room(&mut self) -> Result {
        if self.queue.len() >= MOST_CALLS || !self.ready.is_empty() { self.flush() } else { Ok(()) }
    }

    /// Queues a call. Its inputs must not be the host's alone.
    pub fn push(&mut self, call: Call) -> Result {
        self.claim(call.writes())?;
        self.queue.push(call);
        Ok(())
    }

    /// Takes from the host some arrays that a back end is going to write.
    pub fn claim(&mut self, ids: &[Id]) -> Result {
        ids.iter().try_for_each(|&id| self.table.close(id).map(|()| self.table.renew(id)))
    }

    /// Gives a back end the values of those arrays that only the host has. They have one length.
    pub fn import(&mut self, ids: &[Id]) -> Result {
        let hosts = Vec::from_iter(ids.iter().copied().filter(|&id| self.table[id].state == State::Hosts));
        let filled =
            Vec::from_iter(hosts.iter().copied().filter(|&id| !all_zero(&[self.table.host_values(id)])));
        if !filled.is_empty() {
            self.values
                .import(&filled, &Vec::from_iter(filled.iter().map(|&id| self.table.host_values(id))))?;
        }
        // The pages give their memory back: most of these arrays are not touched again.
        hosts.into_iter().try_for_each(|id| {
            self.table.close(id)?;
            if self.values.is_zero(id) {
                self.table[id].state = State::Zero;
            }
            Ok(())
        })
    }

    /// Runs every call. On a GPU, that only starts them.
    pub fn flush(&mut self) -> Result {
        if !self.queue.is_empty() {
            let may_join = !self.values.has_overflowed;
            self.ready.extend(batches(fuse(mem::take(&mut self.queue)), self.table.count(), may_join));
        }
        while let Some(batch) = self.ready.pop_front() {
            if let Err(error) = self.run(&batch) {
                self.ready.push_front(batch);
                return Err(error);
            }
        }
        self.release();
        Ok(())
    }

    fn run(&mut self, batch: &[Call]) -> Result {
        if let Operation::Watch { .. } = batch[0].operation {
            return batch.iter().try_for_each(|call| self.watch(call));
        }
        if self.values.trails.are_due(&batch[0]) {
            // The states that are watched are among the leftovers.
            self.look_for_nan()?;
            self.values.drop_leftovers();
        }
        let marks = Vec::from_iter(batch.iter().map(|call| self.values.trail_of(call)));
        run(&mut self.values, batch)?;
        batch.iter().zip(marks).for_each(|(call, mark)| self.values.follow(call, mark));
        Ok(())
    }

    fn watch(&mut self, call: &Call) -> Result {
        if let Operation::Watch { block, shape, ref names } = call.operation {
            self.watched.insert(
                block,
                Watched { shape, names: names.clone(), state: self.values.share(call.reads())? },
            );
        }
        Ok(())
    }

    /// Runs every call, for a host that is about to see a result. It then learns of a NaN too.
    pub fn wait(&mut self) -> Result {
        self.flush().and_then(|()| self.look_for_nan())
    }

    fn look_for_nan(&mut self) -> Result {
        let watched = Vec::from_iter(mem::take(&mut self.watched).into_values());
        let space = |block: &Watched| block.state[0].array().space();
        for blocks in watched.chunk_by(|a, b| space(a) == space(b)) {
            let states = || blocks.iter().flat_map(|block| &block.state);
            let has_nan = self.values.attempt(self.values.holder(states().next()), |_, backend| {
                let buffers = states().map(|buffer| within(backend, buffer)).collect::<Result<Vec<_>>>()?;
                profile::apart("(search for a NaN)", 0, || backend.has_nan(&view(&buffers)))
            })?;
            for Watched { shape, names, state } in blocks.iter().filter(|_| has_nan) {
                let copies = state.iter().map(|buffer| within(&CPU, buffer)).collect::<Result<Vec<_>>>()?;
                let found = refuse_nan(
                    *shape,
                    &Vec::from_iter(names.iter().copied().zip(copies.iter().map(|copy| copy.array().host()))),
                );
                self.blown_up = self.blown_up.take().or(found.err());
            }
        }
        Ok(())
    }

    /// Opens an array's pages, because of something that the host has done.
    pub fn touch(&mut self, id: Id, access: Access, routine: impl Display) -> Result {
        if self.table[id].state.access() < access {
            profile::count(format_args!("host touches by {routine}"), 1);
            self.table[id].is_touched = true;
        }
        self.expose(id, access)
    }

    /// The same for each array at these offsets, because of the present symbol.
    pub fn touch_all(&mut self, offsets: Range<usize>, access: Access) -> Result {
        let mut next = self.table.first_in(offsets.clone());
        while let Some(id) = next {
            self.touch(id, access, profile::symbol())?;
            next = self.table.first_in(self.table[id].pages.end..offsets.end);
        }
        Ok(())
    }

    /// Gives the host at least this access to an array, with its values.
    fn expose(&mut self, id: Id, access: Access) -> Result {
        if self.table[id].state.access() >= access {
            return Ok(());
        }
        let state = if access == Access::Write { State::Hosts } else { State::Both };
        self.values.is_rescuing = true;
        let opened = self.wait().and_then(|()| match self.table[id].state {
            State::Ours => {
                profile::count("waits", 1);
                self.table.open_with(id, state, |pages| self.values.export(id, pages))
            }
            _ => self.table.open(id, state),
        });
        self.values.is_rescuing = false;
        if opened.is_ok() && state == State::Hosts {
            self.values.reset(id, self.table[id].len);
            self.table.renew(id);
        }
        opened
    }

    /// Leaves no value in a back end.
    pub fn give_all_to_host(&mut self) -> Result {
        self.wait()?;
        (0..self.table.count()).try_for_each(|id| match self.table[id].state {
            State::Zero => Ok(()),
            _ => self.expose(id, Access::Write),
        })
    }
}
