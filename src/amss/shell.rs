//! Interpolation of host arrays with the host's own nodes and weights.

use std::ffi::c_int;

use gridgraft_engine::cpu::value_at;
use gridgraft_engine::grid::{Point, Shape};
use gridgraft_kernels::interpolation::{MAX_NODES, Window};
use gridgraft_kernels::scheme::Centring;
use gridgraft_runtime::{Result, ensure, settings, threads};

use crate::abi::numbers::within;

/// The tables of a shell pack.
pub struct Shell<'a> {
    pub blocks: Vec<(Shape, Vec<&'a [f64]>)>,
    pub nodes: usize,
    pub point_block: &'a [c_int],
    pub point_dimh: &'a [c_int],
    pub point_dumyd: &'a [c_int],
    pub point_sind: &'a [[c_int; 3]],
    pub point_coef: &'a [f64],
}

impl Shell<'_> {
    /// The block of a point, and its nodes there if it has any.
    fn locate(&self, point: usize) -> Result<(usize, Option<Point>)> {
        let block = within("point_block", self.point_block[point], 0..=self.blocks.len() - 1)?;
        let window = |first: c_int, weights: &[f64]| {
            let mut window =
                Window { first: first as isize, nodes: weights.len(), weights: [0.0; MAX_NODES] };
            window.weights[..weights.len()].copy_from_slice(weights);
            window
        };
        let along = |first, set: usize| {
            window(first, &self.point_coef[(3 * point + set) * self.nodes..][..self.nodes])
        };
        let at = |index| window(index, &[1.0]);
        let [s0, s1, s2] = self.point_sind[point];
        let windows = match (self.point_dimh[point], self.point_dumyd[point]) {
            (3, _) => [along(s0, 0), along(s1, 1), along(s2, 2)],
            (1, 1) => [along(s0, 0), at(s1), at(s2)],
            (1, 0) => [at(s1), along(s0, 0), at(s2)],
            _ => return Ok((block, None)),
        };
        let is_finite = windows.iter().all(|window| window.weights.iter().all(|weight| weight.is_finite()));
        ensure!(is_finite, "point_coef has a weight that is not finite");
        Ok((block, Some(Point::with_windows(self.blocks[block].0, Centring::Cell, [false; 3], windows)?)))
    }

    /// Fills `out` with each variable, for each point in turn.
    pub fn pack(&self, variables: usize, out: &mut [f64]) -> Result {
        const POINTS_A_TASK: usize = 256;
        for point in 0..self.point_block.len() {
            self.locate(point).map_err(|error| error.about(format_args!("point {point}")))?;
        }
        let isa = settings()?.isa;
        threads::for_each(out.chunks_mut(POINTS_A_TASK * variables).enumerate(), |(task, out)| {
            for (point, values) in (task * POINTS_A_TASK..).zip(out.chunks_mut(variables)) {
                let (block, nodes) = self.locate(point).expect("every point was checked");
                for (value, array) in values.iter_mut().zip(&self.blocks[block].1) {
                    *value = nodes.as_ref().map_or(0.0, |nodes| value_at(isa, nodes, array, [1.0; 3]));
                }
            }
        });
        Ok(())
    }
}
