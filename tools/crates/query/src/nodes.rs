//! Each kind of node: its keys, and what it compiles to.

use super::choice::Choice;
use super::expression::{self, is_name};
use super::scope::{Aggregating, Compiled, Scope};
use super::written::{Checked, Entry, Keys, there_are};
use super::{Node, Operator, Sort, Value};
use jiff::{civil::Date, tz::TimeZone};
use tickgate_config::duration::Duration;
use tickgate_config::settings::Trades;
use tickgate_config::time::DAY_NS;
use tickgate_core::arima::Order;
use tickgate_core::query::{Dropped, Extent, Forecast, Grouping, Instruction, Register, Ticks};
use tickgate_core::symbol::Name;

pub const CAPACITY_MOST: u64 = 1 << 30;
pub const KINDS: [&str; 10] =
    ["source", "clock", "match", "filter", "compute", "clean", "bars", "group", "window", "arima"];
const PERIOD_LEAST_NS: i64 = 1_000_000;
/// Makes a MAD the standard deviation of normal values.
const MAD_TO_STDDEV: f64 = 1.4826;

/// What a node is compiled from, and into.
pub struct NodeCompiler<'m, 'r> {
    pub keys: &'m Keys<'m>,
    pub scope: Scope<'r>,
    /// The node that a match is with, and its index.
    pub with: Option<(usize, &'m Node)>,
    pub zone: &'m TimeZone,
    pub choice: &'m Choice,
}

pub fn period_ns(text: &str) -> Compiled<i64> {
    let ns = text.parse::<Duration>()?.ns;
    (ns >= PERIOD_LEAST_NS).then_some(ns).ok_or_else(|| "the shortest period is 1ms".to_owned())
}

fn extent(text: &str) -> Compiled<Extent> {
    match text.parse::<i64>() {
        Ok(rows @ 1..=10_000_000) => Ok(Extent::Rows(rows)),
        _ => (text.parse().map(|it: Duration| Extent::Time(it.ns)))
            .map_err(|_| "give a duration such as 5m, or from 1 to 10000000 rows".to_owned()),
    }
}

fn order(text: &str) -> Compiled<Order> {
    let (terms, differences) = (Order::MAX_TERMS, Order::MAX_DIFFERENCES);
    let numbers = text.trim_matches(['(', ')']).split(',').map(|it| it.trim().parse::<u8>().ok());
    match numbers.collect::<Vec<_>>()[..] {
        [Some(p), Some(d), Some(q)]
            if p.max(q) as usize <= terms as usize && d as usize <= differences as usize =>
        {
            Ok(Order { p, d, q })
        }
        _ => Err(format!(
            "give p,d,q such as 1,1,1, with p and q up to {terms} and d up to {differences}"
        )),
    }
}

/// How many standard errors either side hold `level` of a normal distribution.
fn normal_reach(level: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| {
        let middle = low.midpoint(high);
        if libm::erf(middle / std::f64::consts::SQRT_2) < level {
            (middle, high)
        } else {
            (low, middle)
        }
    };
    (0..64).fold((0.0, 16.0), halve).1
}

impl NodeCompiler<'_, '_> {
    pub fn operator(&mut self, kind: &str) -> Checked<Operator> {
        match kind {
            "source" => self.source(),
            "clock" => {
                self.scope.columns.clear();
                Ok(Operator::Clock { interval_ns: self.keys.need("interval")?.read(period_ns)? })
            }
            "match" => self.as_of(),
            "compute" => self.columns().map(|()| Operator::Pass),
            "filter" => {
                self.columns()?;
                let test = self.value(self.keys.need("where")?, Sort::Condition)?;
                self.scope.code().push(Instruction::Keep { test, otherwise: Dropped::Filtered });
                Ok(Operator::Pass)
            }
            "clean" => self.clean(),
            "bars" | "group" => self.group(kind == "bars"),
            "window" => self.window(),
            _ => self.arima(),
        }
    }

