//! Sets two runs side by side, result by result.

use super::contract::place_name;
use super::described;
use super::findings::{KEPT, Stored, Subject};
use super::timing::{Latency, Timing};
use serde::Serialize;
use std::collections::BTreeMap;
use tickgate_config::progress::Progress;
use tickgate_config::settings::RunNotes;
use tickgate_core::record::{Priced, present};
use tickgate_core::symbol::Name;
use tickgate_core::tg::{Columns, Digest};
use tickgate_data::output::right_name;
use tickgate_linux::tg::Reader;

/// One of the two runs.
#[derive(Serialize)]
pub struct Side {
    pub file: String,
    pub results: u64,
    pub stopped_early: bool,
    pub digest: String,
    pub throughput: Option<f64>,
    pub latency_ns: Option<Latency>,
    #[serde(skip)]
    pub timing: Timing,
}

/// A setting, a field or a status, as each run has it.
#[derive(Serialize)]
pub struct Change<Of> {
    #[serde(flatten)]
    pub of: Of,
    pub a: String,
    pub b: String,
}

#[derive(Serialize)]
pub struct SettingName {
    pub name: String,
}

#[derive(Serialize)]
pub struct Place {
    pub seq: u64,
    /// As the first run has it.
    #[serde(flatten)]
    pub result: Subject,
    pub field: &'static str,
}

#[derive(Serialize)]
pub struct ResultCount {
    pub results: u64,
}

#[derive(Serialize)]
pub struct Largest {
    pub seq: u64,
    pub symbol: String,
    pub a: f64,
    pub b: f64,
    pub difference: f64,
}

#[derive(Default, Serialize)]
pub struct Differences {
    /// Among the places that both runs have.
    pub differing: u64,
    /// Those of them that answer different requests, and so count in nothing below `fields`.
    pub other_requests: u64,
    pub first_differences: Vec<Change<Place>>,
    pub fields: BTreeMap<&'static str, u64>,
    pub largest: BTreeMap<&'static str, Largest>,
    pub status_changes: Vec<Change<ResultCount>>,
}

#[derive(Serialize)]
pub struct Comparison {
    pub same: bool,
    pub a: Side,
    pub b: Side,
    pub settings: Vec<Change<SettingName>>,
    #[serde(flatten)]
    pub differences: Differences,
}

/// Pairs results by their place. It checks neither run.
pub fn compare(a: Reader, b: Reader) -> anyhow::Result<Comparison> {
    let settings = changed_settings(&super::notes_of(&a)?, &super::notes_of(&b)?);
    let total = a.record_count().max(b.record_count());
    let mut records = [&a, &b].map(|file| file.clone().records::<Priced>());
    let mut tallies = [a, b].map(Tally::new);
    let mut differences = Differences::default();
    let progress = Progress::new("Comparing", total);
    for seq in 0..total {
        let a = records[0].next().transpose()?.map(|result| tallies[0].add(result));
        let b = records[1].next().transpose()?.map(|result| tallies[1].add(result));
        if let (Some(a), Some(b)) = (a, b) {
            differences.add(seq, &a, &b);
        }
        if seq % 4096 == 0 {
            progress.set(seq);
        }
    }
    let [a, b] = tallies.map(Tally::into_side);
    Ok(Comparison { same: a.digest == b.digest, a, b, settings, differences })
}

fn changed_settings(a: &RunNotes, b: &RunNotes) -> Vec<Change<SettingName>> {
    let pairs = described::settings(a).into_iter().zip(described::settings(b));
    let changes = pairs.filter(|(a, b)| a.value != b.value).map(|(a, b)| Change {
        a: a.shown(),
        b: if a.shown() == b.shown() { "other values".to_owned() } else { b.shown() },
        of: SettingName { name: a.name },
    });
    changes.collect()
}

struct Tally {
    file: Reader,
    digest: Digest,
    timing: Timing,
}

