//! Points and spheres, against closed forms: with each symmetry, and with the patch cut in two.

use std::f64::consts::{PI, TAU};
use std::{array, ptr};

use gridgraft::amss::symbols::adapter::blocks::gridgraft_amss_field;
use gridgraft::amss::symbols::adapter::points::*;
use gridgraft::amss::symbols::fortran::pointwise::lowerboundset_;
use gridgraft_kernels::bssn::fields::{GAMMA, PARITY};
use gridgraft_kernels::system::Signs;
use gridgraft_kernels::tensor::PAIRS;

use crate::child::alone;
use crate::fortran::{call, one};
use crate::host::*;
use crate::placement::counts;

const RADIUS: f64 = 2.0;

/// The Gauss-Legendre rule of eight nodes, from the north pole.
const NODES: [f64; 4] = [0.9602898564975363, 0.7966664774136267, 0.525532409916329, 0.1834346424956498];
const WEIGHTS: [f64; 4] = [0.1012285362903763, 0.2223810344533745, 0.3137066458778873, 0.362683783378362];

/// Gives the sum over two ranks, which have a block each, of what `measure` gives. One's arrays are plain.
fn over_ranks<const N: usize>(
    symmetry: i32,
    signs: [Signs; N],
    values: impl Fn([f64; 3]) -> [f64; N],
    measure: impl Fn(&gridgraft_amss_patch, &gridgraft_amss_sphere, &[gridgraft_amss_field]) -> Vec<f64>,
) -> Vec<f64> {
    let low =
        [symmetry == 2, symmetry == 2, symmetry > 0].map(|is_mirrored| if is_mirrored { 0 } else { -8 });
    let part = |from: i32, to: i32| {
        Grid::new([from, low[1], low[2]], [to - from, 8 - low[1], 8 - low[2]], 0.5, symmetry)
    };
    let grids = [part(low[0], 6), part(0, 8)];
    let arrays = [grids[0].fields(true, &values), grids[1].fields(false, &values)];
    grids[0].hand_over(&arrays[0]);

    let rings = [NODES, [3, 2, 1, 0].map(|n| -NODES[n])].concat();
    let weights = [WEIGHTS, [3, 2, 1, 0].map(|n| WEIGHTS[n])].concat();
    let sphere = gridgraft_amss_sphere {
        radius: RADIUS,
        rings: if symmetry > 0 { 4 } else { 8 },
        columns: if symmetry == 2 { 4 } else { 16 },
        cos_theta: rings.as_ptr(),
        weights: weights.as_ptr(),
        dphi: TAU / 16.0,
    };
    let fields = Vec::from_iter((0..).zip(signs).map(|(index, signs)| gridgraft_amss_field { index, signs }));
    let [first, second] = [0, 1].map(|rank| {
        let own = pointers(&arrays[rank]);
        let mut blocks = [0, 1].map(|n| grids[n].block(0, if n == rank { &own } else { &[] }));
        blocks[0].owns[3] = 1.2;
        let bounds = [-3.0, -3.0, -3.0, 3.0, 3.0, 3.0];
        measure(
            &gridgraft_amss_patch { blocks: blocks.as_ptr(), block_count: 2, symmetry, bounds },
            &sphere,
            &fields,
        )
    });
    first.iter().zip(second).map(|(a, b)| a + b).collect()
}

#[test]
fn each_point_comes_from_one_block() {
    alone(&[], || {
        let (x, y, z) = ([0.1, 1.2, 1.3, 2.9], [0.0, 1.0, 2.0, 0.3], [0.05, 2.5, 0.7, 1.0]);
        let fields = |[x, y, z]: [f64; 3]| [x.powi(5) * z, 1.0 + y.powi(4)];
        for symmetry in 0..3 {
            let found =
                over_ranks(symmetry, [[-1.0, 1.0, -1.0], [1.0; 3]], fields, |patch, _, fields| unsafe {
                    let mut values = vec![7.0; 8];
                    let at = |x: &[f64; 4], values| {
                        gridgraft_amss_interpolate(
                            patch,
                            fields.as_ptr(),
                            2,
                            x.as_ptr(),
                            y.as_ptr(),
                            z.as_ptr(),
                            4,
                            values,
                        )
                    };
                    refused(
                        at(&[0.1, 0.1, 0.1, 3.1], values.as_mut_ptr()),
                        "[3.1, 0.3, 1.0] is outside the patch",
                    );
                    refused(at(&[f64::NAN; 4], values.as_mut_ptr()), "outside the patch");
                    refused(at(&x, ptr::null_mut()), "values is null");
                    assert_eq!(values, [7.0; 8]);
                    ok(at(&x, values.as_mut_ptr()));
                    values
                });
            assert_close(&found, &(0..4).flat_map(|n| fields([x[n], y[n], z[n]])).collect::<Vec<_>>(), 1e-11);
        }
    });
}

