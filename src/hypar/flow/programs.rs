//! Where a flow's work runs, and the CUDA programs of the usual scheme.

use gridgraft_engine::Placement;
use gridgraft_engine::cuda::{self, Program};
use gridgraft_kernels::flow::{Scheme, Upwinding, face, measures, stage, viscous, zones};
use gridgraft_kernels::scheme::{Centring, Discretisation, Edges};
use gridgraft_kernels::weno;

/// Each flow checks for its own passes, and runs on the CPU if it cannot have them.
pub static PLACEMENT: Placement = Placement::new(|_| Ok(common_programs()));

fn common_programs() -> Vec<Program> {
    let grid =
        Discretisation { ghost_width: weno::REACH, centring: Centring::Cell, edges: Edges::LowerOrder };
    [&cuda::programs(grid)[..], &cuda::layer_programs(), &[cuda::gather_program()]].concat()
}

/// What viscous flows in three dimensions need, with mapped weights, Roe's flux, and a method of up to four stages.
pub fn programs() -> Vec<Program> {
    let scheme = Scheme {
        dimensions: 3,
        weights: Some(weno::Scheme::Mapped),
        is_characteristic: false,
        upwinding: Upwinding::Roe,
        is_viscous: true,
        has_atmosphere: false,
        gravity: [false; 3],
        has_body: false,
    };
    let plain = [
        viscous::primitives_pass,
        viscous::flux_pass,
        viscous::wall_pass,
        zones::pass,
        zones::two_way_pass,
        measures::crossing_pass,
    ];
    let mut passes = Vec::from(plain.map(|pass| pass(scheme)));
    passes.push(face::pass(scheme, false));
    for flag in [false, true] {
        passes.push(measures::difference_pass(scheme, flag));
        passes.extend((0..4).map(|earlier| stage::pass(scheme, earlier, flag)));
    }
    passes.iter().map(cuda::pass_program).chain(common_programs()).collect()
}
