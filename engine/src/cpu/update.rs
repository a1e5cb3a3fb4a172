//! The update of a Runge-Kutta stage, along some points of one field.

use gridgraft_kernels::pointwise::RungeKutta;
use gridgraft_simd::printed::pointwise::runge_kutta;
use gridgraft_simd::{F64, Simd};

/// Where the slope is.
#[derive(Clone, Copy)]
pub enum Slope<'a> {
    /// In two terms, which are yet to be added.
    Apart([&'a [f64]; 2]),
    InSum,
    InOutput,
}

/// Adds the slope to `sum`, and writes the stage's result to `output`.
#[inline(always)]
pub fn take_stage<S: Simd>(
    simd: S,
    stage: RungeKutta,
    dt: f64,
    start: &[f64],
    slope: Slope,
    [sum, output]: [&mut [f64]; 2],
) {
    let (len, lanes) = (output.len(), F64::<S>::LANES);
    let slope = match slope {
        Slope::Apart([first, second]) => Slope::Apart([&first[..len], &second[..len]]),
        in_place => in_place,
    };
    let mut arrays = Arrays { start: &start[..len], slope, sum: &mut sum[..len], output };
    while arrays.output.len() >= lanes {
        let (vector, rest) = arrays.split_at(lanes);
        vector.step(simd, stage, dt);
        arrays = rest;
    }
    if !arrays.output.is_empty() {
        arrays.step(simd, stage, dt);
    }
}

/// Arrays of one length. Splitting them, unlike indexing, leaves no bounds check in the loop.
struct Arrays<'a> {
    start: &'a [f64],
    slope: Slope<'a>,
    sum: &'a mut [f64],
    output: &'a mut [f64],
}

impl Arrays<'_> {
    /// The first `count` points, and the rest.
    #[inline(always)]
    fn split_at(self, count: usize) -> (Self, Self) {
        let slope = match self.slope {
            Slope::Apart([a, b]) => {
                (Slope::Apart([&a[..count], &b[..count]]), Slope::Apart([&a[count..], &b[count..]]))
            }
            in_place => (in_place, in_place),
        };
        let start = self.start.split_at(count);
        let (sum, output) = (self.sum.split_at_mut(count), self.output.split_at_mut(count));
        (
            Self { start: start.0, slope: slope.0, sum: sum.0, output: output.0 },
            Self { start: start.1, slope: slope.1, sum: sum.1, output: output.1 },
        )
    }

    /// The stage at these points, which fit one vector.
    #[inline(always)]
    fn step<S: Simd>(self, simd: S, stage: RungeKutta, dt: f64) {
        let Self { start, slope, sum, output } = self;
        let rate = match slope {
            Slope::Apart([first, second]) => F64::load_partial(simd, first) + F64::load_partial(simd, second),
            Slope::InSum => F64::load_partial(simd, sum),
            Slope::InOutput => F64::load_partial(simd, output),
        };
        let [total, midway, last] = runge_kutta(
            simd,
            F64::splat(simd, stage.weight),
            F64::splat(simd, stage.fraction * dt),
            F64::load_partial(simd, start),
            if stage.first { F64::splat(simd, -0.0) } else { F64::load_partial(simd, sum) },
            rate,
        );
        if !stage.last && !matches!(slope, Slope::InSum) {
            total.store_partial(sum);
        }
        (if stage.last { last } else { midway }).store_partial(output);
    }
}
