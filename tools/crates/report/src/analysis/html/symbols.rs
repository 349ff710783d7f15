//! Charts of the busiest symbols: the spot, the volatility, and options' prices and Greeks.

use crate::analysis::contract::{self, Key, style_name};
use crate::page::{Axis, Chart, Course, Page, Thinned, Unit};
use indicatif::HumanCount;
use std::cmp::Reverse;
use std::collections::HashSet;
use tickgate_config::settings::{Settings, Vol};
use tickgate_core::record::{Priced, Right, Status};
use tickgate_core::risk::is_share;
use tickgate_core::tg::SymbolEntry;
use tickgate_data::output::right_name;
use tickgate_linux::tg::Reader;

const SYMBOLS: usize = 10;
const CONTRACTS: usize = 4;
/// Of a symbol's requests.
const SAMPLE: u64 = 400;

/// One of a result's numbers, in the unit that a desk speaks in.
struct Measure {
    title: &'static str,
    unit: &'static str,
    of: fn(&Priced) -> f64,
}

const VOL: usize = 0;
const PRICE: usize = 1;
const MEASURES: [Measure; 7] = [
    Measure { title: "Volatility", unit: "volatility a year", of: |it| it.vol },
    Measure { title: "Option prices", unit: "price", of: |it| it.price },
    Measure { title: "Delta", unit: "price for each 1 of spot", of: |it| it.delta },
    Measure { title: "Gamma", unit: "delta for each 1 of spot", of: |it| it.gamma },
    Measure { title: "Vega", unit: "price for a point of volatility", of: |it| it.vega / 100.0 },
    Measure { title: "Theta", unit: "price for a day", of: |it| it.theta / 365.0 },
    Measure { title: "Rho", unit: "price for a point of the rate", of: |it| it.rho / 100.0 },
];

pub struct Symbols {
    shown: Vec<Symbol>,
    /// The place in `shown` of each of the file's symbols.
    places: Vec<Option<usize>>,
    symbols_left_out: u64,
    results_left_out: u64,
}

struct Symbol {
    entry: SymbolEntry,
    spot: Thinned,
    vol: Course,
    contracts: Vec<Contract>,
    /// Those that have had a price, whether they are drawn or not.
    considered: HashSet<Key>,
    sample: Vec<Priced>,
    dearest: Option<Priced>,
    /// A stride could fall in step with the requests, and meet only one contract.
    dice: fastrand::Rng,
}

/// One of a book's.
struct Contract {
    key: Key,
    first: Priced,
    /// Whether a later result has had the first one's years.
    is_ageless: bool,
    courses: [Course; MEASURES.len()],
}

impl Symbols {
    pub fn new(results: &Reader) -> Self {
        let entries = results.symbols();
        let mut ranked: Vec<usize> =
            (0..entries.len()).filter(|&it| entries[it].records > 0).collect();
        ranked.sort_by_key(|&number| (Reverse(entries[number].records), entries[number].name));
        let (shown, left_out) = ranked.split_at(ranked.len().min(SYMBOLS));
        let mut places = vec![None; entries.len()];
        shown.iter().enumerate().for_each(|(place, &number)| places[number] = Some(place));
        Self {
            shown: shown.iter().map(|&number| Symbol::new(entries[number])).collect(),
            places,
            symbols_left_out: left_out.len() as u64,
            results_left_out: left_out.iter().map(|&number| entries[number].records).sum(),
        }
    }

    pub fn add(&mut self, result: &Priced) {
        if let Some(place) = self.places[result.head.symbol as usize] {
            self.shown[place].add(result);
        }
    }

    pub fn show(self, settings: &Settings, page: &mut Page) {
        if !self.shown.is_empty() {
            page.section("Symbols");
        }
        if self.symbols_left_out > 0 {
            page.paragraph(format_args!(
                "The {SYMBOLS} with the most results. Left out: {} more, with {} results.",
                HumanCount(self.symbols_left_out),
                HumanCount(self.results_left_out),
            ));
        }
        for (nth, symbol) in self.shown.iter().enumerate() {
            let SymbolEntry { name, records, .. } = symbol.entry;
            page.subsection(format_args!("{name} · {} results", HumanCount(records)));
            let spot = Chart::new("Spot", Axis::clock(), Axis::linear("price"));
            page.charts([
                spot.line("", symbol.spot.points()),
                symbol.volatility(settings.volatility.vol),
                symbol.measure(PRICE),
            ]);
            if settings.pricing.greeks {
                page.folded(format_args!("The Greeks of {name}"), nth == 0, |page| {
                    page.grid((PRICE + 1..MEASURES.len()).map(|greek| symbol.measure(greek)));
                });
            }
        }
    }
}

