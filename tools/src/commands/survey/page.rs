//! A survey's page.

use super::census::{Census, Rates};
use super::words::{self, PERIODS_HEADER, RANKING_HEADER};
use crate::page::{Axis, Chart, Page, Thinned, Unit};

const BARS_MAX: usize = 10;
/// Up to this many symbols, the ranks are spread evenly.
const FEW_SYMBOLS: usize = 30;
/// These ranks matter most, so they are not thinned with the tail.
const HEAD_RANKS: i64 = 256;

pub fn page(title: &str, census: &Census, tally: &str, top: usize) -> Page {
    let mut page = Page::new(format_args!("Survey: {title}"));
    page.facts(words::facts(census, tally));

    page.section("Through the day");
    page.charts([rates(&census.rates)]);
    page.table(&PERIODS_HEADER, words::periods(census));

    page.section("Symbols by trades");
    let first = census.ranking.iter().take(top.min(BARS_MAX));
    let names = Axis::names("", first.clone().map(words::name));
    let trades = (0..).map(f64::from).zip(first.map(|symbol| symbol.trades as f64));
    page.charts([Chart::new("Trades", names, counts()).bars("", trades), cumulative(census)]);
    page.table(&RANKING_HEADER, words::ranking(census, top));
    words::omitted(census, top).into_iter().for_each(|more| page.paragraph(more));

    page.section("The busiest symbols");
    for symbol in &census.ranking {
        let Some(plots) = &symbol.plots else { break };
        let volume = plots.volume.points().into_iter().map(|(time, rate)| (time, rate * 60.0));
        page.subsection(words::name(symbol));
        page.charts([
            Chart::new("Price", Axis::clock(), Axis::linear("")).line("", plots.price.points()),
            Chart::new("Volume a minute", Axis::clock(), counts()).line("", volume),
            rates(&plots.rates),
        ]);
    }
    page
}

fn counts() -> Axis {
    Axis::linear("").unit(Unit::Count).with_zero()
}

fn rates(rates: &Rates) -> Chart {
    Chart::new("Tuples a second", Axis::clock(), counts())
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
    let y = Axis::linear("").unit(Unit::Percent).with_zero();
    Chart::new("Cumulative share of trades", x, y).line("", head.into_iter().chain(tail.points()))
}
