//! The top of a run's page. It is green only if the results are right, and are mostly good prices.

use super::gaps::NeverPriced;
use crate::analysis::contract::readable;
use crate::analysis::findings::{Mismatch, Subject};
use crate::analysis::report::{OTHER_INPUTS, Report, Verdict};
use crate::page::{Page, Tone, ZONE};
use indicatif::HumanCount;
use tickgate_core::record::Status;

impl Report {
    pub(super) fn show_verdict(&self, never_priced: &NeverPriced, page: &mut Page) {
        let (tone, word, text) = match self.verdict {
            Verdict::Verified => {
                (Tone::Good, "Verified", "The results agree with the run's inputs.")
            }
            Verdict::Consistent => (
                Tone::Neutral,
                "Consistent",
                "The results agree with themselves. Give the run's inputs to verify them.",
            ),
            Verdict::Failed => return self.show_mismatches(page),
        };
        let (tone, headline) = match self.shortfall(never_priced) {
            Some(shortfall) => (Tone::Doubtful, format!("{word}, but {shortfall}")),
            None => (tone, word.to_owned()),
        };
        let text = if self.results == 0 { "There is nothing to check." } else { text };
        let unseen = match never_priced.may_be_more && !self.had_inputs() {
            true => " Without its book, a contract that has no result at all may go unseen.",
            false => "",
        };
        page.banner(tone, headline, format_args!("{text}{unseen}{}", self.caveats()));
    }

    fn results_that(&self, is_counted: impl Fn(Status) -> bool) -> u64 {
        let counted = Status::ALL.iter().filter(|status| is_counted(**status));
        counted.filter_map(|status| self.statuses.get(status.name())).sum()
    }

    /// The gravest thing that the checks do not mind.
    fn shortfall(&self, never_priced: &NeverPriced) -> Option<String> {
        let with = |status| self.results_that(|it| it == status);
        Some(match self.results {
            0 => "there are no results".to_owned(),
            all if with(Status::Expired) == all => "every option had expired".to_owned(),
            _ if self.results_that(Status::is_priced) == 0 => "nothing was priced".to_owned(),
            _ if let Some(summary) = never_priced.summary() => summary,
            all if with(Status::Ok) < all.div_ceil(2) => {
                let mut others =
                    self.statuses_by_count().into_iter().filter(|it| it.0 != Status::Ok.name());
                let (status, count) = others.next()?;
                format!("{} of {} results are {status}", HumanCount(count), HumanCount(all))
            }
            _ if self.stopped_early => "the run is not whole".to_owned(),
            _ => return None,
        })
    }

    /// Sentences, each after a space.
    fn caveats(&self) -> String {
        let mut text = String::new();
        if self.results_that(|status| status != Status::Ok) > 0 {
            text += &format!(" Statuses: {}.", self.statuses_line());
        }
        text + if self.stopped_early { " The run was stopped early." } else { "" }
    }

    fn show_mismatches(&self, page: &mut Page) {
        let mut text = format!("Mismatches: {}", HumanCount(self.mismatches));
        text += match self.first_mismatches.len() as u64 == self.mismatches {
            true => ".",
            false => ", of which the first are listed.",
        };
        if self.had_inputs() {
            text = format!("{text} {OTHER_INPUTS}");
        }
        text += &self.caveats();
        page.banner(Tone::Bad, "Failed", text);
        let rows =
            self.first_mismatches.iter().map(|Mismatch { seq, field, got, wanted, result }| {
                let [symbol, contract, time] =
                    result.as_ref().map_or_else(Default::default, Subject::cells);
                let [got, wanted] = [got, wanted].map(|value| readable(field, value));
                [symbol, contract, time, seq.to_string(), field.to_string(), got, wanted]
            });
        page.table(&["symbol", "contract", ZONE, "seq", "field", "got", "wanted"], rows);
    }
}
