//! A comparison in words and tables, for the terminal and the page alike.

use super::comparison::{Change, Comparison, Largest, Side};
use super::contract::readable;
use super::report::rate;
use crate::page::{Unit, ZONE};
use indicatif::HumanCount;
use std::fmt::{self, Display};
use tickgate_config::Failed;

pub struct Table {
    pub title: &'static str,
    pub header: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

impl Comparison {
    /// An error unless the results are the same, as `cmp` has it.
    pub fn outcome(&self) -> Result<(), Failed> {
        match self.same {
            true => Ok(()),
            false => Err(Failed(format!("{} and {} differ", self.a.file, self.b.file))),
        }
    }

    pub(super) fn verdict(&self) -> (&'static str, String) {
        let paired = HumanCount(self.a.results.min(self.b.results));
        if self.same {
            return ("Same results", format!("All {paired} have the same bits."));
        }
        let mut text = format!("{} of {paired} differ.", HumanCount(self.differences.differing));
        if let others @ 1.. = self.differences.other_requests {
            text += &format!(" {} of them answer different requests.", HumanCount(others));
        }
        if let more @ 1.. = self.a.results.abs_diff(self.b.results) {
            let longer = if self.a.results > self.b.results { "A" } else { "B" };
            text += &format!(" {longer} has {} more.", HumanCount(more));
        }
        ("Different results", text)
    }

    /// Those that have rows.
    pub(super) fn tables(&self) -> Vec<Table> {
        fn rows<Of>(changes: &[Change<Of>], of: fn(&Of) -> Vec<String>) -> Vec<Vec<String>> {
            changes
                .iter()
                .map(|it| [of(&it.of), vec![it.a.clone(), it.b.clone()]].concat())
                .collect()
        }
        let (found, count) = (&self.differences, |count| HumanCount(count).to_string());
        let largest = |(field, it): (&&str, &Largest)| {
            let numbers = [it.a, it.b].map(|number| format!("{number:?}"));
            let place = [field.to_string(), Unit::Plain.show(it.difference), it.seq.to_string()];
            place.into_iter().chain([it.symbol.clone()]).chain(numbers).collect()
        };
        let table = |title, header, rows| Table { title, header, rows };
        let runs = facts(&self.a).into_iter().zip(facts(&self.b));
        let mut tables = vec![
            table("Runs", &["", "A", "B"], runs.map(|(a, b)| vec![a.0, a.1, b.1]).collect()),
            table(
                "Settings that differ",
                &["setting", "A", "B"],
                rows(&self.settings, |of| vec![of.name.clone()]),
            ),
            table(
                "Fields that differ",
                &["field", "results"],
                found.fields.iter().map(|it| vec![it.0.to_string(), count(*it.1)]).collect(),
            ),
            table(
                "Largest differences",
                &["field", "by", "seq", "symbol", "A", "B"],
                found.largest.iter().map(largest).collect(),
            ),
            table(
                "Status changes",
                &["results", "A", "B"],
                rows(&found.status_changes, |of| vec![HumanCount(of.results).to_string()]),
            ),
            table(
                "First differences",
                &["seq", "symbol", "contract", ZONE, "field", "A", "B"],
                Vec::from_iter(found.first_differences.iter().map(|Change { of, a, b }| {
                    let place = [of.seq.to_string()]
                        .into_iter()
                        .chain(of.result.cells())
                        .chain([of.field.to_owned()]);
                    place.chain([a, b].map(|it| readable(of.field, it))).collect()
                })),
            ),
        ];
        tables.retain(|table| !table.rows.is_empty());
        tables
    }
}

fn facts(side: &Side) -> Vec<(String, String)> {
    let ending = if side.stopped_early { ", stopped early" } else { "" };
    let facts = [
        ("file", side.file.clone()),
        ("digest", side.digest.clone()),
        ("results", format!("{}{ending}", HumanCount(side.results))),
        ("results a second", side.throughput.map(rate).unwrap_or_default()),
    ];
    let latencies = side.latency_ns.unwrap_or_default().landmarks().map(|(name, shown)| {
        (format!("latency, {name}"), side.latency_ns.map(|_| shown).unwrap_or_default())
    });
    facts.into_iter().map(|(name, fact)| (name.to_owned(), fact)).chain(latencies).collect()
}

impl Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (headline, text) = self.verdict();
        writeln!(f, "{headline}. {text}")?;
        for Table { title, header, mut rows } in self.tables() {
            writeln!(f, "\n{title}")?;
            rows.insert(0, header.iter().map(|name| name.to_string()).collect());
            let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
            for row in &rows {
                let cells = row.iter().enumerate();
                let cells = cells.map(|(at, cell)| format!("  {cell:0$}", width(at).unwrap_or(0)));
                writeln!(f, "{}", cells.collect::<String>().trim_end())?;
            }
        }
        Ok(())
    }
}
