//! Profit and Greeks, by account and symbol.

use super::super::book::Condition;
use super::super::snapshot::{MAX_TRACED, Snapshot, Trace, is_total};
use super::cells::{
    account_link, account_name, charts, count, fixed, link_to, paged, price, row_class,
    symbol_link, table, troubles,
};
use crate::form::Form;
use maud::{Markup, html};
use std::collections::BTreeMap;
use tickgate_core::risk::Sums;
use tickgate_core::symbol::Name;
use tickgate_linux::service::RiskRow;
use tickgate_report::page::{Axis, Chart, Thinned, Unit};

const MAX_ACCOUNTS: usize = 20;
/// The symbols under each account, where there are several accounts.
const FEW_SYMBOLS: usize = 6;
const MAX_ROWS: usize = 100;
const HEADINGS: [&str; 12] = [
    "",
    "",
    "positions",
    "spot",
    "profit",
    "value",
    "delta, shares",
    "cash delta",
    "gamma, shares",
    "vega, a point",
    "theta, a day",
    "rho, a point",
];

pub fn draw_all(snapshot: &Snapshot, link: &Form) -> Markup {
    let mut by_account: BTreeMap<Name, Vec<&RiskRow>> = BTreeMap::new();
    snapshot.risk.iter().for_each(|row| by_account.entry(row.account).or_default().push(row));
    let mut accounts: Vec<Vec<&RiskRow>> = by_account.into_values().map(in_order).collect();
    accounts.sort_by_key(|rows| condition(rows[0]));
    let (shown, pager) = paged(&accounts, MAX_ACCOUNTS, link, "accounts");
    let rows = html! { @for rows in shown {
        @let few = &rows[..rows.len().min(1 + FEW_SYMBOLS)];
        @for row in few { (within_account(row)) }
        @if few.len() < rows.len() {
            tr { td.text.within colspan=(HEADINGS.len()) {
                a href=(link_to("account", &rows[0].account)) { (count(rows.len() - few.len())) " more" }
            } }
        }
    } };
    html! { section #accounts {
        h2 { "Accounts" }
        @if accounts.is_empty() {
            p.note { "There are no positions. --positions gives the first, and !fill adds to them." }
        } @else {
            (table(2, &HEADINGS, rows)) (pager) (traces(Vec::from_iter(&snapshot.traces)))
            @if accounts.len() > MAX_TRACED { p.note { "Only the first " (MAX_TRACED) " accounts are charted." } }
        }
    } }
}

pub fn draw_one(snapshot: &Snapshot, account: Name, link: &Form) -> Markup {
    let rows = in_order(snapshot.risk.iter().filter(|row| row.account == account).collect());
    html! { section #accounts { @match rows.split_first() {
        None => p.note { "This account has no positions." },
        Some((total, rows)) => {
            @let (shown, pager) = paged(rows, MAX_ROWS, link, "from");
            (traces(Vec::from_iter(snapshot.traces.get_key_value(&account))))
            (table(2, &HEADINGS, html! { (within_account(total)) @for row in shown { (within_account(row)) } }))
            (pager)
        }
    } } }
}

/// Each account's sums in one symbol.
pub fn draw_holders(snapshot: &Snapshot, symbol: Name, link: &Form) -> Markup {
    let mut rows = Vec::from_iter(snapshot.risk.iter().filter(|row| row.symbol == symbol));
    rows.sort_by_key(|row| (condition(row), row.account));
    let (shown, pager) = paged(&rows, MAX_ACCOUNTS, link, "accounts");
    html! { section #accounts { @if !rows.is_empty() {
        h2 { "Accounts" }
        (table(2, &HEADINGS, html! { @for row in shown {
            tr.(row_class(condition(row))) { td.text { (account_link(&row.account)) } (cells(&row.sums)) }
        } }))
        (pager)
    } } }
}

fn condition(row: &RiskRow) -> Condition {
    Condition::worst(row.sums.unpriced, row.sums.stale)
}

/// One account's total, then its troubles. The rest go by name, so that no row moves with the market.
fn in_order(mut rows: Vec<&RiskRow>) -> Vec<&RiskRow> {
    rows.sort_by_key(|row| (!is_total(row), condition(row), row.symbol));
    rows
}

fn within_account(row: &RiskRow) -> Markup {
    html! { tr.(row_class(condition(row))).total[is_total(row)] {
        @if is_total(row) {
            td.text { (account_link(&row.account)) }
        } @else {
            td.text.within { (symbol_link(&row.symbol)) }
        }
        (cells(&row.sums))
    } }
}

fn cells(sums: &Sums) -> Markup {
    html! {
        td.text { (troubles(sums.unpriced, sums.stale)) }
        td { (count(sums.positions)) }
        td { (price(sums.spot)) }
        td.gain[sums.pnl >= 0.5].loss[sums.pnl <= -0.5] { (fixed(sums.pnl, 0)) }
        td { (fixed(sums.value, 0)) }
        td { (fixed(sums.delta, 1)) }
        td { (fixed(sums.cash_delta, 0)) }
        td { (fixed(sums.gamma, 1)) }
        td { (fixed(sums.vega / 100.0, 1)) }
        td { (fixed(sums.theta / 365.0, 1)) }
        td { (fixed(sums.rho / 100.0, 1)) }
    }
}

fn traces(traces: Vec<(&Name, &Trace)>) -> Markup {
    let chart = |title: &str, of: fn(&Trace) -> &Thinned| {
        let chart = Chart::new(title, Axis::clock(), Axis::linear("currency").unit(Unit::Count));
        traces
            .iter()
            .fold(chart, |chart, (name, it)| chart.line(account_name(name), of(it).points()))
    };
    html! { @if !traces.is_empty() {
        (charts([chart("Profit", |it| &it.pnl), chart("Cash delta", |it| &it.cash_delta)]))
    } }
}
