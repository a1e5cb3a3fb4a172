//! A grid with mirrors against one that holds the images.

use std::array;
use std::ffi::c_int;

use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::scheme::Centring;

use crate::calls::right_hand_side;
use crate::common::{STEP, Step};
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

/// Strong fields with the symmetry of an octant. Kphi has no index in its name, so it is even.
fn ripples(names: Vec<&'static str>) -> impl Fn([f64; 3]) -> Vec<f64> {
    let count = names.len();
    symmetrised(names, move |x| {
        let ripple = |n: f64| 0.1 * (dot([3.0 + n.sin(), 4.0 + n.cos(), 2.5], x) + n).sin();
        (0..count).map(|n| ripple(n as f64 + 0.5)).collect()
    })
}

/// All results of one stage in the first octant, but for its outer faces.
///
/// A second stage would differ: div B is odd, but Kphi mirrors as even.
fn first_octant(matter: Matter, centring: Centring, symmetry: c_int) -> Vec<Vec<f64>> {
    let has_images = [symmetry != OCTANT, symmetry != OCTANT, symmetry == FULL];
    let images: [c_int; 3] =
        array::from_fn(|a| if has_images[a] { EX[a] - c_int::from(centring == Centring::Vertex) } else { 0 });
    let block = spaced(images.map(|n| -n), array::from_fn(|a| images[a] + EX[a]), SPACING, symmetry);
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
