//! One HTML page with its styles and charts inside it. It needs no network and no script.
//!
//! Every text given here is shown as text, whatever it holds.

mod about;
mod axis;
mod busiest;
mod chart;
mod clock;
mod dates;
mod file;
mod heat;
mod labels;
mod marks;
mod notices;
mod readout;
mod series;
mod table;
mod units;
mod zone;

pub use about::{About, files, model};
pub use axis::Axis;
pub use busiest::Busiest;
pub use chart::Chart;
pub(crate) use clock::NIGHT_S;
pub use dates::day_number;
pub use file::PageFile;
pub use heat::HeatMap;
pub use series::{Course, Rate, Thinned};
pub use units::Unit;
pub use zone::{ZONE, Zone, time, time_as};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::fmt::Display;
use tickgate_config::notice::Notice;

/// The colour of a banner.
#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Neutral,
    Doubtful,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Neutral => "neutral",
            Self::Doubtful => "doubtful",
            Self::Bad => "bad",
        }
    }
}

/// Parts appear in the order in which they are added.
pub struct Page {
    title: String,
    zone: Zone,
    parts: Vec<Markup>,
    /// How many parts come before the warnings.
    notices_at: usize,
    omits: Box<dyn Fn(&Notice) -> bool>,
}

impl Page {
    pub fn new(title: impl Display) -> Self {
        Self {
            title: title.to_string(),
            zone: Zone::default(),
            parts: Vec::new(),
            notices_at: 0,
            omits: Box::new(|_| false),
        }
    }

    /// The zone of the span that [`Self::about`] gives.
    pub fn in_zone(self, zone: Zone) -> Self {
        Self { zone, ..self }
    }

    pub fn section(&mut self, heading: impl Display) {
        self.parts.push(html! { h2 { (heading.to_string()) } });
    }

    pub fn subsection(&mut self, heading: impl Display) {
        self.parts.push(html! { h3 { (heading.to_string()) } });
    }

    pub fn paragraph(&mut self, text: impl Display) {
        self.parts.push(html! { p { (text.to_string()) } });
    }

    /// The page's conclusion.
    pub fn banner(&mut self, tone: Tone, headline: impl Display, text: impl Display) {
        self.parts.push(banner(tone, headline, text));
    }

    /// A row of key figures, each as its label and its value.
    pub fn figures(&mut self, figures: impl IntoIterator<Item = (impl Display, impl Display)>) {
        self.parts.push(html! { dl.figures { (definitions(figures)) } });
    }

    /// Labels and their values, one under another.
    pub fn facts(&mut self, facts: impl IntoIterator<Item = (impl Display, impl Display)>) {
        self.parts.push(html! { dl.facts { (definitions(facts)) } });
    }

    /// Charts side by side, as far as there is room. They fill each row.
    pub fn charts(&mut self, charts: impl IntoIterator<Item = Chart>) {
        self.parts.push(html! { div.charts { @for chart in charts { (chart.draw()) } } });
    }

    /// Any number of small charts, all of one size.
    pub fn grid(&mut self, charts: impl IntoIterator<Item = Chart>) {
        self.parts.push(html! { div.grid { @for chart in charts { (chart.draw()) } } });
    }

    /// The parts that `fill` adds, which the reader can fold away under `summary`.
    pub fn folded(&mut self, summary: impl Display, is_open: bool, fill: impl FnOnce(&mut Self)) {
        let first = self.parts.len();
        fill(self);
        let parts = self.parts.split_off(first);
        self.parts.push(fold(summary, is_open, &parts));
    }

    /// Adds markup that has no method of its own here.
    pub fn markup(&mut self, part: Markup) {
        self.parts.push(part);
    }

    /// Adds the parts of a page that this program has written.
    pub fn include(&mut self, html: &str) {
        let body = html.split_once("</h1>").and_then(|it| it.1.rsplit_once("<footer>"));
        self.parts.extend(body.map(|(parts, _)| PreEscaped(parts.to_owned())));
    }

    /// Its parts alone, for a frame of the caller's own.
    pub fn parts(&self) -> Markup {
        self.parts_with(&[])
    }

    /// The whole page, with more in its head. Whoever serves it sends a Content-Security-Policy.
    pub fn html_with(&self, head: Markup) -> String {
        self.html(head, &[])
    }

    fn html(&self, head: Markup, notices: &[Notice]) -> String {
        document(&self.title, head, html! { h1 { (self.title) } (self.parts_with(notices)) })
    }
}

/// What every page has around its `body`. Its `head` comes after the shared styles.
pub fn document(title: &str, head: Markup, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
                (head)
            }
            body { (body) footer { "tickgate " (env!("CARGO_PKG_VERSION")) } }
        }
    };
    page.into_string()
}

fn banner(tone: Tone, headline: impl Display, text: impl Display) -> Markup {
    html! { p.banner.(tone.class()) { strong { (headline.to_string()) } " " (text.to_string()) } }
}

fn fold(summary: impl Display, is_open: bool, parts: &[Markup]) -> Markup {
    html! { details open[is_open] { summary { (summary.to_string()) } @for part in parts { (part) } } }
}

fn definitions(pairs: impl IntoIterator<Item = (impl Display, impl Display)>) -> Markup {
    html! { @for (label, value) in pairs {
        div { dt { (label.to_string()) } dd { (value.to_string()) } }
    } }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tickgate_config::notice::Level;

    #[test]
    fn every_text_stays_text() {
        let text = "</svg></title><i x=\"&";
        let mut page = Page::new(text);
        page.section(text);
        page.subsection(text);
        page.paragraph(text);
        page.banner(Tone::Bad, text, text);
        page.figures([(text, text)]);
        page.facts([(text, text)]);
        page.table(&[text], [[text]]);
        let chart = Chart::new(text, Axis::names(text, [text]), Axis::linear(text));
        page.charts([chart.bars(text, [(0.0, 1.0)]).line(text, [(0.0, 2.0)])]);
        let chart = Chart::new(text, Axis::linear(""), Axis::linear(""));
        page.folded(text, false, |page| page.grid([chart.ranges(text, [(0.0, 1.0, 2.0)])]));
        let notices =
            [Level::Warning, Level::Summary].map(|level| Notice { level, text: text.into() });
        let html = page.html(html! {}, &notices);
        assert!(!html.contains("<i ") && html.matches("</svg>").count() == 2);
        assert_eq!(html.matches("&lt;/svg&gt;&lt;/title&gt;&lt;i x=&quot;&amp;").count(), 32);
    }
}
