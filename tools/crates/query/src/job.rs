//! Runs a query over files, and writes each of its outputs where it is wanted.

use crate::{Choice, Layout, Plots, Query, Sink};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tickgate_config::progress::Progress;
use tickgate_config::{Failed, Stopper, notify};
use tickgate_core::query::NodeStatus;
use tickgate_core::symbol::Name;
use tickgate_data::input::{self, InputOptions, SelectionOptions};
use tickgate_data::output::{
    self, Destination, Format, Outlet, TableFile, TickKind, TimeFormat, aligned,
};
use tickgate_linux::tg::{Ending, Reader};
use tickgate_report::page::PageFile;

const SYMBOLS_NAMED_MOST: usize = 20;

/// A query's market and files. The first output goes to stdout unless it is given a place.
pub struct Job {
    pub choice: Choice,
    pub market: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub also: Vec<(String, PathBuf)>,
    pub html: Option<PathBuf>,
    pub force: bool,
    pub time: TimeFormat,
    pub explain: bool,
    pub selection: SelectionOptions,
    pub input: InputOptions,
    pub layout: Layout,
}

impl Query {
    /// A table of its nodes, with their `statuses`.
    pub fn explained(&self, statuses: &[NodeStatus]) -> String {
        let table = aligned(&Self::EXPLAINED, &self.explain(statuses), Self::EXPLAINED.len() - 2);
        table.trim_end().to_owned()
    }
}

impl Job {
    pub fn answer(&self, mut query: Query, stop: Stopper) -> Result<()> {
        let tables = self.input.paths().chain(&self.selection.list.symbols_file);
        let read: Vec<&Path> = self
            .market
            .iter()
            .chain(tables)
            .map(PathBuf::as_path)
            .chain(self.choice.file())
            .collect();
        let places = self.places(&mut query)?;
        let staged =
            places.iter().map(|place| self.stage(*place, &read)).collect::<Result<Vec<_>>>()?;
        let (outlets, files): (Vec<_>, Vec<_>) = staged.into_iter().unzip();
        let page =
            self.html.as_ref().map(|path| PageFile::new(path, self.force, &read)).transpose()?;
        // A query has no use for a chain, but sees the quotes under an option's own symbol.
        let reading = InputOptions { kind: Some(TickKind::Quote), ..self.input.clone() };
        let mut selection = self.selection.resolve(&self.input)?;
        selection.ignores_chains = true;
        let mut chosen = selection.listed().cloned().unwrap_or_else(|| query.symbols().0);
        let market = input::open_market(&self.market, &reading, selection)?;
        self.input.require_all_fitted()?;
        if self.selection.top.is_some() {
            chosen = market.iter().flat_map(Reader::names).collect();
        }
        for symbol in query.symbols().0 {
            if !market.iter().flat_map(Reader::names).any(|name| name == symbol) {
                self.input.doubt(format_args!("the market has no {symbol}"))?;
            }
        }

        query.doubt_year(&market, &self.input)?;

        let (ticks, stop) = (market.iter().map(Reader::record_count).sum(), stop()?);
        let progress =
            outlets.iter().flatten().all(Outlet::is_file).then(|| Progress::new("Querying", ticks));
        let sink = |(output, outlet)| {
            Sink::new(output, outlet, page.is_some().then(|| Plots::new(&query, output)))
        };
        let entries = market.iter().flat_map(Reader::symbols).filter(|entry| entry.records > 0);
        let spans_ns = entries.map(|entry| (entry.first_time_ns, entry.last_time_ns));
        let span_ns = spans_ns.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let mut sinks = query.outputs.iter().zip(outlets).map(sink).collect::<Result<Vec<_>>>()?;
        let watch = move |read| progress.iter().for_each(|progress| progress.set(read));
        let outcome = query.run(market, &self.layout, &mut sinks, &stop, watch)?;
        sinks.iter_mut().try_for_each(Sink::finish)?;
        outcome.warnings.iter().for_each(|warning| notify!(Warning, "{warning}"));
        ensure!(
            outcome.ending == Ending::Complete,
            Failed("stopped early, so no file is written".to_owned())
        );

        let rows: u64 = sinks.iter().map(|sink| sink.rows).sum();
        notify!(
            Summary,
            "{rows} rows from {ticks} ticks in {:.3} s",
            outcome.elapsed.as_secs_f64()
        );
        match self.explain {
            true => notify!(Summary, "{}", query.explained(&outcome.nodes)),
            false => {
                query.losses(&outcome.nodes).iter().for_each(|line| notify!(Summary, "  {line}"))
            }
        }
        for (output, sink) in query.outputs.iter().zip(&sinks) {
            let empty = sink.empty_columns(output).join(", ");
            if !empty.is_empty() {
                notify!(Warning, "no row of {} has a value for {empty}", output.name);
            }
            if let Some(silent) = in_words(&(&chosen - &sink.symbols)) {
                notify!(Note, "{} has no row for {silent}", output.name);
            }
        }
        let mut faults = Vec::new();
        for (output, file) in query.outputs.iter().zip(files) {
            match query.fault(output.node, &outcome.nodes) {
                Some(fault) => {
                    faults.push(format!("the output {} is incomplete, as {fault}", output.name))
                }
                None => file.map_or(Ok(()), TableFile::commit)?,
            }
        }
        let plots: Vec<_> = sinks.into_iter().filter_map(|sink| sink.plots).collect();
        page.map_or(Ok(()), |page| {
            page.write(&query.page((&self.market, span_ns), &plots, &outcome.nodes))
        })?;
        ensure!(faults.is_empty(), Failed(faults.join("\n")));
        Ok(())
    }

