//! Where values lie along a chart's side, and how they are labelled.

use super::Zone;
use super::clock::Clock;
use super::dates::{FURTHEST_DAY, date_at, day_number, from_to, round_dates};
use super::units::Unit;
use std::fmt::Display;
use std::ops::Range;

/// Past this, a range's width could overflow.
const LARGEST: f64 = 1e300;

/// Where a label lies, as a share of its axis, and what it says.
pub(super) type Tick = (f64, String);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Linear,
    Log,
    Clock,
    Dates,
    Names,
}

pub struct Axis {
    kind: Kind,
    label: String,
    unit: Unit,
    has_zero: bool,
    ends: Option<[f64; 2]>,
    ticks: Option<Vec<(f64, String)>>,
    reading: Option<fn(f64) -> String>,
    /// Of a clock.
    zone: Option<Zone>,
}

impl Axis {
    /// The `label` names what its values are in.
    pub fn linear(label: impl Display) -> Self {
        let label = label.to_string();
        Self {
            kind: Kind::Linear,
            label,
            unit: Unit::Plain,
            has_zero: false,
            ends: None,
            ticks: None,
            reading: None,
            zone: None,
        }
    }

    /// It leaves out values of zero or less.
    pub fn log(label: impl Display) -> Self {
        Self { kind: Kind::Log, ..Self::linear(label) }
    }

    /// Nanoseconds since 1970, shown as New York time with the nights cut out.
    pub fn clock() -> Self {
        Self::clock_in(Zone::default())
    }

    pub fn clock_in(zone: Zone) -> Self {
        Self { kind: Kind::Clock, zone: Some(zone), ..Self::linear("") }
    }

    /// Whole days, each at its [`day_number`]. No time zone can move one.
    pub fn dates() -> Self {
        Self { kind: Kind::Dates, ..Self::linear("") }
    }

    /// The values 0, 1, 2 and so on stand for `names`.
    pub fn names(label: impl Display, names: impl IntoIterator<Item = impl Display>) -> Self {
        Self { kind: Kind::Names, ..Self::linear(label) }.ticks((0..).map(f64::from).zip(names))
    }

    pub fn unit(self, unit: Unit) -> Self {
        Self { unit, ..self }
    }

    /// Makes a linear axis reach zero.
    pub fn with_zero(self) -> Self {
        Self { has_zero: true, ..self }
    }

    /// Fits it to these two values alone. Lines run off beyond them, and other marks stay at the edge.
    pub fn between(self, least: f64, greatest: f64) -> Self {
        Self {
            ends: Some([least, greatest]).filter(|it| it.iter().all(|end| self.shows(*end))),
            ..self
        }
    }

    /// Labels these values, in place of round ones.
    pub fn ticks(self, ticks: impl IntoIterator<Item = (f64, impl Display)>) -> Self {
        let ticks = ticks.into_iter().map(|(value, label)| (value, label.to_string()));
        Self { ticks: Some(ticks.collect()), ..self }
    }

    /// Spells the values that are read off it, where they are not what its ticks say.
    pub fn read_as(self, reading: fn(f64) -> String) -> Self {
        Self { reading: Some(reading), ..self }
    }

    pub(super) fn shows(&self, value: f64) -> bool {
        match self.kind {
            Kind::Linear | Kind::Names => value.abs() < LARGEST,
            Kind::Log => 0.0 < value && value < LARGEST,
            Kind::Clock => value.abs() <= i64::MAX as f64,
            Kind::Dates => value.abs() < FURTHEST_DAY,
        }
    }

    /// Fits the axis to `values`, of which there is at least one.
    pub(super) fn fit(&self, mut values: Vec<f64>) -> Scale<'_> {
        values = self.ends.map_or(values, Vec::from);
        values.extend((self.has_zero && self.shows(0.0)).then_some(0.0));
        values.sort_by(f64::total_cmp);
        let (least, greatest) = (values[0], values[values.len() - 1]);
        let clock = self.zone.clone().map(|zone| Clock::new(&values, zone));
        let (label, range) = match (&clock, self.kind) {
            (Some(clock), _) if least == greatest => (clock.label(), -1.0..1.0),
            (Some(clock), _) => (clock.label(), 0.0..clock.length().max(1.0)),
            (_, Kind::Dates) => {
                (from_to(date_at(least), date_at(greatest)), cells(least, greatest))
            }
            (_, Kind::Names) => (self.label.clone(), cells(least, greatest)),
            (_, Kind::Log) => (self.label.clone(), padded(least.log10(), greatest.log10())),
            _ => {
                let Range { start, end } = padded(least, greatest);
                (self.label.clone(), if least >= 0.0 { start.max(0.0) } else { start }..end)
            }
        };
        Scale { axis: self, label, clock, range, bar_spacing: 0.0 }
    }
}

/// Half a step more on each side of whole numbers.
fn cells(least: f64, greatest: f64) -> Range<f64> {
    (least.round() - 0.5).next_down()..(greatest.round() + 0.5).next_up()
}

fn padded(least: f64, greatest: f64) -> Range<f64> {
    let size = least.abs().max(greatest.abs());
    let margin = match greatest - least {
        _ if size < 1.0 / LARGEST => 1.0,
        width if width > 1e-9 * size => 0.04 * width,
        _ => 0.1 * size,
    };
    least - margin..greatest + margin
}

