//! Queries: from a TOML file to the core's plan, and from its rows to cells.

#![allow(missing_docs, reason = "only tickgate's own crates use it")]

mod batch;
mod choice;
mod compile;
mod expression;
mod job;
mod nodes;
mod order;
mod outputs;
mod page;
mod report;
mod scope;
mod settings;
mod sizing;
mod written;
mod year;

pub use batch::{Layout, Sink};
pub use choice::{BUILT_IN, Choice, When, assignment};
pub use job::Job;
pub use nodes::CAPACITY_MOST;
pub use outputs::Output;
pub use page::Plots;
pub use report::{drop_name, state_name};
pub use settings::{BadSetting, Setting};
pub use sizing::InputBounds;

use jiff::tz::TimeZone;
use std::collections::BTreeSet;
use std::ops::Range;
use tickgate_config::duration::Duration;
use tickgate_core::query::{
    Aggregate, Extent, Forecast, Grouping, Instruction, Register, Schedule, Ticks, ZoneOffset,
};
use tickgate_core::symbol::Name;
use tickgate_core::terms::Session;

/// A query that has been checked. [`Self::with_plan`] sizes it for an input.
#[derive(Clone)]
pub struct Query {
    pub name: String,
    /// The comment that its file starts with, if any.
    title: String,
    /// Each setting and its value, in the file's order.
    pub settings: Vec<(String, String)>,
    /// Each comes after those that it reads.
    pub nodes: Vec<Node>,
    pub outputs: Vec<Output>,
    /// What the user should know.
    pub notes: Vec<String>,
    constants: Vec<(Register, f64)>,
    max_gap_ns: i64,
    time_zone: TimeZone,
    /// Empty unless a node needs it.
    zone: Vec<ZoneOffset>,
    origin_ns: Option<i64>,
    sessions: Vec<Session>,
}

#[derive(Clone)]
pub struct Node {
    pub name: String,
    /// Its `is`.
    pub kind: &'static str,
    line: usize,
    /// The names of those that it uses.
    settings: BTreeSet<String>,
    input: Option<usize>,
    operator: Operator,
    before: Vec<Instruction>,
    after: Vec<Instruction>,
    schedule: Schedule,
    held: Vec<Register>,
    columns: Vec<Column>,
}

/// The core's operator, before symbols have numbers and memory has sizes.
#[derive(Clone)]
enum Operator {
    Pass,
    Source { ticks: Ticks, symbols: Option<BTreeSet<Name>>, times_ns: Range<i64>, to: Register },
    Clock { interval_ns: i64 },
    Match { with: usize, columns: Vec<Register>, tolerance_ns: i64, to: Register },
    Window { extent: Extent, aggregates: Vec<Aggregate>, capacity: Option<usize> },
    Group { grouping: Grouping, aggregates: Vec<Aggregate> },
    Arima(Forecast),
}

#[derive(Clone, Debug)]
struct Column {
    name: String,
    value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Value {
    register: Register,
    sort: Sort,
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    Number,
    /// A number that is written as an integer.
    Count,
    Condition,
    /// In seconds since midnight.
    TimeOfDay,
}

impl Node {
    fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.before.iter().chain(&self.after)
    }

    /// That of its own timer, if it has one.
    fn period_ns(&self) -> Option<i64> {
        match (&self.operator, self.schedule) {
            (&Operator::Group { grouping: Grouping::Interval(ns), .. }, _)
            | (&Operator::Clock { interval_ns: ns }, _)
            | (_, Schedule::Time(ns) | Schedule::Hybrid(ns)) => Some(ns),
            (_, Schedule::Data | Schedule::End) => None,
        }
    }

    /// The nodes whose rows it takes.
    fn reads(&self) -> impl Iterator<Item = usize> + use<> {
        let other =
            if let Operator::Match { with, .. } = self.operator { Some(with) } else { None };
        self.input.into_iter().chain(other)
    }
}

impl Query {
    /// Whether any source takes quotes, or else trades.
    pub fn takes(&self, quotes: bool) -> bool {
        self.sources().any(|(ticks, _)| (ticks == Ticks::Quotes) == quotes)
    }

    /// The symbols that its sources name, and whether they take only those.
    pub fn symbols(&self) -> (BTreeSet<Name>, bool) {
        let named = self.sources().flat_map(|(_, symbols)| symbols).flatten().copied().collect();
        (named, self.sources().all(|(_, symbols)| symbols.is_some()))
    }

    /// Takes only those of its symbols that are `listed`.
    pub fn restrict(&mut self, listed: &BTreeSet<Name>) {
        for node in &mut self.nodes {
            if let Operator::Source { symbols, .. } = &mut node.operator {
                *symbols =
                    Some(symbols.as_ref().map_or_else(|| listed.clone(), |own| own & listed));
            }
        }
    }

    /// Whether its work outweighs reading its input.
    pub fn is_heavy(&self) -> bool {
        self.nodes.iter().any(|node| match &node.operator {
            Operator::Window { aggregates, .. } => {
                aggregates.iter().any(|it| matches!(it, Aggregate::Ranks { .. }))
            }
            operator => matches!(operator, Operator::Arima(_)),
        })
    }

    /// The node at `index`, its input, and so on back to a source.
    fn chain(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |at| self.nodes[*at].input)
    }

    fn duration_setting(&self, key: &str) -> Option<Duration> {
        self.settings.iter().find(|it| it.0 == key)?.1.parse().ok()
    }

    fn sources(&self) -> impl Iterator<Item = (Ticks, Option<&BTreeSet<Name>>)> {
        self.nodes.iter().filter_map(|node| match &node.operator {
            Operator::Source { ticks, symbols, .. } => Some((*ticks, symbols.as_ref())),
            _ => None,
        })
    }
}
