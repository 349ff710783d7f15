//! An engine's settings: the flags of `tickgate run`, with zero for each default.

#![allow(unsafe_code)]

use crate::failure::{Failure, Outcome, choose, require};
use crate::growing::growing;
use crate::pricer::{best_simd, or_default, read_method, tickgate_method};
use crate::result::tickgate_on_result;
use core::ffi::c_void;
use tickgate_core::inline::Settings;
use tickgate_core::pipeline::{Reprice, Rules, Span, Spot};
use tickgate_core::pricing::{Method, Model};
use tickgate_core::surface::Surface;
use tickgate_core::volatility::{Ewma, Realized, StandardEstimator};
use {tickgate_estimator::*, tickgate_reprice::*, tickgate_spot::*};

const MINUTE_NS: i64 = 60_000_000_000;
const DAY_NS: i64 = 24 * 60 * MINUTE_NS;

/// Where volatility comes from: the command's `--vol`. A contract's own wins.
#[repr(C)]
pub enum tickgate_estimator {
    /// Two-scale realized volatility.
    TICKGATE_ESTIMATOR_REALIZED = 0,
    /// The same, decayed.
    TICKGATE_ESTIMATOR_EWMA = 1,
    /// `fixed_vol`, whatever trades.
    TICKGATE_ESTIMATOR_FIXED = 2,
    /// A surface that is fitted to options' quotes. It needs Black-Scholes or the tabulated model.
    TICKGATE_ESTIMATOR_SURFACE = 3,
}

/// What sets the spot, feeds the volatility and reprices the book: `--spot` and `--trades`.
#[repr(C)]
pub enum tickgate_spot {
    /// Regular trades.
    TICKGATE_SPOT_REGULAR_TRADE = 0,
    /// All trades.
    TICKGATE_SPOT_ANY_TRADE = 1,
    /// The middle of each quote that has both sides and is not crossed.
    TICKGATE_SPOT_MID = 2,
}

/// Which of those ticks reprice the book: `--reprice`.
#[repr(C)]
pub enum tickgate_reprice {
    /// Each one.
    TICKGATE_REPRICE_TRADE = 0,
    /// Each that changes the price.
    TICKGATE_REPRICE_CHANGE = 1,
    /// The first in each period of `reprice_ns`.
    TICKGATE_REPRICE_EVERY = 2,
}

/// An engine's settings. Most are named after a flag of `tickgate run`, and zero is its default.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickgate_settings {
    /// sizeof(tickgate_settings).
    pub struct_size: u32,
    /// Not zero to hash every result, for tickgate_engine_digest().
    pub digest: u32,
    /// Room for this many symbols, from 1 to 1,048,576. It has no default.
    pub max_symbols: usize,
    /// Room for this many contracts in the book.
    pub max_contracts: usize,
    /// Gets the book's results, in the order of `seq`. It may be null only without a book.
    pub on_result: tickgate_on_result,
    /// Whatever `on_result` is to be given.
    pub context: *mut c_void,
    /// How options are valued. It may be null.
    pub method: *const tickgate_method,
    /// A tickgate_spot.
    pub spot: u32,
    /// A tickgate_reprice.
    pub reprice: u32,
    /// The period of TICKGATE_REPRICE_EVERY.
    pub reprice_ns: i64,
    /// A result whose spot is older than this is stale. By default none is.
    pub max_age_ns: i64,
    /// A price that moves by more than this share, such as 0.02, waits for another to confirm it.
    /// By default none waits.
    pub max_jump: f64,
    /// A tickgate_estimator.
    pub estimator: u32,
    /// The samples that a slow return spans, up to 65,535. The default is 12.
    pub lag: u32,
    /// The annual volatility of TICKGATE_ESTIMATOR_FIXED: 0.2 is 20%.
    pub fixed_vol: f64,
    /// The length of the estimator's window. The default is 7 days.
    pub window_ns: i64,
    /// How far the window moves at a time. The default is a minute.
    pub advance_ns: i64,
    /// A sample is a symbol's first trade in each period of this length. The default is 5 s.
    pub sample_ns: i64,
    /// No return is taken across a longer pause. The default is an hour.
    pub max_gap_ns: i64,
    /// The trading time in a year. The default is 1,638 hours.
    pub year_ns: i64,
    /// The age at which TICKGATE_ESTIMATOR_EWMA halves a return's weight. The default is a day.
    pub half_life_ns: i64,
    /// Room for this many panes of all windows. By default each symbol has one for every advance.
    pub panes: usize,
    /// A surface is fitted at each multiple of this. The default is a second.
    pub refit_ns: i64,
    /// How long an option's quote stands. The default is an hour.
    pub quote_age_ns: i64,
    /// Room for the surfaces of this many symbols. The default is 1,024.
    pub max_underlyings: usize,
    /// Room for this many expiries of them all. The default is 16,384.
    pub max_slices: usize,
    /// Room for this many quoted contracts, two for each strike. The default is 1,048,576.
    pub max_quotes: usize,
}
growing!(tickgate_settings, max_quotes: usize);

