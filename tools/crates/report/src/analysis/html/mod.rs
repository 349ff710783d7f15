//! Reports as pages. Their charts take one more pass over the results.

mod gaps;
mod speed;
mod symbols;
mod verdict;

use super::comparison::Comparison;
use super::report::{Report, rate};
use super::{described, notes_of};
use crate::page::{self, About, Page, Tone, Unit, files};
use gaps::Gaps;
use indicatif::HumanCount;
use speed::Speed;
use symbols::Symbols;
use tickgate_config::progress::Progress;
use tickgate_config::settings::RunNotes;
use tickgate_core::record::{Priced, Status};
use tickgate_linux::{Error, tg::Reader};

/// What a report was made from.
pub struct Sources {
    pub results: Reader,
    /// Those of all the files that were read.
    pub names: String,
    /// The run's contracts, or the journal that added them.
    pub book: Option<Reader>,
}

impl Report {
    /// Adds its parts to a page.
    pub fn show(&self, sources: Sources, page: &mut Page) -> Result<(), Error> {
        let Sources { results, names, book } = sources;
        let about = About { inputs: names, model: model(&self.run), span_ns: span_ns([&results]) };
        let (mut speed, mut symbols) = (Speed::new("", &self.timing), Symbols::new(&results));
        let mut gaps = Gaps::new(&results);
        read(results, |result| {
            speed.add(result);
            symbols.add(result);
            gaps.add(result);
        })?;
        let never_priced = gaps.finish(book)?;

        self.show_verdict(&never_priced, page);
        page.notices_here();
        page.about(about, []);
        never_priced.show(page);
        self.show_figures(page);
        speed::show(&mut [speed], page);
        if self.latency_ns.is_some() {
            page.paragraph(format_args!("Latency is measured {}.", self.latency_note()));
        }
        symbols.show(&self.run.settings, page);
        self.show_statuses(page);
        page.section("Checks");
        page.facts(self.checks_lines().into_iter().chain([("Digest", self.digest.clone())]));
        page.section("Settings");
        page.facts(described::settings(&self.run).chunk_by(|a, b| a.group == b.group).map(
            |group| {
                let shown = group.iter().map(|it| format!("{}: {}", it.name, it.shown()));
                (&group[0].group, shown.collect::<Vec<_>>().join(" · "))
            },
        ));
        Ok(())
    }

    fn show_figures(&self, page: &mut Page) {
        let mut figures = vec![("Results".to_owned(), HumanCount(self.results).to_string())];
        figures.extend(self.throughput.map(|it| ("Results a second".to_owned(), rate(it))));
        let latencies = self.latency_ns.iter().flat_map(|latency| latency.landmarks()).skip(1);
        figures.extend(latencies.map(|(name, shown)| (format!("Latency, {name}"), shown)));
        page.figures(figures);
    }

    fn show_statuses(&self, page: &mut Page) {
        if self.results == 0 {
            return;
        }
        page.section("Statuses");
        let rows = self.statuses_by_count().into_iter().map(|(name, count)| {
            let share = Unit::Percent.show(count as f64 / self.results as f64);
            let status = Status::ALL.iter().find(|status| status.name() == name);
            let meaning = status.map_or("", |status| meaning(*status));
            [name.to_owned(), HumanCount(count).to_string(), share, meaning.to_owned()]
        });
        page.table(&["status", "results", "share", "meaning"], rows);
    }
}

fn meaning(status: Status) -> &'static str {
    match status {
        Status::Invalid => "no price: a value cannot be priced",
        Status::Expired => "no price: the option had expired",
        Status::Overloaded => "no price: the service had no room for the symbol",
        Status::NoTrade => "no price: the symbol had not traded yet",
        Status::NoVolatility => "no price: too little data for a volatility",
        Status::Unpriced => "no price: the run had no pricers",
        Status::BelowBound => "no volatility gives so low a market price",
        Status::AboveBound => "no volatility gives so high a market price",
        Status::Halted => "priced while trading was halted",
        Status::Stale => "priced from an old trade or quote",
        Status::Warming => "priced at a volatility with little data to go on",
        Status::Ok => "priced",
        _ => "",
    }
}

impl Comparison {
    /// The page of the two `results` files that this compares.
    pub fn page(&self, results: [Reader; 2]) -> anyhow::Result<Page> {
        let [a, b] = [model(&notes_of(&results[0])?), model(&notes_of(&results[1])?)];
        let names = [&self.a.file, &self.b.file].map(|file| files([file]));
        let about = About {
            inputs: format!("A: {}. B: {}", names[0], names[1]),
            model: if a == b { a } else { format!("A: {a}. B: {b}") },
            span_ns: span_ns(&results),
        };
        let mut speeds = [Speed::new("A", &self.a.timing), Speed::new("B", &self.b.timing)];
        for (results, speed) in results.into_iter().zip(&mut speeds) {
            read(results, |result| speed.add(result))?;
        }
        let mut page = Page::new(format_args!("{} against {}", names[0], names[1]));
        let (headline, text) = self.verdict();
        let tone = match (self.same, self.a.results) {
            (true, 0) => Tone::Doubtful,
            (true, _) => Tone::Good,
            (false, _) => Tone::Bad,
        };
        page.banner(tone, headline, text);
        page.notices_here();
        page.about(about, []);
        for table in self.tables() {
            page.section(table.title);
            page.table(table.header, table.rows);
        }
        speed::show(&mut speeds, &mut page);
        Ok(page)
    }
}

fn model(run: &RunNotes) -> String {
    page::model(&run.settings, run.terms.variance_time)
}

fn span_ns<'r>(files: impl IntoIterator<Item = &'r Reader>) -> Option<(i64, i64)> {
    let entries = files.into_iter().flat_map(Reader::symbols).filter(|entry| entry.records > 0);
    let spans = entries.map(|entry| (entry.first_time_ns, entry.last_time_ns));
    spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

fn read(results: Reader, mut take: impl FnMut(&Priced)) -> Result<(), Error> {
    let progress = Progress::new("Drawing", results.record_count());
    for (position, result) in (0..).zip(results.records()) {
        take(&result?);
        if position % 4096 == 0 {
            progress.set(position);
        }
    }
    Ok(())
}
