//! A sweep's inputs as `.tg` files in a scratch folder, and the leading parts that runs are given.

use super::child::Child;
use super::matrix::Asked;
use super::plan::{InputFiles, Market, Plan};
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use tickgate_core::record::{Event, Record, Request};
use tickgate_core::tg::Contents;
use tickgate_linux::tg::{Ending, Reader, Writer};
use xxhash_rust::xxh3::Xxh3Default;

const MARKET: &str = "market.tg";
const REQUESTS: &str = "requests.tg";
const CONTRACTS: &str = "contracts.tg";

/// A folder that goes away with this value.
struct Scratch(PathBuf);

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

pub struct Workload {
    scratch: Scratch,
    /// The flags for `--rates` and `--dividends`.
    pub table_flags: Vec<OsString>,
    /// Changes with any input's records.
    pub fingerprint: u64,
}

impl Workload {
    /// Converts or makes up the inputs, in a folder within `folder`.
    pub fn prepare(plan: &Plan, folder: &Path, lock: &File) -> Result<Self> {
        let InputFiles { market, requests, contracts, rates, dividends, seed } = &plan.sources;
        // One fixed name, so that what a killed sweep left is cleared by the next.
        let path = Path::new(".").join(folder).join(".tickgate-scratch");
        drop(Scratch(path.clone()));
        fs::create_dir(&path).with_context(|| format!("cannot create {}", path.display()))?;
        let scratch = Scratch(path);

        let mut hash = Xxh3Default::new();
        let mut generate = |name: &str, contents, origin: Vec<OsString>| {
            let (path, mut child) = (scratch.0.join(name), Child::new("generate", lock)?);
            child.command.args(origin).arg("-o").arg(&path);
            child.output(None)?;
            let (file, key) = (Reader::open(&path)?, name.trim_end_matches(".tg"));
            ensure!(
                file.header().contents == contents && file.record_count() > 0,
                "the file given as `{key}` holds no rows of that kind"
            );
            add_file(&mut hash, name, &path)
        };
        let made_up = |flag: &str, what| vec![flag.into(), what, format!("--seed={seed}").into()];
        let origin = match market {
            Market::Files(paths) => paths.iter().map(Into::into).collect(),
            Market::Synthetic { trades } => made_up("--synthetic", trades.to_string().into()),
        };
        generate(MARKET, Contents::Market, origin)?;
        if plan.runs().iter().any(|run| run.case.asked == Asked::Requests) {
            let origin = match requests {
                Some(path) => vec![path.into()],
                None => made_up("--requests-for", scratch.0.join(MARKET).into()),
            };
            generate(REQUESTS, Contents::Requests, origin)?;
        }
        if let Some(path) = contracts {
            generate(CONTRACTS, Contents::Book, vec![path.into()])?;
        }
        let mut table_flags = Vec::new();
        for (flag, path) in [("--rates", rates), ("--dividends", dividends)] {
            if let Some(path) = path {
                add_file(&mut hash, flag, path)?;
                table_flags.extend([flag.into(), path.into()]);
            }
        }
        Ok(Self { scratch, table_flags, fingerprint: hash.digest() })
    }

    /// A place for a file that need not last.
    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.0.join(name)
    }

    /// The times of the market's first tick and its last.
    pub fn span_ns(&self) -> Result<Option<(i64, i64)>> {
        let market = Reader::open(&self.path(MARKET))?;
        let entries = market.symbols().iter().filter(|entry| entry.records > 0);
        let spans_ns = entries.map(|entry| (entry.first_time_ns, entry.last_time_ns));
        Ok(spans_ns.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))))
    }

    /// The tuples that `--pace` counts: requests, or with a book the market's records.
    pub fn tuples(&self, asked: Asked) -> Result<u64> {
        let paced = if asked == Asked::Requests { REQUESTS } else { MARKET };
        Ok(Reader::open(&self.path(paced))?.record_count())
    }

    /// The flags for files that end with the first `tuples`, for `run` and `analyze` alike.
    pub fn first(&self, tuples: u64, asked: Asked) -> Result<Vec<OsString>> {
        let mut flags = Vec::new();
        let (mut left, mut last_ns) = (tuples, i64::MAX);
        let mut count = || left.checked_sub(1).map(|fewer| left = fewer).is_some();
        let market = if asked == Asked::Requests {
            let requests = self.copy_while(REQUESTS, |request: &Request| {
                count().then(|| last_ns = request.head.time_ns).is_some()
            })?;
            flags.extend(["--requests".into(), requests.into()]);
            self.copy_while(MARKET, |record: &Event| record.head().time_ns <= last_ns)?
        } else {
            match asked {
                Asked::Contracts => {
                    flags.extend(["--contracts".into(), self.path(CONTRACTS).into()])
                }
                _ => flags.push("--thesis-call".into()),
            }
            self.copy_while(MARKET, |_: &Event| count())?
        };
        flags.extend(["--market".into(), market.into()]);
        Ok(flags)
    }

    fn copy_while<R: Record>(
        &self,
        name: &str,
        mut is_wanted: impl FnMut(&R) -> bool,
    ) -> Result<PathBuf> {
        let (whole, path) = (Reader::open(&self.path(name))?, self.path(&format!("first-{name}")));
        let shown = path.display().to_string();
        // Linux would flush a file that is cut and written again, in the middle of the next run.
        let _ = fs::remove_file(&path);
        let file = File::create_new(&path).with_context(|| format!("cannot create {shown}"))?;
        let mut writer = Writer::new(file, shown, whole.header(), "")?;
        whole.names().for_each(|name| _ = writer.add_symbol(name));
        for record in whole.records() {
            let record = record?;
            if !is_wanted(&record) {
                break;
            }
            writer.push(&record)?;
        }
        writer.finish(Ending::Complete)?;
        Ok(path)
    }
}

/// Changes with the binary that makes the runs.
pub fn program_fingerprint() -> Result<u64> {
    let mut hash = Xxh3Default::new();
    add_file(&mut hash, "", &std::env::current_exe()?).map(|()| hash.digest())
}

fn add_file(hash: &mut Xxh3Default, role: &str, path: &Path) -> Result<()> {
    let cannot_read = || format!("cannot read {}", path.display());
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).with_context(cannot_read)?);
    hash.update(role.as_bytes());
    while let bytes @ [_, ..] = file.fill_buf().with_context(cannot_read)? {
        hash.update(bytes);
        let count = bytes.len();
        file.consume(count);
    }
    Ok(())
}
