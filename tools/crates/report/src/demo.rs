//! A made-up trading day, priced and checked, and a made-up chain with its surface.

use crate::analysis::{self, Effort, Report, Sources};
use crate::page::{Page, PageFile, Tone};
use anyhow::Context;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;
use tickgate_config::notice::Transcript;
use tickgate_config::notify;
use tickgate_core::record::{Priced, Right, Status};
use tickgate_data::input::{Given, RunInputs};
use tickgate_linux::tg::Reader;

const SHOWN_RESULTS: u64 = 6;
const MADE_UP_DAY: &str = "These symbols, trades and requests come from random numbers. Only the \
    speeds are real: they are this machine's.";
const MADE_UP_CHAIN: &str = "No market quoted these options. Their bids and asks are random spreads \
    around a known surface, which follows the busiest symbol of the made-up day.";

/// Gives what to show, and the report within it. The day's files are kept only in an `output` folder.
///
/// `execute` runs a `tickgate` command line, so that each step is just what it is shown to be.
pub fn demo(
    output: Option<&Path>,
    force: bool,
    trades: u32,
    execute: impl Fn(Vec<OsString>) -> anyhow::Result<()>,
) -> anyhow::Result<(String, Report)> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let folder = output.unwrap_or(scratch.path());
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let mut kept = (tempfile::Builder::new().prefix("tickgate-demo-").tempdir())
        .context("cannot create a temporary folder")?;
    let page_path = output.unwrap_or(kept.path()).join("report.html");
    let page = PageFile::new(&page_path, force, &[folder])?;
    let force = if force { " --force" } else { "" };

    let step = |line: String| {
        notify!(Summary, "$ tickgate {line}{force}");
        let line = format!("tickgate {line}{force}");
        let words = line.split(' ').map(|word| match word.contains('.') {
            true => Path::new(".").join(folder).join(word).into(),
            false => OsString::from(word),
        });
        execute(words.collect())
    };
    step(format!("generate --synthetic {trades} -o market.tg"))?;
    step("generate --requests-for market.tg -o requests.tg".into())?;
    step("run --market market.tg --requests requests.tg -o results.tg".into())?;
    notify!(
        Summary,
        "$ tickgate analyze results.tg --market market.tg --requests requests.tg --html report.html{force}"
    );
    let open = |name| Reader::open(&folder.join(name));
    let inputs = RunInputs::new(vec![open("market.tg")?], 0, open("requests.tg")?)?;
    let mut report = analysis::analyze(
        open("results.tg")?,
        Some(Given::Files(Box::new(inputs))),
        Effort::Sample,
    )?;
    report.file = "results.tg".to_owned();
    let mut parts = Page::new("Demo: a made-up trading day");
    parts.banner(Tone::Neutral, "Made up", MADE_UP_DAY);
    let names = "results.tg, market.tg, requests.tg".to_owned();
    report.show(Sources { results: open("results.tg")?, names, book: None }, &mut parts)?;
    if trades > 0 {
        step("generate --chain-for market.tg --top 1 -o chain.tg".into())?;
        // The surface's page repeats what its own step says.
        let transcript = Transcript::start();
        step("surface --market market.tg chain.tg -o slices.csv --html surface.html".into())?;
        let repeated = transcript.notices();
        parts.omit_notices(move |notice| repeated.contains(notice));
        parts.section("A surface from a chain");
        parts.banner(Tone::Neutral, "Made up", MADE_UP_CHAIN);
        let surface = std::fs::read_to_string(folder.join("surface.html"));
        parts.include(&surface.context("cannot read surface.html")?);
    }
    page.write(&parts)?;
    kept.disable_cleanup(output.is_none());

    let mut text = String::new();
    show_some(open("results.tg")?, &mut text)?;
    writeln!(text, "\n{report}Page         {}", page_path.display())?;
    Ok((text, report))
}

/// A few priced options from across the day.
fn show_some(results: Reader, to: &mut String) -> anyhow::Result<()> {
    let (symbols, stride) = (results.symbols().to_vec(), results.record_count() / SHOWN_RESULTS);
    let new_york = tickgate_config::time::new_york();
    writeln!(to, "\nNew York  symbol  type   strike  years     spot    vol    price")?;
    let mut next_seq = stride / 2;
    for result in results.records::<Priced>() {
        let result @ Priced { head, seq, strike, years, spot, vol, price, .. } = result?;
        if seq >= next_seq && matches!(result.status(), Status::Warming | Status::Ok) {
            next_seq = seq + stride;
            let time = jiff::Timestamp::from_nanosecond(head.time_ns.into())?;
            writeln!(
                to,
                "{}  {:<6}  {:<4} {strike:8.2} {years:6.2} {spot:8.2} {vol:6.3} {price:8.4}",
                new_york.to_datetime(time).strftime("%T"),
                symbols[head.symbol as usize].name,
                if result.right() == Right::Call { "call" } else { "put" },
            )?;
        }
    }
    Ok(())
}
