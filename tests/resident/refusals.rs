//! Arguments that would give wrong numbers with no sign of it are refused, and change nothing.

use std::ffi::c_int;
use std::ptr;

use gridgraft::amss::symbols::resident::banks::*;
use gridgraft::amss::symbols::resident::ghosts::*;
use gridgraft::amss::symbols::resident::levels::*;
use gridgraft::amss::symbols::resident::measure::*;
use gridgraft::amss::symbols::resident::step::bssn_cuda_download_constraint_outputs;
use gridgraft_kernels::bssn::fields::PARITY;

use crate::common::*;

const FIELDS: usize = 24;
const COUNT: c_int = FIELDS as c_int;

/// What becomes of the coordinates along one axis.
type Change = fn(&mut [f64]);

/// Its spacing is not exact in binary.
fn block() -> Block {
    Block::at([9, 8, 7], [0.3, -0.4, 1.7], 0.1)
}

/// Checks that a stage is refused, on banks and on host arrays, and that neither state changes.
#[track_caller]
fn assert_stage_refused(block: &Block, step: Step, words: &str) {
    for resident in [1, 0] {
        let (mut input, mut output) = (block.state(FIELDS, 0), block.filled(FIELDS, UNTOUCHED));
        ok(block.upload(&input));
        refused(block.step(Step { resident, ..step }, &input, &output), words);
        assert!(block.download(&mut input) == block.state(FIELDS, 0).arrays);
        assert!(block.download(&mut output) == block.filled(FIELDS, UNTOUCHED).arrays);
        bssn_cuda_release_step_ctx(block.tag);
    }
}

#[test]
fn coordinates_that_are_not_uniform_are_refused() {
    let faults: [Change; 6] = [
        |x| (2..x.len()).for_each(|n| x[n] = x[n - 1] + 1.05 * (x[n - 1] - x[n - 2])),
        |x| x[x.len() - 1] += 1e-4,
        |x| x[5] = f64::NAN,
        |x| x[0] = f64::NAN,
        |x| x[x.len() - 1] = f64::INFINITY,
        |x| x.reverse(),
    ];
    for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
        for fault in faults {
            let (mut block, words) = (block(), format!(": {name}"));
            fault(&mut block.axes[axis]);
            assert_stage_refused(&block, STEP, &words);

            let (state, mut values, mut finite) = (block.state(FIELDS, 0), [UNTOUCHED; 14], -1);
            let (tag, key, ex, [x, y, z]) = (block.tag, state.key(), block.ex(), block.xyz());
            let (point, out) = ([0.7, 0.0, 2.0], values.as_mut_ptr());
            let (at, norms) = (point.as_ptr(), gridgraft_bssn_constraint_norms);
            unsafe {
                refused(
                    gridgraft_bssn_interpolate(tag, key, COUNT, ex, x, y, z, 0, 4, 1, &0, 1, at, out),
                    &words,
                );
                refused(gridgraft_bssn_psi4(tag, key, COUNT, ex, x, y, z, 0, 4, 1, at, out), &words);
                let (sources, region) = (ptr::null(), ptr::null());
                refused(
                    norms(tag, key, COUNT, ex, x, y, z, 0, sources, region, out, out.add(7), &mut finite),
                    &words,
                );
            }
            assert_eq!((values, finite), ([UNTOUCHED; 14], -1));
        }
    }
}

#[test]
fn coordinates_may_carry_rounding_even_of_single_precision() {
    let state = block().state(FIELDS, 0);
    let expected = block().stepped(STEP, &state).concat();
    let roundings: [(Change, f64); 3] = [
        (|x| (1..x.len()).for_each(|n| x[n] = x[n - 1] + 0.1), 1e-13),
        (|x| x.iter_mut().for_each(|x| *x += 1e6), 1e-8),
        (|x| x.iter_mut().for_each(|x| *x = f64::from(*x as f32)), 1e-5),
    ];
    for (round, tolerance) in roundings {
        let mut block = block();
        block.axes.iter_mut().for_each(|axis| round(axis));
        // The box lies half a spacing outside, so that rounding cannot change which faces touch it.
        let bounds = std::array::from_fn(|n| block.bounds()[n] + if n < 3 { -0.05 } else { 0.05 });
        let found = block.stepped(Step { bounds: Some(bounds), ..STEP }, &state).concat();
        for (found, expected) in found.iter().zip(&expected) {
            assert!((found - expected).abs() < tolerance, "{found} for {expected}");
        }
    }
}