/// Multiples of one, two or five times a power of ten.
fn round_ticks(range: Range<f64>, room: usize, unit: Unit) -> Vec<(f64, String)> {
    let spacing = (range.end - range.start) / room as f64;
    let power = 10f64.powf(spacing.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|it| it * power >= spacing).unwrap_or(10.0) * power;
    // 1994.5 is plainer than 1.9945k.
    let is_fine = 100.0 * step < range.start.abs().min(range.end.abs());
    let unit = if unit == Unit::Count && is_fine { Unit::Plain } else { unit };
    let values = (0..=room).map(|tick| ((range.start / step).ceil() + tick as f64) * step);
    values.map(|value| (value, unit.to_digits(value, 12))).collect()
}

fn log_ticks(range: Range<f64>, room: usize, unit: Unit) -> Vec<(f64, String)> {
    let decades = range.end - range.start;
    if decades < 1.0 {
        return round_ticks(10f64.powf(range.start)..10f64.powf(range.end), room, unit);
    }
    let factors: &[f64] = if 2.5 * decades <= room as f64 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    (range.start.floor() as i32..=range.end as i32)
        .step_by((decades / room as f64).ceil() as usize)
        .flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)))
        .map(|value| (value, unit.show(value)))
        .collect()
}

/// An axis fitted to its values. It turns them into places, which are spread evenly.
pub(super) struct Scale<'a> {
    axis: &'a Axis,
    pub label: String,
    clock: Option<Clock>,
    /// Of places, as is the least distance between bars.
    range: Range<f64>,
    bar_spacing: f64,
}

impl Scale<'_> {
    fn place(&self, value: f64) -> f64 {
        match &self.clock {
            Some(clock) => clock.place(value),
            None if self.axis.kind == Kind::Log => value.log10(),
            None => value,
        }
    }

    fn width(&self) -> f64 {
        self.range.end - self.range.start
    }

    /// From 0 at one end of the axis to 1 at the other.
    pub fn share(&self, value: f64) -> f64 {
        (self.place(value) - self.range.start) / self.width()
    }

    /// Widens the axis, so that the outermost bars at these `values` are whole.
    pub fn make_room_for_bars(&mut self, values: &[f64]) {
        let mut places = Vec::from_iter(values.iter().map(|value| self.place(*value)));
        places.sort_by(f64::total_cmp);
        let gaps = places.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 0.0);
        self.bar_spacing = gaps.reduce(f64::min).unwrap_or(self.width() / 4.0);
        if matches!(self.axis.kind, Kind::Dates | Kind::Names) {
            self.bar_spacing = self.bar_spacing.min(1.0);
        }
        if let Some((first, last)) = places.first().zip(places.last()) {
            let half = self.bar_spacing / 2.0;
            self.range = self.range.start.min(first - half)..self.range.end.max(last + half);
        }
    }

    /// As a share of the axis.
    pub fn bar_spacing(&self) -> f64 {
        self.bar_spacing / self.width()
    }

    /// The share from which bars rise.
    pub fn base(&self) -> f64 {
        if self.axis.kind == Kind::Linear { self.share(0.0).clamp(0.0, 1.0) } else { 0.0 }
    }

    /// Whether no night is cut out between two values.
    pub fn joins(&self, a: f64, b: f64) -> bool {
        self.clock.as_ref().is_none_or(|clock| clock.stretch_of(a) == clock.stretch_of(b))
    }

    /// Whether a label can be left out without changing how the next is read.
    pub fn labels_stand_alone(&self) -> bool {
        !self.clock.as_ref().is_some_and(Clock::has_several_dates)
    }

    pub fn is_of_names(&self) -> bool {
        self.axis.kind == Kind::Names
    }

    /// In order, and at most about as many as there is `room` for.
    pub fn ticks(&self, room: usize) -> Vec<Tick> {
        let (Axis { kind, unit, ticks: given, .. }, range) = (self.axis, self.range.clone());
        let labelled = match (given, &self.clock, kind) {
            (Some(given), ..) => given.clone(),
            (_, Some(clock), _) => clock.ticks(room),
            (.., Kind::Dates) => {
                let dates = round_dates(date_at(range.start + 0.5), date_at(range.end - 0.5), room);
                dates.into_iter().map(|(date, label)| (day_number(date) as f64, label)).collect()
            }
            (.., Kind::Log) => log_ticks(range, room, *unit),
            _ => round_ticks(range, room, *unit),
        };
        let ticks = labelled.into_iter().map(|(value, label)| (self.share(value), label));
        let mut ticks = Vec::from_iter(ticks.filter(|(share, _)| (0.0..=1.0).contains(share)));
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let step = if given.is_some() { ticks.len().div_ceil(room.saturating_mul(2)) } else { 1 };
        ticks.into_iter().step_by(step.max(1)).collect()
    }

    /// The values from `first` to `last`, as they are read off.
    pub fn show(&self, first: f64, last: f64) -> String {
        if let Some(clock) = &self.clock {
            return clock.show(first, last);
        }
        let Axis { kind, unit, ticks, reading, .. } = self.axis;
        let [first, last] = [first, last].map(|value| {
            match (reading, ticks.iter().flatten().find(|tick| tick.0 == value)) {
                (Some(reading), _) => reading(value),
                (_, Some((_, name))) => name.clone(),
                _ if *kind == Kind::Dates => date_at(value).strftime("%a %F").to_string(),
                _ => unit.in_full(value),
            }
        });
        from_to(first, last)
    }

    /// The same, after the axis's label if it has one of its own.
    pub fn heading(&self, first: f64, last: f64) -> String {
        match self.axis.label.as_str() {
            "" => self.show(first, last),
            label => format!("{label}: {}", self.show(first, last)),
        }
    }
}
