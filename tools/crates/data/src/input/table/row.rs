//! One row's cells, as typed values or located errors.

use super::typed::Number;
use super::{Column, Rows, Table, cells::NOT_PLAIN};
use crate::input::bad_row::{BadRow, Cause, Place};
use crate::input::column;
use crate::output::Cell;
use std::fmt::Display;
use tickgate_core::record::{Right, Style};
use tickgate_core::symbol::Name;

const RIGHTS: [(&[&str], Right); 2] =
    [(&["call", "c", "calls", "ce"], Right::Call), (&["put", "p", "puts", "pe"], Right::Put)];
const STYLES: [(&[&str], Option<Style>); 3] = [
    (&["european", "e", "eu"], Some(Style::European)),
    (&["american", "a", "am"], Some(Style::American)),
    (&["bermudan", "b"], None),
];

/// The row that a [`Table`] stands on.
#[derive(Clone, Copy)]
pub struct Row<'t>(pub(super) &'t Table<'t>);

impl<'t> Row<'t> {
    /// Reads a cell that must hold something.
    #[inline]
    pub fn parse<T>(
        self,
        column: Column,
        parse: impl FnOnce(&'t str) -> Result<T, Cause>,
    ) -> Result<T, BadRow> {
        let value = match trimmed(self.text(column)?, str::trim) {
            "" => Err("is empty, and needs a value".into()),
            text => parse(text),
        };
        value.map_err(|cause| self.bad_cell(column, cause))
    }

    /// `column`, if the table has it and this row fills it.
    #[inline]
    pub fn filled(self, column: Option<Column>) -> Option<Column> {
        column.filter(|column| self.0.cells.is_filled(column.0))
    }

    /// A cell's text, which may be empty.
    #[inline]
    pub fn text(self, column: Column) -> Result<&'t str, BadRow> {
        self.text_of(self.0.cells.get(column.0), column)
    }

