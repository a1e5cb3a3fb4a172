use gridgraft::amss::symbols::fortran::point::global_interp_;

use crate::host::*;

fn interpolate(
    block: &Block,
    field: &[f64],
    [x, y, z]: [f64; 3],
    order: i32,
    signs: [f64; 3],
    symmetry: i32,
) -> f64 {
    let ([xs, ys, zs], mut result) = (block.axes.each_ref().map(|axis| axis.as_ptr()), f64::NAN);
    let (ex, f) = (block.ex.as_ptr(), field.as_ptr());
    // SAFETY: the field was sampled on the block.
    unsafe { global_interp_(ex, xs, ys, zs, f, &mut result, &x, &y, &z, &order, signs.as_ptr(), &symmetry) };
    result
}

#[test]
fn polynomials_are_reproduced_up_to_the_faces_and_the_mirrors() {
    in_every_scheme(|width| {
        let (block, exact) = (Block::new([0; 3], [13, 11, 10], 0.07), polynomial(2 * width));
        let field = block.sample(exact);
        let last = block.axes.each_ref().map(|axis| axis[axis.len() - 1]);
        for at in [[0.01, 0.0, 0.02], [0.41, 0.33, 0.29], last, [0.03, block.high[1], 0.3]] {
            for symmetry in 0..=2 {
                let mut found = 0.0;
                assert_light(|| found = interpolate(&block, &field, at, 2 * width as i32, SIGNS, symmetry));
                assert_close(&[found], &[exact(at)], 1e-12);
            }
        }
    });
}

#[test]
fn a_call_owes_nothing_to_the_one_before() {
    let blocks = [
        ([0; 3], [8, 9, 10], 0.1),
        ([0; 3], [10, 9, 8], 0.1),
        ([-1, 0, 0], [8, 9, 10], 0.1),
        ([0; 3], [8, 9, 10], 0.2),
    ]
    .map(|(corner, ex, spacing)| Block::new(corner, ex, spacing));
    let field: Vec<f64> = (0..720).map(|n| f64::from(n * n).sin()).collect();
    let at = [0.12, 0.31, 0.03];
    let mut calls: Vec<_> = blocks.iter().map(|block| (block, at, 6, SIGNS, 2)).collect();
    let block = &blocks[0];
    calls.extend([(block, [0.12, 0.31, 0.04], 6, SIGNS, 2), (block, at, 5, SIGNS, 2)]);
    calls.extend([(block, at, 6, [1.0; 3], 2), (block, at, 6, SIGNS, 1)]);
    let run = |n: usize| {
        let (block, at, order, signs, symmetry) = calls[n];
        interpolate(block, &field, at, order, signs, symmetry)
    };
    for n in 1..calls.len() {
        let mut alone = 0.0;
        assert_light(|| alone = run(n));
        assert_ne!(run(0), alone);
        assert_eq!(run(n), alone);
    }
}

#[test]
fn a_window_that_cannot_be_had_is_refused() {
    let block = Block::new([0; 3], [8, 5, 8], 0.1);
    let field = block.sample(|_| 1.0);
    for (order, symmetry, words) in [
        (-2, 0, "order is -2, but must be from 1 to 16"),
        (0, 0, "order is 0, but must be from 1 to 16"),
        (17, 0, "order is 17, but must be from 1 to 16"),
        (6, 1, "along y it needs the points 0 to 5"),
        (4, 3, "Symmetry is 3"),
    ] {
        assert_fatal(words, || {
            assert!(interpolate(&block, &field, [0.2; 3], order, SIGNS, symmetry).is_nan())
        });
    }
}
