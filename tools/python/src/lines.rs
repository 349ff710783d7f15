//! The lines of a service's text protocol: rows to send, and the tables that come back.

use crate::builder::Builder;
use crate::frame::Frame;
use crate::messages::raised;
use crate::task::{lend, perform_here};
use crate::values::spell;
use anyhow::{Context, Result, ensure};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::path::Path;
use tickgate_core::risk::SHARE;
use tickgate_data::input::table::{Table, unescape};
use tickgate_data::input::{self, InputOptions};
use tickgate_data::loan::{Lent, Value};
use tickgate_data::output::{self, Cell, Column, Type};

/// Those of a `#risk` line, after that word.
pub fn sums_columns() -> Vec<Column<'static>> {
    let numbers = ["spot", "value", "pnl", "delta", "gamma", "vega", "theta", "rho", "cash_delta"];
    let groups = [
        (&["ts"][..], Type::Time),
        (&["account", "symbol"], Type::Text),
        (&numbers, Type::Number),
        (&["positions", "unpriced", "stale"], Type::Integer),
    ];
    let group = |(names, holds): (&[&'static str], Type)| {
        Vec::from_iter(names.iter().map(|name| Column { name, holds }))
    };
    groups.into_iter().flat_map(group).collect()
}

/// With its end. All text is quoted, so that none can start a command.
pub fn spell_row(frame: &Frame, row: usize) -> PyResult<Vec<u8>> {
    let mut line =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(vec![]);
    for (column, name) in frame.names.iter().enumerate() {
        let mut text = Vec::new();
        frame.read(column, row..row + 1, &mut |value| {
            // The service takes one such mark away.
            text.extend(matches!(value, Value::Text(it) if unescape(it) != it).then_some(b'\''));
            // It says so if it needs a cell that has no text.
            spell(value, &mut text).unwrap_or_else(|| text.push(b'?'));
        });
        if text.iter().any(u8::is_ascii_control) {
            let cause = format!("row {}, column {name}: it has a control character", row + 1);
            return Err(PyValueError::new_err(cause));
        }
        line.write_field(text).map_err(raised)?;
    }
    line.write_record(None::<&[u8]>).map_err(raised)?;
    line.into_inner().map_err(|error| raised(error.into_error()))
}

/// Warns of what the service will doubt in `rows`. What it refuses is for it to say.
#[pyfunction]
pub fn doubt_contracts(py: Python, rows: Frame) -> PyResult<()> {
    let (name, options) =
        (Path::new("<options>"), InputOptions { skip_bad: true, ..InputOptions::default() });
    let read = || input::read_contracts(&mut Table::open(name, &options)?, &options);
    perform_here(py, lend([(name.into(), rows)].into()), || Ok(_ = read())).map(drop)
}

/// Rows of results under their `header`, or without one, `#risk` lines less that word.
#[pyfunction]
pub fn read_replies(header: Option<&str>, lines: &[u8]) -> PyResult<Frame> {
    let known = output::known_columns();
    let column = |name| {
        let holds = known.iter().find(|it| it.name == name).map_or(Type::Text, |it| it.holds);
        Column { name, holds }
    };
    let columns = match header {
        Some(header) => header.split(',').map(column).collect(),
        None => sums_columns(),
    };
    read(&columns, lines).context("the service's answer cannot be read").map_err(raised)
}

fn read(columns: &[Column], lines: &[u8]) -> Result<Frame> {
    let mut rows = Builder::new(columns);
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(lines);
    let mut record = csv::StringRecord::new();
    let strike = columns.iter().position(|column| column.name == "strike");
    while reader.read_record(&mut record)? {
        ensure!(record.len() == columns.len(), "a row has {} cells", record.len());
        // Stock stands in the book as an option, and shows only in the sums.
        if strike.is_some_and(|at| record[at].parse() == Ok(SHARE.strike)) {
            continue;
        }
        for (text, column) in record.iter().zip(columns) {
            rows.cell(match column.holds {
                _ if text.is_empty() => Cell::Absent,
                Type::Text => Cell::Text(unescape(text)),
                Type::Number => Cell::Number(text.parse()?),
                Type::Integer => Cell::Integer(text.parse()?),
                Type::Time => Cell::Time(output::read_time(text).context("a time is misspelled")?),
            });
        }
        rows.end_row()?;
    }
    Ok(rows.take())
}
