//! The store's symbols and dates, the form, and the tasks.

use super::super::catalog::{Catalog, Counts, Days};
use super::super::draft::{PICK_DATE, PICK_SYMBOL};
use super::super::order::{Refusal, symbols_in};
use super::super::tasks::Task;
use super::listing::Listing;
use super::{ask, finish_with_script, size, task};
use crate::form::Form;
use maud::{Markup, html};
use tickgate_report::page::{Page, Unit};

pub fn home(
    name: &str,
    catalog: &Catalog,
    form: &Form,
    tasks: &[Task],
    refusal: Option<&Refusal>,
) -> String {
    let mut page = Page::new(format!("Store {name}"));
    let options =
        (catalog.option_quotes > 0).then(|| ("Option quotes", count(catalog.option_quotes)));
    let figures = [
        ("Symbols", catalog.symbols.len().to_string()),
        ("Dates", catalog.days.each.len().to_string()),
        ("Trades", count(catalog.days.total.trades)),
        ("Quotes", count(catalog.days.total.quotes)),
    ];
    page.figures(figures.into_iter().chain(options).chain([("On disk", size(catalog.bytes))]));
    // One form, so that every click in the lists carries what has been typed.
    page.markup(html! {
        form method="post" action="/tasks" {
            h2 { "Choose symbols and dates" }
            div #lists { (symbols(catalog, form)) (dates(catalog, form)) }
            h2 { "Run a query" }
            (ask::ask(form, refusal))
        }
    });
    page.section("Tasks");
    page.markup(task::table(tasks));
    finish_with_script(page, false)
}

fn symbols(catalog: &Catalog, form: &Form) -> Markup {
    let chosen = symbols_in(form);
    let rows = catalog.symbols.iter().map(|(symbol, days)| (symbol.clone(), days));
    let listing =
        Listing { noun: "symbol", header: &["symbol", "dates", "trades", "quotes"], form };
    listing.draw(rows, |symbol, days| {
        // No list can name such a symbol.
        let is_listable = !symbol.contains(',') && symbol == symbol.trim();
        html! {
            @if is_listable {
                (listing.choice(PICK_SYMBOL, symbol, chosen.contains(symbol)))
            } @else {
                td { (symbol) }
            }
            td.number { (days.each.len()) }
            (counts(days.total))
        }
    })
}

/// Those of the chosen symbols, the latest first.
fn dates(catalog: &Catalog, form: &Form) -> Markup {
    let mut chosen = Days::default();
    for days in symbols_in(form).into_iter().filter_map(|symbol| catalog.symbols.get(symbol)) {
        days.each.iter().for_each(|(date, counts)| chosen.add(*date, *counts));
    }
    let days = if chosen.each.is_empty() { &catalog.days } else { &chosen };
    let rows = days.each.iter().rev().map(|(date, counts)| (date.to_string(), *counts));
    let (first, last) = (form.text("first"), form.text("last"));
    let listing = Listing { noun: "date", header: &["date in New York", "trades", "quotes"], form };
    listing.draw(rows, |date, of_date| {
        let is_chosen =
            (first, last) != ("", "") && first <= date && (date <= last || last.is_empty());
        html! { (listing.choice(PICK_DATE, date, is_chosen)) (counts(*of_date)) }
    })
}

fn counts(Counts { trades, quotes }: Counts) -> Markup {
    html! { td.number { (count(trades)) } td.number { (count(quotes)) } }
}

fn count(rows: u64) -> String {
    Unit::Count.show(rows as f64)
}
