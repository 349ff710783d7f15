//! A chart's values, in columns over its plot. The style sheet shows the one that is pointed at or tapped.

use super::axis::Scale;
use super::chart::{Mark, Point, Series};
use maud::{Markup, html};
use std::fmt::Write;

/// Up to this many places have a column each.
const MAX_PLACES: usize = 160;
/// More share this many, and each gives the least and the greatest of what is drawn in it.
const SHARED_COLUMNS: f64 = 64.0;

pub fn draw(all: &[Series], x: &Scale, y: &Scale) -> Markup {
    let (places, share) = (places(all), |place: f64| x.share(place).clamp(0.0, 1.0));
    let column = |place: f64| (share(place) * SHARED_COLUMNS).floor();
    let are_together =
        |a: &f64, b: &f64| places.len() > MAX_PLACES && column(*a) == column(*b) && x.joins(*a, *b);
    let spans = Vec::from_iter(places.chunk_by(are_together).map(|it| [it[0], it[it.len() - 1]]));
    let borders = spans.windows(2).map(|pair| share(pair[0][1]).midpoint(share(pair[1][0])));
    let borders = Vec::from_iter([0.0].into_iter().chain(borders).chain([1.0]));
    html! { div.values { @for (span, sides) in spans.iter().zip(borders.windows(2)) {
        // A tap gives the focus, where there is no pointer to hover.
        b.rightward[sides[0] + sides[1] > 1.0] tabindex="-1" style=(format!("flex:{:.0}", 1e4 * (sides[1] - sides[0]))) {
            span { (text(all, *span, x, y)) }
        }
    } } }
}

/// Those with a value to read off, in order.
fn places(all: &[Series]) -> Vec<f64> {
    let are_all_curves = all.iter().all(|it| it.mark == Mark::Curve || it.points.is_empty());
    let read = all.iter().filter(|it| it.mark != Mark::Curve || are_all_curves);
    let mut places = Vec::from_iter(read.flat_map(|it| &it.points).map(|it| it.x));
    places.sort_by(f64::total_cmp);
    places.dedup();
    places
}

fn text(all: &[Series], [first, last]: [f64; 2], x: &Scale, y: &Scale) -> String {
    let mut text = x.heading(first, last);
    for Series { name, points, .. } in all {
        let within = &points
            [points.partition_point(|it| it.x < first)..points.partition_point(|it| it.x <= last)];
        let name = if name.is_empty() { &y.label } else { name };
        for (is_warming, doubt) in [(false, ""), (true, ", warming")] {
            let Some([least, greatest]) = extremes(within, is_warming) else { continue };
            let colon = if name.is_empty() && !is_warming { "" } else { ": " };
            let _ = write!(text, "\n{name}{doubt}{colon}{}", y.show(least, greatest));
        }
    }
    text
}

fn extremes(points: &[Point], is_warming: bool) -> Option<[f64; 2]> {
    let values = || points.iter().filter(|it| it.is_warming == is_warming).flat_map(|it| it.ends);
    Some([values().reduce(f64::min)?, values().reduce(f64::max)?])
}
