//! Lines, points, ranges, bands and bars on two axes.
//!
//! Only the marks are SVG, which stretches to any width. All text is HTML, and so keeps its size.

use super::axis::{Axis, Scale};
use super::{Course, labels, marks, readout};
use maud::{Markup, html};
use std::fmt::Display;

/// The style sheet has a class for each.
const COLOURS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Line,
    Curve,
    Points,
    Ranges,
    Band,
    Bars,
}

/// A single value has both ends alike.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub x: f64,
    pub ends: [f64; 2],
    pub is_warming: bool,
}

pub(super) struct Series {
    pub name: String,
    pub mark: Mark,
    pub colour: usize,
    /// In order of `x`.
    pub points: Vec<Point>,
}

/// Each series takes the next colour, and one with a name appears in the legend. Points that an
/// axis cannot show, such as NaN, are left out.
pub struct Chart {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

impl Chart {
    pub fn new(title: impl Display, x: Axis, y: Axis) -> Self {
        Self { title: title.to_string(), x, y, series: Vec::new() }
    }

    pub fn line(self, name: impl Display, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.start(Mark::Line, name).with_values(points, false)
    }

    /// A line, with its warming points.
    pub fn course(self, name: impl Display, course: &Course) -> Self {
        self.line(name, course.good.points()).warming(course.warming.points())
    }

    /// A line through a formula's values. It is read off only where another series has a point.
    pub fn curve(self, name: impl Display, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.start(Mark::Curve, name).with_values(points, false)
    }

    pub fn points(self, name: impl Display, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.start(Mark::Points, name).with_values(points, false)
    }

    /// The bars of several series stand side by side.
    pub fn bars(self, name: impl Display, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { y: self.y.with_zero(), ..self }.start(Mark::Bars, name).with_values(points, false)
    }

    /// Upright strokes, each given as its place and its two ends.
    pub fn ranges(
        self,
        name: impl Display,
        ranges: impl IntoIterator<Item = (f64, f64, f64)>,
    ) -> Self {
        self.start(Mark::Ranges, name).with(ranges, false)
    }

    /// A shaded interval around the series before it, in that one's colour.
    pub fn band(
        self,
        name: impl Display,
        ranges: impl IntoIterator<Item = (f64, f64, f64)>,
    ) -> Self {
        self.start(Mark::Band, name).with(ranges, false)
    }

    /// More points of the latest series, which are not yet to be trusted. They are drawn faintly,
    /// and set the scale only if the chart has no others.
    pub fn warming(self, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with_values(points, true)
    }

    fn start(mut self, mark: Mark, name: impl Display) -> Self {
        let step = usize::from(mark != Mark::Band);
        let colour = self.series.last().map_or(0, |last| (last.colour + step) % COLOURS);
        self.series.push(Series { name: name.to_string(), mark, colour, points: Vec::new() });
        self
    }

    fn with_values(self, points: impl IntoIterator<Item = (f64, f64)>, is_warming: bool) -> Self {
        self.with(points.into_iter().map(|(x, y)| (x, y, y)), is_warming)
    }

    fn with(mut self, ranges: impl IntoIterator<Item = (f64, f64, f64)>, is_warming: bool) -> Self {
        let points = &mut self.series.last_mut().expect("points belong to a series").points;
        let shown = (ranges.into_iter())
            .filter(|&(x, from, to)| self.x.shows(x) && self.y.shows(from) && self.y.shows(to));
        points.extend(shown.map(|(x, from, to)| Point { x, ends: [from, to], is_warming }));
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        self
    }

    pub(super) fn draw(&self) -> Markup {
        html! { figure {
            figcaption { (self.title) }
            @if let Some((x, y)) = &self.scales() {
                div.chart {
                    p.y-unit { (y.label) }
                    (labels::upright(y))
                    div.plot { (marks::draw(&self.series, x, y)) (readout::draw(&self.series, x, y)) }
                    (labels::across(x))
                    p.x-unit { (x.label) }
                }
                (self.legend())
            } @else {
                p.empty { "Nothing to show." }
            }
        } }
    }

