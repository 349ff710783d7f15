//! Tables in CSV, JSON Lines, Parquet or memory. Each gives its rows as cells of text, so whatever
//! reads one of them reads them all.

mod ahead;
mod cells;
mod dialect;
mod doubts;
mod fed;
mod headings;
mod jsonl;
mod lent;
mod meaning;
mod next;
mod number;
mod parquet;
mod restate;
mod row;
mod sections;
mod settle;
mod text;
mod times;
mod typed;

pub(super) use doubts::Doubt;
pub use meaning::Meaning;
pub use row::{Row, right_named, style_named, unescape};
pub(super) use sections::{Section, Statement};
pub use times::Times;

use self::parquet::ParquetRows;
use super::InputOptions;
use super::bad_row::{BadRows, Cause};
use super::lines::Lines;
use super::mapping::{self, Header};
use super::stream::Stream;
use super::{DecimalMark, column, digits};
use ahead::{Ahead, RowHead};
use anyhow::{Result, anyhow, bail};
use cells::{Cells, Splitter};
use jsonl::JsonRows;
use lent::LentRows;
use restate::Restating;
use std::cell::RefCell;
use std::path::Path;
use text::TextRows;

/// A column's position in its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(pub usize);

/// A table, read row by row.
pub struct Table<'a> {
    name: String,
    rows: Rows<'a>,
    header: Header,
    decimal_mark: Option<DecimalMark>,
    cells: Cells,
    /// The latest row's line, or in Parquet its number.
    row_line: u64,
    ahead: Option<Ahead>,
    /// The name that each column is read by, if it is read.
    serves_as: RefCell<Vec<Option<String>>>,
    has_begun: bool,
    /// A row must reach the last column that is read.
    needed_cells: usize,
    restating: Restating,
    /// Whether no other file can make up for its rows.
    is_alone: bool,
    good_rows: u64,
    bad_rows: BadRows,
    doubts: RefCell<Vec<Doubt>>,
    options: InputOptions,
}

enum Rows<'a> {
    Text(Box<TextRows<'a>>),
    Fed(Box<FedRows>),
    Json(JsonRows),
    Parquet(ParquetRows),
    Lent(LentRows),
}

impl Rows<'_> {
    /// Takes the next row, which must have `needed_cells`.
    #[inline]
    fn read(&mut self, cells: &mut Cells, needed_cells: usize) -> Result<Option<RowHead>> {
        let (line, fault) = match self {
            Self::Text(text) => (text.read(cells)?, text.misfit(cells, needed_cells)),
            Self::Fed(_) => (None, None),
            Self::Json(json) => (json.read(cells)?, json.fault.take()),
            Self::Parquet(parquet) => (parquet.read(cells)?, None),
            Self::Lent(lent) => (lent.read(cells)?, None),
        };
        Ok(line.map(|line| (line, fault)))
    }
}

struct FedRows {
    names: Vec<String>,
    /// The header's cells, with any nameless ones at its end.
    header_cells: usize,
    delimiter: u8,
    splitter: Splitter,
    numeric: Vec<usize>,
    given_mark: Option<DecimalMark>,
}

/// Whether `stream` is a table whose values have types: Parquet, JSON Lines, or one in memory.
pub(super) fn is_typed(stream: &Stream) -> bool {
    stream.lent.is_some() || parquet::recognizes(stream) || jsonl::recognizes(stream)
}

impl Table<'static> {
    /// Opens a file, which may be compressed, or standard input for `-`.
    pub fn open(path: &Path, options: &InputOptions) -> Result<Self> {
        Ok(Self { is_alone: true, ..Self::of_stream(Stream::only(path)?, options)? })
    }
}

impl<'a> Table<'a> {
    pub(super) fn of_stream(stream: Stream<'a>, options: &InputOptions) -> Result<Self> {
        let name = stream.name.clone();
        if let Some(table) = stream.lent {
            let rows = Rows::Lent(LentRows::new(&name, table)?);
            Self::of_rows(name, rows, options)
        } else if parquet::recognizes(&stream) {
            Self::of_rows(name, Rows::Parquet(ParquetRows::new(stream)?), options)
        } else if jsonl::recognizes(&stream) {
            Self::of_rows(name, Rows::Json(JsonRows::new(stream)?), options)
        } else {
            Self::new(Lines::new(stream)?, options)
        }
    }

    /// Reads CSV.
    pub(super) fn new(lines: Lines<'a>, options: &InputOptions) -> Result<Self> {
        let name = lines.name.clone();
        Self::of_rows(name, Rows::Text(Box::new(TextRows::new(lines, &options.columns)?)), options)
    }

    fn of_rows(name: String, rows: Rows<'a>, options: &InputOptions) -> Result<Self> {
        let given = match &rows {
            Rows::Text(text) => &text.names,
            Rows::Fed(fed) => &fed.names,
            Rows::Json(json) => &json.names,
            Rows::Parquet(parquet) => &parquet.names,
            Rows::Lent(lent) => lent.table.names(),
        };
        let header = options.columns.apply(&name, given)?;
        let decimal_mark = options.decimal.or_else(|| match &rows {
            Rows::Text(text) => text.dialect.decimal_mark(&text.lines, &header),
            _ => None,
        });
        Ok(Self {
            name,
            rows,
            decimal_mark,
            cells: Cells::default(),
            row_line: 0,
            ahead: None,
            serves_as: RefCell::new(vec![None; header.names.len()]),
            has_begun: false,
            needed_cells: 0,
            restating: Restating::default(),
            is_alone: false,
            good_rows: 0,
            bad_rows: BadRows::new(options.skip_bad),
            doubts: RefCell::default(),
            options: options.clone(),
            header,
        })
    }

