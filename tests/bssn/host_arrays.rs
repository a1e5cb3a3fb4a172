//! `compute_rhs_bssn_`: its status, its names, and the time step that a host builds from it.

use gridgraft::amss::symbols::fortran::boundary::sommerfeld_routbam_;
use gridgraft::amss::symbols::fortran::pointwise::{enforce_ga_, rungekutta4_rout_};
use gridgraft::amss::symbols::rhs::{
    COMPUTE_RHS_BSSN, compute_rhs_bssn, compute_rhs_bssn_, f_compute_rhs_bssn,
};
use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::{DRIVER, GEOMETRY, METRIC, NAMES, PARITY, SPEED};

use crate::calls::{CONSTRAINTS, call_rhs, right_hand_side, whole_step};
use crate::common::{Block, STEP, State, Step, UNTOUCHED, ok, refused};
use crate::compare::assert_same;
use crate::grids::{EQUATORIAL, FULL, OCTANT, block, rough};
use crate::schemes::{every_gauge, in_each};

const SYMBOL: *const () = compute_rhs_bssn_ as *const ();

fn is_untouched(arrays: &[Vec<f64>]) -> bool {
    arrays.iter().flatten().all(|&value| value == UNTOUCHED)
}

#[test]
fn a_nan_gives_1_and_nothing_is_written() {
    // The larger block is searched by several threads.
    for ex in [[7, 6, 9], [23, 19, 21]] {
        let block = block(ex, FULL);
        let (mut state, matter) = rough(&block, Matter::Given);
        for field in 0..DRIVER {
            // From the first point to the last.
            let index = field * (block.points() - 1) / (DRIVER - 1);
            let before = std::mem::replace(&mut state.arrays[field][index], f64::NAN);
            let (status, outputs) = call_rhs(SYMBOL, &block, [&state, &matter], 0.1, 0);
            refused(status, &format!("{} is NaN", NAMES[field]));
            assert!(is_untouched(&outputs), "{}", NAMES[field]);
            state.arrays[field][index] = before;
        }
    }
}

#[test]
fn only_a_sum_that_is_nan_counts_as_blown_up() {
    let block = block([7, 6, 9], FULL);
    let (mut state, mut matter) = rough(&block, Matter::Given);
    (state.arrays[DRIVER][5], matter.arrays[0][6], state.arrays[1][7]) = (f64::NAN, f64::NAN, f64::INFINITY);
    ok(call_rhs(SYMBOL, &block, [&state, &matter], 0.1, 0).0);
    state.arrays[9][100] = f64::NEG_INFINITY;
    refused(call_rhs(SYMBOL, &block, [&state, &matter], 0.1, 0).0, "trK is inf");
}

#[test]
fn the_constraints_are_written_only_on_request() {
    let block = block([7, 6, 9], OCTANT);
    let (state, matter) = rough(&block, Matter::Given);
    let all = right_hand_side(&block, &state, &matter, 0.1);
    assert!(all.iter().flatten().all(|&value| value != UNTOUCHED));
    let (status, outputs) = call_rhs(SYMBOL, &block, [&state, &matter], 0.1, 1);
    ok(status);
    assert!(outputs[..CONSTRAINTS] == all[..CONSTRAINTS] && is_untouched(&outputs[CONSTRAINTS..]));
}

#[test]
fn matter_at_one_point_changes_only_that_point() {
    let block = block([9, 6, 7], EQUATORIAL);
    let (state, dense) = rough(&block, Matter::Given);
    let bits = |matter: &State| {
        let outputs = right_hand_side(&block, &state, matter, 0.1);
        Vec::from_iter((0..block.points()).map(|at| Vec::from_iter(outputs.iter().map(|o| o[at].to_bits()))))
    };
    // A vacuum must not find the matter of the call before.
    let (_, vacuum) = (bits(&dense), bits(&block.filled(10, -0.0)));
    for (array, at) in [(0, 0), (4, 100), (9, block.points() - 1)] {
        let mut matter = block.filled(10, -0.0);
        matter.arrays[array][at] = 1.0;
        let changed = bits(&matter).into_iter().zip(&vacuum).enumerate().filter(|(_, (a, b))| a != *b);
        assert_eq!(Vec::from_iter(changed.map(|(point, _)| point)), [at]);
    }
}

