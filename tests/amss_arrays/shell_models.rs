//! The scalar field and Maxwell on a patch of the shell whose coordinates are Cartesian. With no shift, its rates are a box's.

use std::array;

use gridgraft::amss::symbols::adapter::shell::equations::*;
use gridgraft_engine::grid::Shape;
use gridgraft_kernels::bssn::fields::{CURVATURE, DRIVER, GAMMA, GEOMETRY, SHIFT};
use gridgraft_kernels::curvilinear::{HESSIANS, JACOBIAN, MAP_ARRAYS};

use crate::child::alone;
use crate::host::*;

/// That of [`Level::rates`].
const DISSIPATION: f64 = 0.15;
const GHOST_WIDTH: usize = 3;

fn level_without_shift(model: Model, is_owned: bool) -> Level {
    let grid = Grid::new([-4, -3, 2], [10, 9, 11], 0.5, 0);
    let mut level = Level::of(model, grid, 0, || is_owned).roughened();
    (SHIFT..DRIVER).for_each(|field| level.now[field] = Field::new(level.grid.points(), is_owned));
    level.currents.iter().for_each(|current| current.add(444, 0.1));
    level
}

fn identity_map(at: [f64; 3]) -> [f64; MAP_ARRAYS] {
    array::from_fn(|n| match n {
        ..JACOBIAN => at[n],
        JACOBIAN..HESSIANS => f64::from((n - JACOBIAN).is_multiple_of(4)),
        _ => 0.0,
    })
}

/// Makes the host's calls for the rates of a patch.
fn take_shell_rates(level: &Level, map: &[Field]) {
    let starts = |fields: &[Field]| Vec::from_iter(fields.iter().map(|field| field.start));
    let [map, state, rates, matter, outputs, currents] =
        [map, &level.now, &level.total, &level.matter, &level.outputs, &level.currents].map(starts);
    let block = gridgraft_amss_shell_block {
        shape: level.grid.ex.as_ptr(),
        axes: level.grid.axes.each_ref().map(|axis| axis.as_ptr()),
        map: map.as_ptr().cast(),
        symmetry: 0,
        patch: 0,
    };
    if level.model == Model::Maxwell {
        let inputs = [
            &state[..1],
            &state[2..8],
            &state[17..21],
            &state[1..2],
            &state[26..],
            &state[24..26],
            &currents,
        ]
        .concat();
        let results = [&rates[26..], &rates[24..26], &matter].concat();
        let (inputs, results) = (inputs.as_ptr().cast(), results.as_ptr());
        ok(unsafe { gridgraft_amss_shell_maxwell_rates(&block, DISSIPATION, inputs, results) });
    }
    let (state, matter, rates) = (state.as_ptr().cast(), matter.as_ptr(), rates.as_ptr());
    let (curvature, constraints) = (outputs.as_ptr(), outputs[24..].as_ptr());
    ok(unsafe {
        if level.model == Model::Maxwell {
            gridgraft_amss_shell_rates(
                &block,
                0.0,
                DISSIPATION,
                state,
                matter.cast(),
                rates,
                curvature,
                constraints,
            )
        } else {
            gridgraft_amss_shell_scalar_rates(
                &block,
                0.0,
                DISSIPATION,
                state,
                matter,
                rates,
                curvature,
                constraints,
            )
        }
    });
}

/// The values at the points whose stencils have the full order.
fn interior(grid: &Grid, field: &Field) -> Vec<f64> {
    let shape = Shape::new(grid.ex).unwrap();
    let is_inside = |index: usize| {
        let room = |axis: usize| GHOST_WIDTH..shape.extents()[axis] - GHOST_WIDTH;
        (0..3).all(|axis| room(axis).contains(&shape.point(index)[axis]))
    };
    field
        .values()
        .into_iter()
        .enumerate()
        .filter(|&(index, _)| is_inside(index))
        .map(|(_, value)| value)
        .collect()
}

#[test]
fn a_cartesian_patch_has_the_rates_of_a_box() {
    alone(&[], || {
        for model in [Model::Scalar, Model::Maxwell] {
            let on_box = level_without_shift(model, false);
            ok(on_box.rates(&pointers(&on_box.now), &on_box.total, 0));
            let [owned, plain] = [true, false].map(|is_owned| {
                let level = level_without_shift(model, is_owned);
                let map = level.grid.fields(is_owned, identity_map);
                take_shell_rates(&level, &map);
                level
            });
            assert_agree(&owned, &plain);

            // Beside Maxwell's fields, only the shell takes the trace out of the rate of A.
            let is_alike = |field: &usize| model == Model::Scalar || !(CURVATURE..GAMMA).contains(field);
            let rates = (0..on_box.total.len()).filter(is_alike).map(|n| (&owned.total[n], &on_box.total[n]));
            let others =
                owned.matter.iter().chain(&owned.outputs).zip(on_box.matter.iter().chain(&on_box.outputs));
            for (found, expected) in rates.chain(others) {
                assert_close(&interior(&owned.grid, found), &interior(&owned.grid, expected), 1e-11);
            }
            assert!(interior(&owned.grid, &owned.total[GEOMETRY]).iter().any(|rate| rate.abs() > 1e-3));
        }
    });
}