    fn made<T>(&self, made: Compiled<T>) -> Checked<T> {
        made.map_err(|cause| self.keys.entry.mistake(cause))
    }

    fn take(&mut self, count: usize) -> Checked<Register> {
        let taken = self.scope.take(count);
        self.made(taken)
    }

    /// Compiles an expression of this compiler's own.
    fn own(&mut self, text: &str) -> Checked<Value> {
        let value = expression::compile(text, self.keys.entry.file, &mut self.scope);
        self.made(value)
    }

    fn own_columns(&mut self, columns: &[(&str, &str)]) -> Checked<()> {
        columns
            .iter()
            .try_for_each(|(name, text)| self.own(text).map(|value| self.scope.define(name, value)))
    }

    fn expression(&mut self, entry: Entry) -> Checked<Value> {
        expression::compile(&entry.raw_text()?, entry.file, &mut self.scope)
            .map_err(|cause| entry.mistake(cause))
    }

    fn value(&mut self, entry: Entry, sort: Sort) -> Checked<Register> {
        self.expression(entry)?.of(sort, "it").map_err(|cause| entry.mistake(cause))
    }

    fn columns(&mut self) -> Checked<()> {
        for entry in self.keys.table("columns")? {
            require_column_name(&entry, entry.key)?;
            let value = self.expression(entry)?;
            self.scope.define(entry.key, value);
        }
        Ok(())
    }

    fn source(&mut self) -> Checked<Operator> {
        let is_quotes =
            self.keys.or("kind", false, |it| it.one_of(&[("trade", false), ("quote", true)]))?;
        let trades = self.keys.or("trades", Trades::Regular, |it| {
            it.one_of(&[("regular", Trades::Regular), ("all", Trades::All)])
        })?;
        let names =
            |text: &str| text.split(',').map(|it| Name::new(it.trim())).collect::<Result<_, _>>();
        let symbols = self.keys.or("symbols", None, |it| it.read(names).map(Some))?;
        let days = |text: &str| {
            let dates =
                text.split(',').map(|it| it.trim().parse::<Date>().ok()).collect::<Vec<_>>();
            let (&[first @ Some(_)] | &[first, _], last) =
                (&dates[..], dates.last().copied().flatten())
            else {
                return None;
            };
            let start_ns = |date: Date| {
                i64::try_from(self.zone.to_timestamp(date.at(0, 0, 0, 0)).ok()?.as_nanosecond())
                    .ok()
            };
            Some(start_ns(first?)?..start_ns(last?.tomorrow().ok()?)?)
                .filter(|times| !times.is_empty())
        };
        let advice = "give a date such as 2024-01-31, or a first and a last";
        let times_ns = self
            .keys
            .or("dates", i64::MIN..i64::MAX, |it| it.read(|text| days(text).ok_or(advice)))?;
        let (ticks, columns) = match self.choice.trades.unwrap_or(trades) {
            _ if is_quotes => (Ticks::Quotes, &["bid", "bid_size", "ask", "ask_size", "mid"][..]),
            Trades::Regular => (Ticks::RegularTrades, &["price", "size", "regular"][..]),
            Trades::All => (Ticks::AllTrades, &["price", "size", "regular"][..]),
        };
        let to = self.take(columns.len())?;
        let sorted = columns
            .iter()
            .map(|&name| (name, if name == "regular" { Sort::Condition } else { Sort::Number }));
        self.scope.define_from(to, &sorted.collect::<Vec<_>>());
        Ok(Operator::Source { ticks, symbols, times_ns, to })
    }

