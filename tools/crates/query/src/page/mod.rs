//! A query's page: what it ran on, each output's charts and first rows, and its nodes.

mod advice;
mod plots;
mod stamps;
mod traces;
mod warmup;

pub use plots::Plots;

use super::Query;
use advice::Advice;
use std::path::PathBuf;
use tickgate_core::query::{NodeStatus, Ticks};
use tickgate_report::page::{self, About, Page, Tone, Zone};

impl Query {
    /// `plots` are those of its outputs, and `span_ns` the times of the first tick and the last.
    pub fn page(
        &self,
        (market, span_ns): (&[PathBuf], Option<(i64, i64)>),
        plots: &[Plots],
        statuses: &[NodeStatus],
    ) -> Page {
        let mut page =
            Page::new(format!("Query {}", self.name)).in_zone(Zone(self.time_zone.clone()));
        for output in plots.iter().map(Plots::output) {
            if let Some(fault) = self.fault(output.node, statuses) {
                page.banner(Tone::Bad, format!("{} is incomplete:", output.name), fault);
            }
        }
        self.notes.iter().for_each(|note| page.banner(Tone::Neutral, "Note", note));
        let kinds = [
            (Ticks::RegularTrades, "regular trades"),
            (Ticks::AllTrades, "all trades"),
            (Ticks::Quotes, "quotes"),
        ];
        let taken = kinds.iter().filter(|it| self.sources().any(|(ticks, _)| ticks == it.0));
        let taken = taken.map(|it| it.1).collect::<Vec<_>>().join(" and ");
        let inputs = format!("{}: {taken}", page::files(market));
        let model = if self.title.is_empty() { &self.name } else { &self.title }.clone();
        let settings = self.settings.iter().map(|(key, value)| format!("{key}={value}"));
        let settings = Some(settings.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty());
        page.about(About { inputs, model, span_ns }, settings.map(|all| ("Settings", all)));
        for plots in plots {
            plots.add_to(&mut page, &Advice { query: self, statuses, index: plots.output().node });
        }
        page.folded("The query's nodes, and what each dropped", false, |page| {
            page.table(&Self::EXPLAINED, self.explain(statuses));
        });
        page
    }
}