#[test]
fn one_array_may_serve_as_several_arguments() {
    let block = block([9, 6, 12], EQUATORIAL);
    let (state, matter) = rough(&block, Matter::Given);
    let expected = right_hand_side(&block, &state, &matter, 0.1);
    // The rate of chi goes over chi itself, and the first Christoffel symbol shares the second's array.
    let share = |arguments: &mut [_]| (arguments[29], arguments[63]) = (arguments[5], arguments[64]);
    let (status, outputs) = crate::calls::call_rhs_with(SYMBOL, &block, [&state, &matter], 0.1, 0, share);
    ok(status);
    assert!(
        state.arrays[0] == expected[0]
            && outputs[1..24] == expected[1..24]
            && outputs[25..] == expected[25..]
    );
}

#[test]
fn the_other_three_names_give_the_same_result() {
    let block = block([7, 6, 9], EQUATORIAL);
    let (state, matter) = rough(&block, Matter::Given);
    let expected = (0, right_hand_side(&block, &state, &matter, 0.1));
    for symbol in [f_compute_rhs_bssn, compute_rhs_bssn, COMPUTE_RHS_BSSN] {
        assert!(call_rhs(symbol as *const (), &block, [&state, &matter], 0.1, 0) == expected);
    }
}

fn enforce(block: &Block, state: &State) {
    unsafe {
        let [gxx, gxy, gxz, gyy, gyz, gzz, axx, axy, axz, ayy, ayz, azz] =
            *state.key().add(METRIC).cast::<[*mut f64; 12]>();
        enforce_ga_(block.ex(), gxx, gxy, gxz, gyy, gyz, gzz, axx, axy, axz, ayy, ayz, azz);
    }
}

fn radiate(block: &Block, field: usize, values: &[f64], rate: &mut [f64]) {
    let (ex, [x, y, z], [x0, y0, z0, x1, y1, z1]) = (block.ex(), block.xyz(), &block.bounds());
    let (rate, f, speed, signs) = (rate.as_mut_ptr(), values.as_ptr(), &SPEED[field], PARITY[field].as_ptr());
    unsafe {
        sommerfeld_routbam_(ex, x, y, z, x0, y0, z0, x1, y1, z1, rate, f, speed, signs, &block.symmetry)
    };
}

/// A step of the coarsest level as AMSS-NCKU takes it. Gives the new state, and the constraints of the old.
fn step_on_host(block: &Block, state: &State, matter: &State) -> Vec<Vec<f64>> {
    let mut now = State::new(state.arrays.clone());
    let (mut start, mut total, mut constraints) = (Vec::new(), Vec::new(), Vec::new());
    for stage in 0..4 {
        enforce(block, &now);
        let mut rates = right_hand_side(block, &now, matter, STEP.dissipation);
        let residuals = rates.split_off(CONSTRAINTS);
        rates.truncate(GEOMETRY);
        (0..GEOMETRY).for_each(|field| radiate(block, field, &now.arrays[field], &mut rates[field]));
        if stage == 0 {
            (start, total, constraints) = (now.arrays, rates.clone(), residuals);
        }
        for ((f0, f1), total) in start.iter().zip(&mut rates).zip(&mut total) {
            unsafe {
                rungekutta4_rout_(
                    block.ex(),
                    &STEP.dt,
                    f0.as_ptr(),
                    f1.as_mut_ptr(),
                    total.as_mut_ptr(),
                    &stage,
                )
            };
        }
        now = State::new(rates);
    }
    [now.arrays, constraints].concat()
}

#[test]
fn a_resident_step_agrees_with_one_on_host_arrays() {
    in_each(every_gauge(), |_| {
        for symmetry in [FULL, EQUATORIAL, OCTANT] {
            let block = block([13, 11, 12], symmetry);
            let (state, matter) = rough(&block, Matter::Given);
            let step = Step { matter: Matter::Given, sources: Some(&matter), level: 0, co: 0, ..STEP };
            let found = [whole_step(&block, step, &state), block.constraints()].concat();
            assert_same(&format!("symmetry {symmetry}"), &found, &step_on_host(&block, &state, &matter));
        }
    });
}