    fn as_of(&mut self) -> Checked<Operator> {
        let (with, other) = self.with.expect("a match has been given its other node");
        let prefix = self.keys.or("prefix", String::new(), Entry::text)?;
        let to = self.take(other.columns.len())?;
        for (column, nth) in other.columns.iter().zip(0..) {
            let name = format!("{prefix}{}", column.name);
            require_column_name(&self.keys.entry, &name)?;
            let clash = format!("both of its inputs have a column {name}: give a prefix");
            self.keys.entry.require(self.scope.find(&name).is_none(), clash)?;
            self.scope.define(&name, Value { register: to + nth, ..column.value });
        }
        self.scope.is_after = true;
        self.columns()?;
        let columns = other.columns.iter().map(|column| column.value.register).collect();
        Ok(Operator::Match {
            with,
            columns,
            tolerance_ns: self.keys.or("tolerance", i64::MAX, Entry::duration_ns)?,
            to,
        })
    }

    /// Lets this compiler's own expressions call the value of `key` by the name `_`, or else the price.
    fn price(&mut self, key: &'static str) -> Checked<()> {
        let register =
            match (self.keys.get(key), self.scope.find("price").or(self.scope.find("mid"))) {
                (Some(entry), _) => self.value(entry, Sort::Number)?,
                (None, Some(value)) => self.made(value.of(Sort::Number, "the price"))?,
                (None, None) => {
                    let columns = there_are(self.scope.inputs.iter().map(|it| &it.name));
                    return Err(self.keys.entry.mistake(format!(
                    "its input has no price or mid, so it needs the key {key}; of columns {columns}"
                )));
                }
            };
        self.name_for_now("_", register);
        Ok(())
    }

    /// Names that start with `_` are dropped when the node is done.
    fn name_for_now(&mut self, name: &str, register: Register) {
        let column =
            super::Column { name: name.to_owned(), value: Value { register, sort: Sort::Number } };
        self.scope.inputs.insert(0, column.clone());
        self.scope.columns.insert(0, column);
    }

    fn keep(&mut self, test: &str, otherwise: Dropped) -> Checked<()> {
        let test = self.own(test)?.register;
        self.scope.code().push(Instruction::Keep { test, otherwise });
        Ok(())
    }

    fn clean(&mut self) -> Checked<Operator> {
        self.price("of")?;
        self.keep("_ > 0", Dropped::BadPrice)?;
        for column in ["size", "bid", "ask"] {
            if self.scope.find(column).is_some() {
                self.keep(&format!("{column} > 0"), Dropped::BadPrice)?;
            }
        }
        if self.scope.find("bid").and(self.scope.find("ask")).is_some() {
            self.keep("bid <= ask", Dropped::Crossed)?;
        }
        let Some(outliers) = self.keys.get("outliers") else { return Ok(Operator::Pass) };
        let keys = outliers.keys()?;
        let extent = keys.or("over", Extent::Rows(51), |it| it.read(extent))?;
        let reach = MAD_TO_STDDEV
            * keys.or("deviations", 5.0, |it| it.number(0.0.., "give a number from 0 up"))?;
        let margin =
            keys.or("margin", 0.001, |it| it.number(0.0..1.0, "give a share from 0 to below 1"))?;
        keys.finish()?;
        (self.scope.aggregating, self.scope.is_after) = (Aggregating::Sliding, true);
        self.keep(
            &format!("abs(_ - median(_)) <= {reach:e} * mad(_) + {margin:e} * median(_)"),
            Dropped::Outlier,
        )?;
        self.sliding(extent)
    }

    fn sliding(&mut self, extent: Extent) -> Checked<Operator> {
        let capacity = self.keys.or("capacity", None, |it| it.count(1, CAPACITY_MOST).map(Some))?;
        Ok(Operator::Window {
            extent,
            aggregates: self.scope.aggregates.clone(),
            capacity: self.choice.capacity.or(capacity),
        })
    }

