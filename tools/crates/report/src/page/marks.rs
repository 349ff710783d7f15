//! A chart's marks, as paths in an SVG of no fixed shape. The style sheet gives strokes their widths.

use super::axis::Scale;
use super::chart::{Mark, Point, Series};
use super::labels::UPRIGHT_ROOM;
use maud::{Markup, html};

/// Finer than the pixels of any page, so that whole numbers will do.
const WIDTH: f64 = 4000.0;
const HEIGHT: f64 = 1000.0;
/// How far a mark is followed beyond the plot, in heights, before it is cut off.
const OVERSHOOT: f64 = 8.0;
/// So few points are marked boldly, even on a line.
const FEW_POINTS: usize = 24;
const FEW_RANGES: usize = 48;
/// Of the distance between two places.
const BARS_SHARE: f64 = 0.8;

pub fn classes(series: &Series) -> String {
    let kind = match series.mark {
        Mark::Line | Mark::Curve => "line",
        Mark::Points => "points",
        Mark::Ranges => "ranges",
        Mark::Band => "band",
        Mark::Bars => "bars",
    };
    format!("c{} {kind}", series.colour)
}

pub fn bar_places(all: &[Series]) -> Vec<f64> {
    let bars = all.iter().filter(|series| series.mark == Mark::Bars);
    bars.flat_map(|series| &series.points).map(|point| point.x).collect()
}

pub fn draw(all: &[Series], x: &Scale, y: &Scale) -> Markup {
    let grid = y.ticks(UPRIGHT_ROOM).into_iter();
    let grid: String = grid.map(|(share, _)| format!("M0 {:.0}H{WIDTH}", down(share))).collect();
    let bars_among =
        |some: &[Series]| some.iter().filter(|it| it.mark == Mark::Bars).count() as f64;
    let bar_width = WIDTH * BARS_SHARE * x.bar_spacing() / bars_among(all).max(1.0);
    html! { svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) preserveAspectRatio="none" aria-hidden="true" {
        path.rules d=(grid) {}
        @for (nth, series) in all.iter().enumerate() {
            @let bar_left = (bars_among(&all[..nth]) - bars_among(all) / 2.0) * bar_width;
            @for is_warming in [true, false] {
                (Pen { series, is_warming, x, y }.draw(bar_left, bar_width))
            }
        }
    } }
}

fn down(share: f64) -> f64 {
    HEIGHT * (1.0 - share)
}

/// Draws those of a series' points that are warming, or the others.
struct Pen<'a> {
    series: &'a Series,
    is_warming: bool,
    x: &'a Scale<'a>,
    y: &'a Scale<'a>,
}

impl Pen<'_> {
    fn draw(&self, bar_left: f64, bar_width: f64) -> Markup {
        let Series { mark, colour, points, .. } = self.series;
        let is_few = points.len() <= if *mark == Mark::Ranges { FEW_RANGES } else { FEW_POINTS };
        let own = || points.iter().filter(|it| it.is_warming == self.is_warming);
        let runs = || {
            let joined =
                |a: &Point, b: &Point| a.is_warming == b.is_warming && self.x.joins(a.x, b.x);
            points.chunk_by(joined).filter(|run| run[0].is_warming == self.is_warming)
        };
        // A stroke of next to no length is a round dot, however the plot is stretched.
        let dots = || String::from_iter(own().map(|it| format!("M{}h.1", self.corner(it, 0))));
        let path: String = match mark {
            Mark::Line | Mark::Curve => {
                runs().map(|it| format!("M{}h.1", self.side(it.iter(), 0))).collect()
            }
            Mark::Points => dots(),
            Mark::Ranges => own()
                .map(|it| format!("M{} {}v.1", self.corner(it, 0), self.corner(it, 1)))
                .collect(),
            Mark::Band => runs()
                .map(|it| {
                    format!("M{} {}Z", self.side(it.iter(), 0), self.side(it.iter().rev(), 1))
                })
                .collect(),
            Mark::Bars => own().map(|it| self.bar(it, bar_left, bar_width)).collect(),
        };
        html! { @if !path.is_empty() {
            path.(classes(self.series)).few[is_few].warming[self.is_warming] d=(path) {}
            @if *mark == Mark::Line && is_few {
                path.(format!("c{colour}")).points.few.warming[self.is_warming] d=(dots()) {}
            }
        } }
    }

    fn side<'p>(&self, points: impl Iterator<Item = &'p Point>, end: usize) -> String {
        Vec::from_iter(points.map(|point| self.corner(point, end))).join(" ")
    }

    fn corner(&self, point: &Point, end: usize) -> String {
        format!("{:.0} {:.0}", self.across(point), self.height(point.ends[end]))
    }

    fn bar(&self, point: &Point, left: f64, width: f64) -> String {
        let (left, base, top) =
            (self.across(point) + left, down(self.y.base()), self.height(point.ends[0]));
        format!("M{left:.0} {base:.0}V{top:.0}h{width:.0}V{base:.0}Z")
    }

    fn across(&self, point: &Point) -> f64 {
        WIDTH * self.x.share(point.x).clamp(0.0, 1.0)
    }

    /// A line runs off the plot. A sound mark that stands alone stays at its edge, lest it vanish.
    fn height(&self, value: f64) -> f64 {
        let runs_off = self.is_warming || matches!(self.series.mark, Mark::Line | Mark::Curve);
        let beyond = if runs_off { OVERSHOOT } else { 0.0 };
        down(self.y.share(value).clamp(-beyond, 1.0 + beyond))
    }
}
