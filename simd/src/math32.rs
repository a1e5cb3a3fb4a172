//! Elementary functions in single precision, under their names in C.
//!
//! Each is within three units in the last place.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, SQRT_2};

use crate::{F32, Simd};

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// The power of two that brings `x` between √½ and √2.
#[inline(always)]
fn exponent(x: f32) -> i32 {
    x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> FRACTION_BITS
}

impl<S: Simd> F32<S> {
    /// `value` in every lane.
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::splat(self.simd(), value)
    }

    /// A polynomial, with its highest coefficient first.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let mut sum = self.constant(coefficients[0]);
        for i in 1..N {
            sum = sum.mul_add(self, self.constant(coefficients[i]));
        }
        sum
    }

    /// The arc tangent.
    #[inline(always)]
    pub fn atan(self) -> Self {
        let (x, zero, one) = (self.fabs(), self.constant(0.0), self.constant(1.0));
        // Take off the nearest of 0, π/4 and π/2. What is left has the tangent t.
        let (small, large) = (x.less(self.constant(SQRT_2 - 1.0)), self.constant(SQRT_2 + 1.0).less(x));
        let t = Self::select(small, x, Self::select(large, -one, x - one))
            / Self::select(small, one, Self::select(large, x, x + one));
        let base = Self::select(large, self.constant(FRAC_PI_2), self.constant(FRAC_PI_4));
        // The minimax polynomial of Moshier's Cephes library.
        let series = (t * t).polynomial([0.080_537_446, -0.138_776_85, 0.199_777_11, -0.333_329_5]);
        let angle = Self::select(small, zero, base) + series.mul_add(t * t * t, t);
        Self::select(self.less(zero), -angle, angle)
    }

    /// The natural logarithm. It is NaN for a number that is not positive and normal.
    #[inline(always)]
    pub fn log(self) -> Self {
        let (one, nan) = (self.constant(1.0), self.constant(f32::NAN));
        let m = self.map(|x| f32::from_bits(x.to_bits().wrapping_sub((exponent(x) << FRACTION_BITS) as u32)));
        // ln m = 2 artanh s
        let s = (m - one) / (m + one);
        let log_m = s * (s * s).polynomial([2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]);
        let log = self.map(|x| exponent(x) as f32).mul_add(self.constant(LN_2), log_m);
        // Zero times a NaN or an infinity is NaN.
        Self::select(self.less(self.constant(f32::MIN_POSITIVE)), nan, self.mul_add(self.constant(0.0), log))
    }

    /// The exponential.
    #[inline(always)]
    pub fn exp(self) -> Self {
        // A sum with this is rounded to a whole number, which then stands in its lowest bits.
        const ROUNDER: f32 = (3 << 22) as f32;
        const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2 as f64) as f32;
        // Beyond these, the result is zero or infinite.
        let (low, high) = (self.constant(-104.0), self.constant(89.0));
        let x = Self::select(self.less(low), low, Self::select(high.less(self), high, self));
        let rounded = x.mul_add(self.constant(LOG2_E), self.constant(ROUNDER));
        let n = rounded - self.constant(ROUNDER);
        let rest = n.mul_add(self.constant(-LN_2_LOW), n.mul_add(self.constant(-LN_2), x));
        let series =
            rest.polynomial([1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
        // 2ⁿ may be out of range, but its two halves are not.
        let whole = |rounded: f32| rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
        let power = |n: i32| f32::from_bits((n.wrapping_add(f32::MAX_EXP - 1) << FRACTION_BITS) as u32);
        series * rounded.map(|r| power(whole(r) >> 1)) * rounded.map(|r| power(whole(r) - (whole(r) >> 1)))
    }
}

#[cfg(test)]
mod tests {
    use crate::{F32, Isa, dispatch};

    /// Numbers of every size and both signs.
    fn samples() -> impl Iterator<Item = f32> {
        (0..=u32::MAX).step_by(9973).map(f32::from_bits).filter(|x| x.is_normal())
    }

    fn assert_close(name: &str, x: f32, value: f32, exact: f64) {
        let ulps = value.to_bits().abs_diff((exact as f32).to_bits());
        assert!(ulps <= 3, "{name}({x:e}) is {value:e}, not {exact:e}");
    }

    #[test]
    fn arc_tangent_is_accurate() {
        for isa in Isa::available() {
            let atan = |x: f32| dispatch!(isa, |simd| F32::splat(simd, x).atan().first());
            for x in samples().chain([0.0, f32::INFINITY]) {
                assert_close("atan", x, atan(x), f64::from(x).atan());
            }
            assert!(atan(f32::NAN).is_nan());
        }
    }

    #[test]
    fn logarithm_is_accurate() {
        for isa in Isa::available() {
            let log = |x: f32| dispatch!(isa, |simd| F32::splat(simd, x).log().first());
            for x in samples().map(f32::abs).chain([1.0]) {
                assert_close("log", x, log(x), f64::from(x).ln());
            }
            assert!([-1.0, 0.0, f32::INFINITY, f32::NAN].iter().all(|&x| log(x).is_nan()));
        }
    }

    #[test]
    fn exponential_is_accurate_up_to_underflow_and_overflow() {
        for isa in Isa::available() {
            let exp = |x: f32| dispatch!(isa, |simd| F32::splat(simd, x).exp().first());
            for x in samples().chain([0.0, f32::INFINITY, f32::NEG_INFINITY]) {
                assert_close("exp", x, exp(x), f64::from(x).exp());
            }
            assert!(exp(f32::NAN).is_nan());
        }
    }
}
