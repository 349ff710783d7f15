//! The page: what is missing, then profit and Greeks over time, scenarios, and positions.

mod gaps;
mod holdings;

use super::Job;
use super::history::{Exposure, History, MAX_DRAWN_ACCOUNTS};
use super::ledger::{Ledger, add};
use indicatif::HumanCount;
use std::path::PathBuf;
use tickgate_core::symbol::Name;
use tickgate_report::page::{About, Axis, Chart, HeatMap, Page, Unit, ZONE, files, model, time};

/// Of [`super::history::Courses`].
const MEASURES: [&str; 5] =
    ["Profit", "Cash delta", "Cash gamma, per 1%", "Vega, per point", "Theta, per day"];

pub fn draw(job: &Job, ledger: &Ledger, history: &History) -> Page {
    let mut page = Page::new(format_args!("Risk: {}", files([&job.positions])));
    gaps::show(job, ledger, &mut page);
    if ledger.marks > 0 {
        page.section(format_args!("At {}, {ZONE}", time(ledger.time_ns)));
        let all = Exposure::of(&ledger.lines);
        let values =
            [all.pnl, all.cash_delta, all.cash_gamma, all.vega_per_point, all.theta_per_day];
        page.figures(
            [("Value", all.value)].into_iter().chain(MEASURES.into_iter().zip(values)).map(
                |(label, value)| {
                    (label, if value.is_nan() { "not known".to_owned() } else { amount(value) })
                },
            ),
        );
        courses(ledger, history, &mut page);
        scenarios(ledger, &mut page);
        holdings::show(ledger, &mut page);
    }
    page.section("How it was valued");
    describe(job, ledger, &mut page);
    page
}

fn courses(ledger: &Ledger, history: &History, page: &mut Page) {
    page.section("Over time");
    let money = || Axis::linear("currency").unit(Unit::Count);
    let chart = |nth: usize| {
        let name = if history.accounts.is_empty() { "" } else { "All accounts" };
        let chart =
            Chart::new(MEASURES[nth], Axis::clock(), money()).course(name, &history.all.0[nth]);
        let accounts = ledger.totals().zip(&history.accounts);
        accounts.fold(chart, |chart, (total, it)| chart.course(account(&total.account), &it.0[nth]))
    };
    let parts = Axis::names("", ["Delta", "Gamma", "Vega", "Theta", "Other"]);
    let bars = (0..).map(f64::from).zip(history.explained);
    page.charts([
        chart(0),
        Chart::new("What moved it since the first mark", parts, money()).bars("", bars),
    ]);
    page.charts([chart(1), chart(2)]);
    page.charts([chart(3), chart(4)]);
    let unpriced = history.unpriced.points();
    if unpriced.iter().any(|(_, count)| *count != unpriced[0].1) {
        let title = "Positions without a price: where this changes, the sums above jump";
        page.charts([Chart::new(title, Axis::clock(), Axis::linear("positions").with_zero())
            .line("", unpriced)]);
    }
}

fn scenarios(ledger: &Ledger, page: &mut Page) {
    page.section("Scenarios");
    page.paragraph(
        "The change in value at the last mark if every spot and every volatility moves so, with \
         each option valued afresh.",
    );
    let grid = ledger.grid;
    let rising = |shocks: &[f64]| {
        let mut order = Vec::from_iter(0..shocks.len());
        order.sort_by(|a, b| shocks[*a].total_cmp(&shocks[*b]));
        order
    };
    let signed = |shock: f64, unit: &str| {
        format!("{}{}{unit}", if shock > 0.0 { "+" } else { "" }, Unit::Plain.show(100.0 * shock))
    };
    let (spots, vols) = (rising(&grid.spots), rising(&grid.vols));
    let map = |changes: &[f64]| HeatMap {
        corner: "Volatility \\ spot".to_owned(),
        columns: spots.iter().map(|it| signed(grid.spots[*it], "%")).collect(),
        rows: Vec::from_iter(vols.iter().rev().map(|vol| {
            let cells = spots.iter().map(|spot| changes[spot * vols.len() + vol]);
            (signed(grid.vols[*vol], " points"), cells.collect())
        })),
        show: amount,
    };
    let priced = || ledger.totals().filter(|it| !it.sums.pnl.is_nan());
    if priced().next().is_none() {
        return page.paragraph("No position has a price.");
    }
    let mut all = vec![0.0; grid.len()];
    priced().for_each(|total| add(&mut all, &total.scenarios));
    page.heat_map(&map(&all));
    if (2..=MAX_DRAWN_ACCOUNTS).contains(&priced().count()) {
        for total in priced() {
            page.folded(account(&total.account), false, |page| {
                page.heat_map(&map(&total.scenarios))
            });
        }
    }
}

fn describe(job: &Job, ledger: &Ledger, page: &mut Page) {
    let Job { market, positions, warmup, every, settings, terms, .. } = job;
    let or_none = |text: Option<String>| text.unwrap_or("none given".to_owned());
    let file = |path: &Option<PathBuf>| path.as_ref().map(|it| files([it]));
    let rates = terms.rate.map(|it| Unit::Percent.show(it)).or(file(&terms.rates));
    let marks = match ledger.marks {
        0 => "none".to_owned(),
        count => format!("{}, one each {every}", HumanCount(count)),
    };
    let about = About {
        inputs: files([positions].into_iter().chain(market).chain(warmup)),
        model: model(settings, terms.variance_time),
        span_ns: (ledger.marks > 0).then_some((ledger.book.marks_ns.0, ledger.time_ns)),
    };
    let facts = [
        ("Marks", marks),
        ("Rates", or_none(rates)),
        ("Dividends", or_none(file(&terms.dividends))),
        (
            "Stale",
            match settings.matching.max_age {
                Some(age) => format!("a spot older than {age}"),
                None => "no spot counts as too old without --max-age".to_owned(),
            },
        ),
    ];
    page.about(about, facts);
}

fn account(name: &Name) -> &str {
    if *name == Name::EMPTY { "(no account)" } else { name.as_str() }
}

/// With cents only where they matter. Nothing for what is not known.
fn amount(value: f64) -> String {
    let sign = if value <= -0.005 { "-" } else { "" };
    match value.abs() {
        size if size.is_nan() => String::new(),
        size if size < 0.005 => "0".to_owned(),
        size if size < 99.995 => format!("{sign}{size:.2}"),
        size if size < 1e18 => format!("{sign}{}", HumanCount(size.round() as u64)),
        _ => Unit::Plain.show(value),
    }
}
