//! What the thesis measured for its configurations.
//!
//! The figures are from tables 13.1 to 13.22 of Alfonso Alhambra Moron, "Concurrent Data-Structures
//! Applied to Financial Data-Stream Processing" (Chalmers, 2016). E5F's are those with LF_BB.

use super::matrix::{Asked, Case};
use serde::Deserialize;
use std::sync::LazyLock;

pub const CONDITIONS: &str = "The thesis's figures are from tables 13.1 to 13.22 of Alfonso Alhambra Moron's \
    “Concurrent Data-Structures Applied to Financial Data-Stream Processing” (Chalmers, 2016). Its Xeon was an \
    E5-2695 v3 with 14 cores at 2.3 GHz, and its i7 a 4770 with 4 cores at 3.4 GHz; each ran two threads a core. \
    It ran its own loops on real trades, and timed latency from the actual send, at 90% of the top rate. In E6F and \
    E7F its window workers and pricers added up to 27 on the Xeon and 7 on the i7. E5F's are with its queue LF_BB. \
    A cell is empty where it has no such count of workers.";

/// With any other flag, a preset is no longer the thesis's configuration.
const FREE_FLAGS: [&str; 3] = ["preset", "kernels", "cores"];

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Machine {
    Xeon,
    I7,
}

#[derive(Debug, Deserialize)]
pub struct Figures {
    preset: String,
    /// Its `--queue`, or else its `--heartbeat`.
    variant: String,
    workers: u32,
    machine: Machine,
    pub tuples_per_second: f64,
    pub p50_us: f64,
}

static ALL: LazyLock<Vec<Figures>> = LazyLock::new(|| {
    let table = csv::Reader::from_reader(&include_bytes!("published.csv")[..]);
    table.into_deserialize().collect::<Result<_, _>>().expect("the table is sound")
});

/// Those of `case` on `machine`, if the thesis measured it there.
pub fn figures(case: &Case, machine: Machine) -> Option<&'static Figures> {
    let preset = case.value("preset")?;
    // The flags that the thesis varies: its variant, and then its counts of workers.
    let varied: &[&str] = match preset.to_uppercase().as_str() {
        "E1F" | "E5P" => &["queue"],
        "E2F" | "E3F" => &["queue", "pricers"],
        "E4F" | "E5F" => &["heartbeat", "pricers"],
        "E6F" | "E7F" => &["heartbeat", "window-workers", "pricers"],
        _ => &["heartbeat", "window-workers"],
    };
    let is_the_thesis = case.settings.iter().all(|it| {
        FREE_FLAGS.iter().chain(varied).any(|flag| *flag == it.flag)
            || (it.flag == "steps" && it.value == "2048")
    });
    let in_effect = |flag: &str| case.in_effect.get(flag).map(String::as_str);
    let variant = in_effect(varied[0]).unwrap_or("ring");
    let workers = varied.get(1).map_or(Some(1), |flag| in_effect(flag)?.parse().ok())?;
    let found = ALL.iter().find(|it| {
        it.preset.eq_ignore_ascii_case(preset)
            && (it.variant.as_str(), it.workers, it.machine) == (variant, workers, machine)
    });
    found.filter(|_| is_the_thesis && case.asked != Asked::Contracts)
}
