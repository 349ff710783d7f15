//! A table of gains and losses, each coloured by its size.

use super::Page;
use maud::html;

/// Blue and orange stay apart for the colour-blind.
const GAIN: &str = "0,114,178";
const LOSS: &str = "213,94,0";
/// The strongest tint that text can be read on, in either scheme.
const MAX_OPACITY: f64 = 0.6;

pub struct HeatMap {
    /// What the rows and the columns are.
    pub corner: String,
    pub columns: Vec<String>,
    /// Each with its name, and a value for each column.
    pub rows: Vec<(String, Vec<f64>)>,
    pub show: fn(f64) -> String,
}

impl Page {
    pub fn heat_map(&mut self, map: &HeatMap) {
        let values = map.rows.iter().flat_map(|(_, values)| values).filter(|it| it.is_finite());
        let largest = values.fold(f64::MIN_POSITIVE, |largest, it| it.abs().max(largest));
        let tint = |value: f64| {
            let (colour, opacity) =
                (if value < 0.0 { LOSS } else { GAIN }, MAX_OPACITY * value.abs() / largest);
            value.is_finite().then(|| format!("background:rgba({colour},{opacity:.3})"))
        };
        self.parts.push(html! { div.table { table.heat {
            tr { th { (map.corner) } @for name in &map.columns { th.number { (name) } } }
            @for (name, values) in &map.rows {
                tr { th { (name) } @for value in values {
                    td.number style=[tint(*value)] { ((map.show)(*value)) }
                } }
            }
        } } });
    }
}
