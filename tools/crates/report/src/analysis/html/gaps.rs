//! What a run never priced. Its results can all be right, and still not be what was wanted.

use crate::analysis::contract::{self, Key};
use crate::page::Page;
use indicatif::HumanCount;
use std::collections::{BTreeMap, BTreeSet};
use tickgate_core::record::{Event, EventView, Priced, Request, Status};
use tickgate_core::symbol::Name;
use tickgate_core::tg::Contents;
use tickgate_linux::{Error, tg::Reader};

const LISTED: usize = 12;

pub struct Gaps {
    names: Vec<Name>,
    /// A book's, each with its first result for as long as none has had a price.
    contracts: BTreeMap<Key, Option<Box<Priced>>>,
    /// Of each symbol's requests.
    starts: Vec<Start>,
    /// The requests that lack a price for another reason than coming early.
    refused: Tally,
}

/// A symbol's first requests may come before its first trade or volatility. That is no gap, if
/// later ones have a price.
#[derive(Clone)]
enum Start {
    Waiting(Option<Box<Priced>>, u64),
    Priced,
}

/// A count, and rows for the first of what it counts.
#[derive(Default)]
struct Tally {
    count: u64,
    rows: Vec<[String; 2]>,
}

pub struct NeverPriced {
    contracts: Tally,
    requests: Tally,
    /// The run had a book, which was not given.
    pub may_be_more: bool,
}

impl Gaps {
    pub fn new(results: &Reader) -> Self {
        let names: Vec<Name> = results.names().collect();
        let starts = vec![Start::Waiting(None, 0); names.len()];
        Self { names, contracts: BTreeMap::new(), starts, refused: Tally::default() }
    }

    pub fn add(&mut self, result: &Priced) {
        let (status, symbol) = (result.status(), result.head.symbol as usize);
        let kept = || Box::new(*result);
        if let Some(key) = contract::key(result) {
            let first = self.contracts.entry(key).or_insert_with(|| Some(kept()));
            first.take_if(|_| status.is_priced());
            return;
        }
        match (&mut self.starts[symbol], status) {
            (start, _) if status.is_priced() => *start = Start::Priced,
            (Start::Waiting(first, count), Status::NoTrade | Status::NoVolatility) => {
                first.get_or_insert_with(kept);
                *count += 1;
            }
            _ => self.refused.add(1, || row(&self.names, result)),
        }
    }

    /// Only the run's `book` tells of all the contracts that have no result at all. Without it, those
    /// before the last that has one show as skipped places.
    pub fn finish(self, book: Option<Reader>) -> Result<NeverPriced, Error> {
        let (mut contracts, mut requests) = (Tally::default(), self.refused);
        for start in &self.starts {
            if let Start::Waiting(Some(first), count) = start {
                requests.add(*count, || row(&self.names, first));
            }
        }
        for first in self.contracts.values().flatten() {
            contracts.add(1, || row(&self.names, first));
        }
        let answered: BTreeSet<u32> = self.contracts.keys().map(|key| key.0).collect();
        let may_be_more = book.is_none() && !answered.is_empty();
        if let Some(book) = book {
            let names: Vec<Name> = book.names().collect();
            for (place, request) in (0..).zip(contracts_of(book)) {
                let request = request?;
                if !answered.contains(&place) {
                    contracts.add(1, || unanswered_row(&names, &request));
                }
            }
        } else if let Some(&last) = answered.last() {
            let skipped = (0..last).filter(|place| !answered.contains(place));
            let rows = skipped.map(|place| {
                let name = format!("number {} in the book", contract::place_name(Some(place)));
                [name, "it has no result".to_owned()]
            });
            contracts.count += u64::from(last) + 1 - answered.len() as u64;
            contracts.rows.extend(rows.take(LISTED - contracts.rows.len()));
        }
        Ok(NeverPriced { contracts, requests, may_be_more })
    }
}

/// In the order of their places.
fn contracts_of(book: Reader) -> Box<dyn Iterator<Item = Result<Request, Error>>> {
    if book.header().contents == Contents::Book {
        return Box::new(book.records::<Request>());
    }
    let added = |event: Result<Event, Error>| match event?.view()? {
        EventView::Standing(contract) => Ok(Some(*contract)),
        _ => Ok(None),
    };
    Box::new(book.records().map(added).filter_map(Result::transpose))
}

fn row(names: &[Name], result: &Priced) -> [String; 2] {
    let symbol = names[result.head.symbol as usize];
    [format!("{symbol} {}", contract::name_of(result, false)), result.status().name().to_owned()]
}

fn unanswered_row(names: &[Name], request: &Request) -> [String; 2] {
    let symbol = names.get(request.head.symbol as usize).map_or("*", Name::as_str);
    let terms = request.contract();
    let name = contract::name(&request.id, (terms.strike, terms.style, terms.right), terms.expiry);
    [format!("{symbol} {name}"), "no tick of its symbol repriced it".to_owned()]
}

impl Tally {
    fn add(&mut self, count: u64, row: impl FnOnce() -> [String; 2]) {
        self.count += count;
        self.rows.extend((self.rows.len() < LISTED).then(row));
    }
}

impl NeverPriced {
    fn tallies(&self) -> impl Iterator<Item = (&'static str, &Tally)> {
        let both = [("contract", &self.contracts), ("request", &self.requests)];
        both.into_iter().filter(|(_, tally)| tally.count > 0)
    }

    /// Such as `2 contracts were never priced`.
    pub fn summary(&self) -> Option<String> {
        self.tallies().next().map(|(noun, tally)| match tally.count {
            1 => format!("1 {noun} was never priced"),
            count => format!("{} {noun}s were never priced", HumanCount(count)),
        })
    }

    pub fn show(&self, page: &mut Page) {
        for (noun, Tally { count, rows }) in self.tallies() {
            page.subsection(match rows.len() {
                listed if listed as u64 == *count => format!("The {noun}s that were never priced"),
                listed => {
                    format!("{listed} of the {} {noun}s that were never priced", HumanCount(*count))
                }
            });
            page.table(&[noun, "why"], rows);
        }
    }
}
