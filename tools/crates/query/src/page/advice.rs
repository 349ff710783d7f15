//! Why an output has no chart, and what to change.

use crate::{Node, Operator, Query};
use tickgate_core::query::{NodeStatus, Schedule};

/// For the rows of the node at `index`.
pub struct Advice<'q> {
    pub query: &'q Query,
    pub statuses: &'q [NodeStatus],
    pub index: usize,
}

impl Advice<'_> {
    /// From the output's node back to its source.
    fn chain(&self) -> impl Iterator<Item = (&Node, &NodeStatus)> {
        self.query.chain(self.index).map(|at| (&self.query.nodes[at], &self.statuses[at]))
    }

    /// More input, or other values for the settings that `nodes` use.
    fn change<'n>(&self, nodes: impl IntoIterator<Item = &'n Node>) -> String {
        let used: Vec<_> = nodes.into_iter().flat_map(|node| &node.settings).collect();
        let settings = self.query.settings.iter().filter(|(key, _)| used.contains(&key));
        let settings: Vec<_> = settings.map(|(key, now)| format!("{key} (now {now})")).collect();
        match settings.is_empty() {
            true => "Choose more dates, or other symbols.".to_owned(),
            false => format!("Choose more dates, or change the setting {}.", settings.join(" or ")),
        }
    }

    pub fn for_no_rows(&self) -> String {
        let dry = self.chain().filter(|(_, status)| status.rows_out == 0).last();
        let cause = match dry {
            Some((node, status)) if node.input.is_some() => {
                format!("None of {} rows got through {}.", status.rows_in, node.name)
            }
            _ => "No tick counts for this query.".to_owned(),
        };
        format!("{cause} {}", self.change(dry.map(|it| it.0)))
    }

    pub fn for_one_row(&self) -> String {
        let narrowing = self.chain().find(|(_, status)| status.rows_out < status.rows_in);
        match narrowing.map(|it| it.0) {
            Some(node)
                if node.schedule == Schedule::End
                    && !matches!(node.operator, Operator::Group { .. }) =>
            {
                "Its schedule is end: --schedule data gives a row for each of its input's."
                    .to_owned()
            }
            node => self.change(node),
        }
    }

    pub fn for_no_values(&self) -> String {
        let duration = |key| self.query.duration_setting(key).map(|it| it.ns);
        let is_model = self.chain().any(|it| matches!(it.0.operator, Operator::Arima(_)));
        match duration("interval").zip(duration("max_gap")) {
            Some((interval_ns, max_gap_ns)) if interval_ns > max_gap_ns => {
                "No return is within max_gap, which is shorter than interval: raise max_gap.".into()
            }
            _ => {
                let cause = if is_model { "The series is too short, or flat. " } else { "" };
                let shaping = self.chain().map(|it| it.0).filter(|it| {
                    !matches!(
                        it.operator,
                        Operator::Pass | Operator::Source { .. } | Operator::Arima(_)
                    )
                });
                format!("{cause}{}", self.change(shaping))
            }
        }
    }
}