    /// As [`Self::text`], before `--scale`, `--time-format` or other rows have any say.
    #[inline]
    pub fn written(self, column: Column) -> Result<&'t str, BadRow> {
        self.text_of(self.0.written_cells().get(column.0), column)
    }

    #[inline]
    fn text_of(self, cell: &'t [u8], column: Column) -> Result<&'t str, BadRow> {
        let text = str::from_utf8(cell);
        let text = text.map_err(|_| self.not_text(column))?;
        let text = trimmed(text, |text| text.trim_matches([' ', '\u{a0}']));
        Ok(if self.0.is_csv() { unescape(text) } else { text })
    }

    /// Its line, or in Parquet its number, from 1.
    #[inline]
    pub fn line(self) -> u64 {
        self.0.row_line
    }

    /// Whether a cell that should hold a number has no digit, as `--` and `N/A` have not.
    pub fn is_gap(self, column: Column) -> bool {
        let cells = &self.0.cells;
        cells.number(column.0).is_none() && !cells.get(column.0).iter().any(u8::is_ascii_digit)
    }

    /// Whether a cell holds one value that has a text. A list, for one, does not.
    #[inline]
    pub fn is_plain(self, column: Column) -> bool {
        !self.0.cells.get(column.0).starts_with(NOT_PLAIN)
    }

    /// A cell's text, or the items of a list as in `["a", "b"]`. See [`Table::read_lists`].
    pub fn list(self, column: Column) -> Result<&'t str, BadRow> {
        match self.0.cells.get(column.0).strip_prefix(NOT_PLAIN) {
            // Any other nested value has no text, and is no list of codes either.
            Some([]) => Ok("?"),
            Some(items) => str::from_utf8(items).map_err(|_| self.not_text(column)),
            None => self.text(column),
        }
    }

    pub fn table(self) -> &'t Table<'t> {
        self.0
    }

    #[cold]
    fn not_text(self, column: Column) -> BadRow {
        if self.is_plain(column) {
            return self.bad_cell(column, "is not UTF-8: save the file as CSV UTF-8");
        }
        let name = &self.0.names()[column.0];
        self.bad(format_args!(
            "column {name:?} is nested, binary or out of range, and needs a plain value"
        ))
    }

    /// A symbol or an id, which must not be empty.
    #[inline]
    pub fn name(self, column: Column) -> Result<Name, BadRow> {
        let text = self.text(column)?;
        if let (Some(b'!'..=b'~'), Ok(name)) = (text.as_bytes().first(), Name::new(text)) {
            return Ok(name);
        }
        self.parse(column, |_| {
            Name::new(text).map_err(|cause| format!("cannot be kept: {cause}").into())
        })
    }

    /// A name, unless the column is missing or the cell is empty.
    #[inline]
    pub fn optional_name(self, column: Option<Column>) -> Result<Option<Name>, BadRow> {
        self.filled(column).map(|column| self.name(column)).transpose()
    }

    /// Any number, NaN and the infinities included.
    #[inline]
    pub fn number(self, column: Column) -> Result<f64, BadRow> {
        let cells = &self.0.cells;
        match cells.number(column.0) {
            Some(number) => Ok(number.value()),
            None => self.number_as_text(column),
        }
    }

    fn number_as_text(self, column: Column) -> Result<f64, BadRow> {
        let plain = self.0.plain_number(self.0.cells.get(column.0));
        plain.map_or_else(|| self.parse(column, |text| self.number_in(text)), Ok)
    }

    /// A cell of numbers as an output repeats it: as it is written, unless that would read as
    /// another number, as `1.234,5` and `5%` would.
    #[inline]
    pub fn repeated_number(self, column: Column) -> Result<Cell<'t>, BadRow> {
        match self.0.cells.number(column.0) {
            Some(Number::Finite(value)) => Ok(Cell::Number(value)),
            _ => self.repeated_text_of_number(column),
        }
    }

    fn repeated_text_of_number(self, column: Column) -> Result<Cell<'t>, BadRow> {
        let text = self.repeated_text(column)?;
        let is_plain = self.0.has_decimal_points()
            && self.0.cells.get(column.0) == text.as_bytes()
            && is_decimal(text);
        if !is_plain
            && let Some(number) = self.optional_number(Some(column))?
            && text.parse() != Ok(number)
        {
            return Ok(Cell::Number(number));
        }
        Ok(Cell::Verbatim(text))
    }

    /// As [`Self::written`], but empty for a value that has no text.
    #[inline]
    pub fn repeated_text(self, column: Column) -> Result<&'t str, BadRow> {
        if self.is_plain(column) { self.written(column) } else { Ok("") }
    }

    /// A number, unless the column is missing or the cell is empty.
    #[inline]
    pub fn optional_number(self, column: Option<Column>) -> Result<Option<f64>, BadRow> {
        self.filled(column).map(|column| self.number(column)).transpose()
    }

    /// Reads part of a cell as this table writes its numbers.
    #[inline]
    pub fn number_in(self, text: &str) -> Result<f64, Cause> {
        self.0.number_in(text)
    }

    pub fn flag(self, column: Column) -> Result<bool, BadRow> {
        let words = [
            (&["1", "true", "t", "yes", "y", "1.0"][..], true),
            (&["0", "false", "f", "no", "n", "0.0"], false),
        ];
        self.choice(column, &words, "is neither 1 nor 0")
    }

    pub fn right(self, column: Column) -> Result<Right, BadRow> {
        self.choice(column, &RIGHTS, "is neither call nor put")
    }

    /// The style, if the row gives one. A Bermudan option needs its exercises per year.
    pub fn style(
        self,
        style: Option<Column>,
        per_year: Option<Column>,
    ) -> Result<Option<Style>, BadRow> {
        let Some(style) = self.filled(style) else { return Ok(None) };
        if let Some(style) = self.choice(style, &STYLES, "is not european, american or bermudan")? {
            return Ok(Some(style));
        }
        let missing = || {
            self.bad_cell(
                style,
                format_args!("needs a value for {}", column::EXERCISES_PER_YEAR[0]),
            )
        };
        let per_year = self.filled(per_year).ok_or_else(missing)?;
        let count = self.number(per_year)?;
        if count.fract() != 0.0 || !(1.0..=f64::from(u16::MAX)).contains(&count) {
            return Err(self.bad_cell(per_year, "is not a whole number from 1 to 65535"));
        }
        Ok(Some(Style::Bermudan { exercises_per_year: count as u16 }))
    }

    /// The error for a cell. `cause` completes a sentence that starts with the cell's text.
    pub fn bad_cell(self, column: Column, cause: impl Display) -> BadRow {
        let (heading, cell) =
            (self.0.names()[column.0].trim(), self.0.written_cells().get(column.0));
        let cell = cell.strip_prefix(NOT_PLAIN).unwrap_or(cell);
        match self.0.factor(column) {
            Some(by) => self.place().bad_cell(heading, cell, format_args!("times {by} {cause}")),
            None => self.place().bad_cell(heading, cell, cause),
        }
    }

    /// The error for the row as a whole.
    pub fn bad(self, cause: impl Display) -> BadRow {
        self.place().bad_row(cause)
    }

    fn place(self) -> Place<'t> {
        let noun =
            if matches!(self.0.rows, Rows::Parquet(_) | Rows::Lent(_)) { "row" } else { "line" };
        Place { file: self.0.name(), noun, line: self.0.row_line }
    }

    /// The value of the word that the cell holds.
    pub fn choice<T: Copy>(
        self,
        column: Column,
        words: &[(&[&str], T)],
        cause: &'static str,
    ) -> Result<T, BadRow> {
        self.parse(column, |text| Ok(chosen(words, text).ok_or(cause)?))
    }
}

#[inline]
fn chosen<T: Copy>(words: &[(&[&str], T)], text: &str) -> Option<T> {
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    words.iter().find(|(words, _)| is_among(words)).map(|(_, value)| *value)
}

/// The right that a word names.
#[inline]
pub fn right_named(word: &str) -> Option<Right> {
    chosen(&RIGHTS, word)
}

/// The style that a word names, unless that is Bermudan, which takes a number too.
#[inline]
pub fn style_named(word: &str) -> Option<Style> {
    chosen(&STYLES, word)?
}

/// Spares `trim` the text that starts and ends in plain sight, as nearly all does.
#[inline]
fn trimmed<'t>(text: &'t str, trim: impl FnOnce(&'t str) -> &'t str) -> &'t str {
    match text.as_bytes() {
        [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => trim(text),
    }
}

/// Whether `text` starts with a digit, and has only digits and at most one point.
fn is_decimal(text: &str) -> bool {
    let all_digits = |part: &[u8]| part.iter().fold(true, |all, byte| all & byte.is_ascii_digit());
    let bytes = text.as_bytes();
    match bytes.split_at(bytes.iter().take_while(|byte| byte.is_ascii_digit()).count()) {
        ([_, ..], []) => true,
        ([_, ..], [b'.', decimals @ ..]) => all_digits(decimals),
        _ => false,
    }
}

/// Removes the apostrophe that our CSV puts before text that a spreadsheet would take for a formula.
#[inline]
pub fn unescape(text: &str) -> &str {
    let escaped = |rest: &&str| rest.starts_with(['=', '+', '-', '@', '\t', '\r', '\'']);
    text.strip_prefix('\'').filter(escaped).unwrap_or(text)
}
