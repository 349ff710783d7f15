//! What the terminal was told while a page was being made.

use super::{Page, Tone, banner, fold};
use maud::{Markup, html};
use tickgate_config::notice::{Level, Notice};

/// More warnings and notes go on under a fold.
const OPEN_BANNERS: usize = 6;

impl Page {
    /// Puts the warnings and notes here, and not at the top.
    pub fn notices_here(&mut self) {
        self.notices_at = self.parts.len();
    }

    /// Leaves out those that the page says better itself.
    pub fn omit_notices(&mut self, is_omitted: impl Fn(&Notice) -> bool + 'static) {
        self.omits = Box::new(is_omitted);
    }

    /// Its parts, with warnings and notes as banners among them, and summaries folded away after them.
    pub fn parts_with(&self, notices: &[Notice]) -> Markup {
        let texts = |level| {
            let kept = notices.iter().filter(move |it| it.level == level && !(self.omits)(it));
            kept.map(|it| it.text.trim())
        };
        let warnings = texts(Level::Warning).map(|text| banner(Tone::Doubtful, "Warning", text));
        let notes = texts(Level::Note).map(|text| banner(Tone::Neutral, "Note", text));
        let banners = Vec::from_iter(warnings.chain(notes));
        let (open, rest) = banners.split_at(banners.len().min(OPEN_BANNERS));
        let summaries = Vec::from_iter(texts(Level::Summary).map(|text| html! { p { (text) } }));
        let (before, after) = self.parts.split_at(self.notices_at.min(self.parts.len()));
        html! {
            @for part in before.iter().chain(open) { (part) "\n" }
            @if !rest.is_empty() { (fold(format_args!("{} more warnings and notes", rest.len()), false, rest)) }
            @for part in after { (part) "\n" }
            @if !summaries.is_empty() { (fold("What was read and done", false, &summaries)) }
        }
    }
}
