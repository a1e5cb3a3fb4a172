//! Random sequences of calls, against a plain model of the banks.

use std::ffi::c_int;
use std::{ptr, thread};

use gridgraft::amss::symbols::resident::banks::*;
use gridgraft::amss::symbols::resident::ghosts::*;
use gridgraft::amss::symbols::resident::levels::bssn_cuda_prepare_inter_time_level;
use gridgraft::amss::symbols::resident::step::bssn_cuda_download_constraint_outputs;
use proptest::prelude::*;

use crate::common::*;

const KEYS: usize = 8;
const FIELDS: usize = 24;
const EX: [c_int; 3] = [3, 2, 2];

type Arrays = Vec<Vec<f64>>;

/// A call. Keys are numbers, and `None` is the current bank.
#[derive(Clone, Copy, Debug)]
enum Call {
    Upload(usize),
    Download(usize),
    DownloadIfPresent(usize),
    UploadField(usize, usize),
    DownloadField(usize, usize),
    Pack(Option<usize>),
    Unpack(Option<usize>),
    Average(usize, usize, usize),
    /// A stage of length zero, which copies one bank to another.
    Step(usize, usize),
    KeepOnly(usize),
    Release,
    HostWrites(usize, usize),
}

fn calls() -> impl Strategy<Value = Vec<Call>> {
    let call = (0..40, 0..KEYS, 0..KEYS, 0..KEYS, 0..FIELDS).prop_map(|(kind, a, b, c, field)| match kind {
        0..3 => Call::Upload(a),
        3..6 => Call::Download(a),
        6..9 => Call::DownloadIfPresent(a),
        9..12 => Call::UploadField(a, field),
        12..15 => Call::DownloadField(a, field),
        15..20 => Call::Pack((b > 2).then_some(a)),
        20..27 => Call::Unpack((b > 2).then_some(a)),
        27..30 => Call::Average(a, b, c),
        30..34 => Call::Step(a, b),
        34 => Call::KeepOnly(a),
        35 if b < 2 => Call::Release,
        _ => Call::HostWrites(a, field),
    });
    prop::collection::vec(call, 1..60)
}

struct Bank {
    key: usize,
    values: Arrays,
    stale: [bool; FIELDS],
}

struct Model {
    host: Vec<Arrays>,
    /// Oldest first.
    banks: Vec<Bank>,
    current: Option<usize>,
}

impl Model {
    fn find(&mut self, key: usize) -> Option<&mut Bank> {
        self.banks.iter_mut().find(|bank| bank.key == key)
    }

    fn write_back(&mut self, key: usize, fields: impl Iterator<Item = usize>) {
        let bank = self.banks.iter_mut().find(|bank| bank.key == key).unwrap();
        for field in fields {
            if std::mem::take(&mut bank.stale[field]) {
                self.host[key][field].clone_from(&bank.values[field]);
            }
        }
    }

    /// Makes the bank of `key` the youngest and the current one.
    fn touch(&mut self, key: usize) -> &mut Bank {
        let bank = match self.banks.iter().position(|bank| bank.key == key) {
            Some(index) => self.banks.remove(index),
            None => Bank { key, values: self.host[key].clone(), stale: [false; FIELDS] },
        };
        if self.banks.len() == 6 {
            self.write_back(self.banks[0].key, 0..FIELDS);
            self.banks.remove(0);
        }
        self.current = Some(key);
        self.banks.push(bank);
        self.banks.last_mut().unwrap()
    }

    fn set(&mut self, key: usize, values: Arrays, stale: bool) {
        *self.touch(key) = Bank { key, values, stale: [stale; FIELDS] };
    }

