//! How `--vol surface` is fitted, its room, and what is said of it afterwards.

use super::{Kernels, Model, Pricing, Settings, Vol};
use crate::duration::Duration;
use crate::notify;
use crate::words::counted;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use tickgate_core::surface::{MAX_EXPIRIES, MAX_STRIKES, Room, Surface, SurfaceReport, Tally};
use tickgate_core::symbol::Name;

pub const NO_RATE_FOR_AMERICAN: &str = "American options' quotes show no rate, so their surface takes it as zero: give --rate or --rates";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fitting {
    pub refit: Duration,
    pub quote_age: Duration,
    pub max_underlyings: usize,
    pub max_slices: usize,
    pub max_quotes: usize,
}

impl Fitting {
    pub const DEFAULT: Self = {
        let Surface { refit_ns, quote_age_ns, max_underlyings, max_slices, max_quotes, .. } =
            Surface::DEFAULT;
        let (refit, quote_age) = (Duration { ns: refit_ns }, Duration { ns: quote_age_ns });
        Self { refit, quote_age, max_underlyings, max_slices, max_quotes }
    };

    pub fn surface(&self) -> Surface {
        let Self { refit, quote_age, max_underlyings, max_slices, max_quotes } = *self;
        Surface {
            refit_ns: refit.ns,
            quote_age_ns: quote_age.ns,
            max_underlyings,
            max_slices,
            max_quotes,
            _open: (),
        }
    }
}

impl Default for Fitting {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// With no more room than so many `symbols` and option `quotes` could fill, which changes no result.
pub fn trimmed(surface: Surface, symbols: usize, quotes: u64) -> Surface {
    let quotes = usize::try_from(quotes).unwrap_or(usize::MAX).max(1);
    let max_underlyings = surface.max_underlyings.min(symbols.max(1));
    // One more, so that a quote that finds no room is told the same reason.
    let max_slices = surface.max_slices.min(quotes).min(MAX_EXPIRIES * max_underlyings + 1);
    let strikes = quotes.min(MAX_STRIKES * max_slices + 1);
    Surface {
        max_underlyings,
        max_slices,
        max_quotes: surface.max_quotes.min(2 * strikes),
        ..surface
    }
}

impl Settings {
    pub fn surface(&self) -> Option<Surface> {
        (self.volatility.vol == Vol::Surface).then(|| self.fitting.surface())
    }

    /// Refuses settings that contradict each other.
    pub fn check(&self) -> Result<()> {
        self.surface().map_or(Ok(()), |_| self.pricing.require_fit_for_surface())
    }
}

impl Pricing {
    pub fn require_fit_for_surface(&self) -> Result<()> {
        ensure!(
            matches!(self.model, Model::BlackScholes | Model::Tabulated),
            "--vol surface is fitted to continuous-time prices: give --model black-scholes or tabulated"
        );
        ensure!(self.kernels == Kernels::Fast, "--vol surface needs --kernels fast");
        Ok(())
    }
}

/// What to tell the user of quotes that found no `room`, the first of them on `symbol`.
pub fn no_room(room: Room, symbol: &Name) -> String {
    let cure = match room {
        Room::Underlyings => "raise --max-underlyings".to_owned(),
        Room::Slices => "raise --max-slices".to_owned(),
        Room::Quotes => "raise --max-quotes".to_owned(),
        Room::Expiries => format!("an underlying may have {MAX_EXPIRIES} expiries"),
        Room::Strikes => format!("an expiry may have {MAX_STRIKES} strikes"),
    };
    format!("the surface had no room for, the first on {symbol:?}: {cure}")
}

/// Tells what came of a surface. `name` gives a symbol's.
pub fn report_surface(report: &SurfaceReport, name: impl Fn(u32) -> Name) {
    let [fitted, failed, unquoted, left_out, used, inside] = [
        Tally::Fitted,
        Tally::Failed,
        Tally::Unquoted,
        Tally::QuotesLeftOut,
        Tally::QuotesUsed,
        Tally::QuotesInside,
    ]
    .map(|tally| report.of(tally));
    if fitted > 0 {
        let percent = 100.0 * inside as f64 / used as f64;
        notify!(
            Summary,
            "surface: {fitted} slices fitted, with {percent:.2}% of their quotes holding the price"
        );
    }
    for (count, what) in [
        (left_out, "quotes left out of a fit as locked, crossed or wild"),
        (unquoted, "fits without a bid or a forward"),
    ] {
        if count > 0 {
            notify!(Summary, "  {count} {what}");
        }
    }
    if failed > 0 {
        notify!(
            Warning,
            "{failed} fits failed their check of arbitrage, and gave way to earlier slices or to their neighbours"
        );
    }
    for (room, count, symbol) in report.refusals() {
        let quotes = counted(count, "quote");
        notify!(Warning, "left out {quotes} that {}", no_room(room, &name(symbol)));
    }
}