    fn all_points(&self) -> impl Iterator<Item = &Point> {
        self.series.iter().flat_map(|series| &series.points)
    }

    /// None without a point.
    fn scales(&self) -> Option<(Scale<'_>, Scale<'_>)> {
        self.all_points().next()?;
        let are_all_warming = self.all_points().all(|it| it.is_warming);
        let scaled = self.all_points().filter(|it| it.is_warming == are_all_warming);
        let mut x = self.x.fit(self.all_points().map(|it| it.x).collect());
        x.make_room_for_bars(&marks::bar_places(&self.series));
        Some((x, self.y.fit(scaled.flat_map(|it| it.ends).collect())))
    }

    fn legend(&self) -> Markup {
        let named = self.series.iter().filter(|it| !it.name.is_empty() && !it.points.is_empty());
        html! { div.legend {
            @for series in named { span { b class=(marks::classes(series)) {} (series.name) } }
            @if self.all_points().any(|it| it.is_warming) {
                span { b.warming {} "warming: not yet reliable" }
            }
        } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart() -> Chart {
        Chart::new("", Axis::linear("strike"), Axis::linear("dollars"))
    }

    #[test]
    fn warming_points_set_the_scale_only_for_want_of_others() {
        let top_label = |chart: Chart| chart.scales().unwrap().1.ticks(5).pop().unwrap().1;
        let wild = [(0.0, 100.0), (1.0, 900.0)];
        assert_eq!(top_label(chart().line("", [(2.0, 1.0), (3.0, 5.0)]).warming(wild)), "5");
        assert_eq!(top_label(chart().line("", []).warming(wild)), "800");
    }

    #[test]
    fn each_place_gives_its_values() {
        let chart = chart().line("", [(2.0, 1.25)]).warming([(1.0, 900.0)]);
        let chart = chart.band("95%", [(2.0, 1.0, 1.5)]).curve("fit", [(1.5, 7.0), (2.0, 8.0)]);
        let html = chart.draw().into_string();
        assert!(html.contains(">strike: 1\ndollars, warming: 900<"), "{html}");
        assert!(html.contains(">strike: 2\ndollars: 1.25\n95%: 1 to 1.5\nfit: 8<"), "{html}");
        assert!(!html.contains("fit: 7"));
    }

    #[test]
    fn a_crowded_place_gives_its_extremes() {
        let points = (0..6400).map(|x| (f64::from(x), if x == 3 { 77.0 } else { 1.0 }));
        let html = chart().line("", points).draw().into_string();
        assert!(html.contains("\ndollars: 1 to 77<") && html.contains("\ndollars: 1<"), "{html}");
    }

    #[test]
    fn any_numbers_can_be_drawn() {
        let odd = [0.0, -1.0, 5e-324, 1.0, 1.0 + f64::EPSILON, 9e299, -9e18, f64::MAX, f64::NAN];
        let (linear, log) = (|| Axis::linear(""), || Axis::log(""));
        let (narrow, names) = (|| linear().between(1.0, f64::NAN), || Axis::names("", ["a"]));
        let axes: [&dyn Fn() -> Axis; 6] =
            [&linear, &log, &Axis::clock, &Axis::dates, &narrow, &names];
        for axis in axes {
            for (a, b) in odd.iter().flat_map(|&a| odd.map(|b| (a, b))) {
                let points = [(a, a), (b, b)];
                let chart = Chart::new("", axis(), axis()).line("", points).bars("", points);
                let html = chart.ranges("", [(a, a, b)]).band("", [(b, a, b)]).draw().into_string();
                assert!(html.len() < 20_000 && !html.contains("NaN"), "{a} and {b}: {html}");
            }
        }
    }
}
