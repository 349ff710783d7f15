//! Which heading serves as which column.

use super::{Column, Table};
use crate::input::column;
use anyhow::Result;
use std::cell::Cell;

/// The most headings of either kind that the line lists, and the most characters of each.
const LISTED: usize = 40;
const SHOWN_CHARS: usize = 40;

impl Table<'_> {
    /// Records that `column` serves as `name`, as [`Self::find`] does. Of several names it keeps
    /// the one that its heading spells, or else the first.
    pub fn serve(&self, column: Column, name: &str) {
        let serves_as = &mut self.serves_as.borrow_mut()[column.0];
        if serves_as.is_none() || column::spells(self.names()[column.0].as_bytes(), name) {
            *serves_as = Some(name.to_owned());
        }
    }

    /// Each column that is read, with the name that it serves as.
    pub fn served(&self) -> Vec<(Column, String)> {
        let names = self.serves_as.borrow();
        (0..).zip(&*names).filter_map(|(at, name)| Some((Column(at), name.clone()?))).collect()
    }

    /// The file's columns that serve as nothing so far.
    pub(in crate::input) fn ignored(&self) -> impl Iterator<Item = Column> {
        (0..self.given_columns()).filter(|at| self.serves_as.borrow()[*at].is_none()).map(Column)
    }

    /// The names of the constants in `--columns` that serve as nothing so far.
    pub fn ignored_constants(&self) -> impl Iterator<Item = &str> {
        let constants = self.names().iter().enumerate().skip(self.given_columns());
        constants
            .filter(|(at, _)| self.serves_as.borrow()[*at].is_none())
            .map(|(_, it)| it.as_str())
    }

    /// Those of them in whose first `rows` a cell passes `test`.
    pub(in crate::input) fn ignored_with(
        &self,
        rows: usize,
        test: fn(&str) -> bool,
    ) -> Vec<Column> {
        let found = Vec::from_iter(self.ignored().map(|column| (column, Cell::new(false))));
        let seen = Cell::new(0);
        if !found.is_empty() {
            self.previews_rows(|cells| {
                found
                    .iter()
                    .for_each(|(column, it)| it.set(it.get() || cells.passes(column.0, test)));
                seen.set(seen.get() + 1);
                seen.get() == rows
            });
        }
        found.into_iter().filter_map(|(column, it)| it.get().then_some(column)).collect()
    }

    /// Ends the search for columns, and says what it found. The first row does so otherwise.
    pub fn begin(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_begun, true) {
            return Ok(());
        }
        let (served, given) = (self.served(), self.given_columns());
        let last_read = served.iter().map(|(column, _)| column.0).rfind(|index| *index < given);
        self.needed_cells = last_read.map_or(given, |index| index + 1);
        self.choose_rules(&served)?;
        if !self.is_fed() && !served.is_empty() {
            self.options.say(self.headings());
        }
        Ok(())
    }

    /// One line, in the terms of `--columns`.
    pub(in crate::input) fn headings(&self) -> String {
        let (served, given) = (self.served(), self.given_columns());
        let read = served.iter().map(|(column, name)| {
            let origin = match column.0.checked_sub(given) {
                Some(constant) => format!(":={}", quoted(&self.header.constants[constant])),
                None => format!("={}", quoted(&self.names()[column.0])),
            };
            let factor = self.factor(*column).map(|factor| format!(" times {factor}"));
            format!("{}{origin}{}", name.escape_debug(), factor.unwrap_or_default())
        });
        let ignored = listed(self.ignored().map(|column| quoted(&self.names()[column.0])));
        let and = if ignored.is_empty() { "" } else { "; ignoring " };
        format!("{}: reading {}{and}{ignored}", self.name, listed(read))
    }
}

fn quoted(text: &str) -> String {
    let text = text.trim();
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

fn listed(mut items: impl Iterator<Item = String>) -> String {
    let list = Vec::from_iter(items.by_ref().take(LISTED)).join(", ");
    match items.count() {
        0 => list,
        more => format!("{list} and {more} more"),
    }
}