#[test]
fn a_sign_must_be_1_or_minus_1() {
    for wrong in [0.0, 0.5, -2.0, f64::NAN] {
        let (block, mut signs) = (block(), PARITY);
        signs[23][2] = wrong;
        assert_stage_refused(&block, Step { signs: Some(&signs), ..STEP }, "soa_flat of field 23");

        let (state, mut buffer) = (block.state(FIELDS, 0), Buffer::new(&[UNTOUCHED; FIELDS]));
        let (tag, key, ex, soa, out) =
            (block.tag, state.key(), block.ex(), signs.as_ptr().cast(), buffer.pointer());
        let restrict = bssn_cuda_restrict_state_batch_to_device_buffer_for_host_views;
        let prolong = bssn_cuda_prolong_state_batch_to_device_buffer_for_host_views;
        let words = "state_soa of field 23";
        refused(unsafe { restrict(tag, key, COUNT, out, ex, 1, 1, 1, 2, 2, 2, soa) }, words);
        refused(unsafe { prolong(tag, key, COUNT, out, ex, 1, 1, 1, 4, 4, 4, 0, 0, 0, soa) }, words);
        assert_eq!(buffer.read(), [UNTOUCHED; FIELDS]);
    }
}

#[test]
fn a_bbox_must_be_a_box() {
    let block = block();
    for (level, n) in [0, 1].into_iter().flat_map(|level| (0..6).map(move |n| (level, n))) {
        let (mut with_nan, mut inverted) = (block.bounds(), block.bounds());
        with_nan[n] = f64::NAN;
        inverted.swap(n, (n + 3) % 6);
        for bounds in [Some(with_nan), Some(inverted)] {
            assert_stage_refused(&block, Step { level, bounds, ..STEP }, "bbox is");
        }
    }
}

#[test]
fn the_time_step_and_the_dissipation_must_be_finite() {
    for wrong in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert_stage_refused(&block(), Step { dt: wrong, ..STEP }, &format!("dT is {wrong}"));
        assert_stage_refused(&block(), Step { dissipation: wrong, ..STEP }, &format!("eps is {wrong}"));
    }
}

#[test]
fn arrays_that_overlap_are_refused_though_each_has_a_bank() {
    let (block, mut memory) = (Block::new([2, 1, 1]), [1.0, 2.0, 3.0]);
    let both = State::of_pointers(vec![memory.as_mut_ptr(), memory.as_mut_ptr().wrapping_add(1)]);
    ok(block.upload(&both.select(&[0])));
    ok(block.upload(&both.select(&[1])));
    let unpack = bssn_cuda_unpack_state_batch_from_host_buffer_for_host_views;
    let status =
        unsafe { unpack(block.tag, both.key(), 2, [7.0; 2].as_mut_ptr(), block.ex(), 0, 0, 0, 1, 1, 1) };
    refused(status, "fields [0, 1] overlap");
    block.download(&mut both.select(&[0]));
    block.download(&mut both.select(&[1]));
    assert_eq!(memory, [1.0, 2.0, 3.0]);
}

#[test]
fn the_arrays_of_a_key_that_is_written_must_not_overlap() {
    let block = block();
    let (tag, ex, points) = (block.tag, block.ex(), block.points());
    // The second array is the first, or starts on its last value.
    for offset in [0, points - 1] {
        let mut memory = vec![UNTOUCHED; FIELDS * points];
        let start = memory.as_mut_ptr();
        let arrays =
            Vec::from_iter((0..FIELDS).map(|n| start.wrapping_add(if n == 1 { offset } else { n * points })));
        let (key, mut input, words) =
            (State::of_pointers(arrays), block.state(FIELDS, 0), "fields [0, 1] overlap");
        let mut output = block.filled(FIELDS, UNTOUCHED);
        ok(block.upload(&input));
        for resident in [1, 0] {
            refused(block.step(Step { resident, ..STEP }, &input, &key), words);
        }
        // The algebraic constraints are imposed on the input's bank.
        refused(block.step(STEP, &key, &output), words);
        let (from, mix) = (input.key(), bssn_cuda_prepare_inter_time_level);
        refused(unsafe { mix(tag, ex, COUNT, from, from, ptr::null(), key.key(), 2, 0) }, words);
        refused(unsafe { bssn_cuda_download_resident_state(tag, ex, key.key()) }, words);
        assert!(block.download(&mut input) == block.state(FIELDS, 0).arrays);
        assert!(block.download(&mut output) == block.filled(FIELDS, UNTOUCHED).arrays);

        ok(block.step(Step { co: 0, ..STEP }, &input, &output));
        refused(unsafe { bssn_cuda_download_constraint_outputs(ex, key.key()) }, words);
        ok(unsafe { bssn_cuda_download_resident_state_if_present(tag, ex, key.key()) });
        bssn_cuda_release_step_ctx(tag);
        assert!(memory.iter().all(|&value| value == UNTOUCHED));
    }
}
