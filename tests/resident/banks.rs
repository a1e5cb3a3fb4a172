//! The life of banks, steps and constraints.

use std::ffi::c_int;
use std::thread;

use gridgraft::amss::symbols::resident::banks::*;
use gridgraft::amss::symbols::resident::ghosts::*;
use gridgraft::amss::symbols::resident::step::bssn_cuda_download_constraint_outputs;

use crate::common::*;

const FIELDS: usize = 24;
const EX: [c_int; 3] = [3, 2, 2];

type Arrays = Vec<Vec<f64>>;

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

#[test]
fn alone_a_thread_gets_the_latest_constraints_and_not_its_own_old_ones() {
    alone(&[], || {
        let block = Block::new([5, 6, 7]);
        let ask = |tag: usize, seed| {
            let mut block = std::mem::ManuallyDrop::new(Block::new([5, 6, 7]));
            block.tag = std::ptr::without_provenance_mut(tag);
            block.stepped(Step { co: 0, ..STEP }, &block.state(FIELDS, seed));
        };
        let elsewhere = |tag, seed| {
            let work = move || {
                ask(tag, seed);
                Block::new([5, 6, 7]).constraints()
            };
            thread::spawn(work).join().unwrap()
        };
        // Another thread steps the same block before this one has fetched its own.
        ask(block.tag.addr(), 0);
        let latest = elsewhere(block.tag.addr(), 1);
        assert!(block.constraints() == latest);
        // It has nothing left to fetch, and another thread steps another block.
        let later = elsewhere(usize::MAX, 2);
        assert!(later != latest && block.constraints() == later);
    });
}

#[test]
fn downloaded_constraints_reach_a_bank_of_their_arrays() {
    let (block, mut packed) = (Block::new([5, 6, 7]), [0.0; 7]);
    let outputs = block.filled(7, UNTOUCHED);
    ok(block.upload(&outputs));
    block.stepped(Step { co: 0, ..STEP }, &block.state(FIELDS, 0));
    ok(unsafe { bssn_cuda_download_constraint_outputs(block.ex(), outputs.key()) });
    let pack = bssn_cuda_pack_state_batch_to_host_buffer_for_host_views;
    ok(unsafe { pack(block.tag, outputs.key(), 7, packed.as_mut_ptr(), block.ex(), 2, 3, 3, 1, 1, 1) });
    assert!(packed.iter().eq(outputs.arrays.iter().map(|array| &array[block.index([2, 3, 3])])));
    assert!(!packed.contains(&UNTOUCHED));
}

#[test]
fn a_dump_into_scratch_arrays_leaves_the_run_alone() {
    let block = Block::new([5, 6, 7]);
    let (now, mut next, scratch) =
        (block.state(FIELDS, 0), block.filled(FIELDS, 0.0), block.filled(FIELDS, 0.0));
    ok(block.step(STEP, &now, &next));
    ok(unsafe { bssn_cuda_download_resident_state(block.tag, block.ex(), scratch.key()) });
    let expected = Block::new([5, 6, 7]).stepped(STEP, &block.state(FIELDS, 0));
    assert!(scratch.arrays == expected && block.download(&mut next) == expected);
}

#[test]
fn a_stage_out_of_order_is_refused_and_the_step_goes_on() {
    let block = Block::new([7, 6, 8]);
    let (now, a, mut b) = (block.state(FIELDS, 0), block.filled(FIELDS, 0.0), block.filled(FIELDS, 0.0));
    for (stage, (from, to)) in (0..).zip([(&now, &a), (&a, &b), (&b, &a), (&a, &b)]) {
        for wrong in (1..4).filter(|&wrong| stage > 0 && wrong != stage) {
            refused(block.step(Step { stage: wrong, ..STEP }, from, to), &format!("stage {stage} is next"));
        }
        ok(block.step(Step { stage, ..STEP }, from, to));
    }
    assert!(block.download(&mut b) == whole_step(&Block::new([7, 6, 8]), STEP, false).0);
}
