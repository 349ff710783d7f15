//! What the page says of the service itself, which does not change while it runs.

use crate::service::JournalOptions;
use maud::Markup;
use tickgate_config::notice::{Level, Notice};
use tickgate_config::words::counted;
use tickgate_report::page::{About, Page, files};

#[derive(Default)]
pub struct Origin {
    pub is_made_up: bool,
    pub(super) parts: Markup,
}

impl Origin {
    /// With the `notices` of its start. Later troubles have alerts, which end when they do.
    pub fn new(is_made_up: bool, about: About, notices: &[Notice]) -> Self {
        let mut page = Page::new("");
        page.section("This service");
        page.about(about, []);
        page.notices_here();
        page.omit_notices(|notice| notice.level == Level::Summary);
        Self { is_made_up, parts: page.parts_with(notices) }
    }
}

pub fn name_inputs(feeds: usize, options: &JournalOptions) -> String {
    let JournalOptions { journal, warmup, contracts, positions, .. } = options;
    match files(contracts.iter().chain(positions).chain(warmup).chain(journal)) {
        names if names.is_empty() => format!("{} and what clients send", counted(feeds, "feed")),
        names => format!("{}, what clients send, and {names}", counted(feeds, "feed")),
    }
}
