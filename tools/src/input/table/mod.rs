//! CSV tables, as people save them: any common encoding, delimiter, decimal mark and letter case,
//! with blank rows and a title above the header.

mod cells;
pub mod column;
mod dialect;
mod number;
mod row;
mod times;

pub use number::DecimalMark;
pub use row::{Row, unescape};
pub use times::Times;

use super::InputOptions;
use super::bad_row::{BadRow, BadRows, Cause};
use super::lines::Lines;
use super::source::Source;
use anyhow::{Result, anyhow, bail};
use cells::Cells;
use dialect::{Dialect, MAX_HEADER_LINE};
use std::path::Path;

/// A column's position in its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(pub usize);

/// A table, read row by row.
pub struct Table<'a> {
    lines: Lines<'a>,
    delimiter: u8,
    /// The cells of each line above the header.
    title: Vec<Vec<String>>,
    names: Vec<String>,
    /// The header's cells, with any nameless ones at its end.
    header_cells: usize,
    decimal_mark: Option<DecimalMark>,
    cells: Cells,
    row_line: u64,
    bad_rows: BadRows,
}

impl Table<'static> {
    /// Opens a file, which may be compressed, or standard input for `-`.
    pub fn open(path: &Path, options: &InputOptions) -> Result<Self> {
        Self::new(Lines::new(Source::only(path)?)?, options)
    }
}

impl<'a> Table<'a> {
    pub(super) fn new(mut lines: Lines<'a>, options: &InputOptions) -> Result<Self> {
        let Some(dialect) = Dialect::of(&lines) else {
            let name = &lines.name;
            match lines.preview().next() {
                None => bail!("{name} is empty"),
                Some(line) if line.contains(&0) => {
                    bail!("{name} is in no known format: save it as CSV UTF-8")
                }
                Some(_) => bail!(
                    "{name} is in no known format: none of its first {MAX_HEADER_LINE} lines is a header such as \
                     ts,symbol,price,size; add one, or give --format"
                ),
            }
        };
        let mut cells = Cells::new(dialect.delimiter);
        let mut title = Vec::new();
        for _ in 0..dialect.lines_above_header {
            lines.advance()?;
            cells.read_line(lines.line());
            title.push(cells.texts());
        }
        lines.advance()?;
        cells.read(&mut lines)?;
        let names = cells.texts();
        Ok(Self {
            decimal_mark: options.decimal.or_else(|| dialect.decimal_mark(&lines, &names)),
            header_cells: cells.len(),
            row_line: lines.place().line,
            bad_rows: BadRows::new(options.skip_bad),
            lines,
            delimiter: dialect.delimiter,
            title,
            names,
            cells,
        })
    }

    /// What errors call the table.
    pub fn name(&self) -> &str {
        &self.lines.name
    }

    /// The header's names, as given.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The cells of each line above the header.
    pub fn title(&self) -> &[Vec<String>] {
        &self.title
    }

    /// Reads text as this table writes its numbers.
    #[inline]
    pub fn number_in(&self, text: &str) -> Result<f64, Cause> {
        number::parse(text, self.decimal_mark)
    }

    /// Whether a cell of `column` in the coming rows passes `test`.
    pub fn previews(&self, column: Column, test: impl Fn(&str) -> bool) -> bool {
        let mut cells = Cells::new(self.delimiter);
        self.lines.preview().any(|line| {
            cells.read_line(line);
            str::from_utf8(cells.get(column.0)).is_ok_and(|text| test(text.trim()))
        })
    }

    /// Whether some column goes by one of `names`.
    pub fn has(&self, names: &[&str]) -> bool {
        !self.matching(names).is_empty()
    }

    /// The column with the first of `names`, or else the only one with any of the others.
    pub fn find(&self, names: &[&str]) -> Result<Option<Column>> {
        let own = self.matching(&names[..1]);
        match (if own.is_empty() { self.matching(names) } else { own })[..] {
            [] => Ok(None),
            [only] => Ok(Some(Column(only))),
            [first, second, ..] => bail!(
                "{}: columns {} ({:?}) and {} ({:?}) could both be `{}`; rename one",
                self.name(),
                first + 1,
                self.names[first],
                second + 1,
                self.names[second],
                names[0]
            ),
        }
    }

    /// As [`Self::find`], for a column that must be there.
    pub fn require(&self, names: &[&str]) -> Result<Column> {
        self.find(names)?.ok_or_else(|| self.lacks(names))
    }

    /// The error for a missing column.
    pub fn lacks(&self, names: &[&str]) -> anyhow::Error {
        let shown = &self.names[..self.names.len().min(30)];
        anyhow!(
            "{} has no column named {}; its header has {shown:?}",
            self.name(),
            names.join(" or ")
        )
    }

    /// What `parse` makes of the next good row. A bad row is an error, or under `--skip-bad` counted.
    #[inline]
    pub fn next_row<T>(
        &mut self,
        mut parse: impl FnMut(Row) -> Result<T, BadRow>,
    ) -> Result<Option<T>> {
        while self.lines.advance()? {
            self.row_line = self.lines.place().line;
            self.cells.read(&mut self.lines)?;
            let filled = self.cells.filled();
            // Files that were joined end to end repeat their header.
            if filled == 0 || self.cells().eq(self.names.iter().map(String::as_bytes)) {
                continue;
            }
            let (row, cells, names) = (Row(self), self.cells.len(), self.names.len());
            let parsed = if cells < names || filled > self.header_cells {
                Err(row.bad(format_args!("the header has {names} cells and this row has {cells}")))
            } else {
                parse(row)
            };
            if let Some(value) = self.bad_rows.sift(parsed)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// The latest row's cells as given, one for each of [`Self::names`].
    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.cells.iter().take(self.names.len())
    }

    /// The rows that were skipped.
    pub fn into_bad_rows(self) -> BadRows {
        self.bad_rows
    }

    fn matching(&self, names: &[&str]) -> Vec<usize> {
        let matches = |index: &usize| {
            names.iter().any(|name| column::spells(self.names[*index].as_bytes(), name))
        };
        (0..self.names.len()).filter(matches).collect()
    }
}
