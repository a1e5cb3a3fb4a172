//! A short computation whose answer is known.

use gridgraft::ensure;
use gridgraft::grid::{Fields, Shape};
use gridgraft::runtime::{Backend, Result};

/// Sends fields to `backend` and back.
pub fn run(backend: Backend) -> Result {
    let shape = Shape::new([41, 39, 37])?;
    let sent = Vec::from_iter((0..shape.points()).map(|point| point as f64));
    let mut received = vec![0.0; sent.len()];
    Fields::from_host(backend, shape, &[&sent])?.download([(0, &mut received[..])])?;
    ensure!(received == sent, "a field came back changed");
    Ok(())
}
