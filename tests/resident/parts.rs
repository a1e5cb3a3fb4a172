//! Ψ₄ at a few points and norms on a small region are computed on a part of the block. That must not show.

use std::ffi::c_int;
use std::ptr;

use gridgraft::amss::symbols::resident::measure::*;

use crate::common::schemes::{every_order, in_each};
use crate::common::*;

/// It is large enough for two points to get a box each, at every order.
fn block(symmetry: c_int) -> Block {
    let mut block = Block::new([32, 30, 28]);
    block.symmetry = symmetry;
    block
}

fn check_psi4() {
    // By the low faces, by the high ones, inside, and with a box that ends just short of a face.
    let points = [
        [0.01, 0.1, 0.2],
        [3.9, 3.7, 3.4],
        [2.0, 1.9, 1.7],
        [0.1, 3.6, 1.0],
        [0.7, 0.8, 0.95],
        [3.2, 2.9, 2.6],
    ];
    for block in [0, 2].map(block) {
        let (state, [x, y, z]) = (block.state(24, 0), block.xyz());
        let psi4 = |points: &[[f64; 3]]| {
            let mut values = vec![UNTOUCHED; 2 * points.len()];
            let (count, at, out) = (points.len() as c_int, points.as_ptr().cast(), values.as_mut_ptr());
            ok(unsafe {
                gridgraft_bssn_psi4(
                    block.tag,
                    state.key(),
                    24,
                    block.ex(),
                    x,
                    y,
                    z,
                    block.symmetry,
                    6,
                    count,
                    at,
                    out,
                )
            });
            values
        };
        // So many points, so far apart, take the whole block.
        let whole = &psi4(&points.repeat(10))[..2 * points.len()];
        assert!(whole.iter().all(|&value| value.is_normal() && value != UNTOUCHED));
        for count in [1, 2] {
            assert_eq!(Vec::from_iter(points.chunks(count).flat_map(psi4)), whole, "{count} at a time");
        }
    }
}

fn check_norms() {
    let regions = [
        [0, 0, 0, 3, 2, 4],
        [1, 2, 3, 1, 1, 1],
        [5, 4, 3, 2, 3, 4],
        [12, 11, 10, 5, 6, 7],
        [28, 27, 25, 4, 2, 3],
        [0, 0, 14, 32, 30, 1],
    ];
    for block in [0, 2].map(block) {
        let (state, output, [x, y, z]) = (block.state(24, 0), block.filled(24, 0.0), block.xyz());
        ok(block.step(Step { co: 0, ..STEP }, &state, &output));
        let whole = block.constraints();
        for region @ [i, j, k, sx, sy, sz] in regions {
            let (mut squares, mut largest, mut finite) = ([UNTOUCHED; 7], [UNTOUCHED; 7], -1);
            let (tag, key, ex, symmetry, norms) =
                (block.tag, state.key(), block.ex(), block.symmetry, gridgraft_bssn_constraint_norms);
            let (part, sums, peaks) = (region.as_ptr(), squares.as_mut_ptr(), largest.as_mut_ptr());
            ok(unsafe {
                norms(tag, key, 24, ex, x, y, z, symmetry, ptr::null(), part, sums, peaks, &mut finite)
            });
            assert_eq!(finite, 1);
            for (n, array) in whole.iter().enumerate() {
                let inside = (0..sx * sy * sz).map(|m| [i + m % sx, j + m / sx % sy, k + m / (sx * sy)]);
                let values = inside.map(|point| array[block.index(point)].abs());
                let sum: f64 = values.clone().map(|value| value * value).sum();
                assert!((squares[n] - sum).abs() <= 1e-12 * sum, "{} for {sum} in {region:?}", squares[n]);
                assert_eq!(largest[n], values.fold(0.0, f64::max), "{region:?}");
            }
        }
    }
}

#[test]
fn psi4_at_a_few_points_is_that_of_the_whole_block() {
    check_psi4();
}

#[test]
fn norms_on_a_small_region_are_those_of_the_whole_blocks_constraints() {
    check_norms();
}

#[test]
fn alone_a_part_is_wide_enough_for_the_stencils_of_every_order() {
    in_each(every_order(), |_| {
        check_psi4();
        check_norms();
    });
}