/// The first wait fetches one point's nodes, and the second the rest of the line. The last field is plain the second time.
#[test]
fn the_fields_along_a_line_are_fetched_together() {
    let found = counts(["waits", "host touches by"], || {
        let grid = Grid::new([-8, -8, 0], [16, 16, 8], 0.5, 1);
        let exact = |[x, y, z]: [f64; 3]| [x.powi(5) * z, 1.0 + y.powi(4), x * y * z * z];
        let fields = [[1.0, 1.0, -1.0], [1.0; 3], [1.0; 3]];
        let fields =
            Vec::from_iter((0..).zip(fields).map(|(index, signs)| gridgraft_amss_field { index, signs }));
        let (owned, plain) = (grid.fields(true, exact), grid.fields(false, exact));
        grid.hand_over(&owned);
        // A clamp that changes nothing leaves the back end with the only current values.
        owned
            .iter()
            .for_each(|field| _ = call(lowerboundset_ as _, &[one(&grid.ex), field.pointer(), one(&-1e9)]));
        for last in [&owned[2], &plain[2]] {
            let arrays = [owned[0].pointer(), owned[1].pointer(), last.pointer()];
            let (block, mut values) = (grid.block(0, &arrays), [7.0; 3]);
            let mut interpolate = |at: [f64; 3]| {
                let status = unsafe {
                    gridgraft_amss_interpolate_one(
                        &block,
                        1,
                        fields.as_ptr(),
                        3,
                        at.as_ptr(),
                        values.as_mut_ptr(),
                    )
                };
                (status, values)
            };
            refused(interpolate([0.0, f64::NAN, 0.0]).0, "must be finite");
            for step in -30..30 {
                let at = [0.3, 0.1 * f64::from(step), 0.05];
                let (status, values) = interpolate(at);
                ok(status);
                assert_close(&values, &exact(at), 1e-11);
            }
        }
    });
    // The only touches are those that first write the fields.
    assert!(found.iter().all(|&counts| counts == [2, 3]), "{found:?}");
}

/// A GPU has another kernel for so many values. The points reach across the mirrors.
#[test]
fn many_points_are_interpolated_exactly() {
    alone(&[], || {
        const COUNT: usize = 40_000;
        let [x, y, z] = [2.0, 3.0, 5.0]
            .map(|prime: f64| Vec::from_iter((1..=COUNT).map(|n| 2.9 * (n as f64 * prime.sqrt()).fract())));
        let fields = |[x, y, z]: [f64; 3]| [x.powi(5) * z, 1.0 + y.powi(4)];
        let found = over_ranks(2, [[-1.0, 1.0, -1.0], [1.0; 3]], fields, |patch, _, fields| {
            let mut values = vec![7.0; 2 * COUNT];
            let ([x, y, z], to) = ([&x, &y, &z].map(|axis| axis.as_ptr()), values.as_mut_ptr());
            ok(unsafe { gridgraft_amss_interpolate(patch, fields.as_ptr(), 2, x, y, z, COUNT as i32, to) });
            values
        });
        assert_close(&found, &Vec::from_iter((0..COUNT).flat_map(|n| fields([x[n], y[n], z[n]]))), 1e-11);
    });
}

fn modes<const N: usize>(
    symmetry: i32,
    signs: [Signs; 2],
    spin: i32,
    field: impl Fn([f64; 3]) -> [f64; 2],
) -> Vec<f64> {
    over_ranks(symmetry, signs, field, |patch, sphere, fields| {
        let (mut re, mut im) = ([0.0; N], [0.0; N]);
        ok(unsafe {
            gridgraft_amss_wave_modes(
                patch,
                sphere,
                fields.as_ptr(),
                spin,
                3,
                re.as_mut_ptr(),
                im.as_mut_ptr(),
            )
        });
        [re, im].concat()
    })
}