impl Symbol {
    fn new(entry: SymbolEntry) -> Self {
        let (spot, vol, contracts, considered, sample, dearest) = Default::default();
        let dice = fastrand::Rng::with_seed(0);
        Self { entry, spot, vol, contracts, considered, sample, dearest, dice }
    }

    fn add(&mut self, result: &Priced) {
        let (time_ns, status) = (result.head.time_ns, result.status());
        self.spot.add(time_ns, result.spot);
        // A result without a price cannot say that its volatility is still warming.
        if is_share(result) || !(status.is_priced() || status == Status::Unpriced) {
            return;
        }
        self.vol.add(time_ns, result.vol, is_warming(result));
        if let Some(key) = contract::key(result) {
            if self.considered.insert(key) {
                self.consider(key, result);
            }
            self.contracts.iter_mut().filter(|it| it.key == key).for_each(|it| it.add(result));
            return;
        }
        if self.dice.u64(..self.entry.records) < SAMPLE {
            self.sample.push(*result);
        } else if self.dearest.is_none_or(|it| result.price > it.price) && !is_warming(result) {
            self.dearest = Some(*result);
        }
    }

    /// Keeps the contracts that were nearest the money at their first price.
    fn consider(&mut self, key: Key, first: &Priced) {
        let distance = |it: &Contract| (it.first.strike / it.first.spot).ln().abs();
        self.contracts.push(Contract {
            key,
            first: *first,
            is_ageless: false,
            courses: Default::default(),
        });
        self.contracts.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        self.contracts.truncate(CONTRACTS);
    }

    /// One line, unless its options have volatilities of their own.
    fn volatility(&self, vol: Vol) -> Chart {
        let latest =
            self.contracts.iter().map(|it| it.courses[VOL].good.points().pop().map(|it| it.1));
        let differ = Vec::from_iter(latest).windows(2).any(|pair| pair[0] != pair[1]);
        let (title, y) = match vol {
            Vol::PriceStddev => ("Standard deviation of prices", Axis::linear("price")),
            _ if differ || vol == Vol::Surface => return self.measure(VOL),
            _ => (MEASURES[VOL].title, axis(VOL)),
        };
        Chart::new(title, Axis::clock(), y).course("", &self.vol)
    }

    /// Through time for a book, and against the strike for requests.
    fn measure(&self, nth: usize) -> Chart {
        let Measure { title, of, .. } = MEASURES[nth];
        if !self.contracts.is_empty() {
            let which = if self.considered.len() > CONTRACTS { ", nearest the money" } else { "" };
            let chart = Chart::new(format_args!("{title}{which}"), Axis::clock(), axis(nth));
            let named = self.contracts.iter().map(|it| (self.name_of(it), &it.courses[nth]));
            return named.fold(chart, |chart, (name, course)| chart.course(name, course));
        }
        let which = if self.entry.records > SAMPLE { ", a sample" } else { "" };
        let chart =
            Chart::new(format_args!("{title}{which}"), Axis::linear("strike over spot"), axis(nth));
        let kinds = ["European", "American", "Bermudan"]
            .into_iter()
            .flat_map(|it| [(it, Right::Call), (it, Right::Put)]);
        kinds.fold(chart, |chart, (style, right)| {
            let dots = |are_warming| {
                let all = self.sample.iter().chain(&self.dearest);
                let own = all.filter(move |it| {
                    (style_name(it.style()), it.right(), is_warming(it))
                        == (style, right, are_warming)
                });
                own.map(|it| (it.strike / it.spot, of(it)))
            };
            chart
                .points(format_args!("{style} {}", right_name(right)), dots(false))
                .warming(dots(true))
        })
    }

    /// With its place in the book, if another that is drawn would have the same name.
    fn name_of(&self, contract: &Contract) -> String {
        let name = |it: &Contract| contract::name_of(&it.first, it.is_ageless);
        match self.contracts.iter().filter(|it| name(it) == name(contract)).count() {
            1 => name(contract),
            _ => format!("{} (no. {})", name(contract), contract.key.0 + 1),
        }
    }
}

impl Contract {
    fn add(&mut self, result: &Priced) {
        let time_ns = result.head.time_ns;
        self.is_ageless = time_ns > self.first.head.time_ns && result.years == self.first.years;
        for (course, measure) in self.courses.iter_mut().zip(&MEASURES) {
            course.add(time_ns, (measure.of)(result), is_warming(result));
        }
    }
}

fn is_warming(result: &Priced) -> bool {
    result.status() == Status::Warming
}

fn axis(nth: usize) -> Axis {
    Axis::linear(MEASURES[nth].unit).unit(if nth == VOL { Unit::Percent } else { Unit::Plain })
}
