//! What the analysis found, as JSON and as text.

use super::budget::Coverage;
use super::contract::readable;
use super::findings::{Mismatch, Subject};
use super::surface::{Inside, SurfaceCoverage};
use super::timing::{Latency, Timing};
use crate::page::{ZONE, time};
use indicatif::HumanCount;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};
use tickgate_config::Failed;
use tickgate_config::settings::RunNotes;

/// The likeliest cause of mismatches.
pub(super) const OTHER_INPUTS: &str =
    "Check that these are the run's own inputs, in its order and with its flags.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The results agree with the run's inputs.
    Verified,
    /// They agree with themselves. The inputs were not given.
    Consistent,
    Failed,
}

/// How far the slow checks went.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Checks {
    pub prices: Coverage,
    pub implied_vols: Coverage,
    /// Of those that the estimator gave. None without the inputs.
    pub volatilities: Option<Coverage>,
    /// Of the results that have Greeks.
    pub greeks: Coverage,
    /// Under `--vol surface`, with the inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surface: Option<SurfaceCoverage>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub file: String,
    pub verdict: Verdict,
    pub verified: bool,
    pub results: u64,
    /// The results that the inputs ask for. None without them, or for a book that was stopped early.
    pub requests: Option<u64>,
    pub stopped_early: bool,
    pub digest: String,
    pub statuses: BTreeMap<&'static str, u64>,
    pub checks: Checks,
    pub not_checked: Vec<&'static str>,
    pub mismatches: u64,
    pub first_mismatches: Vec<Mismatch>,
    /// Results a second.
    pub throughput: Option<f64>,
    pub latency_ns: Option<Latency>,
    pub run: RunNotes,
    #[serde(skip)]
    pub(super) timing: Timing,
}

impl Report {
    /// An error that names the first mismatches, if there are any.
    pub fn outcome(&self) -> Result<(), Failed> {
        if self.verdict != Verdict::Failed {
            return Ok(());
        }
        let mut message = format!("{} failed its checks:", self.file);
        let mut last_seq = None;
        for Mismatch { seq, field, got, wanted, result } in &self.first_mismatches {
            if let Some(Subject { symbol, time_ns, contract }) = result
                && last_seq.replace(seq) != Some(seq)
            {
                let subject = format!("{symbol} {contract}, at {} {ZONE}", time(*time_ns));
                let _ = write!(message, "\n  {}", subject.escape_debug());
            }
            let [got, wanted] = [got, wanted].map(|value| readable(field, value));
            let _ = write!(message, "\n    seq {seq}, {field}: got {got}, wanted {wanted}");
        }
        if let more @ 1.. = self.mismatches - self.first_mismatches.len() as u64 {
            let _ = write!(message, "\n  and {} more", HumanCount(more));
        }
        if self.had_inputs() {
            let _ = write!(message, "\n{OTHER_INPUTS}");
        }
        Err(Failed(message))
    }

    pub(super) fn had_inputs(&self) -> bool {
        self.checks.volatilities.is_some()
    }

    fn verdict_line(&self) -> String {
        match self.verdict {
            Verdict::Verified if self.stopped_early => {
                "verified, as far as the run went".to_owned()
            }
            Verdict::Verified => "verified".to_owned(),
            Verdict::Consistent => {
                "consistent in itself; give the run's inputs to verify it".to_owned()
            }
            Verdict::Failed => format!("FAILED (mismatches: {})", HumanCount(self.mismatches)),
        }
    }

    fn results_line(&self) -> String {
        let results = HumanCount(self.results);
        let ending = if self.stopped_early { "; the run was stopped early" } else { "" };
        match self.requests {
            Some(requests) => format!("{results} for {} requests{ending}", HumanCount(requests)),
            None => format!("{results}{ending}"),
        }
    }

    pub(super) fn statuses_by_count(&self) -> Vec<(&'static str, u64)> {
        let mut statuses: Vec<_> = self.statuses.clone().into_iter().collect();
        statuses.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        statuses
    }

    pub(super) fn statuses_line(&self) -> String {
        let statuses = self.statuses_by_count().into_iter();
        let shown = statuses.map(|(name, count)| format!("{} {name}", HumanCount(count)));
        shown.collect::<Vec<_>>().join(", ")
    }

    /// What was checked and what was not, as labels and texts.
    pub(super) fn checks_lines(&self) -> Vec<(&'static str, String)> {
        let echo = if self.had_inputs() { "request, spot, " } else { "" };
        let mut lines =
            vec![("Checked", format!("every result's order, {echo}status and price bounds"))];
        let Checks { prices, implied_vols, volatilities, greeks, surface } = self.checks;
        for (coverage, what) in [
            (volatilities.unwrap_or_default(), "estimated volatilities"),
            (prices, "prices"),
            (implied_vols, "implied volatilities"),
            (greeks, "sets of Greeks"),
        ] {
            if coverage.of > 0 {
                lines.push(("", recomputed(coverage, what)));
            }
        }
        lines.extend(surface.iter().flat_map(surface_lines));
        if !self.not_checked.is_empty() {
            lines.push(("Not checked", self.not_checked.join(", ")));
        }
        lines
    }

    pub(super) fn latency_note(&self) -> String {
        match self.run.pace {
            Some(pace) => format!("from when due, at {} a second", rate(pace)),
            None => "at full speed, so mostly queueing; run --pace sets a rate".to_owned(),
        }
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |label: &str, text: &dyn Display| writeln!(f, "{label:<13}{text}");
        line("Verdict", &self.verdict_line())?;
        line("Results", &self.results_line())?;
        if self.results > 0 {
            line("Statuses", &self.statuses_line())?;
        }
        for (label, text) in self.checks_lines() {
            line(label, &text)?;
        }
        if let Some(throughput) = self.throughput {
            line("Throughput", &format_args!("{} results a second", rate(throughput)))?;
        }
        if let Some(latency) = self.latency_ns {
            let points = latency.landmarks().map(|(name, shown)| format!("{name} {shown}"));
            line("Latency", &points.join(", "))?;
            line("", &self.latency_note())?;
        }
        line("Digest", &self.digest)
    }
}

fn surface_lines(surface: &SurfaceCoverage) -> Vec<(&'static str, String)> {
    let SurfaceCoverage { marks, slices, quotes, prices } = *surface;
    if marks == 0 {
        return vec![("Surface", "no result came from one".to_owned())];
    }
    let marks = Coverage { recomputed: marks, of: marks };
    let mut lines = vec![
        ("Surface", recomputed(marks, "results' volatilities, rates and forwards")),
        ("", format!("{} slices, searched for arbitrage", extent(slices))),
    ];
    for (Inside { inside, of }, what) in [
        (quotes, "fitted quotes held their slice's price"),
        (prices, "prices of quoted contracts were inside the spread"),
    ] {
        if of > 0 {
            let percent = 100.0 * inside as f64 / of as f64;
            lines.push(("", format!("{percent:.2}% of {} {what}", HumanCount(of))));
        }
    }
    lines
}

fn recomputed(coverage: Coverage, what: &str) -> String {
    format!("{} {what}, recomputed", extent(coverage))
}

fn extent(Coverage { recomputed, of }: Coverage) -> String {
    if recomputed == of {
        format!("all {}", HumanCount(of))
    } else {
        format!("a sample of {} in {}", HumanCount(recomputed), HumanCount(of))
    }
}

pub(super) fn rate(per_second: f64) -> String {
    if per_second < 100.0 {
        format!("{per_second:.2}")
    } else {
        HumanCount(per_second.round() as u64).to_string()
    }
}
