//! The radiative outer boundary on the CPU.

use gridgraft_kernels::scheme::Centring;
use gridgraft_simd::printed::pointwise::{outflow, radiate};
use gridgraft_simd::{F64, Isa, Scalar, dispatch};

use crate::grid::{Faces, Grid};

/// A field that leaves the domain as a spherical wave.
pub struct Wave<'a> {
    /// Where it lives.
    pub grid: &'a Grid,
    /// Where the mirrors lie.
    pub centring: Centring,
    /// Its values.
    pub field: &'a [f64],
    /// Its speed.
    pub speed: f64,
    /// Its signs under the mirrors.
    pub parity: [f64; 3],
}

#[inline(always)]
fn number(value: f64) -> F64<Scalar> {
    F64::splat(Scalar, value)
}

impl Wave<'_> {
    /// Replaces those of `rates` that lie on `faces`. They belong to the points from `start` on, along x.
    ///
    /// A point at the origin has no outward direction, and is left alone.
    #[inline]
    pub fn set_rates(&self, isa: Isa, faces: Faces, start: [usize; 3], rates: &mut [f64]) {
        // One point at a time, but with the instruction set's own fused multiply-add.
        dispatch!(isa, |_simd| {
            for i in faces.within(self.grid.shape, start, rates.len()) {
                rates[i] = self.rate([start[0] + i, start[1], start[2]]).unwrap_or(rates[i]);
            }
        });
    }

    #[inline(always)]
    fn rate(&self, point: [usize; 3]) -> Option<f64> {
        let [mut x, mut df] = [[number(0.0); 3]; 2];
        for axis in 0..3 {
            x[axis] = number(self.grid.coordinate(axis, point[axis]));
            df[axis] = number(self.derivative(point, axis, self.speed * x[axis].first()));
        }
        let value = number(self.field[self.grid.shape.index(point)]);
        let [rate] = radiate(Scalar, number(self.speed), x, value, df);
        x.iter().any(|x| x.first() != 0.0).then_some(rate.first())
    }

    #[inline(always)]
    fn derivative(&self, point: [usize; 3], axis: usize, flow: f64) -> f64 {
        let (shape, index) = (self.grid.shape, point[axis]);
        // A mirror gives room for one image only.
        let (below, above) =
            (index + usize::from(self.grid.mirrored(axis)), shape.extents()[axis] - 1 - index);
        let weights = outflow(Scalar, number(flow), number(below as f64), number(above as f64));
        let stride = shape.strides()[axis];
        let line = &self.field[shape.index(point) - index * stride..];
        let mut sum = 0.0;
        for (tap, weight) in weights.into_iter().enumerate().filter(|(_, weight)| weight.first() != 0.0) {
            let value = match (index + tap).checked_sub(2) {
                Some(index) => line[index * stride],
                None => self.parity[axis] * line[self.centring.image(1) * stride],
            };
            sum += weight.first() * value;
        }
        sum / self.grid.spacing[axis]
    }
}
