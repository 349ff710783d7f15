//! A survey's page.

use super::census::{Census, Rates};
use super::wire::Wire;
use super::wire_words::{self, ADDRESSES_HEADER, FEEDS_HEADER};
use super::words::{self, PERIODS_HEADER, RANKING_HEADER};
use crate::page::{Axis, Chart, Page, Rate, Thinned, Unit};
use tickgate_config::time::SECOND_NS;

const BARS_MAX: usize = 10;
/// Up to this many symbols, the ranks are spread evenly.
const FEW_SYMBOLS: usize = 30;
/// These ranks matter most, so they are not thinned with the tail.
const HEAD_RANKS: i64 = 256;

pub fn add_market(page: &mut Page, census: &Census, tally: &str, top: usize) {
    page.facts(words::facts(census, tally).into_iter().filter(|it| it.0 != words::TIMES));

    page.section("Over time");
    page.charts([rates(&census.rates)]);
    page.table(&PERIODS_HEADER, words::periods(census));

    page.section("Symbols by trades");
    let first = census.ranking.iter().take(top.min(BARS_MAX));
    let names = Axis::names("", first.clone().map(words::name));
    let trades = (0..).map(f64::from).zip(first.map(|symbol| symbol.trades as f64));
    page.charts([
        Chart::new("Trades", names, counts("trades")).bars("", trades),
        cumulative(census),
    ]);
    page.table(&RANKING_HEADER, words::ranking(census, top));
    words::omitted(census, top).into_iter().for_each(|more| page.paragraph(more));

    if !census.chains.is_empty() {
        page.section("Options by underlying");
        page.table(&words::CHAINS_HEADER, words::chains(census, top));
    }

    page.section("The busiest symbols");
    for symbol in &census.ranking {
        let Some(plots) = &symbol.plots else { break };
        let volume = plots.volume.points().into_iter().map(|(time, rate)| (time, rate * 60.0));
        page.subsection(words::name(symbol));
        page.charts([
            Chart::new("Price", Axis::clock(), Axis::linear("price"))
                .line("", plots.price.points()),
            Chart::new("Volume", Axis::clock(), counts("size traded a minute")).line("", volume),
            rates(&plots.rates),
        ]);
    }
}

pub fn add_wire(page: &mut Page, wire: &Wire) {
    page.section("Traffic on the wire");
    page.facts(wire_words::facts(wire));
    page.table(&ADDRESSES_HEADER, wire_words::addresses(wire));
    if wire.feeds.is_empty() {
        return page.paragraph(wire_words::NO_FEED);
    }
    page.section("Tuples by feed");
    let chart = |title, unit, period_s: i64| {
        wire.feeds.iter().fold(Chart::new(title, Axis::clock(), counts(unit)), |chart, feed| {
            let mut rate = Rate::new(period_s * SECOND_NS);
            for (time_s, &tuples) in &feed.by_second {
                rate.add(time_s * SECOND_NS, tuples as f64 * period_s as f64);
            }
            chart.line(&feed.name, rate.points())
        })
    };
    page.charts([
        chart("By the minute", "tuples a minute", 60),
        chart("By the second", "tuples a second", 1),
    ]);
    page.table(&FEEDS_HEADER, wire_words::feeds(wire));
    page.table(&wire_words::periods_header(wire), wire_words::periods(wire));
}

fn counts(unit: &str) -> Axis {
    Axis::linear(unit).unit(Unit::Count).with_zero()
}

fn rates(rates: &Rates) -> Chart {
    Chart::new("Rate", Axis::clock(), counts("tuples a second"))
        .line("in each second", rates.by_second.points())
        .line("over each minute", rates.by_minute.points())
}

fn cumulative(census: &Census) -> Chart {
    let (mut head, mut tail) = (Vec::new(), Thinned::default());
    for (symbol, rank) in census.ranking.iter().zip(1..) {
        match census.share(symbol.cumulative_trades) {
            Some(share) if rank <= HEAD_RANKS => head.push((rank as f64, share)),
            Some(share) => tail.add(rank, share),
            None => break,
        }
    }
    let x = match census.ranking.len() {
        ..=FEW_SYMBOLS => Axis::linear("rank").ticks(head.iter().map(|&(rank, _)| (rank, rank))),
        _ => Axis::log("rank"),
    };
    let y = Axis::linear("share of all trades").unit(Unit::Percent).with_zero();
    Chart::new("Cumulative share of trades", x, y).line("", head.into_iter().chain(tail.points()))
}
