//! A survey for programs to read.

use super::census::{Census, Period, Symbol};
use super::chains::Chain;
use super::wire::{Address, Wire};
use jiff::Timestamp;
use serde_json::{Value, json};
use tickgate_config::time::SECOND_NS;

pub fn report(wire: Option<&Wire>, census: Option<&Census>, top: usize) -> Value {
    json!({ "wire": wire.map(of_wire), "market": census.map(|census| of_market(census, top)) })
}

fn of_wire(wire: &Wire) -> Value {
    let addresses = wire.addresses.iter().map(|Address { at, feed, flow }| {
        json!({ "address": at, "feed": feed, "packets": flow.packets, "bytes": flow.bytes })
    });
    let periods = wire.periods();
    let feeds = wire.feeds.iter().enumerate().map(|(index, feed)| {
        let periods = periods.iter();
        let periods =
            periods.map(|(from_s, all)| json!({ "from": utc(*from_s), "tuples": all[index] }));
        json!({
            "name": feed.name,
            "tuples": feed.tuples(),
            "peak_per_second": feed.peak(1),
            "peak_per_minute": feed.peak(60),
            "periods": periods.collect::<Value>(),
        })
    });
    let mut report = json!({
        "packets": wire.all.packets,
        "bytes": wire.all.bytes,
        "seconds": wire.seconds(),
        "skipped_frames": wire.frames.left_out(),
        "addresses": addresses.collect::<Value>(),
        "feeds": feeds.collect::<Value>(),
    });
    for (name, value) in wire.averages() {
        report[name.to_lowercase().replace(' ', "_")] = json!(value);
    }
    report
}

fn of_market(census: &Census, top: usize) -> Value {
    let symbol = |it: &Symbol| json!({ "symbol": it.name.as_str(), "trades": it.trades, "quotes": it.quotes() });
    let mut report = of_period(census.whole());
    report["trades"] = json!(census.trades);
    report["symbols"] = json!(census.ranking.len());
    report["ranking"] = census.ranking.iter().take(top).map(symbol).collect();
    report["periods"] = census.periods().map(of_period).collect();
    if !census.chains.is_empty() {
        report["option_quotes"] = json!(census.chains.iter().map(|it| it.quotes).sum::<u64>());
        report["underlyings"] = json!(census.chains.len());
        report["chains"] = census.chains.iter().take(top).map(of_chain).collect();
    }
    report
}

fn of_chain(chain: &Chain) -> Value {
    let expiries = chain.expiries_ns.iter().map(|time_ns| utc(time_ns.div_euclid(SECOND_NS)));
    json!({
        "symbol": chain.name.as_str(),
        "option_quotes": chain.quotes,
        "two_sided": chain.two_sided,
        "contracts": chain.contracts(),
        "expiries": expiries.collect::<Value>(),
    })
}

fn of_period(period: Period<'_>) -> Value {
    let Period { span_s, seconds, traffic } = &period;
    json!({
        "from": utc(span_s.start),
        "to": utc(span_s.end),
        "tuples": traffic.tuples,
        "seconds": seconds,
        "mean_per_second": period.per_second(),
        "peak_per_second": traffic.peak.tuples,
        "peak_ts": utc(traffic.peak.time_s),
    })
}

fn utc(time_s: i64) -> String {
    Timestamp::from_second(time_s).expect("any i64 of nanoseconds is in range").to_string()
}
