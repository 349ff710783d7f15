//! What the sums lack or should not be trusted for: positions without a price, or with an old one.

use super::Job;
use super::book::describe;
use super::ledger::Ledger;
use anyhow::Result;
use std::collections::BTreeMap;
use tickgate_config::notify;
use tickgate_config::words::counted;
use tickgate_core::record::{ABSENT, Status};
use tickgate_core::risk::Position;

/// The most causes that get a line each, and the most positions that a line lists.
const LISTED: usize = 20;

/// The words of two warnings, which the page replaces with its lists.
pub const LEFT_OUT: &str = "the last row leaves out";
pub const STALE: &str = "some rows rest on a stale price for";

/// How one position has fared.
#[derive(Clone, Copy)]
pub struct Record {
    pub unpriced_marks: u64,
    pub stale_marks: u64,
    /// Why it last had no price.
    pub cause: Status,
    first_price: f64,
    is_floored: bool,
}

pub struct Gaps {
    /// By place.
    pub records: Vec<Record>,
}

impl Gaps {
    pub fn new(positions: usize) -> Self {
        let (cause, first_price) = (Status::Ok, ABSENT);
        let record =
            Record { unpriced_marks: 0, stale_marks: 0, cause, first_price, is_floored: false };
        Self { records: vec![record; positions] }
    }

    pub fn see(&mut self, positions: &[Position]) {
        for (record, position) in self.records.iter_mut().zip(positions) {
            if is_unpriced(position) {
                record.unpriced_marks += 1;
                record.cause = position.mark.status();
            } else if record.first_price.is_nan() {
                record.first_price = position.mark.price;
            }
            record.stale_marks += u64::from(is_stale(position));
        }
    }

    /// Notes that a scenario would have taken a position's volatility below zero.
    pub fn floor(&mut self, place: usize) {
        self.records[place].is_floored = true;
    }
}

pub fn is_unpriced(position: &Position) -> bool {
    position.pnl().is_none()
}

pub fn is_stale(position: &Position) -> bool {
    !position.is_closed() && matches!(position.mark.status(), Status::Stale | Status::Halted)
}

/// Why a position has no price, and the cure.
pub fn cause(status: Status, position: &Position, job: &Job) -> &'static str {
    let lacks_rate = position.standing.contract().rate.is_none()
        && job.terms.rate.is_none()
        && job.terms.rates.is_none();
    match status {
        Status::NoTrade => "its symbol has no price in the market",
        Status::Expired => "it expired before its symbol's first price",
        Status::NoVolatility if job.settings.surface().is_some() => "its symbol has no surface",
        Status::NoVolatility => "it has no volatility: give --warmup, --vol or a `vol` column",
        Status::Invalid if lacks_rate && job.settings.surface().is_none() => {
            "it has no rate: give --rate or --rates"
        }
        Status::Invalid => "its terms are invalid, or --model does not value its style",
        other => other.name(),
    }
}

/// Warns of what has no price at the last mark, and tells of the lesser gaps.
pub fn report(ledger: &Ledger, job: &Job) -> Result<()> {
    let (positions, options) = (&ledger.book.positions, &job.input);
    let name = &positions.name;
    let all = || positions.held.iter().zip(ledger.positions()).zip(&ledger.gaps.records);
    let mut unpriced: BTreeMap<_, Vec<u64>> = BTreeMap::new();
    for ((held, position), record) in
        all().filter(|((_, it), _)| ledger.marks > 0 && is_unpriced(it))
    {
        unpriced
            .entry((cause(record.cause, position, job), held.symbol))
            .or_default()
            .push(held.line);
    }
    for ((cause, symbol), lines) in unpriced.iter().take(LISTED) {
        let (count, symbol) = (counted(lines.len(), "position"), symbol.as_str().escape_debug());
        let listed = Vec::from_iter(lines.iter().take(LISTED).map(u64::to_string)).join(", ");
        let (noun, more) = (if lines.len() == 1 { "line" } else { "lines" }, lines.len() > LISTED);
        let more = if more { " and more" } else { "" };
        options.doubt(format_args!(
            "{name}, {noun} {listed}{more}: {LEFT_OUT} {count} on {symbol}, as {cause}"
        ))?;
    }
    if let more @ 1.. = unpriced.values().skip(LISTED).map(Vec::len).sum::<usize>() {
        options.doubt(format_args!("{name}: {LEFT_OUT} {more} more; --html lists them"))?;
    }

    let mut misfits =
        all().filter_map(|((held, _), it)| Some((held, held.cost_misfit(it.first_price)?)));
    if let Some((held, cause)) = misfits.next() {
        let (cost, rows) = (held.cost.unwrap_or(ABSENT), counted(1 + misfits.count(), "such row"));
        let (line, what) = (held.line, describe(held));
        let what = what.escape_debug();
        options.doubt(format_args!(
            "{name}, line {line}: the cost of {cost} for {what} {cause} ({rows} in all)"
        ))?;
    }

    let count = |test: &dyn Fn(&Position, &Record) -> bool| {
        let count = all().filter(|((_, position), record)| test(position, record)).count();
        (count > 0).then(|| counted(count, "position"))
    };
    if let Some(count) = count(&|position, it| it.unpriced_marks > 0 && !is_unpriced(position)) {
        notify!(
            Note,
            "some earlier rows leave out {count}: the table of sums counts them as `unpriced`"
        );
    }
    if let Some(count) = count(&|_, it| it.stale_marks > 0) {
        notify!(Warning, "{STALE} {count}");
    }
    if let Some(count) = count(&|position, _| position.mark.status() == Status::Warming) {
        notify!(
            Note,
            "at the last mark, the volatility of {count} has little data to go on: give --warmup"
        );
    }
    if let Some(count) = count(&|_, it| it.is_floored) {
        notify!(Note, "a shock takes the volatility of {count} below zero, where it stops");
    }
    if let count @ 1.. = positions.held.iter().filter(|it| it.cost.is_none()).count() {
        notify!(
            Note,
            "for lack of a cost, the profit of {} counts from the first mark",
            counted(count, "position")
        );
    }
    Ok(())
}

pub fn is_warming(position: &Position) -> bool {
    position.mark.status() == Status::Warming && !position.is_stock() && !position.is_closed()
}
