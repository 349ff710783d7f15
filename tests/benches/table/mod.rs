//! What the benchmarks share: the rows of the table that `run` prints, and their statistics.

#![allow(dead_code, reason = "each benchmark uses a part")]

use rustix::thread::{CpuSet, sched_setaffinity};
use std::sync::LazyLock;
use std::time::Instant;
use tickgate_linux::Cores;

/// A row of times, in seconds. Its ratio is how many times as fast we are.
pub fn row(measure: &str, ours: f64, peer: &str, theirs: f64) {
    row_with_ratio(measure, ours, peer, theirs, theirs / ours);
}

/// For a ratio that is the median of the rounds' own.
pub fn row_with_ratio(measure: &str, ours: f64, peer: &str, theirs: f64, ratio: f64) {
    let (ours, theirs, ratio) = (duration(ours), duration(theirs), digits(ratio));
    println!("| {measure} | {ours} | {peer} | {theirs} | {ratio}× |");
}

pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", digits(seconds / size))
}

fn digits(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|limit| value < **limit).count();
    format!("{value:.decimals$}")
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share) as usize]
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// The first or the second of the cores that the process began with.
pub fn core(nth: usize) -> usize {
    static CORES: LazyLock<Cores> = LazyLock::new(Cores::allowed);
    *CORES.numbers().get(nth).expect("the machine has two cores")
}

/// Keeps this thread on [`core`]`(nth)`. Children inherit it.
pub fn pin(nth: usize) {
    let mut only = CpuSet::new();
    only.set(core(nth));
    sched_setaffinity(None, &only).expect("an allowed core");
}
