//! The thesis's measure: the volume-weighted standard deviation of price.

use super::{Estimate, Estimator, History, Print};
use bytemuck::{Pod, Zeroable};

/// The population standard deviation of price, weighted by size. It is in dollars, not annual,
/// and is passed on as σ only to reproduce the thesis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct PriceStddev;

/// The weighted moments of some prices.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Moments {
    weight: f64,
    mean: f64,
    squared_deviations: f64,
}

impl Estimator for PriceStddev {
    type Summary = Moments;
    const EMPTY: Moments = Moments { weight: 0.0, mean: 0.0, squared_deviations: 0.0 };

    #[inline]
    fn observe(&self, print: Print, _: &mut History<'_>) -> Option<Moments> {
        Some(Moments { weight: print.size, mean: print.price, squared_deviations: 0.0 })
    }

    /// Chan's formula. It adds only terms of one sign, so nothing cancels, and a flat price gives
    /// exactly zero. An empty side has a share of exactly 0 or 1, and so changes nothing.
    #[inline]
    fn merge(&self, older: &Moments, newer: &Moments) -> Moments {
        let weight = older.weight + newer.weight;
        let newer_share = if weight > 0.0 { newer.weight / weight } else { 0.0 };
        let gap = newer.mean - older.mean;
        let shift = gap * newer_share;
        Moments {
            weight,
            mean: older.mean + shift,
            squared_deviations: older.squared_deviations
                + newer.squared_deviations
                + shift * (gap * older.weight),
        }
    }

    #[inline]
    fn estimate(&self, window: &Moments) -> Option<Estimate> {
        Estimate::from_variance(window.squared_deviations / window.weight, false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vol(prints: &[(f64, f64)]) -> Option<f64> {
        let total = prints.iter().fold(PriceStddev::EMPTY, |total, &(mean, weight)| {
            PriceStddev.merge(&total, &Moments { weight, mean, squared_deviations: 0.0 })
        });
        PriceStddev.estimate(&total).map(|estimate| estimate.vol)
    }

    #[test]
    fn a_flat_price_has_no_volatility() {
        assert_eq!(vol(&[(99.99, 0.137), (99.99, 1e6), (99.99, 3.0)]), None);
        assert_eq!(vol(&[]), None);
    }

    #[test]
    fn a_cent_shows_on_a_huge_price_with_uneven_weights() {
        // Two points a gap apart: gap × √(w₁w₂) / (w₁ + w₂).
        let want = 0.01 * libm::sqrt(0.137 * 1e6) / (0.137 + 1e6);
        let got = vol(&[(712_345.01, 0.137), (712_345.02, 1e6)]).unwrap();
        assert!((got / want - 1.0).abs() < 1e-7, "{got} against {want}");
    }
}
