//! What a sweep will run: its file, checked through.

use super::file::{SweepFile, Written};
use super::matrix::{Case, Expander, Matrix, RunParser, describe};
use anyhow::{Result, ensure};
use std::fmt;
use std::num::NonZero;
use std::path::PathBuf;
use tickgate_config::duration::Duration;
use tickgate_config::machine::MAX_WORKERS;
use tickgate_config::time::SECOND_NS;
use toml::{Spanned, Value};

const MAX_RUNS: usize = 10_000;
const DEFAULT_LENGTH: Duration = Duration { ns: 2 * SECOND_NS };
pub const THESIS_PACE: Load = Load::PercentOfTop(90.0);

/// How fast a run is fed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    FullSpeed,
    PercentOfTop(f64),
    PerSecond(f64),
}

impl Load {
    fn paced(value: &Value) -> Option<Self> {
        let per_second = match value {
            Value::String(text) => {
                let percent = text.strip_suffix('%')?.trim().parse().ok()?;
                return (percent > 0.0 && percent <= 100.0).then_some(Self::PercentOfTop(percent));
            }
            Value::Integer(number) => *number as f64,
            other => other.as_float()?,
        };
        (1.0..=1e9).contains(&per_second).then_some(Self::PerSecond(per_second))
    }
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::FullSpeed => "full speed".to_owned(),
            Self::PercentOfTop(percent) => format!("{percent}% of top"),
            Self::PerSecond(pace) => format!("{pace}/s"),
        })
    }
}

pub enum Market {
    Files(Vec<PathBuf>),
    Synthetic { trades: NonZero<u32> },
}

/// Where the inputs come from.
pub struct InputFiles {
    pub market: Market,
    pub requests: Option<PathBuf>,
    pub contracts: Option<PathBuf>,
    pub rates: Option<PathBuf>,
    pub dividends: Option<PathBuf>,
    /// Of whatever is made up.
    pub seed: u64,
}

impl InputFiles {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let market = if let Market::Files(paths) = &self.market { &paths[..] } else { &[] };
        let others = [&self.requests, &self.contracts, &self.rates, &self.dividends];
        market.iter().chain(others.into_iter().flatten())
    }
}

pub struct Plan {
    pub sources: InputFiles,
    pub matrices: Vec<Matrix>,
    /// Full speed comes first, since the others need its rate.
    pub loads: Vec<Load>,
    pub repeats: u32,
    pub length: Duration,
    pub cores: usize,
}

/// One measurement.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub matrix: &'a Matrix,
    pub case: &'a Case,
    pub load: Load,
    /// From 1.
    pub repeat: u32,
}

impl fmt::Display for Run<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { matrix, case, load, repeat } = self;
        write!(f, "{} [{}] at {load}, repeat {repeat}", matrix.name, describe(&case.settings))
    }
}

impl Plan {
    pub fn new(file: &SweepFile, run: &mut dyn RunParser) -> Result<Self> {
        let cores = tickgate_linux::Cores::allowed().numbers().len();
        let written = file.parse()?;
        let mut plan = Self {
            sources: sources(file, &written)?,
            matrices: Vec::new(),
            loads: loads(file, &written)?,
            repeats: written.repeats.map_or(1, NonZero::get),
            length: written.length.unwrap_or(DEFAULT_LENGTH),
            cores,
        };
        let InputFiles { requests, contracts, .. } = &plan.sources;
        let mut expander = Expander {
            file,
            run,
            cores: cores.min(MAX_WORKERS as usize),
            has_requests: requests.is_some(),
            has_contracts: contracts.is_some(),
        };
        let defaults = expander.axes(&written.defaults, MAX_RUNS)?;
        let none = || file.mistake(written.matrix.span(), "give at least one [[matrix]]");
        ensure!(!written.matrix.get_ref().is_empty(), none());

        let mut runs = 0usize;
        for table in written.matrix.into_inner() {
            let (span, mut flags) = (table.span(), table.into_inner());
            let name = plan.matrix_name(file, flags.remove_entry("name"))?;
            let mut axes = defaults.clone();
            axes.retain(|axis| !flags.contains_key(axis[0].flag.as_str()));
            axes.extend(expander.axes(&flags, MAX_RUNS)?);
            let factors = axes.iter().map(Vec::len).chain([plan.loads.len(), plan.repeats as _]);
            runs = runs.saturating_add(factors.fold(1, usize::saturating_mul));
            if runs > MAX_RUNS {
                let cause = format!("this makes {runs} runs; a sweep may have at most {MAX_RUNS}");
                return Err(file.mistake(span, cause));
            }
            let cases = expander.cases(&axes, span)?;
            let axes = axes.iter().filter_map(|axis| Some(axis.get(1)?.flag.clone())).collect();
            plan.matrices.push(Matrix { name, axes, cases });
        }
        Ok(plan)
    }

