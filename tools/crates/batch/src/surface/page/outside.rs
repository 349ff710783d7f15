//! The quotes that the last surfaces miss by most.

use super::{expiry, price};
use crate::surface::snapshot::{QuoteRow, Snapshot};
use crate::valuer::Valuer;
use indicatif::HumanCount;
use tickgate_config::progress::Progress;
use tickgate_core::symbol::Name;
use tickgate_data::output::right_name;
use tickgate_report::page::{Page, Unit};

const LISTED: usize = 20;

pub fn show(all: &[Snapshot], valuer: &mut Valuer, page: &mut Page) {
    let (mut priced, mut outside) = (0, 0);
    // With the miss in spreads.
    let mut furthest: Vec<(f64, Name, QuoteRow)> = Vec::new();
    let progress = Progress::new("Drawing", all.len() as u64);
    for snapshot in all {
        for &expiry_ns in &snapshot.of.expiries_ns {
            for quote in snapshot.quotes(expiry_ns, valuer) {
                let spread = quote.ask.map(|ask| ask - quote.bid.unwrap_or(0.0));
                let spread = spread.filter(|spread| *spread > 0.0);
                let Some((miss, spread)) = quote.miss().zip(spread) else { continue };
                priced += 1;
                if miss != 0.0 {
                    outside += 1;
                    furthest.push((miss / spread, snapshot.of.name, quote));
                }
            }
            furthest.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
            furthest.truncate(LISTED);
        }
        progress.add(1);
    }

    page.section("The quotes furthest outside");
    page.paragraph(format_args!(
        "Outside at the last fit: {} of {} quotes. These include quotes without a bid and those \
         that a fit left out as wild, but none that is locked or crossed.",
        HumanCount(outside),
        HumanCount(priced)
    ));
    let rows = furthest.iter().map(|(spreads, name, quote)| {
        let side = |price: Option<f64>| price.map(|it| it.to_string()).unwrap_or_default();
        let sign = if *spreads > 0.0 { "+" } else { "" };
        [
            format!(
                "{name} {} {} {}",
                expiry(quote.expiry_ns),
                quote.strike,
                right_name(quote.right)
            ),
            side(quote.bid),
            side(quote.ask),
            quote.price.map(price).unwrap_or_default(),
            format!("{sign}{}", Unit::Plain.show(*spreads)),
        ]
    });
    if outside > 0 {
        let header = ["option", "bid", "ask", "price", "spreads away"];
        page.table(&header, rows);
    }
}