    /// Gives `None` if the call is refused. `buffer` has the first point of each field.
    fn apply(&mut self, call: Call, buffer: &mut [f64]) -> Option<()> {
        let key_or_current = |model: &mut Self, key| model.find(key).map(|_| key).or(model.current);
        match call {
            Call::Upload(key) => self.set(key, self.host[key].clone(), false),
            Call::Download(key) if self.find(key).is_none() => {
                let bank = self.find(self.current?)?;
                (bank.key, bank.stale) = (key, [true; FIELDS]);
                self.apply(call, buffer)?;
            }
            Call::DownloadIfPresent(key) | Call::KeepOnly(key) if self.find(key).is_none() => {}
            Call::Download(key) | Call::DownloadIfPresent(key) => {
                self.current = Some(key);
                self.write_back(key, 0..FIELDS);
            }
            Call::UploadField(key, field) => {
                let (target, values) = (key_or_current(self, key)?, self.host[key][field].clone());
                let bank = self.touch(target);
                (bank.values[field], bank.stale[field]) = (values, target != key);
            }
            Call::DownloadField(key, field) => {
                let source = key_or_current(self, key)?;
                self.current = Some(source);
                if source == key {
                    self.write_back(key, field..field + 1);
                } else {
                    self.host[key][field] = self.find(source)?.values[field].clone();
                }
            }
            Call::Pack(key) => {
                let bank = if let Some(key) = key { self.touch(key) } else { self.find(self.current?)? };
                buffer.iter_mut().zip(&bank.values).for_each(|(value, field)| *value = field[0]);
            }
            Call::Unpack(key) => {
                let bank = self.touch(key.or(self.current)?);
                bank.values.iter_mut().zip(buffer).for_each(|(field, value)| field[0] = *value);
                bank.stale = [true; FIELDS];
            }
            Call::Average(a, b, target) => {
                let (mut sum, other) = (self.touch(a).values.clone(), &self.touch(b).values);
                sum.iter_mut()
                    .flatten()
                    .zip(other.iter().flatten())
                    .for_each(|(a, b)| *a = 0.5 * *a + 0.5 * b);
                self.set(target, sum, true);
            }
            Call::Step(input, output) => {
                let values = self.touch(input).values.clone();
                self.set(output, values, true);
            }
            Call::KeepOnly(key) => {
                self.banks.retain(|bank| bank.key == key);
                self.current = Some(key);
            }
            Call::Release => (self.banks, self.current) = (Vec::new(), None),
            Call::HostWrites(key, field) => self.host[key][field][1] = buffer[0],
        }
        Some(())
    }
}

