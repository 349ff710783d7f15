//! Runs a query over files, into tables and plots.

use super::outputs::Field;
use super::{InputBounds, Plots, Query};
use anyhow::{Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use tickgate_config::machine::{CoreOptions, advise};
use tickgate_core::query::{Plan, Row};
use tickgate_core::symbol::Name;
use tickgate_data::output::{Outlet, Table};
use tickgate_linux::tg::Reader;
use tickgate_linux::{Error, Idle, Inputs, QueryOutcome, QueryRun};

/// About 50 MB for a pair of sums.
const CAPACITY: u64 = 1 << 21;

/// How a query uses the machine. None of it changes a row.
pub struct Layout {
    pub window_workers: Option<usize>,
    pub lane_slots: usize,
    pub cores: CoreOptions,
}

/// Where one output's rows go.
#[derive(Default)]
pub struct Sink {
    table: Option<Table>,
    pub plots: Option<Plots>,
    pub rows: u64,
    /// Those of its rows.
    pub symbols: BTreeSet<Name>,
    /// A bit for each of the rows' values that has been absent in all so far.
    never_present: u32,
    has_faulted: bool,
}

impl Sink {
    pub fn new(
        output: &super::Output,
        outlet: Option<Outlet>,
        plots: Option<Plots>,
    ) -> Result<Self> {
        let table = outlet.map(|outlet| outlet.start(&output.columns())).transpose()?;
        Ok(Self {
            table,
            plots,
            never_present: (1 << output.registers.len()) - 1,
            ..Self::default()
        })
    }

    /// The columns of `output` that are empty in every row.
    pub fn empty_columns<'o>(&self, output: &'o super::Output) -> Vec<&'o str> {
        let is_empty =
            |field| matches!(field, Field::Value(at, _) if self.never_present >> at & 1 == 1);
        let empty = output.columns.iter().filter(|it| self.rows > 0 && is_empty(it.1));
        empty.map(|(name, _)| name.as_str()).collect()
    }

    pub fn finish(&mut self) -> Result<(), Error> {
        self.table.take().map_or(Ok(()), Table::finish)
    }
}

impl Query {
    /// Gives each output's rows to its own of `sinks`, up to any fault.
    pub fn run(
        &self,
        market: Vec<Reader>,
        layout: &Layout,
        sinks: &mut [Sink],
        stop: &AtomicBool,
        watch: impl FnMut(u64),
    ) -> Result<QueryOutcome> {
        let cores = layout.cores.choose().map_err(advise)?;
        let inputs = Inputs::of_market(market.clone())?;
        let names = inputs.symbols().to_vec();
        let io_cores = usize::from(!self.is_heavy() && cores.housekeeping().is_none());
        // Each worker reads every tick, so light work gains little from more.
        let useful = if self.is_heavy() { 256 } else { 4 };
        let usual =
            cores.numbers().len().saturating_sub(io_cores).min(names.len()).clamp(1, useful);
        let workers = layout.window_workers.unwrap_or(usual);
        let bounds = self.bounds(&market, &names, workers)?;
        // The plots' own outputs follow the query's, as far as there is room.
        let lead_ins = sinks
            .iter()
            .enumerate()
            .filter_map(|(index, sink)| Some((index, sink.plots.as_ref()?.lead_in(self)?)));
        let (mut planned, mut owners) = (self.clone(), Vec::new());
        for (owner, output) in lead_ins.take(Plan::MAX_OUTPUTS - sinks.len()) {
            owners.push(owner);
            planned.outputs.push(output);
        }
        let mut has_rows = vec![vec![false; names.len()]; sinks.len()];
        let mut scratch = String::new();
        let take = |row: &Row| {
            let (index, symbol) = (usize::from(row.output), &names[row.symbol as usize]);
            if let Some(nth) = index.checked_sub(sinks.len()) {
                let plots = sinks[owners[nth]].plots.iter_mut().filter(|_| !row.is_fault);
                plots.for_each(|plots| plots.add_lead_in(row, symbol));
                return Ok(());
            }
            let sink = &mut sinks[index];
            sink.has_faulted |= row.is_fault;
            if sink.has_faulted {
                return Ok(());
            }
            sink.rows += 1;
            has_rows[index][row.symbol as usize] = true;
            if sink.never_present != 0 {
                sink.never_present &= row
                    .values
                    .iter()
                    .zip(0..)
                    .map(|(it, at)| u32::from(it.is_nan()) << at)
                    .sum::<u32>();
            }
            sink.plots.iter_mut().for_each(|plots| plots.add(row, symbol));
            sink.table.as_mut().map_or(Ok(()), |table| {
                table.row(self.outputs[index].cells(row, symbol, &mut scratch))
            })
        };
        let outcome = planned.with_plan(&names, &bounds, |&plan| {
            let idle = if layout.cores.are_dedicated() { Idle::Spin } else { Idle::Yield };
            let run = QueryRun {
                plan,
                workers,
                lane_slots: layout.lane_slots,
                cores,
                idle,
                tuning: layout.cores.tuning(),
            };
            run.run(inputs, stop, take, watch)
        });
        for (sink, has_rows) in sinks.iter_mut().zip(has_rows) {
            sink.symbols.extend(names.iter().zip(has_rows).filter(|it| it.1).map(|it| *it.0));
        }
        outcome.map_err(|error| match error {
            Error::Memory { .. } => anyhow::anyhow!("{error}: take fewer --symbols, a lower --capacity, or shorter windows and histories"),
            _ => advise(error),
        })
    }

    /// Refuses a market that has ticks, but none of the kind that a source takes.
    fn bounds(&self, market: &[Reader], names: &[Name], workers: usize) -> Result<InputBounds> {
        let entries = || market.iter().flat_map(Reader::symbols).filter(|entry| entry.records > 0);
        let (quotes, records) =
            entries().fold((0, 0), |sum, it| (sum.0 + it.quotes, sum.1 + it.records));
        ensure!(
            records == 0 || quotes > 0 || !self.takes(true),
            "{} takes quotes, and the market has only trades",
            self.name
        );
        ensure!(
            records == 0 || quotes < records || !self.takes(false),
            "{} takes trades, and the market has only quotes",
            self.name
        );
        let mut ticks = BTreeMap::<Name, u64>::new();
        entries().for_each(|entry| *ticks.entry(entry.name).or_default() += entry.records);
        let mut shares = vec![0; workers];
        for (number, name) in names.iter().enumerate() {
            shares[number % workers] += ticks.get(name).unwrap_or(&0);
        }
        let first_ns = entries().map(|entry| entry.first_time_ns).min().unwrap_or(0);
        let last_ns = entries().map(|entry| entry.last_time_ns).max().unwrap_or(0);
        let busiest = |ns| market.iter().map(|file| file.most_records_within(ns)).sum();
        Ok(InputBounds {
            ticks_in_window: self.longest_window_ns().map_or(Ok(u64::MAX), busiest)?,
            seats: names.len().div_ceil(workers),
            ticks: shares.into_iter().max().unwrap_or(0),
            ticks_of_one: ticks.into_values().max().unwrap_or(0),
            span_ns: last_ns.abs_diff(first_ns),
            capacity: CAPACITY,
        })
    }
}
