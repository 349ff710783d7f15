//! Elementary functions of [`Lanes`], without branches or look-ups, within 2e-15 unless they say.

use core::f64::consts::{LN_2, LOG2_E};

use pulp::Simd;

use super::coefficients::{
    COSH, EXP, LOG_RATIO, QUANTILE_DENOMINATOR, QUANTILE_NUMERATOR, SINH, TAIL_DENOMINATOR,
    TAIL_NUMERATOR,
};
use super::lanes::{Lanes, Operand};

/// The standard normal density at zero.
pub const NORMAL_PEAK: f64 = 0.398_942_280_401_432_7;
/// Adding this rounds a number to an integer, and leaves that integer in the lowest bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// What [`LN_2`] lacks of ln(2).
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const FRACTION_MASK: u64 = (1 << FRACTION_BITS) - 1;
const ONE_BITS: u64 = 1f64.to_bits();

impl<S: Simd> Lanes<S> {
    /// The polynomial with these two or more coefficients, lowest power first.
    #[inline(always)]
    pub fn polynomial<const TERMS: usize>(self, terms: &[impl Operand<S>; TERMS]) -> Self {
        // Odd and even powers make two chains, each half as long as Horner's one.
        let square = self * self;
        let mut chains = [self.splat(terms[TERMS - 1]), self.splat(terms[TERMS - 2])];
        for power in (0..TERMS - 2).rev() {
            chains = [chains[1], chains[0].mul_add(square, terms[power])];
        }
        chains[0].mul_add(self, chains[1])
    }

    /// The nearest integer, for magnitudes under 2⁵¹.
    #[inline(always)]
    pub fn round(self) -> Self {
        (self + ROUNDER) - ROUNDER
    }

    /// eˣ. It is zero below about 1e-308 and infinite above about 1e308.
    #[inline(always)]
    pub fn exp(self) -> Self {
        // At these limits the power of two below has the bits of zero and of infinity.
        let x = self.at_most(710.0).at_least(-709.0);
        let mut power_of_two = x.mul_add(LOG2_E, ROUNDER);
        let exponent = power_of_two - ROUNDER;
        for bits in power_of_two.bits_mut() {
            *bits = (*bits << FRACTION_BITS).wrapping_add(ONE_BITS);
        }
        let rest = exponent.mul_add(-LN_2_REST, exponent.mul_add(-LN_2, x));
        rest.polynomial(&EXP) * power_of_two
    }

    /// ln(self / other) for positive normal numbers, even where the quotient would overflow.
    #[inline(always)]
    pub fn ln_ratio(self, other: Self) -> Self {
        // Split the quotient into 2^exponent × top / bottom, with top / bottom from 2/3 to 3/2.
        let (mut top, mut bottom, mut exponent) = (self, other, self);
        for lane in 0..Self::WIDTH {
            let (top, bottom) = (&mut top.bits_mut()[lane], &mut bottom.bits_mut()[lane]);
            let gap = top.wrapping_sub(*bottom);
            let octaves = gap.wrapping_add(1 << (FRACTION_BITS - 1)) & !FRACTION_MASK;
            *top = (*top & FRACTION_MASK) | ONE_BITS;
            *bottom = top.wrapping_sub(gap).wrapping_add(octaves);
            // Flipping the sign of this 12-bit integer adds 2,048.
            exponent.bits_mut()[lane] = (octaves >> FRACTION_BITS) ^ (ROUNDER + 2048.0).to_bits();
        }
        let exponent = exponent - (ROUNDER + 2048.0);
        let x = (top - bottom) / (top + bottom);
        (x * x).polynomial(&LOG_RATIO).mul_add(x, exponent * LN_2)
    }

    /// sinh(x) and cosh(x) − 1, for |x| ≤ 0.5.
    #[inline(always)]
    pub fn small_sinh_coshm1(self) -> (Self, Self) {
        let square = self * self;
        (square.polynomial(&SINH) * self, square.polynomial(&COSH) * square)
    }

    /// The standard normal distribution function. It keeps its relative accuracy down to 1e-300.
    #[inline(always)]
    pub fn normal_cdf(self) -> Self {
        let z = self.abs().at_most(40.0);
        let ratio = z.polynomial(&TAIL_NUMERATOR) / z.polynomial(&TAIL_DENOMINATOR);
        // The exponential would magnify the rounding of z² up to 700 times, so put it back.
        let minus_half = z * -0.5;
        let exponent = minus_half * z;
        let rounding = minus_half.mul_add(z, -exponent);
        let tail = exponent.exp() * ratio.mul_add(rounding, ratio);
        self.below(0.0).select(tail, 1.0 - tail)
    }

