//! Which signs a call takes at a mirror: the host's if it passes any, and else each field's own.

use std::array;
use std::ffi::c_int;

use gridgraft::amss::symbols::resident::levels::*;
use gridgraft_kernels::bssn::Matter;

use crate::common::*;

/// The axes along which each field is odd. They are written out here, so as not to trust the library's table.
fn odd_axes(matter: Matter) -> Vec<&'static str> {
    let (vector, tensor) = (["x", "y", "z"], ["", "xy", "xz", "", "yz", ""]);
    let geometry = [&["", ""][..], &tensor, &tensor, &vector, &[""], &vector, &vector].concat();
    // H is an axial vector, so its divergence, and with it Kphi, is odd under every mirror.
    let own: &[_] = match matter {
        Matter::Maxwell => &["", "xyz", "x", "y", "z", "yz", "xz", "xy"],
        Matter::Scalar => &["", ""],
        _ => &[],
    };
    [&geometry, own].concat()
}

fn true_signs(matter: Matter) -> Vec<[f64; 3]> {
    let signs = |odd: &str| ['x', 'y', 'z'].map(|axis| if odd.contains(axis) { -1.0 } else { 1.0 });
    odd_axes(matter).into_iter().map(signs).collect()
}

/// A small cubic with these signs, which differs from field to field.
fn cubic(field: usize, signs: [f64; 3], at: [f64; 3]) -> f64 {
    let factor = |axis: usize| {
        (0.5 + field as f64 / 64.0 - at[axis].powi(2)) * if signs[axis] < 0.0 { at[axis] } else { 1.0 }
    };
    0.1 * factor(0) * factor(1) * factor(2)
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (n, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() < 1e-14, "{found} for {expected} at {n}");
    }
}

#[track_caller]
fn assert_apart(found: &[f64], other: &[f64]) {
    assert!(found.iter().zip(other).any(|(found, other)| (found - other).abs() > 1e-6));
}

#[test]
fn transfers_that_are_given_no_signs_take_each_fields_own() {
    for matter in [Matter::Vacuum, Matter::Scalar, Matter::Maxwell] {
        let (block, signs) = (Block::new([8; 3]), true_signs(matter));
        let state = block.sampled(signs.len(), |field, at| cubic(field, signs[field], at));
        ok(block.upload(&state));
        let (tag, key, count, ex, null) =
            (block.tag, state.key(), state.count(), block.ex(), std::ptr::null());
        // `call` fills the 2 × 2 × 2 points in the corner of a level with this spacing.
        let check = |spacing: f64, call: &dyn Fn(*mut f64) -> c_int| {
            let corner = Block::at([2; 3], [0.0; 3], spacing);
            let expected =
                corner.sampled(signs.len(), |field, at| cubic(field, signs[field], at)).arrays.concat();
            let mut buffer = Buffer::new(&vec![UNTOUCHED; expected.len()]);
            ok(call(buffer.pointer()));
            assert_close(&buffer.read(), &expected);
        };

        let row = [2, 2, 2, 8, 0, 0, 0, 0];
        check(0.25, &|out| unsafe {
            bssn_cuda_restrict_state_batch_to_device_buffer(tag, count, out, ex, 2, 2, 2, 0, 0, 0)
        });
        check(0.25, &|out| unsafe {
            bssn_cuda_restrict_state_segments_to_device_buffer(tag, count, out, ex, 1, row.as_ptr())
        });
        let restrict = bssn_cuda_restrict_state_batch_to_device_buffer_for_host_views;
        check(0.25, &|out| unsafe { restrict(tag, key, count, out, ex, 2, 2, 2, 0, 0, 0, null) });

        let row = [2, 2, 2, 8, 0, 1, 1, 1, 1, 1, 1];
        check(0.0625, &|out| unsafe {
            bssn_cuda_prolong_state_batch_to_device_buffer(tag, count, out, ex, 2, 2, 2, 1, 1, 1, 1, 1, 1)
        });
        check(0.0625, &|out| unsafe {
            bssn_cuda_prolong_state_segments_to_device_buffer(tag, count, out, ex, 1, row.as_ptr())
        });
        let prolong = bssn_cuda_prolong_state_batch_to_device_buffer_for_host_views;
        check(0.0625, &|out| unsafe { prolong(tag, key, count, out, ex, 2, 2, 2, 1, 1, 1, 1, 1, 1, null) });
    }
}

/// The first octant after some stages on fields with these signs. The grid has mirrors, or holds the images.
fn first_octant(step: Step, signs: &[[f64; 3]], stages: usize, mirrored: bool) -> Vec<f64> {
    const EX: [c_int; 3] = [7, 6, 5];
    let images = EX.map(|n| if mirrored { 0 } else { n });
    let mut block =
        Block::at(array::from_fn(|a| images[a] + EX[a]), images.map(|n| -0.125 * f64::from(n)), 0.125);
    // The rules at a low and a high outer face differ, and later stages would carry that to the mirrors. So
    // Maxwell's fields are alone, and too weak to bend space.
    let (fields, amplitude) = if step.matter == Matter::Maxwell { (24..32, 1e-6) } else { (0..24, 1.0) };
    block.symmetry = if mirrored { 2 } else { 0 };
    let value =
        |field, at| if fields.contains(&field) { amplitude * cubic(field, signs[field], at) } else { 0.0 };
    let mut keys = [0; 3].map(|_| block.sampled(signs.len(), value));
    let (sources, route) = (block.filled(4, 0.0), [0, 1, 2, 1, 2]);
    for stage in 0..stages {
        let step = Step { stage: stage as c_int, sources: Some(&sources), ..step };
        ok(block.step(step, &keys[route[stage]], &keys[route[stage + 1]]));
    }
    let arrays = block.download(&mut keys[route[stages]]);
    let points = arrays.iter().flat_map(|array| array.iter().zip(block.positions()));
    points.filter(|(_, at)| at.iter().all(|&x| x > 0.0)).map(|(&value, _)| value / amplitude).collect()
}

#[test]
fn the_stencils_of_a_stage_take_the_hosts_signs() {
    // No sign is the field's own. The algebraic constraints would not keep such signs.
    let signs = Vec::from_iter(true_signs(Matter::Vacuum).iter().map(|signs| signs.map(|sign| -sign)));
    for resident in [1, 0] {
        let step = Step { signs: Some(&signs), enforce: 0, resident, ..STEP };
        let whole = first_octant(step, &signs, 1, false);
        assert_close(&first_octant(step, &signs, 1, true), &whole);
        assert_apart(&first_octant(Step { signs: None, ..step }, &signs, 1, true), &whole);
    }
}

#[test]
fn a_maxwell_step_with_mirrors_equals_one_on_the_whole_domain() {
    let (signs, step) = (true_signs(Matter::Maxwell), Step { matter: Matter::Maxwell, ..STEP });
    let whole = first_octant(step, &signs, 4, false);
    for passed in [Some(&signs[..]), Some(&[]), None] {
        assert_close(&first_octant(Step { signs: passed, ..step }, &signs, 4, true), &whole);
    }
    let mut even_kphi = signs.clone();
    even_kphi[25] = [1.0; 3];
    assert_apart(&first_octant(Step { signs: Some(&even_kphi), ..step }, &signs, 4, true), &whole);
}
