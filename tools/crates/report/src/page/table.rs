//! Tables. One that is too wide scrolls sideways, and its key column stays in view.

use super::Page;
use jiff::civil::Date;
use maud::{Markup, html};
use std::fmt::Display;

/// In characters. A column of longer cells may wrap them.
const SHORT_CELL: usize = 19;

impl Page {
    /// The first column is the key. One whose cells all start as numbers do is set flush right.
    pub fn table(
        &mut self,
        header: &[&str],
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Display>>,
    ) {
        self.table_by(0, header, rows);
    }

    /// With another column for its key.
    pub fn table_by(
        &mut self,
        key: usize,
        header: &[&str],
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Display>>,
    ) {
        let rows = rows.into_iter().map(|row| row.into_iter().map(|it| cell(&it.to_string())));
        self.keyed_table(key, header, rows.map(Vec::from_iter).collect());
    }

    /// For cells that hold more than text, such as links.
    pub fn table_of_markup(
        &mut self,
        header: &[&str],
        rows: impl IntoIterator<Item = impl IntoIterator<Item = Markup>>,
    ) {
        self.keyed_table(0, header, rows.into_iter().map(Vec::from_iter).collect());
    }

    fn keyed_table(&mut self, key: usize, header: &[&str], rows: Vec<Vec<Markup>>) {
        let classes = Vec::from_iter((0..header.len()).map(|column| {
            let cells = || rows.iter().filter_map(move |row| row.get(column)).map(|it| &*it.0);
            let is_long = cells().any(|cell| text_length(cell) > SHORT_CELL);
            match (column == key, is_long) {
                (true, true) => Some("key long"),
                (true, false) => Some("key"),
                // Times line up at their left, since their fractions differ in length.
                _ if cells().all(is_number) && cells().any(|cell| cell.contains(':')) => None,
                _ if cells().all(is_number) => Some("number"),
                (false, true) => Some("long"),
                (false, false) => None,
            }
        }));
        self.parts.push(html! {
            div.table { table.keyed {
                tr { @for (name, class) in header.iter().zip(&classes) { th class=[class] { (name) } } }
                @for row in &rows {
                    tr { @for (cell, class) in row.iter().zip(&classes) { td class=[class] { (cell) } } }
                }
            } }
        });
    }
}

/// A line may break at a hyphen, but not at one of a date that ends a phrase.
fn cell(text: &str) -> Markup {
    match text.rsplit_once(' ').filter(|(_, last)| last.parse::<Date>().is_ok()) {
        Some((phrase, date)) => html! { (phrase) " " span.whole { (date) } },
        None => html! { (text) },
    }
}

/// Without the tags.
fn text_length(html: &str) -> usize {
    html.split('<').map(|part| part.split_once('>').map_or(part, |it| it.1).chars().count()).sum()
}

/// With its unit, if it has one. A phrase that starts with a number is none.
fn is_number(cell: &str) -> bool {
    let starts_so =
        cell.trim_start_matches(['-', '+']).chars().next().is_none_or(|it| it.is_ascii_digit());
    starts_so && cell.split(' ').count() <= 3
}
