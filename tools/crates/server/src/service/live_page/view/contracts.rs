//! One symbol's contracts, with the model's price between the bid and the ask.

use super::super::book::Condition;
use super::super::snapshot::Snapshot;
use super::cells::{age, decimals_of, fixed, paged, percent, row_class, table};
use crate::form::Form;
use jiff::Timestamp;
use jiff::civil::Date;
use maud::{Markup, html};
use tickgate_config::time::{SECOND_NS, new_york};
use tickgate_core::record::{Expiry, Priced, Right, Status, Style};
use tickgate_core::risk::is_share;
use tickgate_core::surface::Quote;
use tickgate_data::output::right_name;
use tickgate_linux::service::ChainExpiry;

const MAX_ROWS: usize = 100;
const CONTRACT: [&str; 2] = ["contract", ""];
const GREEKS: [&str; 4] = ["delta", "gamma", "vega, a point", "theta, a day"];

pub struct Row<'s> {
    value: &'s Priced,
    /// A result has only its years, which give the time back to well within a second. Stock has none.
    expiry_s: Option<i64>,
    pub date: Option<Date>,
}

/// Troubles first, then stock, and the rest as a chain is listed.
pub fn rows<'s>(values: impl Iterator<Item = &'s Priced>) -> Vec<Row<'s>> {
    let zone = new_york();
    let mut rows = Vec::from_iter(values.map(|value| {
        let expiry_s = (value.years.is_finite() && !is_share(value)).then(|| {
            to_second(value.head.time_ns.saturating_add((value.years * Expiry::YEAR_NS) as i64))
        });
        let time = expiry_s.and_then(|second| Timestamp::from_second(second).ok());
        Row { value, expiry_s, date: time.map(|time| zone.to_datetime(time).date()) }
    }));
    rows.sort_by_cached_key(|Row { value, date, .. }| {
        (Condition::of(value), *date, value.strike.to_bits(), value.right() == Right::Put, value.id)
    });
    rows
}

fn to_second(time_ns: i64) -> i64 {
    time_ns.saturating_add(SECOND_NS / 2).div_euclid(SECOND_NS)
}

pub fn draw(snapshot: &Snapshot, rows: &[Row], chain: &[ChainExpiry], link: &Form) -> Markup {
    let (shown, pager) = paged(rows, MAX_ROWS, link, "from");
    let since_ns = snapshot.quotes_since_ns;
    let has_greeks = shown.iter().any(|row| !row.value.delta.is_nan());
    let prices: &[&str] = if since_ns.is_some() { &["bid", "model", "ask"] } else { &["model"] };
    let greeks: &[&str] = if has_greeks { &GREEKS } else { &[] };
    let headings =
        [&CONTRACT, prices, &["volatility"], greeks, &["priced", "style", "id"]].concat();
    let body = html! { @for (nth, row @ Row { value, .. }) in shown.iter().enumerate() {
        @let decimals = decimals_of(value.spot);
        @let model = html! { td.model { (fixed(value.price, decimals + 1)) } };
        tr.(row_class(Condition::of(value))).first[nth > 0 && shown[nth - 1].date != row.date] {
            (row.contract())
            @match since_ns.map(|since_ns| row.quote(chain, since_ns)) {
                None => (model),
                Some(None) => { td {} (model) td {} }
                Some(Some((Quote { bid, ask, .. }, is_own))) => {
                    td.dim[!is_own].beyond[is_own && bid > 0.0 && value.price < bid] { @if bid > 0.0 { (fixed(bid, decimals)) } }
                    (model)
                    td.dim[!is_own].beyond[is_own && value.price > ask] { (fixed(ask, decimals)) }
                }
            }
            td { @if !is_share(value) { (percent(value.vol, 2)) } }
            @if has_greeks {
                td { (fixed(value.delta, 3)) }
                td { (fixed(value.gamma, 4)) }
                td { (fixed(value.vega / 100.0, 3)) }
                td { (fixed(value.theta / 365.0, 3)) }
            }
            td.dim { (age(value.head.time_ns, snapshot.now_ns())) }
            td.dim { @if !is_share(value) { @match value.style() {
                Style::European => "european",
                Style::American => "american",
                Style::Bermudan { .. } => "bermudan",
            } } }
            td { bdi { (value.id.as_str()) } }
        }
    } };
    html! { section #contracts {
        h2 { "Contracts" }
        @if rows.is_empty() {
            p.note { "The book has no value here." }
        } @else {
            (pager) (table(CONTRACT.len(), &headings, body)) (pager)
            @if since_ns.is_some() { p.note {
                "Bids and asks are those of the latest fit. One that the model's price has passed is shaded, "
                "and those of an option with another style of exercise are grey."
            } }
        }
    } }
}

impl Row<'_> {
    fn contract(&self) -> Markup {
        let value = self.value;
        html! {
            td.text { @if is_share(value) { "stock" } @else {
                @if let Some(date) = self.date { (date) " " }
                (format!("{:?}", value.strike).trim_end_matches(".0")) " " (right_name(value.right()))
            } }
            td.text { @if value.status() != Status::Ok { (value.status().name()) } }
        }
    }

    /// The quote that stands, and whether its option has this contract's style.
    fn quote(&self, chain: &[ChainExpiry], since_ns: i64) -> Option<(Quote, bool)> {
        let expiry = chain.iter().find(|it| Some(to_second(it.expiry_ns)) == self.expiry_s)?;
        let rung = expiry.rungs.iter().find(|rung| rung.strike == self.value.strike)?;
        let quote = rung.quotes[usize::from(self.value.right() == Right::Put)];
        (quote.time_ns >= since_ns).then_some((quote, expiry.style == self.value.style()))
    }
}
