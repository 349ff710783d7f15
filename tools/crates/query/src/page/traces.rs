//! What one chart keeps of one symbol's rows, and how it is drawn.

use super::stamps::Stamps;
use super::warmup::{Filling, Warmup};
use crate::outputs::{Field, Plot};
use crate::{Output, Query, Sort};
use std::collections::VecDeque;
use tickgate_core::query::Row;
use tickgate_core::record::present;
use tickgate_report::page::{Axis, Chart, Thinned, Unit};

/// Series are thinned on a grid of integers.
const X_SCALE: f64 = 1e6;
/// Beside more, the interval of a single step would be too thin to see.
const ROWS_BEFORE_A_FORECAST: usize = 40;

/// What all of an output's charts share.
pub struct Canvas {
    pub output: Output,
    pub stamps: Stamps,
    /// For each of a row's values.
    warmups: Vec<Warmup>,
    max_gap_ns: i64,
}

#[derive(Default)]
pub struct Series {
    settled: Thinned,
    warming: Thinned,
    filling: Filling,
}

/// The latest rows' times, and the values of some of their columns.
#[derive(Default)]
pub struct Latest(VecDeque<(i64, Vec<f64>)>);

pub enum Traces {
    Whole(Vec<Series>),
    /// The values of the plot's members, and of its forecast.
    Forecast(Latest, Latest),
}

impl Latest {
    pub fn add(&mut self, time_ns: i64, values: impl Iterator<Item = f64>) {
        let oldest = (self.0.len() == ROWS_BEFORE_A_FORECAST).then(|| self.0.pop_front());
        let mut row = oldest.flatten().unwrap_or_default().1;
        row.clear();
        row.extend(values);
        self.0.push_back((time_ns, row));
    }
}

impl Canvas {
    pub fn new(query: &Query, output: Output) -> Self {
        let warmups = Warmup::of_registers(query, output.node);
        Self {
            stamps: Stamps::new(query, output.node),
            warmups: output.registers.iter().map(|it| warmups[usize::from(*it)]).collect(),
            max_gap_ns: query.max_gap_ns,
            output,
        }
    }

    /// Where the column at `place` is among a row's values.
    pub fn slot(&self, place: usize) -> usize {
        match self.output.columns[place].1 {
            Field::Value(slot, _) => slot,
            Field::Time | Field::Symbol => unreachable!("a chart has only columns of values"),
        }
    }

    fn name(&self, place: usize) -> &str {
        &self.output.columns[place].0
    }

    pub fn title(&self, plot: &Plot) -> String {
        let places = plot.members().chain(plot.forecast.map(|it| it[0]));
        places.map(|place| self.name(place)).collect::<Vec<_>>().join(", ")
    }

    pub fn blank(plot: &Plot) -> Traces {
        match plot.forecast {
            Some(_) => Traces::Forecast(Latest::default(), Latest::default()),
            None => Traces::Whole(plot.members().map(|_| Series::default()).collect()),
        }
    }

    pub fn add(&self, plot: &Plot, traces: &mut Traces, row: &Row) {
        let value = |place| row.values[self.slot(place)];
        match traces {
            Traces::Forecast(past, forecasts) => {
                past.add(row.time_ns, plot.members().map(value));
                forecasts.add(row.time_ns, plot.forecast.into_iter().flatten().map(value));
            }
            Traces::Whole(all) => {
                let x = match plot.x {
                    Some(place) => present(value(place)).map(|x| (x * X_SCALE) as i64),
                    None => Some(self.stamps.x(row.time_ns)),
                };
                for (place, Series { settled, warming, filling }) in plot.members().zip(all) {
                    let (needs, step_ns) = (self.warmups[self.slot(place)], self.stamps.step_ns);
                    let is_warming = filling.add(needs, row.time_ns, step_ns, self.max_gap_ns);
                    let series = if is_warming { warming } else { settled };
                    x.into_iter().for_each(|x| series.add(x, value(place)));
                }
            }
        }
    }

    /// None if it would have no value. A forecast follows `lead_in`, if there is one.
    pub fn chart(&self, plot: &Plot, traces: &Traces, lead_in: Option<&Latest>) -> Option<Chart> {
        let (x, scale) = match plot.x.map(|place| &self.output.columns[place]) {
            None => (self.stamps.axis(), 1.0),
            Some((_, Field::Value(_, Sort::TimeOfDay))) => {
                let hours = Axis::linear(format!("hour of the day, {}", self.stamps.zone));
                (hours.read_as(time_of_day), X_SCALE * 3600.0)
            }
            Some((name, _)) => (Axis::linear(name), X_SCALE),
        };
        let mut chart = Chart::new(self.title(plot), x, self.y(plot));
        let is_alone = plot.members().count() == 1 && plot.forecast.is_none();
        let draw = |chart: Chart, (nth, place): (usize, usize), points: Vec<(f64, f64)>| {
            let label = if is_alone { "" } else { self.name(place) };
            match nth.checked_sub(plot.lines.len()) {
                None => chart.line(label, points),
                Some(nth) if nth < plot.points.len() => chart.points(label, points),
                Some(_) => chart.bars(label, points),
            }
        };
        match traces {
            Traces::Whole(all) => {
                let mut has_values = false;
                for (member, series) in plot.members().enumerate().zip(all) {
                    let [settled, warming] = [&series.settled, &series.warming].map(|it| {
                        Vec::from_iter(it.points().into_iter().map(|(x, y)| (x / scale, y)))
                    });
                    has_values |= !(settled.is_empty() && warming.is_empty());
                    chart = draw(chart, member, settled).warming(warming);
                }
                has_values.then_some(chart)
            }
            Traces::Forecast(past, forecasts) => {
                let past = &lead_in.unwrap_or(past).0;
                for member @ (nth, _) in plot.members().enumerate() {
                    let points = past.iter().map(|it| (self.stamps.x(it.0) as f64, it.1[nth]));
                    chart = draw(chart, member, points.filter(|it| it.1.is_finite()).collect());
                }
                self.with_forecasts(chart, plot.forecast?, forecasts)
            }
        }
    }

    /// Each stands at the row that it foretells, and the last a step after its own.
    fn with_forecasts(&self, chart: Chart, places: [usize; 3], rows: &Latest) -> Option<Chart> {
        let later = rows.0.iter().skip(1).map(|it| self.stamps.x(it.0));
        let xs = later.chain([self.stamps.next_x(rows.0.back()?.0)]).map(|x| x as f64);
        let known: Vec<_> = xs.zip(&rows.0).filter(|(_, it)| it.1[0].is_finite()).collect();
        let forecasts = known.iter().map(|(x, it)| (*x, it.1[0]));
        let intervals = known.iter().map(|(x, it)| (*x, it.1[1], it.1[2]));
        let [name, lower, upper] = places.map(|place| self.name(place));
        let interval = format!("{lower} to {upper}");
        match known.len() {
            0 => None,
            1 => Some(chart.ranges(interval, intervals).points(name, forecasts)),
            _ => Some(chart.line(name, forecasts).band(interval, intervals)),
        }
    }

    fn y(&self, plot: &Plot) -> Axis {
        let label = plot.unit.clone().unwrap_or_else(|| self.title(plot));
        let unit = match label.starts_with('%') {
            true => Unit::Percent,
            false if plot.bars.is_empty() => Unit::Plain,
            false => Unit::Count,
        };
        let y = Axis::linear(label).unit(unit);
        if plot.bars.is_empty() { y } else { y.with_zero() }
    }
}

fn time_of_day(hours: f64) -> String {
    let seconds = (hours * 3600.0).round() as i64;
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
