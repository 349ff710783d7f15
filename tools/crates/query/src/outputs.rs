//! A query's outputs: their columns, their charts, and the cells of their rows.

use super::written::{Checked, Entry, Keys, there_are};
use super::{Node, Sort};
use std::fmt::Write;
use tickgate_core::query::{Register, Row};
use tickgate_core::record::present;
use tickgate_core::symbol::Name;
use tickgate_data::output::{self, Cell, Type};

const MAX_CHARTS: usize = 8;

#[derive(Clone)]
pub struct Output {
    pub name: String,
    /// Its input's index.
    pub node: usize,
    pub(super) columns: Vec<(String, Field)>,
    /// Where a row's values come from.
    pub(super) registers: Vec<Register>,
    pub(super) charts: Vec<Plot>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Time,
    Symbol,
    /// Its place among a row's values.
    Value(usize, Sort),
}

/// One chart for each symbol. Its members are places among the output's columns.
#[derive(Clone, Default)]
pub(super) struct Plot {
    /// Without it, the rows' time.
    pub x: Option<usize>,
    pub lines: Vec<usize>,
    pub points: Vec<usize>,
    pub bars: Vec<usize>,
    /// A value for the next row, and the ends of its interval.
    pub forecast: Option<[usize; 3]>,
    /// That of the values. One that starts with `%` shows shares as percentages.
    pub unit: Option<String>,
}

impl Plot {
    /// All but the forecast.
    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.lines.iter().chain(&self.points).chain(&self.bars).copied()
    }
}

impl Output {
    pub(super) fn new(keys: &Keys, index: usize, node: &Node) -> Checked<Self> {
        let own = node.columns.iter().map(|column| column.name.as_str());
        let all: Vec<&str> = ["ts", "symbol"].into_iter().chain(own).collect();
        let mut names = if keys.get("columns").is_some() { Vec::new() } else { all.clone() };
        for item in keys.get("columns").iter().flat_map(Entry::items) {
            let name = item.text()?;
            let is_numbered = |it: &str, stem| {
                it.strip_prefix(stem).is_some_and(|rest: &str| rest.parse::<u32>().is_ok())
            };
            let found: Vec<_> = all
                .iter()
                .filter(|it| {
                    name.strip_suffix('#').map_or(**it == name, |stem| is_numbered(it, stem))
                })
                .collect();
            item.require(
                name.ends_with('#') || !found.is_empty(),
                format!("{name} is no column of {}: {}", node.name, there_are(&all)),
            )?;
            item.require(
                found.iter().all(|it| !names.contains(it)),
                format!("{name} is given twice"),
            )?;
            names.extend(found);
        }
        let mut output = Self {
            name: keys.entry.key.to_owned(),
            node: index,
            columns: Vec::new(),
            registers: Vec::new(),
            charts: Vec::new(),
        };
        for name in names {
            let field = match node.columns.iter().find(|column| column.name == name) {
                Some(column) => {
                    output.registers.push(column.value.register);
                    Field::Value(output.registers.len() - 1, column.value.sort)
                }
                None if name == "ts" => Field::Time,
                None => Field::Symbol,
            };
            output.columns.push((name.to_owned(), field));
        }
        let fits = !output.columns.is_empty() && output.registers.len() <= Row::MAX_VALUES;
        keys.entry.require(
            fits,
            format!(
                "list its columns: at least one, and at most {} besides ts and symbol",
                Row::MAX_VALUES
            ),
        )?;
        for chart in keys.get("charts").iter().flat_map(Entry::items) {
            chart.require(
                output.charts.len() < MAX_CHARTS,
                format!("there are at most {MAX_CHARTS}"),
            )?;
            let plot = output.plot(&chart.keys()?)?;
            output.charts.push(plot);
        }
        keys.finish().map(|()| output)
    }

    fn plot(&self, keys: &Keys) -> Checked<Plot> {
        let values =
            || self.columns.iter().enumerate().filter(|(_, it)| matches!(it.1, Field::Value(..)));
        let place = |entry: &Entry| {
            let unknown = || {
                format!(
                    "it is no column of values in this output: {}",
                    there_are(values().map(|(_, it)| &it.0))
                )
            };
            entry.read(|name| {
                values().find(|(_, it)| it.0 == name).map(|(place, _)| place).ok_or_else(unknown)
            })
        };
        let places =
            |key| keys.or(key, Vec::new(), |entry| entry.items().iter().map(place).collect());
        let x = keys.or("x", None, |entry| place(entry).map(Some))?;
        let forecast = keys.or("forecast", None, |entry| {
            entry.require(x.is_none(), "it is drawn against time, so leave out x")?;
            let three = Vec::try_into(places("forecast")?).map(Some);
            three.map_err(|_| entry.mistake("give its column, and its interval's lower and upper"))
        })?;
        let (lines, points, bars) = (places("lines")?, places("points")?, places("bars")?);
        let unit = keys.or("unit", None, |entry| entry.text().map(Some))?;
        let plot = Plot { x, lines, points, bars, forecast, unit };
        keys.finish()?;
        let series = plot.members().count();
        keys.entry.require(
            (1..=MAX_CHARTS).contains(&series),
            format!("give from 1 to {MAX_CHARTS} columns as lines, points or bars"),
        )?;
        Ok(plot)
    }

    pub fn columns(&self) -> Vec<output::Column<'_>> {
        let holds = |field| match field {
            Field::Time => Type::Time,
            Field::Symbol | Field::Value(_, Sort::TimeOfDay) => Type::Text,
            Field::Value(_, Sort::Count | Sort::Condition) => Type::Integer,
            Field::Value(_, Sort::Number) => Type::Number,
        };
        self.columns
            .iter()
            .map(|(name, field)| output::Column { name, holds: holds(*field) })
            .collect()
    }

    /// `scratch` is for the text of times of day.
    pub fn cells<'a>(
        &'a self,
        row: &'a Row,
        symbol: &'a Name,
        scratch: &'a mut String,
    ) -> impl Iterator<Item = Cell<'a>> {
        scratch.clear();
        for (_, field) in &self.columns {
            if let Field::Value(place, Sort::TimeOfDay) = *field {
                present(row.values[place])
                    .into_iter()
                    .for_each(|seconds| write_clock(seconds, scratch));
                scratch.push(' ');
            }
        }
        let mut clocks = scratch.split(' ');
        self.columns.iter().map(move |(_, field)| match *field {
            Field::Time => Cell::Time(row.time_ns),
            Field::Symbol => Cell::Text(symbol.as_str()),
            Field::Value(_, Sort::TimeOfDay) => Cell::Text(clocks.next().unwrap_or_default()),
            Field::Value(place, Sort::Number) => Cell::stored(row.values[place]),
            Field::Value(place, _) => {
                present(row.values[place]).map_or(Cell::Absent, |it| Cell::Integer(it as i64))
            }
        })
    }
}

/// As 09:30:00, with nine decimals if it has any.
fn write_clock(seconds: f64, text: &mut String) {
    let ns = (seconds * 1e9).round() as i64;
    let (whole, fraction) = (ns / 1_000_000_000, ns % 1_000_000_000);
    let _ = write!(text, "{:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
    if fraction > 0 {
        let _ = write!(text, ".{fraction:09}");
    }
}
