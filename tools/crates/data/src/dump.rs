//! Prints a file as a table.
//!
//! A table of answers also has the columns of a table of requests. It is printed as it stands, since
//! reading it as records would lose the answers.

use crate::input::table::{self, Row, Table};
use crate::input::{self, BadRow, InputOptions};
use crate::output::{self, Cell, Column, Outlet, Selection, Type};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use tickgate_config::notify;
use tickgate_core::record::Status;

pub fn dump(
    path: &Path,
    options: &InputOptions,
    selection: Selection,
    outlet: Outlet,
) -> Result<()> {
    if tickgate_linux::shm::is_at(path) {
        return crate::shm::print_latest(path, selection, outlet);
    }
    let (mut outlet, several) = (Some(outlet), "several tables: unpack it and name one");
    let mut take_outlet =
        || outlet.take().with_context(|| format!("{} holds {several}", path.display()));
    let options = &InputOptions { kind: selection.kind, ..options.clone() };
    let reader = input::open_unless(path, options, &mut |table| {
        let Some(origin) = Origin::of(table) else { return Ok(false) };
        options.require_all_fitted()?;
        print(table, origin, selection, take_outlet()?).map(|()| true)
    })?;
    let Some(reader) = reader else { return Ok(()) };
    options.require_all_fitted()?;
    options.doubting(|| {
        input::warn_if_partial(&reader);
        Ok(())
    })?;
    if reader.stopped_early() {
        notify!(
            Summary,
            "{} is from a run that was stopped early: it holds the first {} results",
            reader.name(),
            reader.record_count()
        );
    }
    output::export(reader, selection, take_outlet()?)
}

/// What wrote a table of answers.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Results or a journal, whose columns are all tickgate's own.
    Records,
    /// `price`, which repeats its user's columns.
    Price,
}

impl Origin {
    fn of(table: &Table) -> Option<Self> {
        let place = |name| table.names().iter().position(|given| given == name);
        let has = |names: [&'static str; 3]| names.into_iter().all(|name| place(name).is_some());
        if has(["seq", "spot_ts", "status"]) || has(["event", "feed_ts", "argument"]) {
            return Some(Self::Records);
        }
        // A broker's list of orders has a price and a status too.
        let is_status = |text: &str| Status::ALL.iter().any(|status| status.name() == text);
        let status = table::Column(place("price").and(place("status"))?);
        let is_ours = !table.previews(status, |text| !is_status(text));
        (is_ours && table.previews(status, is_status)).then_some(Self::Price)
    }
}

fn print(input: &mut Table, origin: Origin, selection: Selection, outlet: Outlet) -> Result<()> {
    let name = input.name();
    ensure!(selection.kind.is_none(), "{name} is not a market file: leave out --kind");
    ensure!(
        !selection.timing || input.has(&["start_ns"]),
        "{name} has no clock stamps: leave out --timing"
    );
    let mut known = output::known_columns();
    let is_answer = |column: &Column| ["price", "implied_vol", "std_error"].contains(&column.name);
    known.retain(|column| origin == Origin::Records || is_answer(column));
    let names: Vec<String> = input.names().iter().map(|it| table::unescape(it).into()).collect();
    let columns = names.iter().map(|name| {
        let holds = known.iter().find(|it| it.name == name).map_or(Type::Text, |it| it.holds);
        Column { name, holds }
    });
    let columns: Vec<_> = columns.collect();
    input.read_alone();
    let mut out = outlet.start_from(input.source(), &columns)?;
    let mut print_row = |row: Row| {
        let cells = columns.iter().enumerate();
        let cells = cells.map(|(index, column)| cell(row, table::Column(index), column.holds));
        Ok(out.repeat(row.line(), cells.collect::<Result<Vec<_>, _>>()?))
    };
    while input.next_row(&mut print_row)?.transpose()?.is_some() {}
    Ok(out.finish()?)
}

fn cell(row: Row<'_>, column: table::Column, holds: Type) -> Result<Cell<'_>, BadRow> {
    if row.filled(Some(column)).is_none() || !row.is_plain(column) {
        return Ok(Cell::Absent);
    }
    match holds {
        Type::Text => row.text(column).map(Cell::Verbatim),
        Type::Number => row.number(column).map(Cell::Number),
        Type::Integer => row.parse(column, |text| {
            text.parse().map(Cell::Integer).map_err(|_| "is not a whole number".into())
        }),
        Type::Time => row.parse(column, |text| {
            let time_ns = output::read_time(text);
            time_ns.map(Cell::Time).ok_or("is not a time as tickgate writes one".into())
        }),
    }
}
