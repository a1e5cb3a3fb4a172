//! The CUDA back end, on the emulator.

use gridgraft::amss::PLACEMENT;
use gridgraft_engine::Backend;
use gridgraft_engine::bssn::{self, BlackHoles, Diagnostic, Physics, Problem, Radiation, Update};
use gridgraft_engine::grid::{Faces, Fields, Grid, Shape, Symmetry};
use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::{PARITY, SPEED};
use gridgraft_kernels::bssn::pointwise::STAGES;
use gridgraft_kernels::scheme::{Centring, Scheme};
use gridgraft_runtime::Result;

use crate::calls::{HOLES, MASSES};
use crate::common::{Block, State, alone_on, is_child, noise, run_child};
use crate::compare::assert_same;
use crate::grids::{EQUATORIAL, FULL, OCTANT, block, rough};
use crate::schemes::rerun;

const ON_CUDA: &[(&str, &str)] = &[("GRIDGRAFT_BACKEND", "cuda")];

/// They run in the default scheme only, as each scheme's kernels take seconds to compile.
#[test]
fn the_cuda_back_end_passes_the_tests_of_the_symbols() {
    if !is_child() {
        run_child(&["host_arrays::", "gauges::", "the_equations_follow", "outer_boundary"], ON_CUDA);
    }
}

fn read(fields: &Fields) -> Result<Vec<Vec<f64>>> {
    let mut arrays = vec![vec![0.0; fields.shape().points()]; fields.count()];
    fields.download(arrays.iter_mut().map(Vec::as_mut_slice).enumerate())?;
    Ok(arrays)
}

#[test]
fn the_cuda_back_end_copies_arrays_of_any_size() {
    alone_on(&["cuda"], &[], || {
        // Many to a slab, a few, and more in all than the ring of slabs holds.
        for (ex, count) in [([3, 3, 3], 32), ([61, 59, 31], 7), ([101, 99, 103], 9)] {
            let shape = Shape::new(ex).unwrap();
            let arrays = Vec::from_iter((0..count).map(|seed| noise(seed, shape.points() + seed)));
            // Each starts at another place in a cache line.
            let arrays = Vec::from_iter(arrays.iter().enumerate().map(|(skip, array)| &array[skip..]));
            let fields = Fields::from_host(PLACEMENT.backend().unwrap(), shape, &arrays).unwrap();
            assert!(read(&fields).unwrap() == arrays, "{ex:?}");
        }
    });
}

/// The constraints, and then the result of each stage. One face is frozen, and the other outer ones radiate.
fn step_on(backend: Backend, block: &Block, physics: Physics) -> Result<Vec<Vec<f64>>> {
    let (shape, count) = (Shape::new(block.ex)?, physics.matter.fields());
    let grid = Grid::new(shape, block.axes.each_ref().map(Vec::as_slice), Symmetry::new(block.symmetry)?)?;
    let problem = Problem { grid, physics };
    let radiation = Radiation { faces: grid.faces_on(block.bounds()), speed: SPEED, parity: PARITY };
    let frozen = Faces { high: [false, true, false], ..Faces::default() };

    let upload = |state: &State| {
        Fields::from_host(backend, shape, &Vec::from_iter(state.arrays.iter().map(Vec::as_slice)))
    };
    let (state, sources) = rough(block, physics.matter);
    let sources = (sources.count() > 0).then(|| upload(&sources)).transpose()?;
    let (start, mut now, mut sum) = (&upload(&state)?, upload(&state)?, Fields::new(backend, shape, count)?);

    let mut results = read(&bssn::diagnose(&problem, Diagnostic::Constraints, start, sources.as_ref())?)?;
    for stage in STAGES {
        let mut next = Fields::new(backend, shape, count)?;
        // The floor on χ lies within the range of its values.
        let (dt, chi_floor, radiation) = (0.01, -0.54, Some(&radiation));
        let update = Update { stage, dt, chi_floor, start, radiation, frozen, frozen_values: start };
        bssn::enforce(&mut now)?;
        bssn::advance(&problem, &now, sources.as_ref(), &update, &mut sum, &mut next)?;
        results.extend(read(&next)?);
        now = next;
    }
    Ok(results)
}

fn assert_back_ends_agree(matter: Matter, scheme: Scheme) {
    if !is_child() {
        return drop(rerun(scheme, ON_CUDA));
    }
    let gpu = PLACEMENT.backend().unwrap();
    assert!(matches!(gpu, Backend::Cuda(_)));
    let black_holes = BlackHoles { positions: HOLES, masses: MASSES };
    // The scalar constraint takes the logarithm of 1 + 2a₂R, and rough data is strongly curved.
    let physics = Physics { coupling: 1e-3, black_holes, ..Physics::new(scheme, matter, 0.1) };
    // The first block is several thread blocks long on each axis.
    let thin = [[2, 7, 6], [7, 3, 6], [6, 7, 4], [4, 4, 2], [3, 2, 3]];
    let thin = thin.into_iter().flat_map(|ex| [(ex, FULL), (ex, OCTANT)]);
    for (ex, symmetry) in [([19, 11, 13], OCTANT), ([12, 13, 11], EQUATORIAL)].into_iter().chain(thin) {
        let block = block(ex, symmetry);
        let [found, expected] = [gpu, Backend::Cpu].map(|backend| step_on(backend, &block, physics).unwrap());
        assert_same(&format!("{ex:?}, symmetry {symmetry}"), &found, &expected);
    }
}

#[test]
fn the_cuda_back_end_agrees_at_second_order() {
    assert_back_ends_agree(Matter::Given, Scheme { ghost_width: 2, gauge: 1, centring: Centring::Cell });
}

#[test]
fn the_cuda_back_end_agrees_at_fourth_order() {
    assert_back_ends_agree(Matter::Vacuum, Scheme { ghost_width: 3, gauge: 2, centring: Centring::Vertex });
}

#[test]
fn the_cuda_back_end_agrees_at_sixth_order() {
    assert_back_ends_agree(Matter::Maxwell, Scheme { ghost_width: 4, gauge: 7, centring: Centring::Vertex });
}

#[test]
fn the_cuda_back_end_agrees_at_eighth_order() {
    assert_back_ends_agree(Matter::Scalar, Scheme { ghost_width: 5, gauge: 5, centring: Centring::Cell });
}
