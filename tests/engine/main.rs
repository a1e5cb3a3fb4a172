//! The engine alone, on both back ends: a system that it has never seen, and each of its operations.

mod bricks;
#[path = "../common/child.rs"]
mod child;
mod operations;
mod wave;

use gridgraft_engine::memory::{Buffer, view};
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
