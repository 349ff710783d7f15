//! What a market's files hold, and which symbols are worth keeping.

mod census;
mod chains;
mod hours;
mod json;
mod page;
mod periods;
mod traffic;
mod wire;
mod wire_words;
mod words;

use crate::page::{About, Page, PageFile, files};
use anyhow::{Result, ensure};
use census::Census;
use std::num::NonZero;
use std::path::PathBuf;
use tickgate_config::time::SECOND_NS;
use tickgate_data::input::{self, InputOptions, SelectionOptions, capture};
use tickgate_data::output::{Cell, Column, Destination, Outlet, TimeFormat, Type, is_same_output};
use wire::Wire;

const LISTED_BY_DEFAULT: usize = 20;
const PLOTTED_MAX: usize = 50;

/// The symbol is first, where `--symbols-file` looks for it.
const COLUMNS: [(&str, Type); 12] = [
    ("symbol", Type::Text),
    ("rank", Type::Integer),
    ("trades", Type::Integer),
    ("share", Type::Number),
    ("cumulative_share", Type::Number),
    ("quotes", Type::Integer),
    ("volume", Type::Number),
    ("low", Type::Number),
    ("high", Type::Number),
    ("mean_per_second", Type::Number),
    ("peak_per_second", Type::Integer),
    ("peak_ts", Type::Time),
];

/// What to survey, and the files to write.
pub struct Job {
    pub inputs: Vec<PathBuf>,
    pub top: Option<NonZero<usize>>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub output: Option<PathBuf>,
    pub html: Option<PathBuf>,
    pub force: bool,
    pub time: TimeFormat,
    pub reading: InputOptions,
}

pub struct Survey {
    wire: Option<Wire>,
    market: Option<(Census, String)>,
    listed: usize,
}

pub fn survey(job: Job) -> Result<Survey> {
    let Job { inputs, top, from, to, output, html, force, time, reading } = job;
    let is_twice = html.iter().zip(&output).any(|(html, output)| is_same_output(html, output));
    ensure!(!is_twice, "--output and --html name the same file");
    let read: Vec<&PathBuf> = inputs.iter().chain(reading.paths()).collect();
    let table = output.map(|output| Destination { output, force, time });
    let table = table.map(|destination| destination.stage_table(&read)).transpose()?;
    let page_file = html.map(|path| PageFile::new(&path, force, &read)).transpose()?;

    let mut selection = SelectionOptions::between(from, to).resolve(&reading)?;
    let wire = Wire::take(&inputs, &reading, &mut selection)?;
    let listed = top.map_or(LISTED_BY_DEFAULT, NonZero::get);
    let plotted = if page_file.is_some() { listed.min(PLOTTED_MAX) } else { 0 };
    // Captures have traffic to show even if they give no tuple.
    let is_wire_enough = |wire: &Wire| wire.files == inputs.len() && table.is_none();
    let market = match &wire {
        Some(wire) if is_wire_enough(wire) && wire.feeds.iter().all(|it| it.tuples() == 0) => {
            capture::doubt_if_cut_off(&wire.frames, &reading)?;
            None
        }
        _ => {
            // Vendors sort by symbol, and a peak is found in time order.
            let (sorted, tally, _) = input::sort_market(&inputs, &reading, selection, false)?;
            ensure!(sorted.record_count() > 0, "there is nothing to survey: {tally}");
            Some((Census::take(sorted, plotted)?, tally.to_string()))
        }
    };

    if let Some(((outlet, file), (census, _))) = table.zip(market.as_ref()) {
        write_ranking(census, top.map_or(usize::MAX, NonZero::get), outlet)?;
        file.commit()?;
    }
    if let Some(file) = page_file {
        let title = match &inputs[..] {
            [only] => only.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            _ => format!("{} files", inputs.len()),
        };
        let mut page = Page::new(format_args!("Survey: {title}"));
        let span_s = market.as_ref().map(|it| it.0.span_s.clone());
        let span_ns = (span_s.or_else(|| wire.as_ref()?.span_s()))
            .map(|it| (it.start.saturating_mul(SECOND_NS), (it.end - 1).saturating_mul(SECOND_NS)));
        page.about(About { inputs: files(&inputs), model: String::new(), span_ns }, []);
        if let Some(wire) = &wire {
            page::add_wire(&mut page, wire);
        }
        if let Some((census, tally)) = &market {
            wire.iter().for_each(|_| page.section("The market"));
            page::add_market(&mut page, census, tally, listed);
        }
        file.write(&page)?;
    }
    Ok(Survey { wire, market, listed })
}

impl Survey {
    /// What became of the inputs' rows. The text has it, and the JSON does not.
    pub fn tally(&self) -> Option<&str> {
        self.market.as_ref().map(|(_, tally)| tally.as_str())
    }

    pub fn json(&self) -> serde_json::Value {
        json::report(self.wire.as_ref(), self.market.as_ref().map(|it| &it.0), self.listed)
    }

    pub fn text(&self) -> String {
        let market = self.market.iter().map(|it| words::text(&it.0, &it.1, self.listed));
        self.wire.iter().map(wire_words::text).chain(market).collect::<Vec<_>>().join("\n")
    }
}

fn write_ranking(census: &Census, top: usize, outlet: Outlet) -> Result<()> {
    let has_chains = !census.chains.is_empty();
    let columns = COLUMNS.into_iter().chain(has_chains.then_some(("option_quotes", Type::Integer)));
    let mut table =
        outlet.start(&Vec::from_iter(columns.map(|(name, holds)| Column { name, holds })))?;
    let open_s = census.whole().seconds;
    let number = |value: Option<f64>| value.map_or(Cell::Absent, Cell::Number);
    for (symbol, rank) in census.ranking.iter().take(top).zip(1..) {
        let ((low, high), peak) = (symbol.prices.unzip(), symbol.traffic.peak);
        let cells = [
            Cell::Text(symbol.name.as_str()),
            Cell::Integer(rank),
            Cell::Integer(symbol.trades as i64),
            number(census.share(symbol.trades)),
            number(census.share(symbol.cumulative_trades)),
            Cell::Integer(symbol.quotes() as i64),
            Cell::Number(symbol.volume),
            number(low),
            number(high),
            Cell::Number(symbol.traffic.mean_over(open_s)),
            Cell::Integer(peak.tuples as i64),
            Cell::Time(peak.time_s.saturating_mul(SECOND_NS)),
        ];
        let options = has_chains.then_some(Cell::Integer(symbol.option_quotes as i64));
        table.row(cells.into_iter().chain(options))?;
    }
    Ok(table.finish()?)
}
