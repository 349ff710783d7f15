//! The labels along a chart's sides.
//!
//! A plot's width is not known here. So it gets a row of labels for each of a few widths, and the
//! style sheet shows the row that fits.

use super::axis::{Scale, Tick};
use maud::{Markup, html};

pub const UPRIGHT_ROOM: usize = 6;
/// The least width of each row's plot in pixels, as in the style sheet, and the most labels for it.
const ROWS: [(f64, usize); 4] = [(190.0, 5), (280.0, 7), (440.0, 9), (800.0, 14)];
/// Of a digit, in the widest of the usual fonts. Other letters are measured against it.
const DIGIT_PX: f64 = 7.7;
const GAP_PX: f64 = 8.0;
const LINE_PX: f64 = 16.0;
/// The room for a label beyond each end of the plot.
const LEFT_PX: f64 = 30.0;
const RIGHT_PX: f64 = 8.0;

pub fn upright(scale: &Scale) -> Markup {
    html! { div.y-labels { @for (share, label) in scale.ticks(UPRIGHT_ROOM) {
        span style=(format!("top:{:.1}%", 100.0 * (1.0 - share))) { (label) }
    } } }
}

pub fn across(scale: &Scale) -> Markup {
    html! { div.x-labels { @for (width_px, room) in ROWS {
        @if scale.is_of_names() { (names(scale, width_px)) } @else { (values(scale, width_px, room)) }
    } } }
}

/// As many as stay apart. Long ones may leave room only for the outermost two, or for one.
fn values(scale: &Scale, width_px: f64, room: usize) -> Markup {
    let all = scale.ticks(room);
    let outermost = Vec::from_iter(all.first().into_iter().chain(all.last()).cloned());
    let outermost = scale.labels_stand_alone().then_some(outermost);
    let fewer = (2..=room).rev().map(|room| scale.ticks(room)).filter(|ticks| ticks.len() > 1);
    let ticks = fewer.chain(outermost).find(|ticks| stay_apart(ticks, width_px));
    let ticks = ticks.unwrap_or_else(|| all.into_iter().take(1).collect());
    html! { div.ruled { @for tick in &ticks { (label(tick, anchor(tick, width_px))) } } }
}

/// All of them, turned on end if need be. Only those that would still collide are left out.
fn names(scale: &Scale, width_px: f64) -> Markup {
    let ticks = scale.ticks(usize::MAX);
    if stay_apart(&ticks, width_px) {
        return html! { div { @for tick in &ticks { (label(tick, anchor(tick, width_px))) } } };
    }
    let apart_px = ticks.windows(2).map(|pair| (pair[1].0 - pair[0].0) * width_px);
    let step = (LINE_PX / apart_px.fold(LINE_PX, f64::min)).ceil() as usize;
    html! { div.turned { @for tick in ticks.iter().step_by(step) { (label(tick, 0.5)) } } }
}

fn label((share, text): &Tick, anchor: f64) -> Markup {
    let class = [(0.0, "first"), (1.0, "last")].into_iter().find(|it| it.0 == anchor);
    html! { span class=[class.map(|it| it.1)] style=(format!("left:{:.1}%", 100.0 * share)) { (text) } }
}

fn text_px(text: &str) -> f64 {
    let digits = |letter| match letter {
        ' ' | '.' | ',' | ':' | '-' | 'i' | 'l' | 't' => 0.62,
        'M' | 'W' | 'm' | 'w' | '%' => 1.56,
        'A'..='Z' => 1.25,
        ..='\u{2ff}' => 1.0,
        _ => 2.0,
    };
    DIGIT_PX * text.chars().map(digits).sum::<f64>()
}

/// How much of a label lies left of its tick: half, unless it would then stick out of the chart.
fn anchor((share, text): &Tick, width_px: f64) -> f64 {
    let sticks_out = |share: f64, margin_px| text_px(text) / 2.0 > share * width_px + margin_px;
    match (sticks_out(*share, LEFT_PX), sticks_out(1.0 - share, RIGHT_PX)) {
        (true, _) => 0.0,
        (_, true) => 1.0,
        _ => 0.5,
    }
}

fn stay_apart(ticks: &[Tick], width_px: f64) -> bool {
    let mut free_from_px = -LEFT_PX;
    ticks.iter().all(|tick @ (share, text)| {
        let left_px = share * width_px - anchor(tick, width_px) * text_px(text);
        let right_px = left_px + text_px(text);
        let is_clear = left_px >= free_from_px && right_px <= width_px + RIGHT_PX;
        free_from_px = right_px + GAP_PX;
        is_clear
    })
}
