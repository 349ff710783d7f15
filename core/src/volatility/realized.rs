//! Two-scale realized volatility, plain and decayed.
//!
//! Bid-ask bounce adds the same variance to a return however long it is. So a squared return over
//! `lag` samples, less one over a single sample, leaves the true variance of the time between.

use super::{Estimate, Estimator, History, Print};
use bytemuck::{Pod, Zeroable};

const FEWEST_BOOKINGS: u64 = 10;
const WARM_BOOKINGS: u64 = 120;

/// Annualized two-scale realized volatility.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Realized {
    /// A sample is a symbol's first trade in each bucket of this length, counted from the epoch.
    pub sample_ns: i64,
    /// The samples that the slow return spans, at least 1. With 1 nothing is subtracted.
    pub lag: u16,
    /// No return is taken across a longer pause between samples.
    pub max_gap_ns: i64,
    /// The trading time in a year.
    pub year_ns: i64,
    /// Leaves room for more fields.
    #[doc(hidden)]
    pub _open: (),
}

impl Realized {
    /// Samples of 5 s, a lag of 12, gaps of up to an hour and a year of 252 × 6.5 hours.
    pub const DEFAULT: Self = Self {
        sample_ns: 5_000_000_000,
        lag: 12,
        max_gap_ns: 3_600_000_000_000,
        year_ns: 252 * 23_400_000_000_000,
        _open: (),
    };
}

/// The variance that some samples booked, and the time that it covers.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Bookings {
    variance: f64,
    duration_ns: f64,
    count: u64,
}

impl Estimator for Realized {
    type Summary = Bookings;
    const EMPTY: Bookings = Bookings { variance: 0.0, duration_ns: 0.0, count: 0 };

    fn history_len(&self) -> usize {
        usize::from(self.lag)
    }

    #[inline]
    fn observe(&self, print: Print, history: &mut History<'_>) -> Option<Bookings> {
        let latest = history.back(0);
        if let Some(latest) = latest {
            let pause_ns = print.time_ns.saturating_sub(latest.time_ns);
            if pause_ns <= print.time_ns.rem_euclid(self.sample_ns) {
                return None;
            }
            if pause_ns > self.max_gap_ns {
                history.forget();
            }
        }
        let oldest = history.back(usize::from(self.lag) - 1);
        history.remember(print);
        let (oldest, latest) = oldest.zip(latest)?;
        let squared_return = |from: Print| {
            let log_return = libm::log(print.price / from.price);
            log_return * log_return
        };
        let (bounce, until_ns) = match self.lag {
            1 => (0.0, print.time_ns),
            _ => (squared_return(latest), latest.time_ns),
        };
        let duration_ns = until_ns.abs_diff(oldest.time_ns) as f64;
        Some(Bookings { variance: squared_return(oldest) - bounce, duration_ns, count: 1 })
    }

    #[inline]
    fn merge(&self, older: &Bookings, newer: &Bookings) -> Bookings {
        Bookings {
            variance: older.variance + newer.variance,
            duration_ns: older.duration_ns + newer.duration_ns,
            count: older.count + newer.count,
        }
    }

    #[inline]
    fn estimate(&self, window: &Bookings) -> Option<Estimate> {
        let variance = window.variance / window.duration_ns * self.year_ns as f64;
        Estimate::from_variance(variance, window.count < WARM_BOOKINGS)
            .filter(|_| window.count >= FEWEST_BOOKINGS)
    }
}

/// [`Realized`], with each booking's weight halving as it ages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ewma {
    /// How trades become bookings.
    pub sampling: Realized,
    /// The age at which a booking has half its weight.
    pub half_life_ns: i64,
}

/// [`Bookings`], weighted as of the latest of them.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct DecayedBookings {
    bookings: Bookings,
    time_ns: i64,
}

impl Estimator for Ewma {
    type Summary = DecayedBookings;
    const EMPTY: DecayedBookings = DecayedBookings { bookings: Realized::EMPTY, time_ns: 0 };

    fn history_len(&self) -> usize {
        self.sampling.history_len()
    }

