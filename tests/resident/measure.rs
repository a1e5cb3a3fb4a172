//! Values at points, norms and Ψ₄, against exact answers.

use std::ffi::c_int;
use std::ptr;

use gridgraft::amss::symbols::resident::measure::*;
use gridgraft::amss::symbols::resident::points::*;
use gridgraft_kernels::bssn::fields::{CURVATURE, DRIVER, LAPSE, METRIC, PARITY};

use crate::common::*;

/// A cubic with the field's signs under the mirrors.
fn cubic(field: usize, point: [f64; 3]) -> f64 {
    let factor = |axis: usize| {
        (field as f64 + point[axis].powi(2)) * if PARITY[field][axis] < 0.0 { point[axis] } else { 1.0 }
    };
    factor(0) * factor(1) * factor(2)
}

fn interpolate(
    block: &Block,
    state: &State,
    nodes: c_int,
    fields: &[c_int],
    points: &[[f64; 3]],
    values: &mut [f64],
) -> c_int {
    let (tag, key, ex, [x, y, z]) = (block.tag, state.key(), block.ex(), block.xyz());
    let (fields, points) =
        ((fields.len() as c_int, fields.as_ptr()), (points.len() as c_int, points.as_ptr().cast()));
    unsafe {
        let (count, symmetry, values) = (state.count(), block.symmetry, values.as_mut_ptr());
        gridgraft_bssn_interpolate(
            tag, key, count, ex, x, y, z, symmetry, nodes, fields.0, fields.1, points.0, points.1, values,
        )
    }
}

#[track_caller]
fn assert_close(value: f64, expected: f64) {
    assert!((value - expected).abs() < 1e-10 * expected.abs().max(1.0), "{value} for {expected}");
}

#[test]
fn interpolation_is_exact_for_cubics_up_to_the_mirrors() {
    let mut block = Block::new([9, 10, 8]);
    block.symmetry = 2;
    let (state, fields) = (block.sampled(32, cubic), [31, 3, 0, 19, 3]);
    let scattered = noise(0, 3 * 40).into_iter().map(|x| 0.5 + 10.0 * x).collect::<Vec<_>>();
    let points = [scattered.as_chunks().0, &[[0.0; 3], [1.125, 1.25, 1.0]]].concat();
    for nodes in [4, 5, 8] {
        let mut values = vec![UNTOUCHED; fields.len() * points.len()];
        ok(interpolate(&block, &state, nodes, &fields, &points, &mut values));
        for (n, value) in values.into_iter().enumerate() {
            assert_close(value, cubic(fields[n % fields.len()] as usize, points[n / fields.len()]));
        }
    }
    let mut values = [UNTOUCHED; 2];
    refused(
        interpolate(&block, &state, 4, &[0], &[[0.5; 3], [0.5, 2.0, 0.5]], &mut values),
        "point 1 is [0.5, 2.0, 0.5]",
    );
    refused(interpolate(&block, &state, 4, &[0], &[[f64::NAN; 3]], &mut values), "must be finite");
    refused(interpolate(&block, &state, 9, &[0], &[[0.5; 3]], &mut values), "nodes is 9");
    refused(interpolate(&block, &state, 4, &[32], &[[0.5; 3]], &mut values), "fields is 32");
    ok(interpolate(&block, &state, 4, &[0], &[], &mut values));
    assert_eq!(values, [UNTOUCHED; 2]);
}

#[test]
fn the_legacy_point_symbols_are_exact_for_cubics() {
    let block = Block::new([9, 10, 8]);
    let (state, ex, (low, h), [x, y, z]) =
        (block.sampled(24, cubic), block.ex(), (0.0625, 0.125), [0.03, 0.7, 0.1]);
    let (soa, mut three, mut two) = (PARITY[18..].as_ptr().cast(), [UNTOUCHED; 3], [UNTOUCHED; 2]);
    let mut point3 = || unsafe {
        let (key, out) = (state.key().add(18), three.as_mut_ptr());
        bssn_cuda_interp_state_point3(
            block.tag, ex, 18, 19, 20, low, low, low, h, h, h, x, y, z, 4, 2, key, soa, out,
        )
    };
    refused(point3(), "no bank");
    ok(block.upload(&state));
    ok(point3());
    let (first, second, out) = (state.arrays[18].as_ptr(), state.arrays[19].as_ptr(), two.as_mut_ptr());
    ok(unsafe {
        bssn_cuda_interp_host_two_fields(
            block.tag, ex, first, second, low, low, low, h, h, h, &x, &y, &z, 1, 4, 2, soa, out,
        )
    });
    for (field, value) in (18..).zip(three).chain((18..).zip(two)) {
        assert_close(value, cubic(field, [x, y, z]));
    }
}

