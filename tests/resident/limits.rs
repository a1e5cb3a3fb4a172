//! Limits, memory, and what `GRIDGRAFT_CHECK` reports.

use std::ffi::c_int;
use std::ptr;

use gridgraft::amss::PLACEMENT;
use gridgraft::amss::banks::{MAX_BLOCKS, MAX_SEGMENTS};
use gridgraft::amss::symbols::resident::banks::*;
use gridgraft::amss::symbols::resident::ghosts::*;
use gridgraft::amss::symbols::resident::levels::*;
use gridgraft::amss::symbols::resident::measure::*;
use gridgraft_runtime::profile::{DEVICE_MEMORY, DOWNLOADED, HOST_MEMORY, UPLOADED};

use crate::common::*;

#[test]
fn a_buffer_suits_the_back_end() {
    let block = Block::new([2, 1, 1]);
    let (state, buffer) = (block.state(1, 0), gridgraft_buffer_alloc(2));
    let pack = bssn_cuda_pack_state_batch_to_device_buffer_for_host_views;
    ok(unsafe { pack(block.tag, state.key(), 1, buffer, block.ex(), 0, 0, 0, 2, 1, 1) });
    let device = PLACEMENT.device().unwrap();
    assert_eq!(read_buffer(buffer, 2, device), state.arrays[0]);
    unsafe { gridgraft_buffer_free(buffer) };
    unsafe { gridgraft_buffer_free(ptr::null_mut()) };
    assert!(gridgraft_buffer_alloc(usize::MAX / 4).is_null() && last_error().contains("cannot get"));
}

#[test]
fn too_many_segments_are_refused() {
    let (block, rows) = (Block::new([2; 3]), MAX_SEGMENTS as c_int + 1);
    let status = unsafe {
        bssn_cuda_pack_state_segments_to_device_buffer(block.tag, 1, &mut 0.0, block.ex(), rows, &0)
    };
    refused(status, "segment_count is 1048577");
}

#[test]
fn alone_too_many_blocks_are_refused() {
    alone_on(&["cpu"], &[], || {
        let mut blocks: Vec<_> = (0..MAX_BLOCKS).map(|_| Block::new([1; 3])).collect();
        let (extra, state) = (Block::new([1; 3]), blocks[0].state(1, 0));
        blocks.iter().for_each(|block| ok(block.upload(&state)));
        refused(extra.upload(&state), "65536 blocks are live");
        blocks.pop();
        ok(extra.upload(&state));
    });
}

#[test]
fn alone_a_full_device_refuses_the_call_and_loses_nothing() {
    alone_on(&["cuda"], &[("GRIDGRAFT_EMULATOR_MEMORY_MIB", "4")], || {
        let (block, mut huge) = (Block::new([20; 3]), Block::new([40; 3]));
        huge.tag = block.tag;
        let (mut state, second, third) = (block.state(24, 0), block.state(24, 1), block.state(24, 2));
        ok(block.poke(&state, 0, [0, 0, 0], 1.0));
        refused(block.step(STEP, &state, &second), "cannot get");
        ok(block.upload(&second));
        refused(block.upload(&third), "cannot get");
        refused(block.step(STEP, &state, &second), "cannot get");
        refused(huge.upload(&huge.state(24, 3)), "cannot get");
        let mut expected = block.state(24, 0).arrays;
        expected[0][0] = 1.0;
        assert!(block.download(&mut state) == expected);
    });
}

/// One step of each block, stage by stage. The keys then rotate, as a host's do.
fn step_all(blocks: &mut [(Block, [State; 4])]) {
    for (stage, (from, to)) in (0..).zip([(0, 1), (1, 2), (2, 1), (1, 2)]) {
        for (block, keys) in &*blocks {
            ok(block.step(Step { stage, co: stage.min(1), ..STEP }, &keys[from], &keys[to]));
        }
    }
    for (_, keys) in blocks {
        keys.swap(0, 2);
        keys.swap(2, 3);
    }
}

#[test]
fn alone_steps_take_little_memory_and_do_not_use_the_bus() {
    alone_on(&["cuda"], &[], || {
        const LEGACY_ARRAYS: usize = 8 * 270 + 230;
        let with_keys = |block: Block| {
            let keys = [0, 1, 2, 3].map(|seed| block.state(24, seed));
            (block, keys)
        };
        let mut blocks: Vec<_> = (0..8).map(|_| with_keys(Block::new([12, 10, 10]))).collect();
        let counts = || [DEVICE_MEMORY.peak(), UPLOADED.peak(), DOWNLOADED.peak()];
        (0..3).for_each(|_| step_all(&mut blocks));
        let steady = counts();
        step_all(&mut blocks);
        assert_eq!(counts(), steady);
        let share = steady[0] as f64 / (LEGACY_ARRAYS * 8 * blocks[0].0.points()) as f64;
        assert!(share <= 0.6, "{share}");
    });
}

