//! An underlying's charts.

use super::{expiry, share};
use crate::surface::history::Past;
use crate::surface::snapshot::{QuoteRow, SliceRow, Snapshot, side_vols};
use crate::valuer::Valuer;
use tickgate_core::record::{Right, Status};
use tickgate_core::surface::Slice;
use tickgate_report::page::{Axis, Chart, Unit};

const CURVE_POINTS: u32 = 120;

pub const SMILES_CAPTION: &str = "Each strike shows its option that is out of the money, from the \
    volatility of its bid to that of its ask. Strikes beyond the last bid are left out. \
    The share inside counts the options in the money too.";

/// The term structure, the forwards, and the share inside the spread: through time, or for a single
/// fit by expiry.
pub fn overview(snapshot: &Snapshot, past: &Past) -> [Chart; 3] {
    let rows: Vec<SliceRow> = snapshot.slices().map(|slice| snapshot.row(slice)).collect();
    let by_days = |value: &dyn Fn(&SliceRow) -> f64| {
        Vec::from_iter(rows.iter().map(|row| (365.0 * row.years, value(row))))
    };
    let term_structure = Chart::new("Term structure", Axis::log("days to expiry"), volatility())
        .line("at the money", by_days(&|row| row.vols[1]))
        .line("25Δ put", by_days(&|row| row.vols[0]))
        .line("25Δ call", by_days(&|row| row.vols[2]));
    let forwards = Chart::new("Forwards", Axis::linear("days to expiry"), Axis::linear("price"))
        .line("forward", by_days(&|row| row.forward))
        .points("spot", snapshot.spot().map(|spot| (0.0, spot)));

    let (x, shares) = match past.shares.points() {
        shares if shares.len() > 1 => (Axis::clock(), shares),
        _ => (Axis::log("days to expiry"), by_days(&|row| row.share_inside())),
    };
    let least = shares.iter().fold(0.98, |least, point| point.1.min(least));
    let y = Axis::linear("share of quotes").unit(Unit::Percent).between(least, 1.0);
    [term_structure, forwards, Chart::new("Inside the spread", x, y).line("", shares)]
}

pub fn smile(snapshot: &Snapshot, slice: &Slice, valuer: &mut Valuer) -> Chart {
    let row = snapshot.row(slice);
    let quotes = shown(snapshot.quotes(slice.expiry_ns, valuer), row.forward, valuer);
    // A slice that has outlived its quotes is drawn near the money.
    let reach = libm::exp(2.0 * row.vols[1] * libm::sqrt(row.years));
    let (first, last) = match &quotes[..] {
        [(first, _), .., (last, _)] => (first.strike, last.strike),
        _ => (row.forward / reach, row.forward * reach),
    };
    let even = (0..=CURVE_POINTS)
        .map(|nth| first + (last - first) * f64::from(nth) / f64::from(CURVE_POINTS));
    let strikes = even.chain(quotes.iter().map(|(quote, _)| quote.strike));
    let vol_at = |strike: f64| libm::sqrt(slice.smile.at(libm::log(strike / row.forward)).0);
    let curve = Vec::from_iter(strikes.map(|strike| (strike, vol_at(strike))));

    let (mut inside, mut outside, mut lone_asks) = (Vec::new(), Vec::new(), Vec::new());
    for (quote, [bid, ask]) in quotes {
        match quote.miss() == Some(0.0) {
            true if bid.is_nan() => lone_asks.push((quote.strike, ask)),
            true => inside.push((quote.strike, bid, ask)),
            false => outside.push((quote.strike, bid.min(ask), ask.max(bid))),
        }
    }
    // A wild quote runs off the chart, and does not flatten it.
    let (least, most) = curve.iter().fold((f64::MAX, 0.0), |(a, b), it| (it.1.min(a), it.1.max(b)));
    let ends = inside.iter().chain(&outside).flat_map(|range| [range.1, range.2]);
    let ends = ends.chain(lone_asks.iter().map(|ask| ask.1));
    let ends = ends.filter(|vol| (0.7 * least..1.3 * most).contains(vol));
    let (least, most) = ends.fold((least, most), |(a, b), vol| (vol.min(a), vol.max(b)));
    lone_asks.retain(|ask| ask.1 <= most);

    let title = format!(
        "{} · {} of {} inside{}",
        expiry(slice.expiry_ns),
        share(row.share_inside()),
        slice.quotes_used,
        if row.status == Status::Stale { " · stale" } else { "" }
    );
    Chart::new(title, Axis::linear("strike"), volatility().between(least, most))
        .ranges("bid to ask", inside)
        .ranges("missed", outside)
        .curve("surface", curve)
        .points("ask alone", lone_asks)
}

/// At each strike from the first bid that implies a volatility to the last: the option that is out
/// of the money, or for want of its ask the other, with the volatilities of its sides.
fn shown(
    mut quotes: Vec<QuoteRow>,
    forward: f64,
    valuer: &mut Valuer,
) -> Vec<(QuoteRow, [f64; 2])> {
    let is_in_the_money = |it: &QuoteRow| (it.right == Right::Call) == (it.strike < forward);
    quotes.retain(|quote| quote.ask.is_some());
    quotes.sort_by_key(|quote| (quote.strike.to_bits(), is_in_the_money(quote)));
    quotes.dedup_by_key(|quote| quote.strike);
    let vols = side_vols(&quotes, valuer);
    let mut quotes: Vec<_> = quotes.into_iter().zip(vols).collect();
    let has_bid = |(_, [bid, _]): &(QuoteRow, [f64; 2])| *bid > 0.0;
    quotes.truncate(quotes.iter().rposition(has_bid).map_or(0, |last| last + 1));
    quotes.split_off(quotes.iter().position(has_bid).unwrap_or(0))
}

fn volatility() -> Axis {
    Axis::linear("volatility a year").unit(Unit::Percent)
}
