//! One pass over a market in time order. Its memory grows with the symbols and options, and not with the rows.

use super::chains::Chain;
use super::hours::Hours;
use super::periods::Periods;
use super::traffic::Traffic;
use crate::page::{Rate, Thinned};
use anyhow::{Context, Result};
use std::cmp::Reverse;
use std::ops::Range;
use tickgate_config::progress::Progress;
use tickgate_config::time::SECOND_NS;
use tickgate_core::record::{Kind, Tick};
use tickgate_core::symbol::Name;
use tickgate_linux::tg::{MarketRecord, Reader};

const MINUTE_NS: i64 = 60 * SECOND_NS;

pub struct Symbol {
    pub name: Name,
    pub trades: u64,
    pub option_quotes: u64,
    /// The trades of this symbol and of all that rank above it.
    pub cumulative_trades: u64,
    pub volume: f64,
    /// The lowest and the highest price of a regular trade.
    pub prices: Option<(f64, f64)>,
    pub traffic: Traffic,
    pub plots: Option<Box<Plots>>,
}

/// Tuples a second, in each second and over each minute.
pub struct Rates {
    pub by_second: Rate,
    pub by_minute: Rate,
}

impl Rates {
    fn new() -> Self {
        Self { by_second: Rate::new(SECOND_NS), by_minute: Rate::new(MINUTE_NS) }
    }

    fn add(&mut self, time_ns: i64) {
        self.by_second.add(time_ns, 1.0);
        self.by_minute.add(time_ns, 1.0);
    }
}

pub struct Plots {
    pub rates: Rates,
    /// Of regular trades.
    pub price: Thinned,
    /// Over each minute.
    pub volume: Rate,
}

pub struct Census {
    /// By trades, then by quotes, then by name.
    pub ranking: Vec<Symbol>,
    pub trades: u64,
    pub chains: Vec<Chain>,
    pub traffic: Traffic,
    pub rates: Rates,
    /// From the first tuple's second to the end of the last one's.
    pub span_s: Range<i64>,
    pub hours: Hours,
    periods: Periods<Traffic>,
}

/// A stretch of time, and its tuples.
pub struct Period<'c> {
    pub span_s: Range<i64>,
    /// Those of the span that its mean is over.
    pub seconds: i64,
    pub traffic: &'c Traffic,
}

impl Period<'_> {
    pub fn per_second(&self) -> f64 {
        self.traffic.mean_over(self.seconds)
    }
}

impl Census {
    /// The first `plotted` symbols of the ranking get plots.
    pub fn take(market: Reader, plotted: usize) -> Result<Self> {
        let (ranking, ranks) = rank(&market, plotted);
        let chains = Chain::all_in(&market)?;
        let entries = market.symbols().iter().filter(|entry| entry.records > 0);
        let ends_ns = entries.map(|entry| [entry.first_time_ns, entry.last_time_ns]);
        let ends_ns = ends_ns.chain(chains.iter().map(|chain| chain.times_ns)).flatten();
        let (first_ns, last_ns) = (ends_ns.clone().min(), ends_ns.max());
        let (first_ns, last_ns) = first_ns.zip(last_ns).context("no trade or quote to survey")?;
        let span_s = first_ns.div_euclid(SECOND_NS)..last_ns.div_euclid(SECOND_NS) + 1;

        let mut census = Self {
            trades: ranking.last().map_or(0, |last| last.cumulative_trades),
            ranking,
            chains,
            traffic: Traffic::default(),
            rates: Rates::new(),
            hours: Hours::default(),
            periods: Periods::over(span_s.clone()),
            span_s,
        };
        let progress = Progress::new("Surveying", market.record_count());
        for record in market.market_records() {
            let (head, tick) = match record? {
                MarketRecord::Tick(tick) => (tick.head, Some(tick)),
                MarketRecord::OptionQuote(quote) => (quote.head, None),
            };
            let time_s = head.time_ns.div_euclid(SECOND_NS);
            census.periods.at(time_s).add(time_s);
            census.hours.add(time_s);
            census.traffic.add(time_s);
            census.rates.add(head.time_ns);
            let symbol = &mut census.ranking[ranks[head.symbol as usize]];
            match tick {
                Some(tick) => symbol.add(&tick, time_s),
                None => symbol.add_option_quote(head.time_ns, time_s),
            }
            progress.count(census.traffic.tuples);
        }
        Ok(census)
    }

    /// All of its time, without that in which the market was closed.
    pub fn whole(&self) -> Period<'_> {
        let (span_s, seconds) = self.hours.within(&self.span_s);
        Period { span_s, seconds, traffic: &self.traffic }
    }

    /// Those that have tuples, each without the time in which the market was closed.
    pub fn periods(&self) -> impl Iterator<Item = Period<'_>> {
        self.periods.iter().map(|(span_s, traffic)| {
            let (span_s, seconds) = self.hours.within(&span_s);
            Period { span_s, seconds, traffic }
        })
    }

    /// The share of all trades that `trades` are, if there are any.
    pub fn share(&self, trades: u64) -> Option<f64> {
        (self.trades > 0).then(|| trades as f64 / self.trades as f64)
    }
}

/// The ranking, from the file's index, and the place in it of each of the file's symbols.
fn rank(market: &Reader, plotted: usize) -> (Vec<Symbol>, Vec<usize>) {
    let mut entries: Vec<_> = market.symbols().iter().enumerate().collect();
    entries.sort_unstable_by_key(|(_, it)| (Reverse((it.records - it.quotes, it.quotes)), it.name));
    let (mut ranks, mut cumulative_trades) = (vec![0; entries.len()], 0);
    let ranking = entries.into_iter().enumerate().map(|(rank, (number, entry))| {
        let trades = entry.records - entry.quotes;
        ranks[number] = rank;
        cumulative_trades += trades;
        let plots = || {
            let (price, volume) = (Thinned::default(), Rate::new(MINUTE_NS));
            Box::new(Plots { rates: Rates::new(), price, volume })
        };
        Symbol {
            name: entry.name,
            trades,
            option_quotes: 0,
            cumulative_trades,
            volume: 0.0,
            prices: None,
            traffic: Traffic::default(),
            plots: (rank < plotted).then(plots),
        }
    });
    (ranking.collect(), ranks)
}

impl Symbol {
    pub fn quotes(&self) -> u64 {
        self.traffic.tuples - self.trades - self.option_quotes
    }

    fn add_option_quote(&mut self, time_ns: i64, time_s: i64) {
        self.option_quotes += 1;
        self.traffic.add(time_s);
        self.plots.iter_mut().for_each(|plots| plots.rates.add(time_ns));
    }

    fn add(&mut self, tick: &Tick, time_s: i64) {
        let Tick { head, price, size, .. } = *tick;
        let volume = if head.kind == Kind::TRADE { size } else { 0.0 };
        self.traffic.add(time_s);
        self.volume += volume;
        if tick.is_regular() {
            let (low, high) = self.prices.unwrap_or((price, price));
            self.prices = Some((low.min(price), high.max(price)));
        }
        if let Some(plots) = &mut self.plots {
            plots.rates.add(head.time_ns);
            plots.volume.add(head.time_ns, volume);
            if tick.is_regular() {
                plots.price.add(head.time_ns, price);
            }
        }
    }
}
