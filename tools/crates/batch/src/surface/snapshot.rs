//! One underlying just after a fit: its slices, and its quotes as a run would price them.

use super::smile::moneyness_at;
use crate::valuer::{Case, Valuer};
use libm::{exp, sqrt};
use tickgate_core::pricing::{Dividend, Problem};
use tickgate_core::record::{ABSENT, Expiry, Right, Status, Style, present};
use tickgate_core::surface::{Board, Share, Slice, Surfaces};
use tickgate_core::symbol::Name;
use tickgate_core::terms::Terms;

/// Where the normal distribution reaches 75%.
const UPPER_QUARTILE: f64 = 0.674_489_750_196_081_7;

/// What the core does not keep of a symbol's last fit.
#[derive(Clone, Default)]
pub struct Underlying {
    pub symbol: u32,
    pub name: Name,
    pub fitted_ns: i64,
    /// The last price by then, with its time.
    pub spot: Option<(f64, i64)>,
    /// Those with quotes, in order, whether they have a slice or not.
    pub expiries_ns: Vec<i64>,
    /// Whether that fit has yet to be shown.
    pub is_news: bool,
}

pub struct Snapshot<'a> {
    pub of: &'a Underlying,
    /// None once the quotes are gone.
    pub board: Option<&'a Board<'a>>,
    pub surfaces: &'a Surfaces<'a>,
    pub terms: &'a Terms<'a>,
    pub quote_age_ns: i64,
    pub max_age_ns: i64,
}

/// A slice in the trade's terms.
pub struct SliceRow<'a> {
    pub slice: &'a Slice,
    pub years: f64,
    /// The slice's own, if it is new. An older one's has moved with the spot.
    pub forward: f64,
    /// At the put's delta of 25%, at the forward, and at the call's.
    pub vols: [f64; 3],
    pub status: Status,
}

/// A standing quote, and what the surface makes of its option.
pub struct QuoteRow {
    pub expiry_ns: i64,
    pub right: Right,
    pub style: Style,
    pub strike: f64,
    pub quoted_ns: i64,
    pub bid: Option<f64>,
    pub ask: Option<f64>,
    pub price: Option<f64>,
    pub status: Status,
    /// None without a slice to price from.
    case: Option<Case>,
}

