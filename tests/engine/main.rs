//! The engine alone, on both back ends: a system that it has never seen, and each of its operations.

mod bricks;
#[path = "../common/child.rs"]
mod child;
mod operations;
mod wave;

use gridgraft_engine::backend::{Equations, Held, Inputs, Stage, StageBlock};
use gridgraft_engine::grid::{Chart, Faces};
use gridgraft_engine::memory::{Buffer, view, view_mut};
use gridgraft_engine::{Backend, Placement};

/// Runs `body` in a process for each back end.
fn on_each_back_end(body: impl FnOnce(&'static dyn Backend)) {
    static PLACEMENT: Placement = Placement::new(|_| Ok(Vec::new()));
    child::alone(&[], || body(PLACEMENT.backend().unwrap()));
}

fn upload(backend: &'static dyn Backend, arrays: &[Vec<f64>]) -> Vec<Buffer> {
    backend.import(&Vec::from_iter(arrays.iter().map(Vec::as_slice))).unwrap()
}

fn download(backend: &'static dyn Backend, buffers: &[Buffer]) -> Vec<Vec<f64>> {
    let mut arrays = Vec::from_iter(buffers.iter().map(|buffer| vec![0.0; buffer.array().points()]));
    backend.copy_out(arrays.iter_mut().map(Vec::as_mut_slice).zip(view(buffers)).collect()).unwrap();
    arrays
}

/// A stage of all the blocks in one call, with no boundary. Each list has an entry for each chart.
fn take_stage(
    backend: &'static dyn Backend,
    equations: &Equations,
    stage: &Stage,
    charts: &[Chart],
    [inputs, start]: [&[Vec<Buffer>]; 2],
    [sums, outputs]: [&mut [Vec<Buffer>]; 2],
) {
    let blocks = sums.iter_mut().zip(outputs).enumerate().map(|(n, (sum, output))| StageBlock {
        inputs: Inputs { chart: charts[n], state: view(&inputs[n]), sources: vec![] },
        start: view(&start[n]),
        sum: view_mut(sum),
        output: view_mut(output),
        radiative: Faces::default(),
        frozen: Faces::default(),
        held: Held::Input,
    });
    backend.stage(equations, stage, &mut Vec::from_iter(blocks)).unwrap();
}
