//! The thesis's method: find a case's top rate at full speed, then measure latency below it.
//!
//! A run is bounded by giving it only the start of the inputs, and not by stopping it. So it has no
//! backlog to drain, it is verified as a whole, and it ends soon even if the sweep is killed.

use super::child::Child;
use super::index::Row;
use super::neighbours::Usage;
use super::plan::{Load, Run};
use super::workload::Workload;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

/// The folder of each run's own page, within the sweep's.
pub const REPORTS: &str = "runs";
const RESULTS: &str = "results.tg";
const FIRST_TRIAL_TUPLES: u64 = 16;
/// The start of a day can be cheap, so one trial is not trusted far beyond itself.
const TRIAL_GROWTH_MAX: f64 = 8.0;
/// A run is given up after this, and this many lengths more.
const GRACE: Duration = Duration::from_secs(60);
const GRACE_LENGTHS: u32 = 10;

/// The parts of `analyze --json` that the index keeps.
#[derive(Deserialize)]
struct Analysis {
    verified: bool,
    results: u64,
    digest: String,
    checks: Checks,
    throughput: Option<f64>,
    latency_ns: Option<Latency>,
    run: Notes,
}

#[derive(Deserialize)]
struct Checks {
    prices: Coverage,
}

#[derive(Deserialize)]
struct Coverage {
    of: u64,
}

#[derive(Deserialize)]
struct Latency {
    p50: u64,
    p99: u64,
    p999: u64,
    max: u64,
}

#[derive(Deserialize)]
struct Notes {
    layout: String,
}

pub struct Bench<'a> {
    pub workload: &'a Workload,
    pub lock: &'a File,
    pub folder: &'a Path,
    /// How long a run should last.
    pub length: Duration,
}

impl Bench<'_> {
    /// Makes and verifies `run`, and fills in its `row`. `top_rate` is its case's, in tuples a second.
    pub fn measure(
        &self,
        run: Run<'_>,
        number: usize,
        top_rate: Option<f64>,
        row: &mut Row,
    ) -> Result<()> {
        let (all, length_s) = (self.workload.tuples(run.case.asked)?, self.length.as_secs_f64());
        let top_rate = top_rate.context("not run, since the run at full speed failed");
        let (mut tuples, pace) = match run.load {
            Load::FullSpeed => (FIRST_TRIAL_TUPLES, None),
            Load::PercentOfTop(percent) => {
                let pace = top_rate? * percent / 100.0;
                ((pace * length_s) as u64, Some(pace))
            }
            Load::PerSecond(pace) => ((pace.min(top_rate?) * length_s) as u64, Some(pace)),
        };
        row.pace = pace;
        let files = loop {
            tuples = tuples.clamp(1, all);
            let files = self.workload.first(tuples, run.case.asked)?;
            let before = Usage::now();
            let growth = length_s / self.price(run, pace, &files)?.as_secs_f64();
            row.others_share = Usage::now().zip(before).and_then(|(now, it)| now.others_since(it));
            if pace.is_some() || tuples == all || growth <= 2.0 {
                break files;
            }
            tuples = (tuples as f64 * growth.min(TRIAL_GROWTH_MAX)) as u64;
        };

        let mut analyze = Child::new("analyze", self.lock)?;
        analyze.command.arg(self.workload.path(RESULTS)).arg("--json").args(files);
        let report = format!("{REPORTS}/{number}.html");
        let report_path = Path::new(".").join(self.folder).join(&report);
        let _ = fs::remove_file(&report_path);
        analyze.command.arg("--html").arg(&report_path);
        let json = analyze.output(None);
        // A run that fails its checks has a page too, which says where.
        row.report = if report_path.exists() { report } else { String::new() };
        let analysis: Analysis = serde_json::from_str(&json?)?;
        ensure!(analysis.verified, "`analyze` did not verify the results");
        let (throughput, latency) =
            analysis.throughput.zip(analysis.latency_ns).context("the run gave no results")?;
        *row = Row {
            verified: true,
            tuples: Some(tuples),
            results: Some(analysis.results),
            priced: Some(analysis.checks.prices.of),
            throughput: Some(throughput),
            p50_ns: Some(latency.p50),
            p99_ns: Some(latency.p99),
            p999_ns: Some(latency.p999),
            max_ns: Some(latency.max),
            digest: analysis.digest,
            layout: analysis.run.layout,
            ..std::mem::take(row)
        };
        Ok(())
    }

    /// Runs the engine, and says how long its process took.
    fn price(&self, run: Run<'_>, pace: Option<f64>, files: &[OsString]) -> Result<Duration> {
        let (mut child, results) = (Child::new("run", self.lock)?, self.workload.path(RESULTS));
        let _ = fs::remove_file(&results);
        (child.command.args(run.case.words()).args(pace.map(|pace| format!("--pace={pace}"))))
            .args(files)
            .args(&self.workload.table_flags)
            .arg("-o")
            .arg(results);
        let started = Instant::now();
        child.output(Some(GRACE + self.length * GRACE_LENGTHS))?;
        Ok(started.elapsed())
    }
}
