//! Measures and verifies a matrix of runs, by the thesis's method.

mod child;
mod doubts;
mod file;
mod index;
mod matrix;
mod measure;
mod neighbours;
mod page;
mod plan;
mod published;
mod summary;
mod workload;

pub use file::SweepFile;
pub use matrix::{FlagKind, RunParser};
pub use plan::Plan;

use crate::page::PageFile;
use anyhow::{Context, Result, ensure};
use index::{Fingerprints, Index};
use measure::{Bench, REPORTS};
use plan::{Load, Run};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use summary::Summary;
use tickgate_config::{Failed, Stopper, notify};
use workload::Workload;

/// Makes the plan's runs, and writes their index and page in the folder `output`.
///
/// It gives a summary of the runs that were made, and whether those are all of them.
pub fn sweep(
    file: &SweepFile,
    plan: &Plan,
    output: Option<PathBuf>,
    force: bool,
    stop: Stopper,
) -> Result<(String, Result<()>)> {
    let name = file.path.file_stem().unwrap_or_default().to_string_lossy();
    let folder = output.unwrap_or_else(|| format!("{name}-sweep").into());
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let (index_path, page_path) = (folder.join("index.csv"), folder.join("report.html"));
    let reports = reports_in(&folder);
    if !force && !index_path.exists() {
        for path in reports.iter().chain([&page_path]) {
            ensure!(!path.exists(), "{} exists: add --force to replace it", path.display());
        }
    }
    let read: Vec<_> = plan.sources.paths().chain([&file.path]).collect();
    for path in reports.iter().chain([&index_path, &page_path]) {
        tickgate_data::output::spare_inputs(path, &read)?;
    }
    let lock = index::lock(&index_path)?;
    let workload = Workload::prepare(plan, &folder, &lock)?;
    if force {
        lock.set_len(0).with_context(|| format!("cannot write {}", index_path.display()))?;
        for path in &reports {
            std::fs::remove_file(path)
                .with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    let (inputs, program) = (workload.fingerprint, workload::program_fingerprint()?);
    let fingerprints = Fingerprints { plan: plan.fingerprint(), inputs, program };
    let mut index = Index::resume(&lock, &index_path, &fingerprints)?;
    std::fs::create_dir_all(folder.join(REPORTS))
        .with_context(|| format!("cannot create {}", folder.join(REPORTS).display()))?;
    let length = Duration::from_nanos(plan.length.ns as u64);
    let bench = Bench { workload: &workload, lock: &lock, folder: &folder, length };
    let ending = make_runs(&plan.runs(), &bench, &mut index, stop);

    let (summary, page_file) =
        (Summary::new(plan, &index), PageFile::new(&page_path, true, &read)?);
    summary.doubts.warnings().iter().for_each(|warning| notify!(Warning, "{warning}"));
    page_file.write(&page::page(&name, &summary, workload.span_ns()?))?;
    notify!(Summary, "wrote {} and {}", index_path.display(), page_path.display());
    Ok((summary.text(), ending))
}

/// The files that are named as runs' pages are.
fn reports_in(folder: &Path) -> Vec<PathBuf> {
    let is_report = |path: &PathBuf| {
        let number = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".html"));
        number.is_some_and(|number| number.parse::<usize>().is_ok())
    };
    let entries = folder.join(REPORTS).read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(is_report).collect()
}

/// Makes the runs that the index lacks, or has as failed.
fn make_runs(
    runs: &[Run<'_>],
    bench: &Bench<'_>,
    index: &mut Index<'_>,
    stop: Stopper,
) -> Result<()> {
    let stop = stop()?;
    let (total, mut failed) = (runs.len(), 0);
    let done = runs.iter().filter(|run| index.is_verified(**run)).count();
    if done > 0 {
        notify!(Summary, "going on: {done} of {total} runs are in the index");
    }
    for (&run, number) in runs.iter().zip(1..) {
        if index.is_verified(run) {
            continue;
        }
        let top = index.get(Run { load: Load::FullSpeed, ..run });
        let mut row = index.blank(run);
        let measured =
            bench.measure(run, number, top.and_then(index::Row::tuples_per_second), &mut row);
        // Ctrl-C reaches the child too, which is no failure of the run's.
        let stopped = Failed("stopped early: the same command goes on from here".to_owned());
        ensure!(!stop.load(Relaxed), stopped);
        match measured {
            Ok(()) => notify!(Summary, "{number}/{total} {run}: {}", summary::brief(&row)),
            Err(error) => {
                notify!(Summary, "{number}/{total} {run}: FAILED: {error:#}");
                // One line, so that a row that is cut short is known by its lack of a line end.
                row.error = format!("{error:#}").split_whitespace().collect::<Vec<_>>().join(" ");
                failed += 1;
            }
        }
        index.add(row)?;
    }
    let advice = "the index says why, and the same command tries them again";
    ensure!(failed == 0, Failed(format!("{failed} of {total} runs failed: {advice}")));
    Ok(())
}