    fn window(&mut self) -> Checked<Operator> {
        let over = self.keys.need("over")?;
        let grouping = match over.text()?.as_str() {
            "all" => Grouping::All,
            "day" => Grouping::Day,
            _ => {
                let extent = over.read(|text| extent(text).map_err(|it| it + ", or day or all"))?;
                (self.scope.aggregating, self.scope.is_after) = (Aggregating::Sliding, true);
                self.columns()?;
                return self.sliding(extent);
            }
        };
        (self.scope.aggregating, self.scope.is_after) = (Aggregating::Merging, true);
        self.columns()?;
        Ok(Operator::Group { grouping, aggregates: self.scope.aggregates.clone() })
    }

    fn group(&mut self, is_bars: bool) -> Checked<Operator> {
        let interval = self.keys.need("interval")?;
        let interval_ns = interval.read(period_ns)?;
        let has_size = self.scope.find("size").is_some();
        if is_bars {
            self.price("of")?;
        }
        self.scope.columns.clear();
        (self.scope.aggregating, self.scope.is_after) = (Aggregating::Merging, true);
        let mut grouping = Grouping::Interval(interval_ns);
        if is_bars {
            self.own_columns(&[
                ("open", "first(_)"),
                ("high", "max(_)"),
                ("low", "min(_)"),
                ("close", "last(_)"),
            ])?;
            if has_size {
                // Rows without a price must not weigh.
                let vwap = "sum(_ * size) / sum(if(present(_), size))";
                self.own_columns(&[("volume", "sum(size)"), ("vwap", vwap)])?;
            }
            self.own_columns(&[("trades", "count()")])?;
        } else if self
            .keys
            .or("by", false, |it| it.one_of(&[("time", false), ("time_of_day", true)]))?
        {
            interval.require(
                (1_000_000_000..=DAY_NS).contains(&interval_ns),
                "by time of day, it is from 1s to 1d",
            )?;
            let to = self.take(1)?;
            self.scope.define_from(to, &[("time_of_day", Sort::TimeOfDay)]);
            grouping = Grouping::TimeOfDay { interval_ns, to };
        }
        self.columns()?;
        Ok(Operator::Group { grouping, aggregates: self.scope.aggregates.clone() })
    }

    fn arima(&mut self) -> Checked<Operator> {
        let of = self.value(self.keys.need("of")?, Sort::Number)?;
        let order = self.keys.need("order")?.read(order)?;
        let refit = self.keys.or("refit", Extent::Time(DAY_NS / 48), |it| it.read(extent))?;
        let history = self
            .keys
            .or("history", 100_000, |it| it.count(order.least_points() as u64, 10_000_000))?;
        let level = self.keys.or("level", 0.95, |it| {
            it.number(f64::MIN_POSITIVE..1.0, "give a share above 0 and below 1")
        })?;
        let terms = |name, count| (1..=count).map(move |nth| format!("{name}{nth}"));
        let terms: Vec<String> = terms("ar", order.p).chain(terms("ma", order.q)).collect();
        let mut columns: Vec<_> = terms.iter().map(|name| (name.as_str(), Sort::Number)).collect();
        columns.extend(["sigma2", "forecast", "std_error"].map(|name| (name, Sort::Number)));
        columns.extend([
            ("converged", Sort::Condition),
            ("points", Sort::Count),
            ("log_likelihood", Sort::Number),
        ]);
        columns.push((if order.d == 0 { "mean" } else { "_mean" }, Sort::Number));
        let to = self.take(columns.len())?;
        self.scope.define_from(to, &columns);
        self.scope.is_after = true;
        let reach = format!("{:e} * std_error", normal_reach(level));
        self.own_columns(&[
            ("lower", &format!("forecast - {reach}")),
            ("upper", &format!("forecast + {reach}")),
        ])?;
        self.columns()?;
        Ok(Operator::Arima(Forecast { of, order, history, refit, to }))
    }
}

fn require_column_name(place: &Entry, name: &str) -> Checked<()> {
    place.require(
        is_name(name) && !name.starts_with('_'),
        "a column's name is a letter, then letters, digits and _",
    )?;
    place.require(
        !["ts", "symbol", "and", "or", "not"].contains(&name),
        format!("the name {name} is taken"),
    )
}
