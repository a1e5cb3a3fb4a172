//! Advection, dissipation and the radiative boundary.

use std::array;
use std::f64::consts::SQRT_2;

use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::{CHI, DRIVER, GEOMETRY, LAPSE, SHIFT, TRK};

use crate::calls::{PLAIN, Route, slope};
use crate::common::{Block, State, Step};
use crate::compare::{assert_order, assert_same, errors, total};
use crate::grids::{FULL, OCTANT, SPACING, block, cube, cut, dot, indices, sample, sign, spaced};
use crate::schemes::{every_order, in_each, order};

/// Between them, each axis has both signs.
const SHIFTS: [[f64; 3]; 2] = [[0.3, -0.5, 0.4], [-0.6, 0.2, -0.3]];

/// Flat space with a uniform shift. B rides on it, and decays at the rate η = 2.
fn drifting(shift: [f64; 3], driver: f64) -> Vec<f64> {
    [&[0.0; SHIFT][..], &shift, &[driver; 3]].concat()
}

/// The shortest wave that the grid holds along `axis`.
fn zigzag(block: &Block, axis: usize, amplitude: f64) -> Vec<f64> {
    indices(block.ex).map(|point| amplitude * (-1.0_f64).powi(point[axis])).collect()
}

/// The values at the points of a block of 12³ where the widest stencils fit.
fn inner(block: &Block, arrays: &[Vec<f64>]) -> Vec<Vec<f64>> {
    cut(block, arrays, [5; 3], [2; 3])
}

#[test]
fn advection_converges_at_each_order() {
    const WAVE: [f64; 3] = [3.0, -4.0, 5.0];
    in_each(every_order(), |scheme| {
        for (route, shift) in Route::BOTH.into_iter().flat_map(|route| SHIFTS.map(|shift| (route, shift))) {
            assert_order(&format!("{route:?}, shift {shift:?}"), order(), 2, |refinement| {
                let block = cube(refinement, scheme.ghost_width, FULL);
                let rates =
                    route.rates(&block, &sample(&block, |x| drifting(shift, dot(WAVE, x).sin())), 0.0);
                let exact = |x| vec![dot(shift, WAVE) * dot(WAVE, x).cos() - 2.0 * dot(WAVE, x).sin(); 3];
                total(errors(&block, &rates[DRIVER..GEOMETRY], exact))
            });
        }
    });
}

/// A centred stencil would leave that wave alone, and one that leans the wrong way would feed it.
#[test]
fn advection_leans_so_as_to_damp_the_shortest_wave() {
    in_each(every_order(), |scheme| {
        let damping = [4.0, 8.0 / 3.0, 32.0 / 15.0, 64.0 / 35.0][scheme.ghost_width - 2];
        let block = block([12; 3], FULL);
        for (route, shift) in Route::BOTH.into_iter().flat_map(|route| SHIFTS.map(|shift| (route, shift))) {
            let mut state = sample(&block, |_| drifting(shift, 0.0));
            (0..3).for_each(|axis| state.arrays[DRIVER + axis].copy_from_slice(&zigzag(&block, axis, 1.0)));
            let rate = |axis: usize| zigzag(&block, axis, -2.0 - damping * shift[axis].abs() / SPACING[axis]);
            let found = inner(&block, &route.rates(&block, &state, 0.0)[DRIVER..GEOMETRY]);
            assert_same(&format!("{route:?}, shift {shift:?}"), &found, &inner(&block, &[0, 1, 2].map(rate)));
        }
    });
}

#[test]
fn dissipation_damps_the_shortest_wave_of_each_field_at_eps_over_h() {
    in_each(every_order(), |_| {
        let (block, amplitude) = (block([12; 3], FULL), 1e-3);
        for (route, axis) in Route::BOTH.into_iter().flat_map(|route| [0, 1, 2].map(|axis| (route, axis))) {
            let state = State::new(vec![zigzag(&block, axis, amplitude); GEOMETRY]);
            let [mut with, without, negative] = [0.5, 0.0, -0.5].map(|eps| route.rates(&block, &state, eps));
            assert!(negative == without, "{route:?}: a negative eps is not ignored");
            with.iter_mut()
                .flatten()
                .zip(without.iter().flatten())
                .for_each(|(with, without)| *with -= without);
            let expected = vec![zigzag(&block, axis, -0.5 / SPACING[axis] * amplitude); GEOMETRY];
            let what = format!("{route:?}, axis {axis}");
            assert_same(&what, &inner(&block, &with[..GEOMETRY]), &inner(&block, &expected));
        }
    });
}

/// The largest error of each field's rate on the outer faces, for the wave sin(r − vt) / 100r.
fn radiation_errors(block: &Block) -> Vec<f64> {
    let radius = |x| dot(x, x).sqrt();
    let state = block.sampled(GEOMETRY, |_, x| radius(x).sin() / (100.0 * radius(x)));
    let rates = slope(block, Step { level: 0, whole_level: true, ..PLAIN }, &state);
    let bounds = block.bounds();
    let on_face = |x: [f64; 3]| (0..6).any(|face| x[face % 3] == bounds[face]);
    let error = |field: usize| {
        let speed = if [CHI, TRK, LAPSE].contains(&field) { SQRT_2 } else { 1.0 };
        let points = block.positions().zip(&rates[field]).filter(|&(x, _)| on_face(x));
        let errors = points.map(|(x, rate)| (rate + speed * radius(x).cos() / (100.0 * radius(x))).abs());
        errors.max_by(f64::total_cmp).unwrap()
    };
    (0..GEOMETRY).map(error).collect()
}

#[test]
fn a_spherical_wave_crosses_the_outer_boundary_at_second_order() {
    // The box lies beside the origin. The wave enters through some faces, and leaves through others.
    assert_order("six faces", 2, 2, |refinement| {
        let cells = [4, 5, 6].map(|cells| cells * refinement);
        let mut block = Block::new(cells.map(|cells| cells + 1));
        block.axes = array::from_fn(|a| {
            (0..=cells[a]).map(|n| [2.0, -0.5, -3.0][a] + f64::from(n) / f64::from(cells[a])).collect()
        });
        radiation_errors(&block)
    });
}

#[test]
fn the_outer_boundary_keeps_its_order_where_it_meets_a_mirror() {
    let is_even = |field: usize| (0..3).all(|axis| sign(Matter::Vacuum.name(field), axis) > 0.0);
    assert_order("two mirrors", 2, 2, |refinement| {
        let cells = [4, 5, 6].map(|cells| cells * refinement);
        let block = spaced([3 * cells[0], 0, 0], cells, cells.map(|cells| 1.0 / f64::from(cells)), OCTANT);
        let errors = radiation_errors(&block);
        (0..GEOMETRY).filter(|&field| is_even(field)).map(|field| errors[field]).collect()
    });
}