#[test]
fn a_shell_pack_follows_each_kind_of_point() {
    let block = Block::new([4, 5, 6]);
    let state = State::new(vec![(0..120).map(f64::from).collect()]);
    let (weights, mut out) = ([0.5, 0.5, 0.0, 1.0, 1.0, 1.0].repeat(4), [UNTOUCHED; 4]);
    let mut pack = |starts: &[[c_int; 3]; 4]| unsafe {
        let (blocks, dimh, dumyd) = ([0; 4], [3, 1, 1, 2], [0, 1, 0, 0]);
        let (starts, coef, out) = (starts.as_ptr().cast(), weights.as_ptr(), out.as_mut_ptr());
        let (fields, ex) = (state.key(), block.ex());
        bssn_cuda_shell_pack_host_fields(
            4,
            1,
            1,
            2,
            fields,
            ex,
            blocks.as_ptr(),
            dimh.as_ptr(),
            dumyd.as_ptr(),
            starts,
            coef,
            out,
        )
    };
    ok(pack(&[[1, 2, 3]; 4]));
    refused(pack(&[[0; 3], [3, 0, 0], [0; 3], [0; 3]]), "point 1");
    assert_eq!(out, [73.5 + 93.5, 69.5, 68.0, 0.0]);
}

fn norms(block: &Block, state: &State, region: Option<&[c_int; 6]>) -> ([f64; 7], [f64; 7], c_int) {
    let (mut squares, mut largest, mut finite) = ([UNTOUCHED; 7], [UNTOUCHED; 7], -1);
    let (tag, ex, [x, y, z], region) =
        (block.tag, block.ex(), block.xyz(), region.map_or(ptr::null(), |r| r.as_ptr()));
    ok(unsafe {
        let (squares, largest) = (squares.as_mut_ptr(), largest.as_mut_ptr());
        gridgraft_bssn_constraint_norms(
            tag,
            state.key(),
            24,
            ex,
            x,
            y,
            z,
            0,
            ptr::null(),
            region,
            squares,
            largest,
            &mut finite,
        )
    });
    (squares, largest, finite)
}

#[test]
fn norms_are_those_of_the_downloaded_constraints() {
    let block = Block::new([21, 18, 16]);
    let (state, output, region) = (block.state(24, 0), block.filled(24, 0.0), [2, 1, 3, 17, 15, 11]);
    ok(block.step(Step { co: 0, ..STEP }, &state, &output));
    let (squares, largest, finite) = norms(&block, &state, Some(&region));
    for (n, array) in block.constraints().iter().enumerate() {
        let inside = (3..14).flat_map(|k| (1..16).flat_map(move |j| (2..19).map(move |i| [i, j, k])));
        let values: Vec<_> = inside.map(|point| array[block.index(point)].abs()).collect();
        assert_close(squares[n], values.iter().map(|value| value * value).sum());
        assert_eq!(largest[n], values.into_iter().fold(0.0, f64::max));
    }
    assert_eq!(finite, 1);

    // No constraint depends on the lapse.
    ok(block.poke(&state, LAPSE as c_int, [0, 0, 0], f64::INFINITY));
    assert_eq!(norms(&block, &state, Some(&region)), (squares, largest, 1));
    assert_eq!(norms(&block, &state, None).2, 0);
    ok(block.poke(&state, 1, [9, 9, 9], f64::NAN));
    let (_, largest, finite) = norms(&block, &state, Some(&region));
    assert!(largest[0].is_nan() && finite == 0);
}

#[test]
fn psi4_of_an_outgoing_wave_is_the_second_derivative_of_its_strain() {
    // Along +x the tetrad has θ̂ = −ẑ and φ̂ = ŷ. So h₊ = h_zz = −h_yy and hₓ = −h_yz, as functions of x − t.
    const PLUS: f64 = 1e-7;
    const CROSS: f64 = -2e-7;
    let block = Block::at([16, 12, 12], [9.0, -0.75, -0.75], 0.125);
    let state = block.sampled(24, |field, [x, _, _]| {
        let tensor = |component| [0.0, 0.0, 0.0, -PLUS, -CROSS, PLUS][component];
        match field {
            METRIC..CURVATURE => tensor(field - METRIC) * x.sin(),
            CURVATURE..14 => 0.5 * tensor(field - CURVATURE) * x.cos(),
            _ => 0.0,
        }
    });
    let (points, mut values) = ([[9.8, 0.0, 0.0], [10.2, 0.0, 0.0_f64]], [[UNTOUCHED; 2]; 2]);
    let (tag, ex, [x, y, z]) = (block.tag, block.ex(), block.xyz());
    ok(unsafe {
        gridgraft_bssn_psi4(
            tag,
            state.key(),
            24,
            ex,
            x,
            y,
            z,
            0,
            6,
            2,
            points.as_ptr().cast(),
            values.as_mut_ptr().cast(),
        )
    });
    for ([x, _, _], [real, imaginary]) in points.into_iter().zip(values) {
        let error = (real + PLUS * x.sin()).hypot(imaginary - CROSS * x.sin());
        assert!(error < 1e-4 * PLUS, "{real:e}, {imaginary:e} at x = {x}");
    }
}

#[test]
fn alone_eta_damps_the_driver() {
    alone(&[], || {
        let block = Block::new([5; 3]);
        let state = block.sampled(24, |field, _| if field == DRIVER { 1.0 } else { 0.0 });
        let driver = || block.stepped(STEP, &state)[DRIVER][block.index([2; 3])];
        assert_close(driver(), 1.0 - 0.5 * STEP.dt * 2.0);
        ok(gridgraft_bssn_set_eta(0.25));
        refused(gridgraft_bssn_set_eta(-1.0), "eta is -1");
        assert_close(driver(), 1.0 - 0.5 * STEP.dt * 0.25);
    });
}
