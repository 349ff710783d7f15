//! A sweep's page: throughput and latency against workers, for each matrix.

use super::index::Row;
use super::matrix::{Matrix, WORKER_FLAGS};
use super::plan::{InputFiles, Load, Market};
use super::published;
use super::summary::{self, Fastest, Summary, Table};
use crate::page::{self, About, Axis, Chart, Page, Tone, Unit};
use indicatif::HumanCount;
use maud::{Markup, html};
use std::collections::BTreeSet;

/// `span_ns` is the market's.
pub fn page(name: &str, summary: &Summary<'_>, span_ns: Option<(i64, i64)>) -> Page {
    let Summary { plan, index, doubts } = summary;
    let mut page = Page::new(format_args!("Sweep: {name}"));
    let runs = plan.runs();
    let made: Vec<_> = runs.iter().filter_map(|&run| Some((run, index.get(run)?))).collect();
    let failed: Vec<_> = made.iter().filter(|(_, row)| !row.verified).collect();
    let (tone, headline) = match (failed.len(), made.len() == runs.len()) {
        (0, true) if doubts.warnings().is_empty() => (Tone::Good, "Verified"),
        (0, true) => (Tone::Doubtful, "Verified, but its speeds are in doubt"),
        (0, false) => (Tone::Neutral, "Stopped early"),
        _ => (Tone::Bad, "Failed"),
    };
    let verified = made.len() - failed.len();
    page.banner(tone, headline, format_args!("{verified} of {} runs are verified.", runs.len()));
    page.notices_here();
    page.about(
        About { inputs: inputs(&plan.sources), model: models(&plan.matrices), span_ns },
        [
            ("Each run", format!("the start of the inputs, for up to about {}", plan.length)),
            ("Repeats", plan.repeats.to_string()),
            ("Cores", plan.cores.to_string()),
        ],
    );
    page.paragraph(
        "Each figure is the median over the repeats, and the spread is the range of their rates. \
         Latency runs from when a tuple was due. Workers beyond the number of cores take turns.",
    );
    if !failed.is_empty() {
        page.section("Failed runs");
        let rows = failed.iter().map(|(run, row)| {
            [html! { (run.to_string()) }, html! { (row.error) }, reports(&[row])]
        });
        page.table_of_markup(&["Run", "Cause", "Report"], rows);
    }
    add_fastest(&mut page, summary);
    let mut has_thesis = false;
    for matrix in &plan.matrices {
        page.section(&matrix.name);
        page.paragraph(summary::shared_settings(matrix));
        page.charts(plan.loads.iter().map(|&load| chart(summary, matrix, load)));
        for table in summary.tables(matrix) {
            has_thesis |= table.has_thesis;
            add_table(&mut page, table);
        }
    }
    if has_thesis {
        page.section("The thesis's figures");
        page.paragraph(published::CONDITIONS);
    }
    page
}

fn inputs(sources: &InputFiles) -> String {
    let made_up = match sources.market {
        Market::Synthetic { trades } => {
            format!("{} made-up trades of seed {}", HumanCount(trades.get().into()), sources.seed)
        }
        Market::Files(_) => String::new(),
    };
    let files = sources.paths().next().map(|_| page::files(sources.paths()));
    let parts = [made_up].into_iter().chain(files).filter(|it| !it.is_empty());
    parts.collect::<Vec<_>>().join(", ")
}

fn models(matrices: &[Matrix]) -> String {
    let cases = matrices.iter().flat_map(|matrix| &matrix.cases);
    let models =
        cases.map(|case| match (case.value("model").unwrap_or("crr"), case.value("steps")) {
            (model @ "crr", Some(steps)) => format!("{model} of {steps} steps"),
            (model, _) => model.to_owned(),
        });
    Vec::from_iter(BTreeSet::from_iter(models)).join(", ")
}

fn add_fastest(page: &mut Page, summary: &Summary<'_>) {
    let row = |matrix| {
        let Fastest { settings, layout, rate, doubt } = summary.fastest(matrix)?;
        Some([matrix.name.clone(), settings, rate, layout, doubt.unwrap_or("none").to_owned()])
    };
    let rows: Vec<_> = summary.plan.matrices.iter().filter_map(row).collect();
    if !rows.is_empty() {
        page.section("The fastest layout of each matrix");
        page.table(&["Matrix", "Settings", "Top results/s", "Layout", "Doubts"], rows);
    }
}

fn add_table(page: &mut Page, Table { load, mut header, rows, .. }: Table<'_>) {
    header.push("Reports");
    let rows = rows.iter().map(|(cells, repeats)| {
        cells.iter().map(|cell| html! { (cell) }).chain([reports(&repeats.rows)])
    });
    page.subsection(format_args!("At {load}"));
    page.table_of_markup(&header, rows);
}

/// A link to each one's own page.
fn reports(rows: &[&Row]) -> Markup {
    html! {
        @for row in rows.iter().filter(|row| !row.report.is_empty()) {
            a href={ "./" (row.report) } { "run\u{a0}" (row.repeat) } " "
        }
    }
}

/// The top rate, or at a pace the median latency. It is lines against a count of workers if the
/// matrix varies one, and otherwise bars.
fn chart<'a>(summary: &Summary<'a>, matrix: &'a Matrix, load: Load) -> Chart {
    let figure = |case| {
        let repeats = summary.repeats(matrix, case, load);
        match load {
            Load::FullSpeed => repeats.rate(),
            _ => repeats.median_ns(|row| row.p50_ns),
        }
    };
    let mut varied: Vec<&str> = matrix.axes.iter().map(String::as_str).collect();
    let workers = WORKER_FLAGS.into_iter().find(|flag| varied.contains(flag));
    let across = workers.or(varied.last().copied()).unwrap_or_default();
    varied.retain(|&flag| flag != across);

    let mut values: Vec<&str> = Vec::new();
    let mut series: Vec<(String, Vec<(f64, f64)>)> = Vec::new();
    for case in &matrix.cases {
        let value = case.value(across).unwrap_or_default();
        let place = place_of(&mut values, |known| *known == value, || value);
        let x = workers.and(value.parse().ok()).unwrap_or(place as f64);
        let name = case.label(&varied);
        let line = place_of(&mut series, |known| known.0 == name, || (name.clone(), Vec::new()));
        series[line].1.extend(figure(case).map(|y| (x, y)));
    }

    let counts: BTreeSet<u32> = values.iter().flat_map(|value| value.parse()).collect();
    let x = match workers {
        Some(flag) => Axis::linear(flag).ticks(counts.iter().map(|&count| (count.into(), count))),
        None => Axis::names(across, &values),
    };
    let chart = match load {
        Load::FullSpeed => {
            let y = Axis::linear("results a second").unit(Unit::Count).with_zero();
            Chart::new("Top rate, at full speed", x, y)
        }
        _ => {
            let y = if workers.is_some() { Axis::log("latency") } else { Axis::linear("latency") };
            Chart::new(format_args!("Median latency at {load}"), x, y.unit(Unit::Nanos))
        }
    };
    series.into_iter().fold(chart, |chart, (name, mut points)| {
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        if workers.is_some() { chart.line(name, points) } else { chart.bars(name, points) }
    })
}

/// The place of the item that `matches`, which is added if there is none.
fn place_of<T>(items: &mut Vec<T>, matches: impl Fn(&T) -> bool, new: impl Fn() -> T) -> usize {
    items.iter().position(matches).unwrap_or_else(|| {
        items.push(new());
        items.len() - 1
    })
}
