//! A grid with mirrors against one that holds the images.

use std::array;
use std::ffi::c_int;

use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::scheme::Centring;

use crate::calls::right_hand_side;
use crate::common::{Block, STEP, State, Step};
use crate::compare::assert_same;
use crate::grids::{EQUATORIAL, FULL, OCTANT, SPACING, cut, dot, field_names, sample, spaced, symmetrised};
use crate::schemes::{every_stencil, in_each};

const EX: [c_int; 3] = [9, 7, 8];

fn source_names(matter: Matter) -> Vec<&'static str> {
    match matter {
        Matter::Vacuum | Matter::Scalar => vec![],
        Matter::Given => vec!["rho", "Sx", "Sy", "Sz", "Sxx", "Sxy", "Sxz", "Syy", "Syz", "Szz"],
        Matter::Maxwell => vec!["Jx", "Jy", "Jz", "q"],
    }
}

/// Strong fields with the symmetry of an octant.
fn ripples(names: Vec<&'static str>) -> impl Fn([f64; 3]) -> Vec<f64> {
    let count = names.len();
    symmetrised(names, move |x| {
        let ripple = |n: f64| 0.1 * (dot([3.0 + n.sin(), 4.0 + n.cos(), 2.5], x) + n).sin();
        (0..count).map(|n| ripple(n as f64 + 0.5)).collect()
    })
}

/// A block, and the index at which its first octant starts.
fn grid(centring: Centring, symmetry: c_int) -> (Block, [c_int; 3]) {
    let has_images = [symmetry != OCTANT, symmetry != OCTANT, symmetry == FULL];
    let images: [c_int; 3] =
        array::from_fn(|a| if has_images[a] { EX[a] - c_int::from(centring == Centring::Vertex) } else { 0 });
    (spaced(images.map(|n| -n), array::from_fn(|a| images[a] + EX[a]), SPACING, symmetry), images)
}

/// All results of one stage in the first octant, but for its outer faces.
fn first_octant(matter: Matter, centring: Centring, symmetry: c_int) -> Vec<Vec<f64>> {
    let (block, images) = grid(centring, symmetry);
    let [state, sources] =
        [field_names(matter), source_names(matter)].map(|names| sample(&block, ripples(names)));
    let mut results =
        block.stepped(Step { matter, sources: Some(&sources), level: 0, co: 0, ..STEP }, &state);
    results.extend(block.constraints());
    if matter == Matter::Given {
        results.extend(right_hand_side(&block, &state, &sources, 0.1));
    }
    cut(&block, &results, images, EX.map(|n| n - 1))
}

#[test]
fn octant_equatorial_and_full_grids_agree() {
    in_each(every_stencil(), |scheme| {
        for matter in Matter::ALL {
            let full = first_octant(matter, scheme.centring, FULL);
            for symmetry in [EQUATORIAL, OCTANT] {
                let found = first_octant(matter, scheme.centring, symmetry);
                assert_same(&format!("{matter:?}, symmetry {symmetry}"), &found, &full);
            }
        }
    });
}

/// Kphi starts at zero, so only the equations decide which symmetry it gets.
#[test]
fn the_divergence_of_the_magnetic_field_mirrors_as_odd() {
    in_each(every_stencil().take(1), |scheme| {
        let matter = Matter::Maxwell;
        let [full, octant] = [FULL, OCTANT].map(|symmetry| {
            let (block, images) = grid(scheme.centring, symmetry);
            let (mut state, sources) = (sample(&block, ripples(field_names(matter))), block.filled(4, 0.0));
            state.arrays[field_names(matter).iter().position(|&name| name == "Kphi").unwrap()].fill(0.0);
            for _ in 0..3 {
                let step = Step { matter, sources: Some(&sources), level: 1, ..STEP };
                state = State::new(block.stepped(step, &state));
            }
            cut(&block, &state.arrays, images, EX)
        });
        assert_same("after three stages", &octant, &full);
    });
}
