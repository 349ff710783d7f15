//! Tables of typed columns, whatever format they are written in.

use super::csv::CsvTable;
use anyhow::Context;
use std::fs::File;
use std::io;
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
    #[expect(dead_code, reason = "CSV has no schema")]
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
    pub fn stored(value: f64) -> Self {
        present(value).map_or(Self::Absent, Self::Number)
    }
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimeFormat {
    /// In UTC, as 2015-08-05T13:30:00.000000000Z
    #[default]
    Rfc3339,
    /// Nanoseconds since the Unix epoch
    Ns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
}

impl Format {
    /// Each format, with the file ending that chooses it.
    pub const BY_ENDING: &[(&str, Self)] = &[("csv", Self::Csv)];
}

/// What a format implements.
pub(super) trait Encoder {
    fn cell(&mut self, cell: Cell<'_>);
    fn end_row(&mut self) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// A place for a table whose columns are not known yet.
pub struct Outlet {
    pub(super) file: File,
    pub(super) name: String,
    pub(super) format: Format,
    pub(super) time: TimeFormat,
}

/// Standard output, without the line buffering of [`io::Stdout`].
pub fn stdout(format: Format, time: TimeFormat) -> anyhow::Result<Outlet> {
    let name = "standard output".to_owned();
    let file = io::stdout().as_fd().try_clone_to_owned().context("cannot write standard output")?;
    Ok(Outlet { file: file.into(), name, format, time })
}

impl Outlet {
    /// If not, rows may reach the terminal, where a progress bar would be drawn over them.
    pub fn is_file(&self) -> bool {
        self.file.metadata().is_ok_and(|metadata| metadata.is_file())
    }

    pub fn start(self, columns: &[Column<'_>]) -> Result<Table, Error> {
        let Self { file, name, format, time } = self;
        let encoder: io::Result<Box<dyn Encoder>> = match format {
            Format::Csv => CsvTable::new(file, columns, time).map(|table| Box::new(table) as _),
        };
        match encoder {
            Ok(encoder) => Ok(Table { encoder, name }),
            Err(source) => Err(Error::Write { file: name, source }),
        }
    }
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

    pub fn finish(self) -> Result<(), Error> {
        self.encoder.finish().map_err(|source| Error::Write { file: self.name, source })
    }
}