#[test]
fn alone_threads_that_have_ended_keep_no_memory() {
    alone_on(&["cpu"], &[], || {
        let step = || {
            let block = Block::new([8; 3]);
            block.stepped(Step { co: 0, ..STEP }, &block.state(24, 0));
        };
        let peak_after = |threads| {
            (0..threads).for_each(|_| std::thread::spawn(step).join().unwrap());
            HOST_MEMORY.peak()
        };
        assert_eq!(peak_after(5), peak_after(40));
    });
}

#[test]
fn alone_vertex_centring_refuses_interpolation() {
    alone_on(&["cpu"], &[("GRIDGRAFT_CENTERING", "vertex")], || {
        let (block, mut value) = (Block::new([8; 3]), UNTOUCHED);
        let (state, tag, ex, [x, y, z]) = (block.state(1, 0), block.tag, block.ex(), block.xyz());
        ok(block.upload(&state));
        unsafe {
            refused(
                bssn_cuda_restrict_state_batch_to_device_buffer(tag, 1, &mut value, ex, 1, 1, 1, 2, 2, 2),
                "vertex",
            );
            refused(
                bssn_cuda_prolong_state_batch_to_device_buffer(
                    tag, 1, &mut value, ex, 1, 1, 1, 4, 4, 4, 0, 0, 0,
                ),
                "vertex",
            );
            let point = [0.5; 3];
            refused(
                gridgraft_bssn_interpolate(
                    tag,
                    state.key(),
                    1,
                    ex,
                    x,
                    y,
                    z,
                    0,
                    4,
                    1,
                    &0,
                    1,
                    point.as_ptr(),
                    &mut value,
                ),
                "vertex",
            );
            ok(bssn_cuda_pack_state_batch_to_device_buffer(tag, 1, &mut value, ex, 0, 0, 0, 1, 1, 1));
        }
        assert_eq!(value, state.arrays[0][0]);
    });
}

#[test]
fn alone_the_check_reports_the_first_value_that_is_not_finite() {
    let reports = alone(&[("GRIDGRAFT_CHECK", "1")], || {
        let block = Block::new([7, 6, 8]);
        let (now, a, mut b) = (block.state(24, 0), block.state(24, 1), block.state(24, 2));
        ok(block.step(Step { level: 3, ..STEP }, &now, &a));
        ok(block.poke(&a, 9, [1, 2, 3], f64::NAN));
        ok(block.step(Step { level: 3, stage: 1, ..STEP }, &a, &b));
        ok(block.step(Step { level: 3, stage: 2, ..STEP }, &b, &a));
        assert!(block.download(&mut b).iter().flatten().any(|value| value.is_nan()));
    });
    let expected = "gridgraft: Axy (field 9) is NaN at index (1, 2, 3), coordinates (0.187500, 0.312500, 0.437500), \
                    in the input of stage 1 on level 3, block 0x1";
    reports.iter().for_each(|lines| assert_eq!(lines, &[expected]));
}

#[test]
fn alone_the_check_warns_of_a_host_that_writes_behind_a_bank() {
    let reports = alone(&[("GRIDGRAFT_CHECK", "1")], || {
        let block = Block::new([4; 3]);
        let (mut state, tag, ex) = (block.state(24, 0), block.tag, block.ex());
        // A host may change an array if it then hands it over.
        ok(block.poke(&state, 0, [0, 0, 0], 1.0));
        block.download(&mut state);
        state.arrays[1][0] = 2.0;
        ok(block.upload(&state));
        state.arrays[2][0] = 3.0;
        ok(unsafe { bssn_cuda_upload_state_subset(tag, ex, 1, &2, state.key().add(2)) });
        state.arrays[3][0] = 4.0;
        ok(unsafe {
            bssn_cuda_copy_state_region_from_host(tag, 3, *state.key().add(3), ex, 0, 0, 0, 1, 1, 1)
        });

        state.arrays[17][5] = 5.0;
        ok(block.poke(&state, 0, [0, 0, 0], 1.0));
        ok(block.poke(&state, 0, [0, 0, 0], 1.0));
    });
    reports
        .iter()
        .for_each(|lines| assert!(lines.len() == 1 && lines[0].contains("changed lapse while"), "{lines:?}"));
}