impl tickgate_settings {
    /// The core's settings, which it has yet to check. `method` keeps the header's rules.
    pub(crate) unsafe fn for_core(&self) -> Outcome<Settings<'static>> {
        let is_heard = self.on_result.is_some() || self.max_contracts == 0;
        require(is_heard, "on_result", "is null, so the book's results would be lost")?;
        for (name, duration_ns) in [
            ("max_age_ns", self.max_age_ns),
            ("window_ns", self.window_ns),
            ("advance_ns", self.advance_ns),
        ] {
            require(duration_ns >= 0, name, "is below zero")?;
        }
        let surface = (self.estimator == TICKGATE_ESTIMATOR_SURFACE as u32).then(|| self.surface());
        let usual = if surface.is_some() { Model::BlackScholes } else { Method::DEFAULT.model };
        Ok(Settings {
            estimator: self.estimator()?,
            span: Span::new(
                or_default(self.window_ns, 7 * DAY_NS),
                or_default(self.advance_ns, MINUTE_NS),
            ),
            surface,
            // SAFETY: the caller's promise.
            method: unsafe { read_method(self.method, usual) }?,
            simd: Some(best_simd()),
            rules: self.rules()?,
            panes: (self.panes > 0).then_some(self.panes),
            ..Settings::new(self.max_symbols, self.max_contracts)
        })
    }

    fn estimator(&self) -> Outcome<StandardEstimator> {
        let is_used = self.fixed_vol == 0.0 || self.estimator == TICKGATE_ESTIMATOR_FIXED as u32;
        require(is_used, "fixed_vol", "is set, so `estimator` must be TICKGATE_ESTIMATOR_FIXED")?;
        let lag = u16::try_from(self.lag).map_err(|_| Failure::value("lag", "is above 65,535"))?;
        let usual = Realized::DEFAULT;
        let sampling = Realized {
            sample_ns: or_default(self.sample_ns, usual.sample_ns),
            lag: or_default(lag, usual.lag),
            max_gap_ns: or_default(self.max_gap_ns, usual.max_gap_ns),
            year_ns: or_default(self.year_ns, usual.year_ns),
            ..usual
        };
        let decayed = Ewma { sampling, half_life_ns: or_default(self.half_life_ns, DAY_NS) };
        let estimators = [
            (TICKGATE_ESTIMATOR_REALIZED as u32, StandardEstimator::Realized(sampling)),
            (TICKGATE_ESTIMATOR_EWMA as u32, StandardEstimator::Ewma(decayed)),
            (TICKGATE_ESTIMATOR_FIXED as u32, StandardEstimator::Fixed(self.fixed_vol)),
            // The surface takes its place.
            (TICKGATE_ESTIMATOR_SURFACE as u32, StandardEstimator::Fixed(0.0)),
        ];
        choose(self.estimator, "estimator", &estimators)
    }

    fn surface(&self) -> Surface {
        let usual = Surface::DEFAULT;
        Surface {
            refit_ns: or_default(self.refit_ns, usual.refit_ns),
            quote_age_ns: or_default(self.quote_age_ns, usual.quote_age_ns),
            max_underlyings: or_default(self.max_underlyings, usual.max_underlyings),
            max_slices: or_default(self.max_slices, usual.max_slices),
            max_quotes: or_default(self.max_quotes, usual.max_quotes),
            ..usual
        }
    }

    fn rules(&self) -> Outcome<Rules> {
        let is_used = self.reprice_ns == 0 || self.reprice == TICKGATE_REPRICE_EVERY as u32;
        require(is_used, "reprice_ns", "is set, so `reprice` must be TICKGATE_REPRICE_EVERY")?;
        let spots = [
            (TICKGATE_SPOT_REGULAR_TRADE as u32, Spot::RegularTrade),
            (TICKGATE_SPOT_ANY_TRADE as u32, Spot::AnyTrade),
            (TICKGATE_SPOT_MID as u32, Spot::Mid),
        ];
        let occasions = [
            (TICKGATE_REPRICE_TRADE as u32, Reprice::Trade),
            (TICKGATE_REPRICE_CHANGE as u32, Reprice::Change),
            (TICKGATE_REPRICE_EVERY as u32, Reprice::EveryNs(self.reprice_ns)),
        ];
        Ok(Rules {
            spot: choose(self.spot, "spot", &spots)?,
            reprice: choose(self.reprice, "reprice", &occasions)?,
            max_age_ns: (self.max_age_ns != 0).then_some(self.max_age_ns),
            max_jump: (self.max_jump != 0.0).then_some(self.max_jump),
            ..Rules::DEFAULT
        })
    }
}