    #[inline]
    fn observe(&self, print: Print, history: &mut History<'_>) -> Option<DecayedBookings> {
        let bookings = self.sampling.observe(print, history)?;
        Some(DecayedBookings { bookings, time_ns: print.time_ns })
    }

    #[inline]
    fn merge(&self, older: &DecayedBookings, newer: &DecayedBookings) -> DecayedBookings {
        if newer.bookings.count == 0 {
            return *older;
        }
        let age_ns = newer.time_ns.abs_diff(older.time_ns) as f64;
        let weight = libm::exp2(-age_ns / self.half_life_ns as f64);
        let Bookings { variance, duration_ns, count } = older.bookings;
        let aged =
            Bookings { variance: variance * weight, duration_ns: duration_ns * weight, count };
        let bookings = self.sampling.merge(&aged, &newer.bookings);
        DecayedBookings { bookings, time_ns: newer.time_ns }
    }

    #[inline]
    fn estimate(&self, window: &DecayedBookings) -> Option<Estimate> {
        self.sampling.estimate(&window.bookings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arena::leaked;
    use crate::volatility::Histories;

    const SECOND: i64 = 1_000_000_000;

    fn estimate<E: Estimator>(
        of: &E,
        prints: impl Iterator<Item = (i64, f64)>,
    ) -> Option<Estimate> {
        let mut arena = leaked(Histories::bytes_needed(1, of.history_len()));
        let mut histories = Histories::new(&mut arena, 1, of.history_len()).unwrap();
        let total = prints
            .map(|(time_ns, price)| Print { time_ns, price, size: 1.0 })
            .filter_map(|print| of.observe(print, &mut histories.of(0)))
            .fold(E::EMPTY, |total, summary| of.merge(&total, &summary));
        of.estimate(&total)
    }

    /// A price a second, at an annual volatility of `vol(second)`, bouncing by two basis points.
    fn walk(seconds: i64, vol: impl Fn(i64) -> f64) -> impl Iterator<Item = (i64, f64)> {
        let (mut rng, mut log_price) = (fastrand::Rng::with_seed(1), 0.0);
        let mut coin = move || if rng.bool() { 1.0 } else { -1.0 };
        (0..seconds).map(move |second| {
            log_price += coin() * vol(second) / libm::sqrt(252.0 * 23_400.0);
            (second * SECOND, 100.0 * libm::exp(log_price + coin() * 2e-4))
        })
    }

    #[test]
    fn two_scales_see_through_the_bounce_and_one_does_not() {
        let vol = |lag| estimate(&Realized { lag, ..Realized::DEFAULT }, walk(400_000, |_| 0.2));
        assert!((vol(12).unwrap().vol - 0.2).abs() < 0.005);
        assert!(vol(1).unwrap().vol > 0.3);
    }

    #[test]
    fn decay_forgets_a_calm_past() {
        let ewma = Ewma { sampling: Realized::DEFAULT, half_life_ns: 20_000 * SECOND };
        let prints = || walk(400_000, |second| if second < 200_000 { 0.1 } else { 0.5 });
        assert!((estimate(&ewma, prints()).unwrap().vol - 0.5).abs() < 0.02);
        assert!(estimate(&Realized::DEFAULT, prints()).unwrap().vol < 0.4);
    }

    #[test]
    fn ten_bookings_give_a_volatility_and_a_hundred_and_twenty_warm_it() {
        let rising = |samples| (0..samples).map(|i| (i * 5 * SECOND, 100.0 + i as f64));
        let warming = |samples| estimate(&Realized::DEFAULT, rising(samples)).map(|e| e.warming);
        assert_eq!([21, 22, 131, 132].map(warming), [None, Some(true), Some(true), Some(false)]);
    }

    #[test]
    fn no_return_spans_a_long_pause() {
        let day =
            |start: i64, level: f64| walk(5000, |_| 0.2).map(move |(t, p)| (start + t, p * level));
        let with_jump = day(0, 1.0).chain(day(86_400 * SECOND, 2.0));
        let [one, two] =
            [estimate(&Realized::DEFAULT, day(0, 1.0)), estimate(&Realized::DEFAULT, with_jump)];
        assert!((one.unwrap().vol - two.unwrap().vol).abs() < 1e-9);
    }
}