    /// The standard normal density, with a relative error of about z² roundings.
    #[inline(always)]
    pub fn normal_density(self) -> Self {
        (self * self * -0.5).exp() * NORMAL_PEAK
    }

    /// The z ≥ 0 at which 2Φ(z) − 1 is `self`, within 1e-9 relatively.
    ///
    /// `rest` is 1 − `self`², which the caller can find without cancellation.
    #[inline(always)]
    pub fn normal_quantile(self, rest: Self) -> Self {
        let logarithm = self.splat(1.0).ln_ratio(rest.at_least(f64::MIN_POSITIVE));
        let series = self * (self * self).mul_add(0.25, 1.0);
        let root = self.below(3e-3).select(series, logarithm.sqrt());
        root * root.polynomial(&QUANTILE_NUMERATOR) / root.polynomial(&QUANTILE_DENOMINATOR)
    }
}

#[cfg(test)]
mod tests {
    use pulp::Scalar;

    use super::*;

    fn lanes(value: f64) -> Lanes<Scalar> {
        value.spread(Scalar)
    }

    fn number(mut lanes: Lanes<Scalar>) -> f64 {
        f64::from_bits(lanes.bits_mut()[0])
    }

    #[track_caller]
    fn assert_close(got: Lanes<Scalar>, want: f64) {
        let got = number(got);
        assert!((got - want).abs() <= 2e-15 * want.abs(), "{got:e} is not {want:e}");
    }

    #[test]
    fn functions_agree_with_libm() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let x = (rng.f64() - 0.5) * 1400.0;
            assert_close(lanes(x).exp(), libm::exp(x));

            let (top, bottom) = (libm::exp(x), libm::exp(x + (rng.f64() - 0.5) * 3.0));
            let gap = (top - bottom).abs() / top.min(bottom);
            assert_close(
                lanes(top).ln_ratio(lanes(bottom)),
                libm::log1p(gap).copysign(top - bottom),
            );
            assert_close(lanes(top).ln_ratio(lanes(1.0)), libm::log(top));

            let small = rng.f64() - 0.5;
            let (sinh, coshm1) = lanes(small).small_sinh_coshm1();
            assert_close(sinh, libm::sinh(small));
            assert_close(coshm1, 2.0 * libm::sinh(small / 2.0).powi(2));
        }
    }

    #[test]
    fn the_quantile_undoes_the_distribution_function() {
        for step in 0..2000 {
            let z = 37.0 * libm::exp(f64::from(step) * -0.01);
            let tail = 0.5 * libm::erfc(z / 2f64.sqrt());
            let tilt = lanes(libm::erf(z / 2f64.sqrt()));
            let got = number(tilt.normal_quantile(lanes(4.0 * tail * (1.0 - tail))));
            assert!((got / z - 1.0).abs() < 1e-9, "{got:e} is not {z:e}");
        }
    }

    #[test]
    fn extremes_saturate() {
        assert_eq!(number(lanes(0.0).exp()), 1.0);
        assert_eq!(number(lanes(f64::NEG_INFINITY).exp()), 0.0);
        assert_eq!(number(lanes(1e9).exp()), f64::INFINITY);
        assert_eq!(number(lanes(f64::NEG_INFINITY).normal_cdf()), 0.0);
        assert_eq!(number(lanes(f64::INFINITY).normal_cdf()), 1.0);
        assert_close(lanes(f64::MIN_POSITIVE).ln_ratio(lanes(f64::MAX)), -2046.0 * LN_2);
        assert_close(lanes(f64::MAX).ln_ratio(lanes(f64::MIN_POSITIVE)), 2046.0 * LN_2);
    }

    #[test]
    fn the_normal_tail_is_relatively_accurate() {
        // From mpmath at 50 digits.
        let table = [
            (2.3, 0.9892758899783242),
            (0.0, 0.5),
            (-0.01, 0.4960106436853684),
            (-0.37, 0.3556912451994533),
            (-1.1, 0.13566606094638264),
            (-2.7, 0.0034669738030406664),
            (-5.3, 5.790134039964594e-08),
            (-8.9, 2.7923343749396464e-19),
            (-14.1, 1.8988485212291758e-45),
            (-23.7, 1.8028440824724964e-124),
            (-36.9, 2.3105244811406173e-298),
        ];
        for (z, want) in table {
            assert_close(lanes(z).normal_cdf(), want);
        }
    }
}