    /// Says that no other file makes up for its rows, as is so of one that [`Table::open`] gives.
    pub fn read_alone(&mut self) {
        self.is_alone = true;
    }

    /// What errors call the table.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The header's names as given, and then those of the constants in `--columns`.
    pub fn names(&self) -> &[String] {
        &self.header.names
    }

    /// The file, if it is Parquet. Its fields are the table's first columns.
    pub fn source(&self) -> Option<crate::output::ParquetFile> {
        if let Rows::Parquet(rows) = &self.rows { Some(rows.file.clone()) } else { None }
    }

    /// The cells of each line above the header.
    pub fn title(&self) -> &[Vec<String>] {
        if let Rows::Text(text) = &self.rows { &text.title } else { &[] }
    }

    /// Reads text as this table writes its numbers.
    #[inline]
    pub fn number_in(&self, text: &str) -> Result<f64, Cause> {
        let plain = self.plain_number(text.as_bytes());
        plain.map_or_else(|| number::parse(text, self.decimal_mark), Ok)
    }

    /// A number that is spelled as Rust would, unless its point could be grouping thousands.
    #[inline]
    fn plain_number(&self, text: &[u8]) -> Option<f64> {
        match self.has_decimal_points() {
            true => digits::float(text),
            false => digits::digits(text).map(|whole| whole as f64),
        }
    }

    /// A typed number has a decimal point, whatever the strings beside it have.
    #[inline]
    fn has_decimal_points(&self) -> bool {
        !self.is_csv() || self.decimal_mark == Some(DecimalMark::Point)
    }

    /// Whether a cell of `column` in the first rows passes `test`.
    pub fn previews(&self, column: Column, test: impl Fn(&str) -> bool) -> bool {
        if let Some(constant) = column.0.checked_sub(self.given_columns()) {
            return test(&self.header.constants[constant]);
        }
        self.previews_rows(|cells| cells.passes(column.0, &test))
    }

    fn previews_rows(&self, test: impl Fn(&Cells) -> bool) -> bool {
        match &self.rows {
            Rows::Text(text) => text.previews(test),
            // Any row may yet come.
            Rows::Fed(_) => true,
            Rows::Json(json) => json.previews(test),
            Rows::Parquet(parquet) => parquet.previews(test),
            Rows::Lent(lent) => lent.previews(test),
        }
    }

    /// Has Parquet decode `column` if it holds lists, which are otherwise passed over.
    pub fn read_lists(&mut self, column: Column) {
        if let Rows::Parquet(parquet) = &mut self.rows {
            parquet.read_lists(column.0);
        }
    }

    /// Before the first row, has a table in memory give only `rows`, which count from zero.
    pub fn read_only(&mut self, rows: impl Iterator<Item = usize> + Send + 'static) {
        if let Rows::Lent(lent) = &mut self.rows {
            lent.rows = Box::new(rows);
        }
    }

    /// Whether some column goes by one of `names`.
    pub fn has(&self, names: &[&str]) -> bool {
        !self.matching(names).is_empty()
    }

    /// The column with the first of `names`, or else the only one with any of the others. It
    /// counts as read.
    pub fn find(&self, names: &[&str]) -> Result<Option<Column>> {
        Ok(self.peek(names)?.inspect(|column| self.serve(*column, names[0])))
    }

    /// As [`Self::find`], for a column that may yet be ignored.
    pub fn peek(&self, names: &[&str]) -> Result<Option<Column>> {
        let own = self.matching(&names[..1]);
        match (if own.is_empty() { self.matching(names) } else { own })[..] {
            [] => Ok(None),
            [only] => Ok(Some(Column(only))),
            [first, second, ..] => bail!(
                "{}: columns {} ({:?}) and {} ({:?}) could both be `{}`; rename one, or choose with --columns",
                self.name(),
                first + 1,
                self.names()[first],
                second + 1,
                self.names()[second],
                names[0]
            ),
        }
    }

    /// As [`Self::peek`], but of several columns it takes that with the earliest of `names`.
    pub fn first_of(&self, names: &[&str]) -> Option<Column> {
        names.iter().find_map(|name| self.peek(&[name]).ok().flatten())
    }

    /// As [`Self::find`], for a column that must be there.
    pub fn require(&self, names: &[&str]) -> Result<Column> {
        self.find(names)?.ok_or_else(|| self.lacks(names))
    }

    /// The error for a missing column.
    pub fn lacks(&self, names: &[&str]) -> anyhow::Error {
        anyhow!(
            "{} has no column named {}; its header has {:?}. --columns {}=HEADING names another",
            self.name(),
            names.join(" or "),
            mapping::shown(&self.names()[..self.given_columns()]),
            names[0]
        )
    }

    /// The rows that were skipped.
    pub fn into_bad_rows(self) -> BadRows {
        self.bad_rows
    }

    pub(super) fn is_fed(&self) -> bool {
        matches!(self.rows, Rows::Fed(_))
    }

    #[inline]
    fn is_csv(&self) -> bool {
        matches!(self.rows, Rows::Text(_) | Rows::Fed(_))
    }

    pub(super) fn given_columns(&self) -> usize {
        self.header.names.len() - self.header.constants.len()
    }

    fn matching(&self, names: &[&str]) -> Vec<usize> {
        let matches = |(meaning, _): &&(String, usize)| {
            names.iter().any(|name| column::spells(meaning.as_bytes(), name))
        };
        self.header.meanings.iter().filter(matches).map(|(_, index)| *index).collect()
    }
}
