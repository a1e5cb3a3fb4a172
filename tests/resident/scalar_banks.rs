//! The symbols for the banks of a state with a scalar field. They take 26 fields, and no count.

use std::ffi::c_int;

use gridgraft::amss::symbols::resident::banks::*;
use gridgraft::amss::symbols::resident::ghosts::bssn_cuda_pack_state_batch_to_host_buffer;

use crate::common::*;

const FIELDS: usize = 26;
const EX: [c_int; 3] = [4, 3, 2];

/// Puts a number of its own at the first point of each field of a bank. Gives what the bank then holds.
fn mark(block: &Block, state: &State) -> Vec<Vec<f64>> {
    let mut expected = state.arrays.clone();
    for (field, array) in (0..).zip(&mut expected) {
        array[0] = f64::from(field);
        ok(block.poke(state, field, [0; 3], array[0]));
    }
    expected
}

#[test]
fn an_upload_replaces_all_26_fields() {
    let (block, [nx, ny, nz]) = (Block::new(EX), EX);
    let (state, mut bank) = (block.state(FIELDS, 0), vec![UNTOUCHED; FIELDS * block.points()]);
    let expected = state.arrays.concat();
    mark(&block, &state);
    ok(unsafe { bssn_escalar_cuda_upload_resident_state(block.tag, block.ex(), state.key()) });
    let pack = bssn_cuda_pack_state_batch_to_host_buffer;
    ok(unsafe { pack(block.tag, state.count(), bank.as_mut_ptr(), block.ex(), 0, 0, 0, nx, ny, nz) });
    assert_eq!(bank, expected);
}

#[test]
fn a_download_brings_all_26_fields_up_to_date() {
    let block = Block::new(EX);
    let (state, other) = (block.state(FIELDS, 0), block.state(FIELDS, 1));
    let expected = mark(&block, &state);
    ok(block.upload(&other));
    ok(unsafe { bssn_escalar_cuda_download_resident_state(block.tag, block.ex(), state.key()) });
    assert_eq!(state.arrays, expected);
}

#[test]
fn keeping_one_bank_drops_the_others_and_writes_nothing_back() {
    let block = Block::new(EX);
    let (mut kept, mut dropped) = (block.state(FIELDS, 0), block.state(FIELDS, 1));
    let expected = mark(&block, &kept);
    mark(&block, &dropped);
    ok(unsafe { bssn_escalar_cuda_keep_only_resident_state(block.tag, block.ex(), kept.key()) });
    assert_eq!(block.download(&mut dropped), block.state(FIELDS, 1).arrays);
    assert_eq!(block.download(&mut kept), expected);
}
