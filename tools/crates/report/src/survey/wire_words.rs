//! A capture's traffic in words and tables, for the terminal and the page alike.

use super::wire::{Address, Arrivals, Flow, Wire};
use super::words;
use indicatif::HumanCount;
use tickgate_data::output::aligned;

pub const NO_FEED: &str = "Say with --feed what the packets hold, and their tuples are surveyed.";
pub const ADDRESSES_HEADER: [&str; 4] = ["Address", "Feed", "Packets", "Bytes"];
pub const FEEDS_HEADER: [&str; 4] = ["Feed", "Tuples", "Peak/s", "Peak/minute"];

pub fn text(wire: &Wire) -> String {
    let facts = facts(wire).into_iter().map(|(label, fact)| format!("{label:<21}{fact}\n"));
    let mut parts = vec![facts.collect(), aligned(&ADDRESSES_HEADER, &addresses(wire), 2)];
    if wire.feeds.is_empty() {
        parts.push(format!("{NO_FEED}\n"));
    } else {
        parts.push(aligned(&FEEDS_HEADER, &feeds(wire), 1));
        parts.push(aligned(&periods_header(wire), &periods(wire), 1));
    }
    parts.join("\n")
}

pub fn facts(wire: &Wire) -> Vec<(&'static str, String)> {
    let labels = std::iter::once("Capture").chain(std::iter::repeat(""));
    let mut facts: Vec<_> = labels.zip(wire.frames.lines()).collect();
    facts.extend(wire.span_s().map(|span_s| ("Captured", words::times(&span_s))));
    facts.push(("Packets", count(wire.all.packets)));
    facts.push(("Bytes", count(wire.all.bytes)));
    facts.push(("Seconds", format!("{:.3}", wire.seconds())));
    let averages = wire.averages().into_iter();
    facts.extend(averages.filter_map(|(name, value)| Some((name, format!("{:.2}", value?)))));
    facts
}

/// Rows under [`ADDRESSES_HEADER`].
pub fn addresses(wire: &Wire) -> Vec<Vec<String>> {
    let row = |at, feed, flow: Flow| vec![at, feed, count(flow.packets), count(flow.bytes)];
    let listed = wire.addresses.iter().map(|Address { at, feed, flow }| {
        row(at.to_string(), feed.clone().unwrap_or_default(), *flow)
    });
    let rest = Some(wire.unlisted()).filter(|rest| rest.packets > 0);
    listed.chain(rest.map(|rest| row("others".into(), String::new(), rest))).collect()
}

/// Rows under [`FEEDS_HEADER`].
pub fn feeds(wire: &Wire) -> Vec<Vec<String>> {
    let row = |feed: &Arrivals| {
        vec![feed.name.clone(), count(feed.tuples()), count(feed.peak(1)), count(feed.peak(60))]
    };
    wire.feeds.iter().map(row).collect()
}

pub fn periods_header(wire: &Wire) -> Vec<&str> {
    std::iter::once("Tuples from").chain(wire.feeds.iter().map(|feed| &feed.name[..])).collect()
}

/// Rows under [`periods_header`].
pub fn periods(wire: &Wire) -> Vec<Vec<String>> {
    let span_s = wire.span_s().unwrap_or_default();
    let row = |(start_s, tuples): (i64, Vec<u64>)| {
        [words::clock(&span_s, start_s)].into_iter().chain(tuples.into_iter().map(count)).collect()
    };
    wire.periods().into_iter().map(row).collect()
}

fn count(value: u64) -> String {
    HumanCount(value).to_string()
}
