//! The CSV index: a row for each run, added as it ends, from which a stopped sweep goes on.

use super::matrix::describe;
use super::plan::Run;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use tickgate_config::notify;

/// A run, and its figures if it was verified.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub matrix: String,
    pub settings: String,
    pub load: String,
    pub repeat: u32,
    pub verified: bool,
    pub pace: Option<f64>,
    /// The tuples sent, of the kind that a pace counts.
    pub tuples: Option<u64>,
    pub results: Option<u64>,
    pub priced: Option<u64>,
    /// Results a second.
    pub throughput: Option<f64>,
    pub p50_ns: Option<u64>,
    pub p99_ns: Option<u64>,
    pub p999_ns: Option<u64>,
    pub max_ns: Option<u64>,
    pub digest: String,
    pub layout: String,
    pub error: String,
    pub plan: String,
    pub inputs: String,
    /// The fingerprint of the binary that made it.
    #[serde(default)]
    pub program: String,
    /// The share of the cores' time that other programs took meanwhile.
    pub others_share: Option<f64>,
    /// Its page's path within the sweep's folder, if it has one.
    #[serde(default)]
    pub report: String,
}

/// An index of release 0.1 ends before these.
const LATER_COLUMNS: &str = ",program,others_share,report";

/// What a sweep's figures depend on.
pub struct Fingerprints {
    pub plan: u64,
    pub inputs: u64,
    pub program: u64,
}

type Key = (String, String, String, u32);

fn key(run: Run<'_>) -> Key {
    (run.matrix.name.clone(), describe(&run.case.settings), run.load.to_string(), run.repeat)
}

impl Row {
    /// The throughput in the unit of a pace: with a book, one trade gives many results.
    pub fn tuples_per_second(&self) -> Option<f64> {
        Some(self.throughput? * self.tuples? as f64 / self.results? as f64)
    }

    pub fn priced_share(&self) -> Option<f64> {
        Some(self.priced? as f64 / self.results? as f64)
    }

    fn key(&self) -> Key {
        (self.matrix.clone(), self.settings.clone(), self.load.clone(), self.repeat)
    }
}

/// Opens the index's file for this process alone, once any other has let go of it.
pub fn lock(path: &Path) -> Result<File> {
    let name = path.display();
    let file = File::options().read(true).append(true).create(true).open(path);
    let file = file.with_context(|| format!("cannot open {name}"))?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        notify!(Summary, "waiting for another sweep, or a run that it left, to let go of {name}");
    }
    file.lock().with_context(|| format!("cannot lock {name}"))?;
    Ok(file)
}

pub struct Index<'a> {
    file: &'a File,
    path: PathBuf,
    plan: String,
    inputs: String,
    program: String,
    /// The latest of each run by this binary: one that failed is tried again.
    rows: HashMap<Key, Row>,
}

impl<'a> Index<'a> {
    /// Takes up the rows of `file`, which must be of this plan and these inputs.
    pub fn resume(mut file: &'a File, path: &Path, of: &Fingerprints) -> Result<Self> {
        let (name, advice) = (path.display(), "add --force to start again, or choose another -o");
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
        // A crash can leave half a row.
        let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1);
        let [plan, inputs, program] =
            [of.plan, of.inputs, of.program].map(|hash| format!("{hash:016x}"));
        let blank = String::from_utf8(encode(&Row::default(), true)?)?;
        let header = blank.split_inclusive('\n').next().expect("a header is a line");
        let is_narrow = bytes.starts_with(header.replace(LATER_COLUMNS, "").as_bytes());
        ensure!(
            is_narrow
                || bytes.starts_with(header.as_bytes())
                || header.as_bytes().starts_with(&bytes),
            "{name} is not an index as a sweep left it: {advice}"
        );
        let mut rows = Vec::new();
        for row in csv::Reader::from_reader(&bytes[..whole]).deserialize() {
            let row: Row = row.with_context(|| format!("{name} is damaged ({advice})"))?;
            ensure!(row.plan == plan, "the sweep has changed since {name} was begun: {advice}");
            ensure!(
                row.inputs == inputs,
                "the inputs have changed since {name} was begun: {advice}"
            );
            rows.push(row);
        }
        let kept = if is_narrow { 0 } else { whole };
        file.set_len(kept as u64).with_context(|| format!("cannot write {name}"))?;
        let path = path.to_owned();
        let mut index = Self { file, path, plan, inputs, program, rows: HashMap::new() };
        if kept == 0 {
            let lines = rows.iter().map(|row| encode(row, false)).collect::<Result<Vec<_>>>()?;
            index.append(&[header.as_bytes(), &lines.concat()].concat())?;
        }
        let (own, others): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| row.program == index.program);
        index.rows.extend(own.into_iter().map(|row| (row.key(), row)));
        if others.iter().any(|row| !index.rows.contains_key(&row.key())) {
            notify!(
                Note,
                "{name} has runs by another build of tickgate: their rows stay, but they are made again"
            );
        }
        Ok(index)
    }

    /// The row of `run`, if it has been made.
    pub fn get(&self, run: Run<'_>) -> Option<&Row> {
        self.rows.get(&key(run))
    }

    pub fn is_verified(&self, run: Run<'_>) -> bool {
        self.get(run).is_some_and(|row| row.verified)
    }

    /// A row for `run`, without figures.
    pub fn blank(&self, run: Run<'_>) -> Row {
        let (matrix, settings, load, repeat) = key(run);
        let [plan, inputs, program] = [&self.plan, &self.inputs, &self.program].map(String::clone);
        Row { matrix, settings, load, repeat, plan, inputs, program, ..Row::default() }
    }

    pub fn add(&mut self, row: Row) -> Result<()> {
        self.append(&encode(&row, false)?)?;
        self.rows.insert(row.key(), row);
        Ok(())
    }

    fn append(&self, bytes: &[u8]) -> Result<()> {
        let mut file = self.file;
        (file.write_all(bytes).and_then(|()| file.sync_data()))
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn encode(row: &Row, with_header: bool) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().has_headers(with_header).from_writer(Vec::new());
    writer.serialize(row)?;
    Ok(writer.into_inner()?)
}