impl Tally {
    fn new(file: Reader) -> Self {
        Self { file, digest: Digest::default(), timing: Timing::new() }
    }

    fn add(&mut self, result: Priced) -> (Name, Priced) {
        let symbol = self.file.symbols()[result.head.symbol as usize].name;
        self.digest.add(&result, &symbol);
        if self.file.header().columns.has(Columns::TIMING) {
            self.timing.add(&result);
        }
        (symbol, result)
    }

    fn into_side(self) -> Side {
        Side {
            file: self.file.name().to_owned(),
            results: self.file.record_count(),
            stopped_early: self.file.stopped_early(),
            digest: format!("{:032x}", self.digest.value()),
            throughput: self.timing.throughput(),
            latency_ns: self.timing.latency(),
            timing: self.timing,
        }
    }
}

impl Differences {
    fn add(&mut self, seq: u64, (symbol, a): &(Name, Priced), (symbol_b, b): &(Name, Priced)) {
        let mut differs = false;
        let mut note = |field, shown: &dyn Fn() -> [String; 2]| {
            *self.fields.entry(field).or_default() += 1;
            if !std::mem::replace(&mut differs, true) && self.first_differences.len() < KEPT {
                let (of, [a, b]) = (Place { seq, result: Subject::of(a, symbol), field }, shown());
                self.first_differences.push(Change { of, a, b });
            }
        };
        macro_rules! differ {
            ($field:expr, $a:expr, $b:expr, $show:expr) => {
                ($a != $b).then(|| note($field, &|| [$a, $b].map(|it| $show(it).to_string())))
            };
        }
        macro_rules! numbers {
            ($($field:ident),*) => {
                [$(differ!(stringify!($field), a.$field.to_bits(), b.$field.to_bits(), |bits| {
                    Stored(f64::from_bits(bits))
                })),*]
            };
        }
        let debug = |it: &dyn std::fmt::Debug| format!("{it:?}");
        let request = [
            differ!("ts", a.head.time_ns, b.head.time_ns, |it| it),
            differ!("symbol", symbol, symbol_b, |it| it),
            differ!("type", a.right(), b.right(), right_name),
            differ!("style", a.style(), b.style(), |it| debug(&it)),
        ];
        let terms = numbers!(strike, years);
        differ!("status", a.status().name(), b.status().name(), |it| it);
        numbers!(rate, dividend_yield, market_price, spot, vol, price, implied_vol, std_error);
        numbers!(delta, gamma, vega, theta, rho);
        differ!("spot_ts", a.spot_time_ns, b.spot_time_ns, |it| it);
        differ!("id", a.id, b.id, |it| it);
        differ!("place in the book", a.place_in_book(), b.place_in_book(), place_name);
        differ!("seq", a.seq, b.seq, |it| it);

        self.differing += u64::from(differs);
        if request.iter().chain(&terms).any(Option::is_some) {
            self.other_requests += 1;
        } else if differs {
            self.measure(seq, symbol, a, b);
        }
    }

    /// Takes down how far apart two answers to one request are.
    fn measure(&mut self, seq: u64, symbol: &Name, a: &Priced, b: &Priced) {
        for (field, a, b) in [("price", a.price, b.price), ("vol", a.vol, b.vol)] {
            let so_far = self.largest.get(field).map_or(0.0, |largest| largest.difference);
            if let Some(difference) = present((a - b).abs()).filter(|it| *it > so_far) {
                let symbol = symbol.to_string();
                self.largest.insert(field, Largest { seq, symbol, a, b, difference });
            }
        }
        let (a, b) = (a.status().name(), b.status().name());
        match self.status_changes.iter_mut().find(|change| change.a == a && change.b == b) {
            Some(change) => change.of.results += 1,
            None if a == b => {}
            None => {
                let of = ResultCount { results: 1 };
                self.status_changes.push(Change { of, a: a.into(), b: b.into() });
            }
        }
    }
}
