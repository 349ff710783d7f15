//! What a run says of its standing book: how much it will write, and what it never priced.

use indicatif::{DecimalBytes, HumanCount};
use std::collections::{BTreeMap, HashMap};
use tickgate_config::notify;
use tickgate_config::settings::{Kernels, Matching, Model, Pricing, Reprice};
use tickgate_core::record::{LINE_BYTES, Request, Style};
use tickgate_core::symbol::Name;
use tickgate_core::tg::Header;
use tickgate_data::input::RunInputs;
use tickgate_linux::tg::Reader;
use tickgate_linux::{Error, Fate};

/// Fewer are too quick and too small to be worth advice.
const MANY_RESULTS: u64 = 1_000_000;

/// An upper bound, since a file's index does not say which trades will count.
pub fn announce_size(inputs: &RunInputs, matching: &Matching, output: Header) -> u64 {
    let Matching { spot, reprice, .. } = *matching;
    let mut contracts: HashMap<Name, u64> = HashMap::new();
    for entry in inputs.asked.symbols() {
        *contracts.entry(entry.name).or_default() += entry.records;
    }
    let on_any_symbol = inputs.asked.record_count().saturating_sub(contracts.values().sum());
    let mut results = 0u64;
    for entry in inputs.live_market().iter().flat_map(Reader::symbols) {
        let periods = match reprice {
            Reprice::Every(period) => {
                entry.last_time_ns.abs_diff(entry.first_time_ns) / period.ns as u64 + 2
            }
            Reprice::Trade | Reprice::Change => u64::MAX,
        };
        let repricings = spot.records(entry).min(periods);
        let contracts = contracts.get(&entry.name).unwrap_or(&0) + on_any_symbol;
        results = results.saturating_add(repricings.saturating_mul(contracts));
    }
    let bytes = results.saturating_mul((output.record_lines() * LINE_BYTES) as u64);
    let has_many = reprice == Reprice::Trade && results >= MANY_RESULTS;
    let advice = if has_many { "; --reprice gives fewer" } else { "" };
    notify!(
        Summary,
        "expecting at most {} results, {} as .tg{advice}",
        HumanCount(results),
        DecimalBytes(bytes)
    );
    results
}

/// Names the table where so many `results` of this book would take minutes without it.
pub fn advise_table(
    inputs: &RunInputs,
    results: u64,
    pricing: &Pricing,
    has_dividends: bool,
    cores: usize,
) -> Result<(), Error> {
    if !matches!(pricing.model, Model::Crr | Model::BlackScholes)
        || pricing.kernels == Kernels::Reference
    {
        return Ok(());
    }
    // Roughly what one result takes on one core.
    let american_us = if pricing.model == Model::Crr { 25.0 } else { 4.0 };
    let paying_us = if pricing.greeks { 20.0 } else { 7.0 };
    let mut book_us = 0.0;
    for contract in inputs.asked.clone().records::<Request>() {
        book_us += match contract?.contract().style {
            Style::Bermudan { .. } => 0.0,
            _ if has_dividends => paying_us,
            Style::American => american_us,
            Style::European => 0.0,
        };
    }
    let repricings = results as f64 / inputs.asked.record_count().max(1) as f64;
    let minutes = repricings * book_us / 60e6 / cores as f64;
    if minutes >= 1.0 {
        notify!(
            Note,
            "pricing this book may take {minutes:.0} min: --model tabulated is within 2e-5 of spot or strike, and far quicker"
        );
    }
    Ok(())
}

/// One line for each symbol and reason, with the contracts' places in the book, from 1.
pub fn list_never_priced(book: Reader, fates: &[Fate]) -> Result<(), Error> {
    let names: Vec<Name> = book.names().collect();
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for ((contract, fate), place) in book.records::<Request>().zip(fates).zip(1..) {
        let reason = match fate {
            Fate::Priced => continue,
            Fate::NeverAsked => "no trade",
            Fate::NeverPriced(status) => status.name(),
        };
        let symbol = names.get(contract?.head.symbol as usize).map_or("*", Name::as_str);
        groups.entry((symbol, reason)).or_default().push(place);
    }
    let never_priced: usize = groups.values().map(Vec::len).sum();
    if never_priced > 0 {
        notify!(
            Summary,
            "{never_priced} of {} contracts were never priced; by their place in the book:",
            fates.len()
        );
    }
    for ((symbol, reason), places) in groups {
        let spans = places.chunk_by(|a, b| a + 1 == *b).map(|span| match span {
            [first, .., last] => format!("{first}-{last}"),
            _ => span[0].to_string(),
        });
        notify!(
            Summary,
            "  {}, {reason}: {}",
            symbol.escape_debug(),
            spans.collect::<Vec<_>>().join(",")
        );
    }
    Ok(())
}