impl Snapshot<'_> {
    /// The first time at which a run prices from the fit.
    fn now_ns(&self) -> i64 {
        self.of.fitted_ns.saturating_add(1)
    }

    fn dividends(&self, time_ns: i64, years: f64) -> Vec<Dividend> {
        self.terms.dividends(self.of.symbol, time_ns, years).collect()
    }

    /// The last price, less any dividend that has gone ex since.
    pub fn spot(&self) -> Option<f64> {
        self.of.spot.map(|spot| self.terms.ex_spot(self.of.symbol, spot, self.of.fitted_ns))
    }

    /// For want of a real one: the spot that grows to `slice`'s forward.
    fn implied_spot(&self, slice: &Slice) -> f64 {
        let years = Expiry::AtNs(slice.expiry_ns).years_from(self.of.fitted_ns);
        let share =
            Share { spot: 0.0, dividends: &self.dividends(self.of.fitted_ns, years), years };
        slice.forward * exp(-slice.growth * years) + share.dividends_today(slice.growth)
    }

    fn status(&self, quoted_ns: i64) -> Status {
        let is_older = |time_ns, age_ns| self.now_ns().saturating_sub(time_ns) > age_ns;
        let is_stale = is_older(quoted_ns, self.quote_age_ns)
            || self.of.spot.is_some_and(|(_, spot_ns)| is_older(spot_ns, self.max_age_ns));
        if is_stale { Status::Stale } else { Status::Ok }
    }

    pub fn slices(&self) -> impl Iterator<Item = &Slice> {
        self.surfaces.of(self.of.symbol)
    }

    /// The quotes with a bid and an ask that its slices were fitted to.
    pub fn quotes_used(&self) -> u32 {
        self.slices().map(|slice| slice.quotes_used).sum()
    }

    /// The share of those that hold their price. It is NaN without any.
    pub fn share_inside(&self) -> f64 {
        let inside: u32 = self.slices().map(|slice| slice.quotes_inside).sum();
        f64::from(inside) / f64::from(self.quotes_used())
    }

    pub fn row<'s>(&self, slice: &'s Slice) -> SliceRow<'s> {
        let time_ns = self.of.fitted_ns;
        let years = Expiry::AtNs(slice.expiry_ns).years_from(time_ns);
        let forward = match self.spot().filter(|_| !slice.is_on_future()) {
            Some(spot) => Share { spot, dividends: &self.dividends(time_ns, years), years }
                .forward(slice.growth),
            None => slice.forward,
        };
        let variance_years = self.terms.pace(time_ns, years).variance_years(years);
        let at = |d1| moneyness_at(d1, |moneyness| slice.smile.at(moneyness).0 * variance_years);
        let places = [at(UPPER_QUARTILE), 0.0, at(-UPPER_QUARTILE)];
        let vols = places.map(|moneyness| sqrt(slice.smile.at(moneyness).0));
        SliceRow { slice, years, forward, vols, status: self.status(slice.quoted_ns) }
    }

    /// That of an expiry's quotes, if it has any.
    pub fn style(&self, expiry_ns: i64) -> Option<Style> {
        self.board?.style(self.of.symbol, expiry_ns)
    }

    /// The quotes that stand at an expiry, by strike, with each call before its put.
    pub fn quotes(&self, expiry_ns: i64, valuer: &mut Valuer) -> Vec<QuoteRow> {
        let Some((board, style)) = self.board.zip(self.style(expiry_ns)) else { return Vec::new() };
        let mut rungs: Vec<_> = board.rungs(self.of.symbol, expiry_ns).collect();
        rungs.sort_by(|a, b| a.strike.total_cmp(&b.strike));
        let since_ns = self.of.fitted_ns.saturating_sub(self.quote_age_ns);

        let mut rows = Vec::new();
        for rung in rungs {
            let strike = rung.strike;
            for (right, quote) in [Right::Call, Right::Put].into_iter().zip(rung.quotes) {
                let (bid, ask) = (Some(quote.bid).filter(|bid| *bid > 0.0), present(quote.ask));
                if quote.time_ns < since_ns || bid.or(ask).is_none() {
                    continue;
                }
                let (case, status) = self.case((right, style, strike, Expiry::AtNs(expiry_ns)));
                let (quoted_ns, price) = (quote.time_ns, None);
                rows.push(QuoteRow {
                    expiry_ns,
                    right,
                    style,
                    strike,
                    quoted_ns,
                    bid,
                    ask,
                    price,
                    status,
                    case,
                });
            }
        }
        let cases: Vec<Case> = rows.iter().filter_map(|row| row.case.clone()).collect();
        let marked = rows.iter_mut().filter(|row| row.case.is_some());
        for (row, valuation) in marked.zip(valuer.value(&cases)) {
            (row.price, row.status) = (present(valuation.price), row.status.min(valuation.status));
        }
        rows
    }

    /// An option at its volatility from the surface, or none, and the best status that it can have.
    pub fn case(&self, option: (Right, Style, f64, Expiry)) -> (Option<Case>, Status) {
        let (right, style, strike, expiry) = option;
        let (time_ns, years) = (self.now_ns(), expiry.years_from(self.now_ns()));
        let gap = |it: &&Slice| (Expiry::AtNs(it.expiry_ns).years_from(time_ns) - years).abs();
        let nearest = || self.slices().min_by(|a, b| gap(a).total_cmp(&gap(b)));
        let spot = self.of.spot.or_else(|| Some((self.implied_spot(nearest()?), time_ns)));
        let moment = (time_ns, self.of.symbol);
        let mark = spot.and_then(|it| self.surfaces.mark(moment, (strike, expiry), it, self.terms));
        let Some((mark, spot)) = mark.zip(spot) else { return (None, Status::NoVolatility) };
        let spot = self.terms.ex_spot(self.of.symbol, spot, time_ns);
        let problem = Problem {
            style,
            dividend_yield: mark.rate - mark.growth,
            vol: Some(mark.vol),
            ..Problem::european(right, spot, strike, years, mark.rate)
        };
        let (dividends, pace) = (self.dividends(time_ns, years), self.terms.pace(time_ns, years));
        (Some(Case { problem, dividends, pace, steps: None }), self.status(mark.quoted_ns))
    }
}

impl SliceRow<'_> {
    pub fn share_inside(&self) -> f64 {
        f64::from(self.slice.quotes_inside) / f64::from(self.slice.quotes_used)
    }
}

impl QuoteRow {
    pub fn vol(&self) -> Option<f64> {
        self.case.as_ref()?.problem.vol
    }

    /// How far its price lies above its ask, or as a negative below its bid.
    pub fn miss(&self) -> Option<f64> {
        Some(crate::valuer::miss(self.price?, self.bid, self.ask))
    }
}

/// The volatilities that each row's bid and ask imply. An absent one is NaN.
pub fn side_vols(rows: &[QuoteRow], valuer: &mut Valuer) -> Vec<[f64; 2]> {
    let marked = rows.iter().filter_map(|row| Some((row.case.as_ref()?, [row.bid, row.ask])));
    let mut vols = valuer.side_vols(marked).into_iter();
    rows.iter()
        .map(|row| row.case.as_ref().and_then(|_| vols.next()).unwrap_or([ABSENT; 2]))
        .collect()
}