    /// Keeps the outputs that are wanted, and says where each goes.
    fn places(&self, query: &mut Query) -> Result<Vec<Place<'_>>> {
        let names: Vec<String> = query.outputs.iter().map(|output| output.name.clone()).collect();
        let named = self
            .output
            .iter()
            .map(|path| (&names[0], path))
            .chain(self.also.iter().map(|(name, path)| (name, path)));
        let named: Vec<_> = named.collect();
        for (nth, (name, path)) in named.iter().enumerate() {
            ensure!(
                names.contains(name),
                "{} has no output {name}: it has {}",
                query.name,
                names.join(", ")
            );
            let mut earlier = named[..nth].iter().map(|it| it.1).chain(&self.html);
            ensure!(
                named[..nth].iter().all(|it| it.0 != *name),
                "the output {name} is given two files"
            );
            ensure!(
                Destination::discards(path)
                    || !earlier.any(|other| output::is_same_output(other, path)),
                "{} is given twice",
                path.display()
            );
        }
        let place = |name: &String| match named.iter().find(|it| it.0 == name) {
            Some((_, path)) if Destination::discards(path) => Some(Place::Nowhere),
            Some((_, path)) => Some(Place::File(path)),
            None if self.html.is_some() => Some(Place::Nowhere),
            None => (*name == names[0]).then_some(Place::Stdout),
        };
        for name in names.iter().filter(|name| place(name).is_none()) {
            notify!(Note, "the output {name} is left out; --also {name}=FILE writes it");
        }
        query.keep_outputs(|output| place(&output.name).is_some());
        Ok(names.iter().filter_map(place).collect())
    }

    fn stage(&self, place: Place, read: &[&Path]) -> Result<(Option<Outlet>, Option<TableFile>)> {
        Ok(match place {
            Place::Nowhere => (None, None),
            Place::Stdout => (Some(output::stdout(Format::Csv, self.time)?), None),
            Place::File(path) => {
                let destination =
                    Destination { output: path.into(), force: self.force, time: self.time };
                destination.stage_table(read).map(|(outlet, file)| (Some(outlet), Some(file)))?
            }
        })
    }
}

/// None if there are none.
fn in_words(symbols: &BTreeSet<Name>) -> Option<String> {
    let named = symbols.iter().take(SYMBOLS_NAMED_MOST).map(Name::to_string);
    let more = symbols.len().saturating_sub(SYMBOLS_NAMED_MOST);
    let words: Vec<_> = named.chain((more > 0).then(|| format!("and {more} more"))).collect();
    (!words.is_empty()).then(|| words.join(", "))
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Nowhere,
    Stdout,
    File(&'a Path),
}
