//! The accounts, symbols and positions that weigh most at the last mark.

use super::{account, amount};
use crate::risk::book::describe;
use crate::risk::history::Exposure;
use crate::risk::ledger::{Ledger, Line};
use tickgate_core::risk::Position;
use tickgate_report::page::{Page, Unit};

const LARGEST: usize = 25;
const MEASURES: [&str; 7] =
    ["Value", "Profit", "Cash delta", "Cash gamma", "Vega", "Theta", "Worst scenario"];

pub fn show(ledger: &Ledger, page: &mut Page) {
    let has_accounts = ledger.totals().count() > 1;
    if has_accounts {
        let accounts = ledger.lines.chunk_by(|a, b| a.account == b.account);
        let accounts =
            Vec::from_iter(accounts.map(|lines| (&lines[lines.len() - 1], Exposure::of(lines))));
        let rows = largest("accounts", accounts, |it| worst(it.0), page).into_iter().map(
            |(total, exposure)| {
                let first = [account(&total.account).to_owned(), total.sums.positions.to_string()];
                first.into_iter().chain(measures(total, exposure))
            },
        );
        page.table(&[&["Account", "Positions"][..], &MEASURES].concat(), rows);
    }
    // A lone account needs no column.
    let (skipped, key) = (usize::from(!has_accounts), usize::from(has_accounts));

    let symbols = ledger.lines.iter().filter(|it| it.symbol.is_some() && !it.sums.pnl.is_nan());
    let rows =
        largest("symbols", symbols.collect(), |it| worst(it), page).into_iter().map(|line| {
            let names = [account(&line.account), ledger.symbol(line)].map(str::to_owned);
            let first = names.into_iter().chain([price(line.sums.spot), amount(line.sums.delta)]);
            first.chain(measures(line, Exposure::of([line]))).skip(skipped)
        });
    page.table_by(
        key,
        &[&["Account", "Symbol", "Spot", "Delta"][..], &MEASURES].concat()[skipped..],
        rows,
    );

    let positions = ledger.book.positions.held.iter().zip(ledger.positions());
    let positions = positions.filter(|(_, it)| !it.mark.price.is_nan() && !it.is_closed());
    let cash_delta = |it: &Position| it.shares() * it.mark.delta * it.mark.spot;
    let weight =
        |(_, it): &(_, &Position)| -cash_delta(it).abs().max((it.shares() * it.mark.price).abs());
    let rows =
        largest("positions", positions.collect(), weight, page).into_iter().map(|(held, it)| {
            let (mark, shares) = (&it.mark, it.shares());
            let vol = if it.is_stock() || mark.vol.is_nan() {
                String::new()
            } else {
                Unit::Percent.show(mark.vol)
            };
            let terms = [
                held.quantity.to_string(),
                held.cost.map(price).unwrap_or_default(),
                price(mark.price),
                vol,
            ];
            let pnl = it.pnl().unwrap_or(f64::NAN);
            let sums = [
                shares * mark.price,
                pnl,
                cash_delta(it),
                shares * mark.vega / 100.0,
                shares * mark.theta / 365.0,
            ];
            let first = [account(&held.account).to_owned(), describe(held)].into_iter();
            first.chain(terms).chain(sums.map(amount)).skip(skipped)
        });
    let header = [
        "Account",
        "Position",
        "Quantity",
        "Cost",
        "Mark",
        "Volatility",
        "Value",
        "Profit",
        "Cash delta",
        "Vega",
        "Theta",
    ];
    page.table_by(key, &header[skipped..], rows);
    page.paragraph(
        "Accounts and symbols go by their worst scenario, and positions by the larger of cash delta \
         and value. Cash gamma is for a move of 1%, vega for a point of volatility, and theta for a day.",
    );
}

/// Heads a section, and gives its rows: those of the lowest `rank`.
fn largest<T>(what: &str, mut all: Vec<T>, rank: impl Fn(&T) -> f64, page: &mut Page) -> Vec<T> {
    match all.len() {
        count if count > LARGEST => {
            page.section(format_args!("The {LARGEST} largest of {count} {what}"))
        }
        _ => page.section(format_args!("The {what}, largest first")),
    }
    all.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
    all.truncate(LARGEST);
    all
}

fn worst(line: &Line) -> f64 {
    line.scenarios.iter().copied().fold(f64::NAN, f64::min)
}

fn measures(line: &Line, it: Exposure) -> [String; 7] {
    [
        it.value,
        it.pnl,
        it.cash_delta,
        it.cash_gamma,
        it.vega_per_point,
        it.theta_per_day,
        worst(line),
    ]
    .map(amount)
}

fn price(value: f64) -> String {
    match value {
        _ if value.is_nan() => String::new(),
        ..1.0 => format!("{value:.4}"),
        _ => format!("{value:.2}"),
    }
}
