//! A surface's smiles, through the volatilities of their bids and asks.

use super::super::snapshot::Snapshot;
use super::cells::{parts, percent};
use jiff::civil::Date;
use maud::{Markup, html};
use tickgate_config::time::new_york_date;
use tickgate_core::pricing::{Method, Model, Pricer, Problem, StandardPricer, Valuation};
use tickgate_core::record::{Right, Status, present};
use tickgate_core::surface::{Quote, Share, Slice};
use tickgate_core::symbol::Name;
use tickgate_linux::service::ChainExpiry;
use tickgate_report::page::{Axis, Chart, Unit, time_as};

const METHOD: Method = Method { model: Model::BlackScholes, steps: 1, ..Method::DEFAULT };
const MAX_SMILES: usize = 6;
const CURVE_POINTS: u32 = 80;
const MONTH_YEARS: f64 = 30.0 / 365.0;

/// A surface in a few numbers.
pub struct Fit {
    pub expiries: usize,
    /// At the money, of the expiry nearest to a month.
    pub vol: f64,
    pub share_inside: f64,
    pub quoted_ns: i64,
}

impl Fit {
    pub fn of(snapshot: &Snapshot, symbol: &Name) -> Option<Self> {
        let fitted = Vec::from_iter(fitted(snapshot.chains.get(symbol)?));
        let distance = |expiry: &ChainExpiry| (expiry.years - MONTH_YEARS).abs();
        let (_, month) = fitted.iter().min_by(|a, b| distance(a.0).total_cmp(&distance(b.0)))?;
        let sum = |of: fn(&Slice) -> u32| fitted.iter().map(|it| f64::from(of(it.1))).sum::<f64>();
        Some(Self {
            expiries: fitted.len(),
            vol: vol_at(month, month.forward),
            share_inside: sum(|it| it.quotes_inside) / sum(|it| it.quotes_used),
            quoted_ns: fitted.iter().map(|it| it.1.quoted_ns).max()?,
        })
    }
}

fn fitted(chain: &[ChainExpiry]) -> impl Iterator<Item = (&ChainExpiry, &Slice)> {
    chain.iter().filter_map(|expiry| Some((expiry, expiry.slice.as_ref()?)))
}

fn vol_at(slice: &Slice, strike: f64) -> f64 {
    slice.smile.at((strike / slice.forward).ln()).0.sqrt()
}

/// Those of the `chosen` date beside the term structure, or else the nearest.
pub fn draw(chain: &[ChainExpiry], chosen: Option<Date>, since_ns: i64) -> Markup {
    let is_wanted =
        |it: &ChainExpiry| chosen.is_none_or(|date| new_york_date(it.expiry_ns) == date);
    let wanted = Vec::from_iter(fitted(chain).filter(|it| is_wanted(it.0)));
    if wanted.is_empty() {
        return html! { p.note { "No smile has been fitted here." } };
    }
    let smiles =
        wanted.iter().take(MAX_SMILES).map(|(expiry, slice)| smile(expiry, slice, since_ns));
    let charts = parts(|page| match chosen {
        Some(_) => page.charts(smiles.take(2).chain([term_structure(chain)])),
        None => page.grid(smiles),
    });
    html! { (charts) p.note {
        "Each strike shows its option that is out of the money, from the volatility of its bid to that of its ask."
        @if wanted.len() > MAX_SMILES { " These are the nearest " (MAX_SMILES) " of " (wanted.len()) " expiries: choose any above." }
    } }
}

fn volatility() -> Axis {
    Axis::linear("volatility a year").unit(Unit::Percent)
}

fn term_structure(chain: &[ChainExpiry]) -> Chart {
    let points = fitted(chain).map(|(it, slice)| (365.0 * it.years, vol_at(slice, slice.forward)));
    Chart::new("At the money", Axis::log("days to expiry"), volatility()).line("", points)
}

fn smile(expiry: &ChainExpiry, slice: &Slice, since_ns: i64) -> Chart {
    let bands = bands(expiry, slice, since_ns);
    // A slice that has outlived its quotes is drawn near the money.
    let reach = (2.0 * vol_at(slice, slice.forward) * expiry.years.sqrt()).exp();
    let (first, last) = match bands[..] {
        [first, .., last] => (first.0, last.0),
        _ => (slice.forward / reach, slice.forward * reach),
    };
    let strikes = (0..=CURVE_POINTS)
        .map(|nth| first + (last - first) * f64::from(nth) / f64::from(CURVE_POINTS));
    let strikes = strikes.chain(bands.iter().map(|band| band.0));
    let curve = Vec::from_iter(strikes.map(|strike| (strike, vol_at(slice, strike))));
    // A wild quote runs off the chart, and does not flatten it.
    let widen = |(least, most): (f64, f64), vol: f64| (least.min(vol), most.max(vol));
    let (least, most) = curve.iter().map(|it| it.1).fold((f64::MAX, 0.0), widen);
    let ends = bands.iter().flat_map(|band| [band.1, band.2]);
    let (least, most) =
        ends.filter(|vol| (0.7 * least..1.3 * most).contains(vol)).fold((least, most), widen);
    // Whole points keep the axis still from one fit to the next.
    let y = volatility().between((100.0 * least).floor() / 100.0, (100.0 * most).ceil() / 100.0);
    let (inside, missed): (Vec<_>, Vec<_>) = bands
        .into_iter()
        .partition(|&(strike, bid, ask)| (bid..=ask).contains(&vol_at(slice, strike)));
    let title = format!(
        "{} · {} of {} inside{}",
        time_as(expiry.expiry_ns, "%F %R"),
        percent(f64::from(slice.quotes_inside) / f64::from(slice.quotes_used), 0),
        slice.quotes_used,
        if slice.quoted_ns < since_ns { " · stale" } else { "" }
    );
    Chart::new(title, Axis::linear("strike"), y)
        .ranges("bid to ask", inside)
        .ranges("missed", missed)
        .curve("surface", curve)
}