    fn matrix_name(
        &self,
        file: &SweepFile,
        given: Option<(Spanned<String>, Value)>,
    ) -> Result<String> {
        let unnamed = format!("matrix {}", self.matrices.len() + 1);
        let (span, name) = given.map_or((0..0, unnamed.into()), |(key, name)| (key.span(), name));
        // Any other start could be a formula in the index.
        let is_plain = |name: &&str| {
            name.starts_with(char::is_alphanumeric) && !name.contains(char::is_control)
        };
        let Some(name) = name.as_str().filter(is_plain) else {
            let cause = "a name is one line in quotes, and starts with a letter or a digit";
            return Err(file.mistake(span, cause));
        };
        let is_new = self.matrices.iter().all(|matrix| matrix.name != name);
        ensure!(is_new, file.mistake(span, format_args!("two matrices are named {name:?}")));
        Ok(name.to_owned())
    }

    /// Repeats are the outer loop, so that a machine's slow spell does not fall on one case.
    pub fn runs(&self) -> Vec<Run<'_>> {
        let mut runs = Vec::new();
        for repeat in 1..=self.repeats {
            for matrix in &self.matrices {
                for case in &matrix.cases {
                    runs.extend(self.loads.iter().map(|&load| Run { matrix, case, load, repeat }));
                }
            }
        }
        runs
    }

    /// Changes with anything that is to be run, and not with the file's comments or spacing.
    pub fn fingerprint(&self) -> u64 {
        let runs = self.runs().into_iter().map(|run| format!("{run} for {}\n", self.length));
        xxhash_rust::xxh3::xxh3_64(runs.collect::<String>().as_bytes())
    }
}

fn sources(file: &SweepFile, written: &Written) -> Result<InputFiles> {
    let inputs = written.inputs.get_ref();
    let market = match (&inputs.market, inputs.synthetic) {
        (Some(names), None) => Market::Files(file.files(names)?),
        (None, Some(trades)) => Market::Synthetic { trades },
        _ => return Err(file.mistake(written.inputs.span(), "give either market or synthetic")),
    };
    Ok(InputFiles {
        market,
        requests: file.file(&inputs.requests)?,
        contracts: file.file(&inputs.contracts)?,
        rates: file.file(&inputs.rates)?,
        dividends: file.file(&inputs.dividends)?,
        seed: inputs.seed.unwrap_or(1),
    })
}

fn loads(file: &SweepFile, written: &Written) -> Result<Vec<Load>> {
    let Some(paces) = &written.paces else { return Ok(vec![Load::FullSpeed, THESIS_PACE]) };
    let too_many = format!("a sweep may have at most {MAX_RUNS} runs");
    ensure!(paces.get_ref().len() < MAX_RUNS, file.mistake(paces.span(), too_many));
    let mut loads = vec![Load::FullSpeed];
    for pace in paces.get_ref() {
        let advice = "a pace is a share of the top rate, such as \"90%\", or 1 to 1e9 a second";
        let load = Load::paced(pace.get_ref()).ok_or_else(|| file.mistake(pace.span(), advice))?;
        let twice = format!("{load} is listed twice");
        ensure!(!loads.contains(&load), file.mistake(pace.span(), twice));
        loads.push(load);
    }
    Ok(loads)
}
