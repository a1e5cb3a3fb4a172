//! The sum along z, which is the one pass that reads the field itself.

use gridgraft_kernels::scheme::Centring;
use gridgraft_simd::{F64, Simd, prefetch};

use super::Source;

/// Up to `N` planes of a field, with their weights.
pub struct Columns<'a, S: Simd, const N: usize> {
    /// All of one length, so that one bounds check serves them all. Each runs on past its plane.
    planes: [&'a [f64]; N],
    weights: [F64<S>; N],
    count: usize,
}

impl<'a, S: Simd, const N: usize> Columns<'a, S, N> {
    /// The planes from the node `first` on.
    #[inline(always)]
    pub fn new(simd: S, source: Source<'a>, centring: Centring, first: isize, weights: &[f64]) -> Self {
        let (stride, count) = (source.shape.strides()[2], weights.len());
        let top = centring.locate(first, 1.0).0.max(centring.locate(first + count as isize - 1, 1.0).0);
        let highest = &source.values[top * stride..];
        let mut planes = Self { planes: [highest; N], weights: [F64::splat(simd, 0.0); N], count };
        for n in 0..count {
            let (k, sign) = centring.locate(first + n as isize, source.signs[2]);
            planes.planes[n] = &source.values[k * stride..][..highest.len()];
            planes.weights[n] = F64::splat(simd, sign * weights[n]);
        }
        planes
    }

    /// The sums at a vector of places in the plane, from `at` on.
    #[inline(always)]
    pub fn sum(&self, at: usize) -> F64<S> {
        let (simd, end) = (self.weights[0].simd(), at + F64::<S>::LANES);
        let mut sum = F64::splat(simd, 0.0);
        if at < end && end <= self.planes[0].len() {
            for n in 0..self.count {
                sum = F64::load(simd, &self.planes[n][at..end]).mul_add(self.weights[n], sum);
            }
        } else {
            for n in 0..self.count {
                sum = F64::load_partial(simd, &self.planes[n][at..]).mul_add(self.weights[n], sum);
            }
        }
        sum
    }

    /// Hints that the value `at` places on from the start of the last plane will soon be read.
    #[inline(always)]
    pub fn prefetch(&self, at: usize) {
        prefetch::<2>(self.planes[self.count - 1].as_ptr().wrapping_add(at));
    }
}
