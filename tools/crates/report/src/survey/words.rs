//! A census in words and tables, for the terminal and the page alike.

use super::census::{Census, Symbol};
use super::chains::Chain;
use crate::page::{NIGHT_S, Unit};
use indicatif::HumanCount;
use jiff::Timestamp;
use std::ops::Range;
use tickgate_config::time::{new_york, new_york_date};
use tickgate_core::symbol::Name;
use tickgate_data::output::aligned;

pub const RANKING_HEADER: [&str; 9] =
    ["Symbol", "Rank", "Trades", "Share", "Cumulative", "Quotes", "Mean/s", "Peak/s", "Peak at"];
pub const PERIODS_HEADER: [&str; 6] = ["From", "Tuples", "Mean/s", "Peak/s", "Peak at", "Seconds"];
pub const CHAINS_HEADER: [&str; 7] =
    ["Underlying", "Option quotes", "Two-sided", "Contracts", "Expiries", "First", "Last"];
pub const TIMES: &str = "Times";
const DATE_AND_TIME: &str = "%F %T";

/// The whole report. `tally` says what became of the inputs' rows.
pub fn text(census: &Census, tally: &str, top: usize) -> String {
    let facts = facts(census, tally).into_iter().map(|(label, fact)| format!("{label:<9}{fact}\n"));
    let ranking = aligned(&RANKING_HEADER, &ranking(census, top), 1);
    let more = omitted(census, top).map(|more| more + "\n").unwrap_or_default();
    let periods = aligned(&PERIODS_HEADER, &periods(census), 1);
    let chains = match chains(census, top) {
        rows if rows.is_empty() => String::new(),
        rows => aligned(&CHAINS_HEADER, &rows, 1) + "\n",
    };
    format!("{}\n{ranking}{more}\n{chains}{periods}", facts.collect::<String>())
}

pub fn facts(census: &Census, tally: &str) -> Vec<(&'static str, String)> {
    let Census { traffic, span_s, .. } = census;
    let labels = std::iter::once("Rows").chain(std::iter::repeat(""));
    let mut facts: Vec<_> = labels.zip(tally.lines().map(|line| line.trim().to_owned())).collect();
    facts.push((TIMES, times(span_s)));
    let (mean, peak) = (Unit::Count.show(census.whole().per_second()), traffic.peak);
    let (most, at) = (HumanCount(peak.tuples), clock(&census.span_s, peak.time_s));
    facts.push(("Rate", format!("{mean} tuples a second, with a peak of {most} at {at}")));
    if census.hours.has_nights() {
        let hours = NIGHT_S / 3600;
        facts.push((
            "",
            format!("means leave out the nights: any {hours} hours or more without a tuple"),
        ));
    }
    if census.trades > 0 && census.ranking.len() > 1 {
        let below_half = |symbol: &Symbol| 2 * symbol.cumulative_trades < census.trades;
        let (half, all) = (census.ranking.partition_point(below_half) + 1, census.ranking.len());
        facts.push(("Symbols", format!("half of the trades are in the top {half} of {all}")));
    }
    if !census.chains.is_empty() {
        let sum = |count: fn(&Chain) -> usize| census.chains.iter().map(count).sum::<usize>();
        let (contracts, expiries) = (sum(Chain::contracts), sum(|it| it.expiries_ns.len()));
        let (contracts, expiries) = (HumanCount(contracts as u64), HumanCount(expiries as u64));
        let all = census.chains.len();
        facts.push((
            "Options",
            format!("underlyings: {all}, expiries: {expiries}, contracts: {contracts}"),
        ));
    }
    facts
}

/// Rows under [`CHAINS_HEADER`], whose last two columns are expiries.
pub fn chains(census: &Census, top: usize) -> Vec<Vec<String>> {
    let date = |time_ns: Option<&i64>| time_ns.map(|ns| new_york_date(*ns).to_string());
    let row = |chain: &Chain| {
        vec![
            printable(chain.name),
            HumanCount(chain.quotes).to_string(),
            format!("{:.1}%", 100.0 * chain.two_sided as f64 / chain.quotes as f64),
            HumanCount(chain.contracts() as u64).to_string(),
            chain.expiries_ns.len().to_string(),
            date(chain.expiries_ns.first()).unwrap_or_default(),
            date(chain.expiries_ns.last()).unwrap_or_default(),
        ]
    };
    census.chains.iter().take(top).map(row).collect()
}

/// Rows under [`RANKING_HEADER`].
pub fn ranking(census: &Census, top: usize) -> Vec<Vec<String>> {
    let percent = |trades| {
        census.share(trades).map(|share| format!("{:.1}%", share * 100.0)).unwrap_or_default()
    };
    let open_s = census.whole().seconds;
    let row = |(symbol, rank): (&Symbol, u64)| {
        vec![
            name(symbol),
            rank.to_string(),
            HumanCount(symbol.trades).to_string(),
            percent(symbol.trades),
            percent(symbol.cumulative_trades),
            HumanCount(symbol.quotes()).to_string(),
            Unit::Count.show(symbol.traffic.mean_over(open_s)),
            HumanCount(symbol.traffic.peak.tuples).to_string(),
            clock(&census.span_s, symbol.traffic.peak.time_s),
        ]
    };
    census.ranking.iter().take(top).zip(1..).map(row).collect()
}

/// What to say of the symbols below the `top`, if there are any.
pub fn omitted(census: &Census, top: usize) -> Option<String> {
    let more = census.ranking.len().checked_sub(top).filter(|&more| more > 0)?;
    Some(format!("and {} more; --top sets how many are listed", HumanCount(more as u64)))
}

/// Rows under [`PERIODS_HEADER`].
pub fn periods(census: &Census) -> Vec<Vec<String>> {
    let rows = census.periods().map(|period| {
        vec![
            clock(&census.span_s, period.span_s.start),
            HumanCount(period.traffic.tuples).to_string(),
            Unit::Count.show(period.per_second()),
            HumanCount(period.traffic.peak.tuples).to_string(),
            clock(&census.span_s, period.traffic.peak.time_s),
            HumanCount(period.seconds as u64).to_string(),
        ]
    });
    rows.collect()
}

pub fn name(symbol: &Symbol) -> String {
    printable(symbol.name)
}

/// Control characters would act on a terminal.
fn printable(name: Name) -> String {
    name.as_str().replace(char::is_control, "\u{fffd}")
}

pub fn times(span_s: &Range<i64>) -> String {
    let [first, last] = [span_s.start, span_s.end - 1].map(|time_s| local(time_s, DATE_AND_TIME));
    format!("{first} to {last}, in New York")
}

/// The time of day, with the date if `span_s` has more than one.
pub fn clock(span_s: &Range<i64>, time_s: i64) -> String {
    let is_one_day = local(span_s.start, "%F") == local(span_s.end - 1, "%F");
    local(time_s, if is_one_day { "%T" } else { DATE_AND_TIME })
}

fn local(time_s: i64, format: &str) -> String {
    let time = Timestamp::from_second(time_s).expect("any i64 of nanoseconds is in range");
    new_york().to_datetime(time).strftime(format).to_string()
}
