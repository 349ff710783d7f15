//! From the names of files to a report on one run, or a comparison of two.

use super::{Effort, Report, Sources, comparison::Comparison};
use crate::page::{Page, PageFile, files};
use anyhow::anyhow;
use serde::Serialize;
use std::fmt;
use std::path::{Path, PathBuf};
use tickgate_config::Failed;
use tickgate_data::input::{Given, InputOptions, RunFiles};
use tickgate_data::output::Format;
use tickgate_linux::tg::Reader;

/// The results to check, with their inputs, or to compare with `other`.
pub struct Job {
    pub results: PathBuf,
    pub other: Option<PathBuf>,
    pub exhaustive: bool,
    pub html: Option<PathBuf>,
    pub force: bool,
    pub files: RunFiles,
    pub input: InputOptions,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Analysis {
    Report(Box<Report>),
    Comparison(Box<Comparison>),
}

impl Job {
    pub fn run(&self) -> anyhow::Result<Analysis> {
        let read = [&self.results].into_iter().chain(&self.other).chain(self.files.paths());
        let read: Vec<&PathBuf> = read.chain(self.input.paths()).collect();
        let page =
            self.html.as_ref().map(|path| PageFile::new(path, self.force, &read)).transpose()?;
        let results = open(&self.results)?;
        if let Some(other) = &self.other {
            let other = open(other)?;
            self.doubt_idle_flags()?;
            let comparison = super::compare(results.clone(), other.clone())?;
            if let Some(page) = page {
                page.write(&comparison.page([results, other])?)?;
            }
            return Ok(Analysis::Comparison(Box::new(comparison)));
        }
        let inputs = self.files.open(&self.input, false)?;
        self.doubt_idle_flags()?;
        let effort = if self.exhaustive { Effort::Exhaustive } else { Effort::Sample };
        let book = match &inputs {
            Some(Given::Files(files)) if files.has_book() => Some(files.asked.clone()),
            Some(Given::Journal(journal)) => Some(journal.events.clone()),
            _ => None,
        };
        let report = super::analyze(results.clone(), inputs, effort)?;
        if let Some(file) = page {
            let mut page = Page::new(format_args!("Run: {}", files([&self.results])));
            report.show(Sources { results, names: files(read), book }, &mut page)?;
            file.write(&page)?;
        }
        Ok(Analysis::Report(Box::new(report)))
    }

    /// No refusal, since a flag of the run may have fitted its curve or its dividends.
    fn doubt_idle_flags(&self) -> anyhow::Result<()> {
        self.input.require_all_fitted().or_else(|idle| self.input.doubt(idle))
    }
}

fn open(results: &Path) -> anyhow::Result<Reader> {
    let is_table = Format::of_ending(results).is_some();
    Reader::open(results).map_err(|error| match is_table {
        true => anyhow!("{error}: give the file that `run -o FILE.tg` writes, not a table"),
        false => error.into(),
    })
}

impl Analysis {
    pub fn outcome(&self) -> Result<(), Failed> {
        match self {
            Self::Report(report) => report.outcome(),
            Self::Comparison(comparison) => comparison.outcome(),
        }
    }
}

impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Report(report) => report.fmt(f),
            Self::Comparison(comparison) => comparison.fmt(f),
        }
    }
}
