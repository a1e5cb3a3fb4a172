//! Times a vacuum BSSN stage on batches of 60×60×30 blocks, on the back end that the settings choose.

use std::array;
use std::time::Instant;

use gridgraft_engine::backend::{Equations, Inputs, Stage, StageBlock};
use gridgraft_engine::grid::{Chart, Faces, Shape};
use gridgraft_engine::memory::{view, view_mut};
use gridgraft_engine::{Backend, Placement};
use gridgraft_kernels::bssn::{self, Matter};
use gridgraft_kernels::pointwise::STAGES;
use gridgraft_kernels::scheme::{Centring, Discretisation};
use gridgraft_runtime::Result;

const ROUNDS: usize = 7;
const STEPS: usize = 25;

fn main() -> Result {
    static PLACEMENT: Placement = Placement::new(|_| Ok(Vec::new()));
    let (backend, batches) = (PLACEMENT.backend()?, [1, 2, 4]);
    let mut best = batches.map(|_| f64::INFINITY);
    for _ in 0..ROUNDS {
        for (best, blocks) in best.iter_mut().zip(batches) {
            *best = best.min(nanoseconds_a_point(backend, blocks)?);
        }
    }
    println!("{}\nblocks  ns/point  over one block", backend.name());
    for (time, blocks) in best.iter().zip(batches) {
        println!("{blocks:6} {time:9.3} {:15.3}", time / best[0]);
    }
    Ok(())
}

/// The mean over whole steps, with each stage of all the blocks in one call.
fn nanoseconds_a_point(backend: &'static dyn Backend, blocks: usize) -> Result<f64> {
    let system = bssn::system(Matter::Vacuum, 0);
    let equations = Equations {
        system,
        discretisation: Discretisation { ghost_width: 3, centring: Centring::Cell },
        dissipation: 0.1,
        parameters: vec![1.0; system.parameters],
        signs: system.signs(),
    };
    let chart = Chart::new(Shape::new([60, 60, 30])?, [-2.95, -2.95, 0.05], [0.1; 3], [false, false, true])?;
    let field = Vec::from_iter((0..chart.shape.points()).map(|index| 0.01 * (0.1 * index as f64).sin()));
    let [states, sums, outputs] = array::from_fn(|_| {
        Result::<Vec<_>>::from_iter(
            (0..blocks).map(|_| backend.import(&vec![&field[..]; system.fields.len()])),
        )
    });
    let (states, mut sums, mut outputs, mut answer) = (states?, sums?, outputs?, field.clone());

    let start = Instant::now();
    for rule in STAGES.repeat(STEPS) {
        let batch = states.iter().zip(&mut sums).zip(&mut outputs).map(|((state, sum), output)| StageBlock {
            inputs: Inputs { chart, state: view(state), sources: vec![] },
            start: view(state),
            sum: view_mut(sum),
            output: view_mut(output),
            radiative: Faces::default(),
            frozen: Faces::default(),
            frozen_at_start: false,
        });
        let stage = Stage { rule, dt: 0.01, floor: -1.0, speeds: &[] };
        backend.stage(&equations, &stage, &mut Vec::from_iter(batch))?;
    }
    // This waits for the queue.
    backend.copy_out(vec![(&mut answer[..], outputs[0][0].array())])?;
    Ok(1e9 * start.elapsed().as_secs_f64() / (STAGES.len() * STEPS * blocks * chart.shape.points()) as f64)
}
