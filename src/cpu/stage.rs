//! The update of a Runge-Kutta stage, along some points of one field.

use std::ops::Range;

use gridgraft_kernels::bssn::pointwise::RungeKutta;
use gridgraft_simd::printed::pointwise::runge_kutta;
use gridgraft_simd::{F64, Simd};

/// Where the slope is.
#[derive(Clone, Copy)]
pub enum Slope<'a> {
    Apart(&'a [f64]),
    InSum,
    InOutput,
}

/// Adds the slope to `sum`, and writes the stage's result to `output`, but nothing less than `floor`.
#[inline(always)]
pub fn take_stage<S: Simd>(
    simd: S,
    stage: RungeKutta,
    dt: f64,
    floor: f64,
    start: &[f64],
    slope: Slope,
    [sum, output]: [&mut [f64]; 2],
) {
    let (len, lanes) = (output.len(), F64::<S>::LANES);
    let mut arrays = Arrays { start: &start[..len], slope, sum: &mut sum[..len], output };
    for vector in 0..len / lanes {
        arrays.step(simd, stage, dt, floor, vector * lanes..(vector + 1) * lanes);
    }
    if len % lanes != 0 {
        arrays.step(simd, stage, dt, floor, len - len % lanes..len);
    }
}

struct Arrays<'a> {
    start: &'a [f64],
    slope: Slope<'a>,
    sum: &'a mut [f64],
    output: &'a mut [f64],
}

impl Arrays<'_> {
    /// The stage at `points`, which fit one vector.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, stage: RungeKutta, dt: f64, floor: f64, points: Range<usize>) {
        let (sum, output) = (&mut self.sum[points.clone()], &mut self.output[points.clone()]);
        let slope = match self.slope {
            Slope::Apart(slopes) => &slopes[points.clone()],
            Slope::InSum => sum,
            Slope::InOutput => output,
        };
        let [total, midway, last] = runge_kutta(
            simd,
            F64::splat(simd, stage.weight),
            F64::splat(simd, stage.fraction * dt),
            F64::load_partial(simd, &self.start[points]),
            if stage.first { F64::splat(simd, -0.0) } else { F64::load_partial(simd, sum) },
            F64::load_partial(simd, slope),
        );
        if !stage.last && !matches!(self.slope, Slope::InSum) {
            total.store_partial(sum);
        }
        let (result, floor) = (if stage.last { last } else { midway }, F64::splat(simd, floor));
        F64::select(result.less(floor), floor, result).store_partial(output);
    }
}
