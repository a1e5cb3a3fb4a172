//! The Christoffel symbols and the Ricci tensor that `compute_rhs_bssn_` hands to the host.

use std::array;

use gridgraft_kernels::bssn::Matter;
use gridgraft_kernels::bssn::fields::GEOMETRY;
use gridgraft_kernels::tensor::{PAIRS, delta};

use crate::calls::{CONSTRAINTS, right_hand_side};
use crate::common::alone;
use crate::grids::{dot, sample};
use crate::spacetime::{
    Event, ORIGIN, Spacetime, Split, TIME, assert_within_truncation, at_origin, neighbourhood,
};

/// The metric −dt² + (1 + 1/r) dr² + r² dΩ², in Cartesian coordinates. Its slices are not conformally flat
/// in them, and their Ricci tensor has both a trace and a trace-free part.
struct Funnel;

impl Funnel {
    /// The distance from the centre, and the direction. The origin is on no axis, so no component vanishes.
    fn polar(event: Event) -> (f64, [f64; 3]) {
        const CENTRE: [f64; 3] = [-0.6, 0.9, -1.3];
        let x = array::from_fn(|i| event[i] - CENTRE[i]);
        let r = dot(x, x).sqrt();
        (r, x.map(|x| x / r))
    }
}

impl Spacetime for Funnel {
    fn split(&self, event: Event) -> Split {
        let (r, n) = Self::polar(event);
        Split::new(|i, j| if i.max(j) == TIME { -delta(i, j) } else { delta(i, j) + n[i] * n[j] / r })
    }
}

#[test]
fn the_christoffel_symbols_and_the_ricci_tensor_are_those_of_the_physical_metric() {
    alone(&[], || {
        let block = neighbourhood();
        let state = sample(&block, |[x, y, z]| Funnel.geometry([x, y, z, 0.0]));
        let found =
            at_origin(&right_hand_side(&block, &state, &block.filled(Matter::Given.sources(), 0.0), 0.0));
        let (christoffel, ricci) = found[GEOMETRY..CONSTRAINTS].split_at(18);

        let (r, n) = Funnel::polar(ORIGIN);
        let tensor = |radial: f64, tangential: f64| {
            PAIRS.map(|(i, j)| radial * n[i] * n[j] + tangential * (delta(i, j) - n[i] * n[j]))
        };
        let exact = n.map(|n| tensor(-0.5, 1.0).map(|component| n * component / (r * (r + 1.0))));
        assert_within_truncation("Christoffel symbols", christoffel, exact.as_flattened());
        let exact = tensor(-1.0 / (r * r * (r + 1.0)), (r + 2.0) / (2.0 * (r * (r + 1.0)).powi(2)));
        assert_within_truncation("Ricci tensor", ricci, &exact);
    });
}