/// As [`Model::apply`], through the library.
fn apply(block: &Block, states: &mut [State], call: Call, buffer: &mut [f64]) -> c_int {
    let (tag, ex, count, values) = (block.tag, block.ex(), FIELDS as c_int, buffer.as_mut_ptr());
    let key = |key: usize| states[key].key();
    let optional = |number: Option<usize>| number.map_or(ptr::null(), key);
    let (pack, unpack) = (
        bssn_cuda_pack_state_batch_to_host_buffer_for_host_views,
        bssn_cuda_unpack_state_batch_from_host_buffer_for_host_views,
    );
    unsafe {
        match call {
            Call::Upload(k) => block.upload(&states[k]),
            Call::Download(k) => bssn_cuda_download_resident_state(tag, ex, key(k)),
            Call::DownloadIfPresent(k) => bssn_cuda_download_resident_state_if_present(tag, ex, key(k)),
            Call::UploadField(k, f) => {
                bssn_cuda_upload_state_subset(tag, ex, 1, &(f as c_int), key(k).add(f))
            }
            Call::DownloadField(k, f) => {
                bssn_cuda_download_state_subset(tag, ex, 1, &(f as c_int), key(k).add(f))
            }
            Call::Pack(k) => pack(tag, optional(k), count, values, ex, 0, 0, 0, 1, 1, 1),
            Call::Unpack(k) => unpack(tag, optional(k), count, values, ex, 0, 0, 0, 1, 1, 1),
            Call::Average(a, b, c) => {
                bssn_cuda_prepare_inter_time_level(tag, ex, count, key(a), key(b), ptr::null(), key(c), 2, 0)
            }
            Call::Step(a, b) => {
                block.step(Step { dt: 0.0, enforce: 0, co: 0, ..STEP }, &states[a], &states[b])
            }
            Call::KeepOnly(k) => bssn_cuda_keep_only_resident_state_count(tag, ex, key(k), count),
            Call::Release => {
                bssn_cuda_release_step_ctx(tag);
                0
            }
            Call::HostWrites(k, f) => {
                states[k].arrays[f][1] = buffer[0];
                0
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_sequence_of_calls_follows_the_model(calls in calls()) {
        let block = Block::new(EX);
        let mut states: Vec<_> = (0..KEYS).map(|key| block.state(FIELDS, key)).collect();
        let host = states.iter().map(|state| state.arrays.clone()).collect();
        let mut model = Model { host, banks: Vec::new(), current: None };
        for (n, call) in calls.into_iter().chain((0..KEYS).map(Call::DownloadIfPresent)).enumerate() {
            let (mut buffer, mut expected) = (noise(n, FIELDS), noise(n, FIELDS));
            let accepted = apply(&block, &mut states, call, &mut buffer) == 0;
            prop_assert_eq!(accepted, model.apply(call, &mut expected).is_some(), "call {}: {}", n, last_error());
            prop_assert_eq!(buffer, expected);
            prop_assert!(states.iter().map(|state| &state.arrays).eq(&model.host), "after call {n}, {call:?}");
            prop_assert_eq!(bssn_cuda_has_resident_state(block.tag) == 1, !model.banks.is_empty());
        }
    }
}

#[test]
fn a_call_on_the_first_fields_of_a_new_key_loses_nothing() {
    let block = Block::new(EX);
    let mut state = block.state(FIELDS, 0);
    let unpack = bssn_cuda_unpack_state_batch_from_host_buffer_for_host_views;
    ok(unsafe { unpack(block.tag, state.key(), 2, [1.0, 2.0].as_mut_ptr(), block.ex(), 0, 0, 0, 1, 1, 1) });
    ok(block.poke(&state, 20, [0, 0, 0], 3.0));
    let arrays = block.download(&mut state);
    assert_eq!([arrays[0][0], arrays[1][0], arrays[20][0]], [1.0, 2.0, 3.0]);
}

#[test]
fn only_an_upload_or_stage_0_may_change_the_shape() {
    let (small, mut large) = (Block::new(EX), Block::new([4, 3, 2]));
    large.tag = small.tag;
    let (old, new, next) = (small.state(FIELDS, 0), large.state(FIELDS, 1), large.state(FIELDS, 2));
    ok(small.poke(&old, 0, [0, 0, 0], 1.0));
    refused(large.poke(&new, 0, [0, 0, 0], 1.0), "names a block of 3x2x2");
    refused(large.step(Step { stage: 1, ..STEP }, &new, &next), "names a block of 3x2x2");
    ok(large.step(STEP, &new, &next));
    ok(small.upload(&old));
    assert_eq!(old.arrays, small.state(FIELDS, 0).arrays, "a dropped bank is not written back");
}

/// Four stages, with a change to the first bank after the first of them if `disturb`.
fn whole_step(block: &Block, step: Step, disturb: bool) -> (Arrays, Arrays) {
    let (now, a, mut b) = (block.state(FIELDS, 0), block.filled(FIELDS, 0.0), block.filled(FIELDS, 0.0));
    ok(block.step(Step { co: 0, ..step }, &now, &a));
    if disturb {
        ok(block.poke(&now, 1, [3, 3, 3], 0.5));
    }
    for (stage, (from, to)) in (1..).zip([(&a, &b), (&b, &a), (&a, &b)]) {
        ok(block.step(Step { stage, ..step }, from, to));
    }
    refused(block.step(Step { stage: 1, ..step }, &a, &b), "no stage 0");
    (block.download(&mut b).to_vec(), block.constraints())
}

#[test]
fn a_step_and_its_constraints_keep_the_state_that_they_started_from() {
    let run = |step, disturb| whole_step(&Block::new([7, 6, 8]), step, disturb);
    let plain = run(STEP, false);
    assert!(plain.0.iter().chain(&plain.1).flatten().all(|x| x.is_finite() && *x != UNTOUCHED));
    assert!(run(STEP, true) == plain);
    assert!(run(Step { resident: 0, ..STEP }, false) == plain);
}

#[test]
fn threads_step_their_own_blocks_and_get_their_own_constraints() {
    let run = |n: c_int| whole_step(&Block::new([5 + n, 6, 7]), STEP, false);
    let together: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..4).map(|n| scope.spawn(move || run(n))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(together == (0..4).map(run).collect::<Vec<_>>());
}

#[test]
fn alone_a_thread_with_no_constraints_gets_those_of_the_process() {
    alone(&[], || {
        let (block, other) = (Block::new([5, 6, 7]), Block::new([7, 6, 5]));
        let outputs = block.filled(7, UNTOUCHED);
        let download =
            |block: &Block| unsafe { bssn_cuda_download_constraint_outputs(block.ex(), outputs.key()) };
        refused(download(&block), "no call has had co = 0");
        let theirs = thread::spawn(|| whole_step(&Block::new([5, 6, 7]), STEP, false).1).join().unwrap();
        refused(download(&other), "had 5x6x7");
        assert!(block.constraints() == theirs);
    });
}
