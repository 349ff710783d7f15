//! Charts of throughput and latency, for one run or for two.

use crate::analysis::timing::Timing;
use crate::page::{Axis, Chart, Page, Unit};
use hdrhistogram::Histogram;
use tickgate_core::record::Priced;

const MAX_SLICES: u64 = 200;
/// With fewer, a slice's rate would be mostly rounding.
const MIN_RESULTS_IN_A_SLICE: u64 = 50;
const PERCENTILES: [&str; 9] =
    ["0", "90", "99", "99.9", "99.99", "99.999", "99.9999", "99.99999", "99.999999"];

/// An equal share of the run's time.
#[derive(Clone, Copy, Default)]
struct Slice {
    results: u64,
    median_ns: u64,
    p99_ns: u64,
    max_ns: u64,
}

pub struct Speed<'t> {
    name: &'static str,
    timing: &'t Timing,
    slice_ns: f64,
    slices: Vec<Slice>,
    /// The slice that is filling, and its latencies.
    open: usize,
    latencies: Histogram<u64>,
}

impl<'t> Speed<'t> {
    pub fn new(name: &'static str, timing: &'t Timing) -> Self {
        let slices = (timing.results() / MIN_RESULTS_IN_A_SLICE).clamp(1, MAX_SLICES);
        Self {
            name,
            timing,
            slice_ns: timing.elapsed_ns().unwrap_or(1.0) / slices as f64,
            slices: vec![Slice::default(); slices as usize],
            open: 0,
            latencies: Histogram::new_with_max(u64::MAX, 2).expect("the bounds are valid"),
        }
    }

    pub fn add(&mut self, result: &Priced) {
        let Some(latency_ns) = Timing::latency_of(result) else { return };
        let slice = (self.timing.since_start_ns(result) / self.slice_ns) as usize;
        let slice = slice.min(self.slices.len() - 1);
        if slice > self.open {
            self.close();
            self.open = slice;
        }
        self.latencies.saturating_record(latency_ns);
        let max_ns = &mut self.slices[self.open].max_ns;
        *max_ns = latency_ns.max(*max_ns);
    }

    fn close(&mut self) {
        let slice = &mut self.slices[self.open];
        [slice.median_ns, slice.p99_ns] = [0.5, 0.99]
            .map(|quantile| self.latencies.value_at_quantile(quantile).min(slice.max_ns));
        slice.results = self.latencies.len();
        self.latencies.reset();
    }

    fn over_time(&self, value: impl Fn(&Slice) -> f64) -> Vec<(f64, f64)> {
        let middles = (0..).map(|slice| (f64::from(slice) + 0.5) * self.slice_ns);
        middles.zip(self.slices.iter().map(value)).collect()
    }

    /// Against the count of nines in the percentile, up to the slowest result.
    fn by_percentile(&self) -> impl Iterator<Item = (f64, f64)> {
        let most_nines = (self.timing.results() as f64).log10();
        (0..=200).map(move |step| {
            let nines = most_nines * f64::from(step) / 200.0;
            let quantile = if step == 200 { 1.0 } else { 1.0 - 10f64.powf(-nines) };
            (nines, self.timing.latency_at(quantile) as f64)
        })
    }
}

fn percentile_at(nines: f64) -> String {
    format!("{:.*}", nines as usize, 100.0 - 10f64.powf(2.0 - nines))
}

/// Adds nothing unless a run has clock stamps.
pub fn show(runs: &mut [Speed], page: &mut Page) {
    let time = || Axis::linear("time since the start").unit(Unit::Nanos).with_zero();
    let latency = || Axis::log("latency").unit(Unit::Nanos);
    let percentile = Axis::linear("percentile")
        .ticks((0..).map(f64::from).zip(PERCENTILES))
        .read_as(percentile_at);
    let per_second = Axis::linear("results a second").unit(Unit::Count).with_zero();
    let mut throughput = Chart::new("Throughput", time(), per_second);
    let mut percentiles = Chart::new("Latency by percentile", percentile, latency());
    let mut over_time = Vec::new();
    for run in runs.iter_mut().filter(|run| run.timing.elapsed_ns().is_some()) {
        run.close();
        let rates = run.over_time(|slice| slice.results as f64 * 1e9 / run.slice_ns);
        throughput = throughput.line(run.name, rates);
        percentiles = percentiles.line(run.name, run.by_percentile());
        let of = if run.name.is_empty() { String::new() } else { format!(" of {}", run.name) };
        let title = format!("Latency{of}, in slices of {}", Unit::Nanos.show(run.slice_ns));
        over_time.push(
            Chart::new(title, time(), latency())
                .line("median", run.over_time(|slice| slice.median_ns as f64))
                .line("99th percentile", run.over_time(|slice| slice.p99_ns as f64))
                .line("slowest", run.over_time(|slice| slice.max_ns as f64)),
        );
    }
    if over_time.is_empty() {
        return;
    }
    page.section("Speed");
    if over_time.len() == 1 {
        page.charts([throughput, percentiles].into_iter().chain(over_time));
    } else {
        page.charts([throughput, percentiles]);
        page.charts(over_time);
    }
}
