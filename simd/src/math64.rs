//! Elementary functions in double precision, under their names in C.

use crate::{F64, Simd};

impl<S: Simd> F64<S> {
    /// The reciprocal of the cube root, within two units in the last place.
    ///
    /// It is not finite for a number that is not normal.
    #[inline(always)]
    pub fn rcbrt(self) -> Self {
        let (simd, x) = (self.simd(), self.fabs());
        let (one, third) = (Self::splat(simd, 1.0), Self::splat(simd, 1.0 / 3.0));
        // A third of the exponent, negated, is within 3.5%. Each Newton step squares the error.
        let mut y = x.map(|x| f64::from_bits(u64::from(0x553e_f0ff - (x.to_bits() >> 32) as u32 / 3) << 32));
        for _ in 0..4 {
            let residual = (-(x * y)).mul_add(y * y, one);
            y = (y * third).mul_add(residual, y);
        }
        let y = Self::select(x.less(Self::splat(simd, f64::MIN_POSITIVE)), Self::splat(simd, f64::NAN), y);
        Self::select(self.less(Self::splat(simd, 0.0)), -y, y)
    }

    /// A power of two that takes a positive number to between ½ and 1.
    #[inline(always)]
    pub fn normaliser(self) -> Self {
        const EXPONENT: u64 = 0x7ff << 52;
        self.map(|x| f64::from_bits((0x7fd_u64 << 52).wrapping_sub(x.to_bits() & EXPONENT)))
    }

    /// The exponential.
    #[inline(always)]
    pub fn exp(self) -> Self {
        self.map(f64::exp)
    }

    /// The natural logarithm.
    #[inline(always)]
    pub fn log(self) -> Self {
        self.map(f64::ln)
    }
}

#[cfg(test)]
mod tests {
    use crate::{F64, Isa, dispatch};

    #[test]
    fn reciprocal_cube_root_is_accurate_at_every_scale() {
        for isa in Isa::available() {
            let rcbrt = |x: f64| dispatch!(isa, |simd| F64::splat(simd, x).rcbrt().first());
            for x in (-6000..6000).map(|n| (-1.12_f64).powi(n)) {
                assert!((rcbrt(x) * x.cbrt() - 1.0).abs() <= 3.0 * f64::EPSILON, "{isa:?} at {x:e}");
            }
            assert_eq!(rcbrt(1.0), 1.0, "flat space must stay flat");
            assert!([0.0, f64::NAN, f64::INFINITY].iter().all(|&x| !rcbrt(x).is_finite()));
        }
    }
}