/// These harmonics are polynomials on the sphere, so neither the interpolation nor the rule has an error.
#[test]
fn a_harmonic_has_one_mode() {
    alone(&[], || {
        let unit = |at: [f64; 3]| at.map(|x| x / RADIUS);
        for symmetry in 0..3 {
            // ₋₂Y₂₀ + i ₋₂Y₃₀
            let found = modes::<12>(symmetry, [[1.0; 3], [1.0, 1.0, -1.0]], 2, |at| {
                let [x, y, z] = unit(at);
                [15_f64.sqrt(), 105_f64.sqrt() * z].map(|size| size * (x * x + y * y) / (32.0 * PI).sqrt())
            });
            let mut expected = [0.0; 24];
            (expected[2], expected[12 + 8]) = (RADIUS, RADIUS);
            assert_close(&found, &expected, 1e-13);

            // Y₃₁ and Y₂,₋₂, of spin weight 0
            let odd = modes::<16>(symmetry, [[-1.0, 1.0, 1.0], [1.0, -1.0, 1.0]], 0, |at| {
                let [x, y, z] = unit(at);
                [x, y].map(|part| -(21.0 / (64.0 * PI)).sqrt() * part * (5.0 * z * z - 1.0))
            });
            let even = modes::<16>(symmetry, [[1.0; 3], [-1.0, -1.0, 1.0]], 0, |at| {
                let [x, y, _] = unit(at);
                [x * x - y * y, -2.0 * x * y].map(|part| (15.0 / (32.0 * PI)).sqrt() * part)
            });
            for (found, mode) in [(odd, 13), (even, 4)] {
                assert_close(
                    &found,
                    &array::from_fn::<_, 32, _>(|n| if n == mode { RADIUS } else { 0.0 }),
                    1e-13,
                );
            }
        }
    });
}

/// Bowen and York's curvature has its momentum and spin on every sphere. On this one, it is a polynomial.
#[test]
fn a_spinning_hole_in_motion_has_its_mass_momentum_and_spin() {
    alone(&[], || {
        let cases = [
            ([0.1, -0.2, 0.3], [0.4, 0.5, -0.6]),
            ([0.1, -0.2, 0.0], [0.0, 0.0, -0.6]),
            ([0.0; 3], [0.0; 3]),
        ];
        let signs: [_; 3 + GAMMA] = array::from_fn(|n| PARITY[if n < 3 { GAMMA + n } else { n - 3 }]);
        for (symmetry, (momentum, spin)) in (0..).zip(cases) {
            let hole = |at: [f64; 3]| {
                let n = at.map(|x| x / RADIUS);
                let along: f64 = (0..3).map(|i| momentum[i] * n[i]).sum();
                let turn = |i: usize| spin[(i + 1) % 3] * n[(i + 2) % 3] - spin[(i + 2) % 3] * n[(i + 1) % 3];
                let mut fields = [0.0; 3 + GAMMA];
                (0..3).for_each(|i| fields[i] = 0.9 * n[i] / (4.0 * PI * RADIUS * RADIUS));
                for (place, (i, j)) in PAIRS.into_iter().enumerate() {
                    let moving =
                        momentum[i] * n[j] + momentum[j] * n[i] - (f64::from(i == j) - n[i] * n[j]) * along;
                    fields[11 + place] = 1.5 * moving / RADIUS.powi(2)
                        + 3.0 * (turn(i) * n[j] + turn(j) * n[i]) / RADIUS.powi(3);
                }
                fields
            };
            let found = over_ranks(symmetry, signs, hole, |patch, sphere, fields| unsafe {
                let mut integrals = vec![0.0; 7];
                let huge = gridgraft_amss_sphere { radius: 3.5, ..*sphere };
                refused(
                    gridgraft_amss_adm_integrals(patch, &huge, fields.as_ptr(), integrals.as_mut_ptr()),
                    "outside the patch",
                );
                ok(gridgraft_amss_adm_integrals(patch, sphere, fields.as_ptr(), integrals.as_mut_ptr()));
                integrals
            });
            assert_close(&found, &[&[0.9][..], &momentum, &spin].concat(), 1e-13);
        }
    });
}
