//! Counts what is wrong with a run, and keeps the first few cases to show.

use super::contract;
use crate::page::time;
use serde::Serialize;
use std::fmt::{Debug, Display};
use tickgate_core::record::{Priced, present};
use tickgate_core::symbol::Name;

pub const KEPT: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct Mismatch {
    /// The result's place in the file.
    pub seq: u64,
    pub field: &'static str,
    pub got: String,
    pub wanted: String,
    /// None if it is missing.
    #[serde(flatten)]
    pub result: Option<Subject>,
}

/// Which result is meant, as that result has it.
#[derive(Clone, Debug, Serialize)]
pub struct Subject {
    pub symbol: String,
    pub time_ns: i64,
    pub contract: String,
}

impl Subject {
    pub fn of(result: &Priced, symbol: &Name) -> Self {
        let contract = contract::name_of(result, false);
        Self { symbol: symbol.to_string(), time_ns: result.head.time_ns, contract }
    }

    /// Its symbol, its contract and its time.
    pub fn cells(&self) -> [String; 3] {
        [self.symbol.clone(), self.contract.clone(), time(self.time_ns)]
    }
}

#[derive(Default)]
pub struct Findings {
    count: u64,
    first: Vec<Mismatch>,
}

impl Findings {
    pub fn of<'a>(
        &'a mut self,
        seq: u64,
        result: &'a Priced,
        symbol: &'a Name,
    ) -> ResultFaults<'a> {
        ResultFaults { findings: self, seq, result: Some((result, symbol)) }
    }

    /// For a place that has no result.
    pub fn at(&mut self, seq: u64) -> ResultFaults<'_> {
        ResultFaults { findings: self, seq, result: None }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn into_first(self) -> Vec<Mismatch> {
        self.first
    }
}

/// Takes down what is wrong with one result.
pub struct ResultFaults<'a> {
    findings: &'a mut Findings,
    seq: u64,
    result: Option<(&'a Priced, &'a Name)>,
}

impl ResultFaults<'_> {
    #[cold]
    pub fn mismatch(&mut self, field: &'static str, got: impl Display, wanted: impl Display) {
        let Findings { count, first } = self.findings;
        *count += 1;
        if first.len() < KEPT {
            let (got, wanted) = (got.to_string(), wanted.to_string());
            let result = self.result.map(|(result, symbol)| Subject::of(result, symbol));
            first.push(Mismatch { seq: self.seq, field, got, wanted, result });
        }
    }

    pub fn same<T: PartialEq + Debug>(&mut self, field: &'static str, got: T, wanted: T) {
        if got != wanted {
            self.mismatch(field, format_args!("{got:?}"), format_args!("{wanted:?}"));
        }
    }

    /// Wants the same bits, or that both are absent.
    pub fn same_number(&mut self, field: &'static str, got: f64, wanted: f64) {
        if present(got).map(f64::to_bits) != present(wanted).map(f64::to_bits) {
            self.mismatch(field, Stored(got), Stored(wanted));
        }
    }
}

/// Shows a number as records store it.
pub struct Stored(pub f64);

impl Display for Stored {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match present(self.0) {
            Some(number) => write!(f, "{number:?}"),
            None => f.write_str("none"),
        }
    }
}