/// Each strike with both, and the volatilities of its bid and its ask.
///
/// To invert an American price takes many solutions. So one gives what early exercise and dividends
/// add at the smile's volatility, and the rest of each quote is inverted by Black's formula.
fn bands(expiry: &ChainExpiry, slice: &Slice, since_ns: i64) -> Vec<(f64, f64, f64)> {
    let ChainExpiry { years, style, pace, .. } = *expiry;
    let mut quotes: Vec<(f64, Right, Quote)> = Vec::new();
    for rung in &expiry.rungs {
        let right = if rung.strike < slice.forward { Right::Put } else { Right::Call };
        let quote = rung.quotes[usize::from(right == Right::Put)];
        if quote.time_ns >= since_ns && quote.bid > 0.0 && quote.is_sound() {
            quotes.push((rung.strike, right, quote));
        }
    }
    quotes.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut scratch = vec![0.0; StandardPricer::scratch_len(&METHOD)];
    let mut pricer = StandardPricer::new(METHOD, tickgate_linux::simd::best(), &mut scratch);
    let mut value = |mut problems: Vec<Problem>| {
        let mut valuations = vec![Valuation::refused(Status::Invalid); problems.len()];
        problems.iter_mut().for_each(|problem| pace.apply(problem));
        pricer.price(&problems, &mut valuations);
        problems.iter().zip(&mut valuations).for_each(|(problem, it)| pace.undo(problem, it));
        valuations
    };
    let black = Vec::from_iter(quotes.iter().map(|&(strike, right, _)| Problem {
        dividend_yield: slice.rate,
        vol: Some(vol_at(slice, strike)),
        ..Problem::european(right, slice.forward, strike, years, slice.rate)
    }));
    let dividends = &expiry.dividends[..];
    let spot = slice.forward * (-slice.growth * years).exp()
        + Share { spot: 0.0, dividends, years }.dividends_today(slice.growth);
    let dividend_yield = slice.rate - slice.growth;
    let whole = value(Vec::from_iter(black.iter().map(|it| Problem {
        style,
        spot,
        dividend_yield,
        dividends,
        ..*it
    })));
    let plain = value(black.clone());
    let sides = quotes.iter().enumerate().flat_map(|(nth, (.., quote))| {
        let (premium, black) = (whole[nth].price - plain[nth].price, black[nth]);
        [quote.bid, quote.ask].map(|side| Problem {
            vol: None,
            market_price: present(side - premium),
            ..black
        })
    });
    let implied = value(sides.collect());
    let bands = quotes.iter().zip(implied.as_chunks().0);
    let bands = bands.map(|((strike, ..), [bid, ask])| (*strike, bid.implied_vol, ask.implied_vol));
    bands.filter(|band| band.1 <= band.2).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use tickgate_core::pricing::Dividend;
    use tickgate_core::record::Style;
    use tickgate_core::surface::Rung;
    use tickgate_core::terms::VariancePace;

    #[test]
    fn american_quotes_with_a_dividend_give_back_their_volatilities() {
        let (years, rate, dividends) = (1.0, 0.06, vec![Dividend { years: 0.5, amount: 3.0 }]);
        let mut slice = Slice::none(0);
        // Knots, variances and slopes: flat at 30%.
        let knots: [f64; 22] = std::array::from_fn(|nth| nth as f64 - 10.0);
        slice.smile = bytemuck::cast([knots, [0.09; 22], [0.0; 22]]);
        (slice.growth, slice.rate) = (rate, rate);
        slice.forward = Share { spot: 100.0, dividends: &dividends, years }.forward(rate);
        let mut scratch = vec![0.0; StandardPricer::scratch_len(&METHOD)];
        let mut pricer = StandardPricer::new(METHOD, tickgate_linux::simd::best(), &mut scratch);
        let rungs = [120.0, 80.0, 100.0].map(|strike| {
            let quotes = [Right::Call, Right::Put].map(|right| {
                let plain = Problem::european(right, 100.0, strike, years, rate);
                let sides = [0.29, 0.32].map(|vol| Problem {
                    style: Style::American,
                    vol: Some(vol),
                    dividends: &dividends,
                    ..plain
                });
                let mut prices = [Valuation::refused(Status::Invalid); 2];
                pricer.price(&sides, &mut prices);
                Quote { bid: prices[0].price, ask: prices[1].price, time_ns: 0 }
            });
            Rung { strike, quotes }
        });
        let (style, rungs, pace) = (Style::American, rungs.into(), VariancePace::EVEN);
        let expiry =
            ChainExpiry { expiry_ns: 0, style, rungs, slice: None, years, dividends, pace };
        let bands = bands(&expiry, &slice, 0);
        assert_eq!(Vec::from_iter(bands.iter().map(|band| band.0)), [80.0, 100.0, 120.0]);
        for (strike, bid, ask) in bands {
            assert!((bid - 0.29).abs().max((ask - 0.32).abs()) < 0.002, "{strike}: {bid} to {ask}");
        }
    }
}
