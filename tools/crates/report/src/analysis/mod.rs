//! Checks a results file and measures its run, in one pass.
//!
//! Everything here is plain code that shares nothing with the engine's windows or fast pricers. Only
//! to learn a run's surfaces does it call on the engine's fitter.

mod amended;
mod asks;
mod budget;
mod comparison;
mod comparison_text;
mod contract;
mod described;
mod findings;
mod greeks;
mod history;
mod html;
mod job;
mod journal;
mod market;
mod prices;
mod replay;
mod report;
mod status;
mod surface;
mod timing;

pub use budget::Effort;
pub use html::Sources;
pub use job::{Analysis, Job};
pub use report::Report;

use amended::Amended;
use anyhow::ensure;
use comparison::compare;
use findings::Findings;
use greeks::GreekCheck;
use prices::PriceCheck;
use replay::Replay;
use report::{Checks, Verdict};
use status::Origin;
use tickgate_config::progress::Progress;
use tickgate_config::settings::RunNotes;
use tickgate_core::pricing::Dividend;
use tickgate_core::record::{Priced, Status};
use tickgate_core::symbol::Name;
use tickgate_core::terms::MAX_DIVIDENDS;
use tickgate_core::tg::{Columns, Contents, Digest};
use tickgate_data::input::Given;
use tickgate_linux::tg::Reader;
use timing::Timing;

/// Reports on `results`. Only with the run's `inputs` can the verdict be that they are verified.
///
/// Wrong results are no error here: see [`Report::outcome`].
pub fn analyze(results: Reader, inputs: Option<Given>, effort: Effort) -> anyhow::Result<Report> {
    let (header, total) = (results.header(), results.record_count());
    let run = notes_of(&results)?;
    let symbols: Vec<Name> = results.names().collect();
    let tables = run.terms.tables(&symbols, run.settings.volatility.year)?;
    ensure!(
        inputs.is_some() || !run.amended,
        "{} was priced on terms that its journal changes: give --journal",
        results.name()
    );
    let amended = &mut Amended::new(tables.terms());
    let mut dividends = [Dividend { years: 0.0, amount: 0.0 }; MAX_DIVIDENDS];
    let (file, stopped_early) = (results.name().to_owned(), results.stopped_early());

    let request_count = match &inputs {
        Some(Given::Files(files)) if !files.has_book() => Some(files.asked.record_count()),
        _ => None,
    };
    let is_of_journal = run.inputs.len() == 1;
    let mut findings = Findings::default();
    let memory = &mut surface::Memory::default();
    let mut replay =
        inputs.map(|inputs| Replay::new(inputs, &run, effort, total, memory)).transpose()?;
    let mut prices = PriceCheck::new(&run.settings.pricing, effort, total)?;
    let mut greeks = GreekCheck::new(run.settings.pricing.method(), effort, total);
    let mut timing = Timing::new();
    let mut digest = Digest::default();
    let mut statuses = vec![0; Status::ALL.len()];

    let progress = Progress::new("Checking", total);
    for (position, result) in (0..).zip(results.records::<Priced>()) {
        let result = &result?;
        let symbol = &symbols[result.head.symbol as usize];
        let found = &mut findings.of(position, result, symbol);
        found.same("seq", result.seq, position);
        let origin = match &mut replay {
            Some(replay) => replay.check(result, symbol, amended, found)?,
            None => None,
        };
        let origin = origin.unwrap_or_else(|| {
            Origin::claimed_by(result, header.columns, &run.settings, is_of_journal)
        });
        let problem = amended.terms().problem(result, &mut &mut dividends[..]);
        let can_price = problem.is_some_and(|(problem, _)| prices.can_price(&problem));
        status::check(result, origin, can_price, &run, found);
        if let Some(problem) = problem {
            prices.check(result, problem, found);
        }
        if header.columns.has(Columns::GREEKS) {
            greeks.check(result, problem, found);
        }
        if header.columns.has(Columns::TIMING) {
            timing.add(result);
        }
        if result.end_ns < result.start_ns {
            found.mismatch("end_ns", result.end_ns, format_args!("{} or later", result.start_ns));
        }
        digest.add(result, symbol);
        statuses[result.status() as usize] += 1;
        if position % 64 == 0 {
            progress.set(position);
        }
    }
    let requests = match (request_count, &mut replay) {
        (None, Some(replay)) if !stopped_early => Some(replay.count_asks(amended)?),
        _ => request_count,
    };
    if let Some(requests) = requests.filter(|requests| *requests > total && !stopped_early) {
        findings.at(total).mismatch(
            "result",
            "none",
            format!("one for each of {requests} requests"),
        );
    }
    let (prices, implied_vols) = prices.coverage();

    let verdict = match (findings.count(), &replay) {
        (0, Some(_)) => Verdict::Verified,
        (0, None) => Verdict::Consistent,
        _ => Verdict::Failed,
    };
    let statuses = Status::ALL.iter().zip(statuses).filter(|(_, count)| *count > 0);
    Ok(Report {
        file,
        verdict,
        verified: verdict == Verdict::Verified,
        results: total,
        requests,
        stopped_early,
        digest: format!("{:032x}", digest.value()),
        statuses: statuses.map(|(status, count)| (status.name(), count)).collect(),
        checks: Checks {
            prices,
            implied_vols,
            volatilities: replay.as_ref().map(Replay::coverage),
            greeks: greeks.coverage(),
            surface: replay.as_ref().and_then(Replay::surface_coverage),
        },
        not_checked: match (&replay, run.settings.surface()) {
            (Some(_), _) => vec![],
            (None, None) => vec!["requests", "spots", "volatilities"],
            (None, Some(_)) => vec!["requests", "spots", "volatilities", "surface"],
        },
        mismatches: findings.count(),
        first_mismatches: findings.into_first(),
        throughput: timing.throughput(),
        latency_ns: timing.latency(),
        run,
        timing,
    })
}

fn notes_of(results: &Reader) -> anyhow::Result<RunNotes> {
    ensure!(
        results.header().contents == Contents::Results,
        "{} holds no results: give the .tg file that `run` wrote",
        results.name()
    );
    RunNotes::of(results)
}
