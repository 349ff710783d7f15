//! Tables of typed columns, whatever format they are written in.

use super::kept::{Kept, ParquetFile};
use super::{csv::CsvTable, jsonl::JsonTable, parquet::ParquetTable};
use crate::loan::Receiver;
use anyhow::{Context, ensure};
use jiff::fmt::temporal::DateTimePrinter;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use tickgate_core::record::present;
use tickgate_linux::Error;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Time,
    Text,
    Integer,
    Number,
}

#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    pub name: &'a str,
    pub holds: Type,
}

/// A value of its column's type, or none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Absent,
    /// Nanoseconds since the Unix epoch.
    Time(i64),
    Text(&'a str),
    /// A cell of the user's own table, passed on. It may spell a number.
    Verbatim(&'a str),
    Integer(i64),
    Number(f64),
}

impl Cell<'_> {
    /// A number as records store it, where NaN stands for none.
    #[inline]
    pub fn stored(value: f64) -> Self {
        present(value).map_or(Self::Absent, Self::Number)
    }

    /// The cell as a format with types holds it, in a column that `holds` one.
    #[inline(always)]
    pub fn typed(self, holds: Type) -> Self {
        match (self, holds) {
            (Self::Verbatim(text), Type::Number) => {
                text.trim().parse().map_or(Self::Absent, Self::Number)
            }
            (Self::Verbatim("") | Self::Text(""), _) => Self::Absent,
            _ => self,
        }
    }
}

/// Appends RFC 3339. Every time has one width, so that times sort as text.
pub(super) fn print_time(time_ns: i64, text: &mut Vec<u8>) {
    const RFC_3339: DateTimePrinter = DateTimePrinter::new().precision(Some(9));
    let time = jiff::Timestamp::from_nanosecond(time_ns.into()).expect("any i64 is in range");
    RFC_3339.print_timestamp(&time, text).expect("a Vec takes any bytes");
}

/// Reads a time that was written in either [`TimeFormat`].
pub fn read_time(text: &str) -> Option<i64> {
    let written = || text.parse::<jiff::Timestamp>().ok()?.as_nanosecond().try_into().ok();
    text.parse().ok().or_else(written)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum TimeFormat {
    /// In UTC, as 2015-08-05T13:30:00.000000000Z
    #[default]
    Rfc3339,
    /// Nanoseconds since the Unix epoch
    Ns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    Csv,
    Jsonl,
    Parquet,
}

impl Format {
    /// The format that a file's ending chooses.
    pub fn of_ending(path: &std::path::Path) -> Option<Self> {
        tickgate_config::choice::named(path.extension()?.to_str()?)
    }
}

/// What a format implements, or a caller that takes a table in memory.
pub trait Encoder: Send {
    fn cell(&mut self, cell: Cell<'_>);
    /// Names the row of the source, from 0, that the coming row repeats.
    fn repeats(&mut self, _source_row: u64) {}
    fn end_row(&mut self) -> io::Result<()>;
    /// Passes on the rows so far, if the format can be read before its end.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// A place for a table whose columns are not known yet.
pub struct Outlet {
    pub(super) name: String,
    pub(super) place: Place,
}

pub(super) enum Place {
    File(File, Format, TimeFormat),
    Memory(Receiver),
}

/// Standard output, without the line buffering of [`io::Stdout`].
pub fn stdout(format: Format, time: TimeFormat) -> anyhow::Result<Outlet> {
    ensure!(
        format != Format::Parquet || !io::stdout().is_terminal(),
        "Parquet is not text: send it to a file with `> FILE.parquet`"
    );
    let name = "standard output".to_owned();
    let file = io::stdout().as_fd().try_clone_to_owned().context("cannot write standard output")?;
    Ok(Outlet { name, place: Place::File(file.into(), format, time) })
}

impl Outlet {
    /// If not, rows may reach the terminal, where a progress bar would be drawn over them.
    pub fn is_file(&self) -> bool {
        match &self.place {
            Place::File(file, ..) => file.metadata().is_ok_and(|metadata| metadata.is_file()),
            Place::Memory(_) => true,
        }
    }

    pub fn start(self, columns: &[Column<'_>]) -> Result<Table, Error> {
        self.start_from(None, columns)
    }

    /// For a table whose first columns are an input's, and whose rows come by [`Table::repeat`].
    /// If that input is the `source`, those of them that hold text here keep their own types.
    pub fn start_from(
        self,
        source: Option<ParquetFile>,
        columns: &[Column<'_>],
    ) -> Result<Table, Error> {
        let Self { name, place } = self;
        let kept = |(field, column): (usize, &Column)| {
            Kept::new(source.as_ref().filter(|_| column.holds == Type::Text)?, field)
        };
        let kept: Vec<_> = columns.iter().enumerate().map(kept).collect();
        let keys = distinct_names(columns);
        let keyed = columns.iter().zip(&keys).map(|(column, name)| Column { name, ..*column });
        let keyed: Vec<_> = keyed.collect();
        let encoder: io::Result<Box<dyn Encoder>> = match place {
            Place::File(file, Format::Csv, time) => {
                CsvTable::new(file, columns, time).map(|table| Box::new(table) as _)
            }
            Place::File(file, Format::Jsonl, time) => {
                Ok(Box::new(JsonTable::new(file, &keyed, &kept, time)))
            }
            Place::File(file, Format::Parquet, time) => {
                ParquetTable::new(file, &keyed, &kept, time).map(|it| Box::new(it) as _)
            }
            Place::Memory(receiver) => Ok(receiver(&keyed)),
        };
        match encoder {
            Ok(encoder) => Ok(Table { encoder, name }),
            Err(source) => Err(Error::Write { file: name, source }),
        }
    }
}

/// The columns' names, for a format that finds columns by name. A repeated one gains underscores.
fn distinct_names(columns: &[Column<'_>]) -> Vec<String> {
    let mut seen = HashSet::new();
    let distinct = |column: &Column| {
        let mut name = column.name.to_owned();
        while !seen.insert(name.clone()) {
            name.push('_');
        }
        name
    };
    columns.iter().map(distinct).collect()
}

/// A table being written. It is whole only after [`Table::finish`].
pub struct Table {
    encoder: Box<dyn Encoder>,
    name: String,
}

impl Table {
    /// Adds a row, which has one cell for each column.
    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<(), Error> {
        cells.into_iter().for_each(|cell| self.encoder.cell(cell));
        self.encoder.end_row().map_err(|source| Error::Write { file: self.name.clone(), source })
    }

    /// As [`Self::row`], for one that repeats the input's row at `line`.
    pub fn repeat<'a>(
        &mut self,
        line: u64,
        cells: impl IntoIterator<Item = Cell<'a>>,
    ) -> Result<(), Error> {
        self.encoder.repeats(line - 1);
        self.row(cells)
    }

    /// Lets a reader of text see the rows so far.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.encoder.flush().map_err(|source| Error::Write { file: self.name.clone(), source })
    }

    pub fn finish(self) -> Result<(), Error> {
        self.encoder.finish().map_err(|source| Error::Write { file: self.name, source })
    }
}
