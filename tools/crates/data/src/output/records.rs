//! The columns that each kind of record has as a table.

use super::events::event_fields;
use super::table::{Cell, Column, Outlet, Table, Type};
use anyhow::{bail, ensure};
use tickgate_config::progress::Progress;
use tickgate_core::record::{
    Contract, Expiry, Kind, OptionQuote, Priced, Record, Request, Right, Side, Style, Tick, present,
};
use tickgate_core::symbol::Name;
use tickgate_core::tg::{Columns, Contents};
use tickgate_linux::tg::Reader;

/// Which of a file's rows and columns to write.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection {
    pub kind: Option<TickKind>,
    pub timing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum TickKind {
    Trade,
    Quote,
    OptionQuote,
}

/// Writes the records of `reader` as a table.
pub fn export(reader: Reader, selection: Selection, outlet: Outlet) -> anyhow::Result<()> {
    let (header, name) = (reader.header(), reader.name());
    ensure!(
        selection.kind.is_none() || header.contents == Contents::Market,
        "{name} is not a market file: leave out --kind"
    );
    ensure!(
        !selection.timing || header.columns.has(Columns::TIMING),
        "{name} has no clock stamps: leave out --timing"
    );
    match header.contents {
        Contents::Market => match selection.kind.map_or_else(|| only_kind(&reader), Ok)? {
            TickKind::Trade => write(reader, Some(Kind::TRADE), &trade_fields(), outlet),
            TickKind::Quote => write(reader, Some(Kind::QUOTE), &quote_fields(), outlet),
            TickKind::OptionQuote => {
                let fields = option_quote_fields(&reader)?;
                write(reader, None, &fields, outlet)
            }
        },
        Contents::Requests | Contents::Book => {
            let fields = request_fields(&reader)?;
            write(reader, None, &fields, outlet)
        }
        Contents::Journal => write(reader, None, &event_fields(header.columns), outlet),
        Contents::Results => {
            let fields = result_fields(&reader, selection.timing)?;
            write(reader, None, &fields, outlet)
        }
        other => unreachable!("{other:?} has no table"),
    }
}

fn only_kind(market: &Reader) -> anyhow::Result<TickKind> {
    let (all, quotes) = (market.record_count(), market.symbols().iter().map(|it| it.quotes).sum());
    match (quotes, market.option_quote_count()) {
        (0, 0) => Ok(TickKind::Trade),
        (quotes, _) if quotes == all => Ok(TickKind::Quote),
        (_, option_quotes) if option_quotes == all => Ok(TickKind::OptionQuote),
        (_, 1..) => bail!(
            "options' quotes and their underlyings' ticks do not fit in one table: choose with \
             --kind option-quote, or keep them in a .tg file, and print each kind with `dump --kind`"
        ),
        _ => bail!(
            "trades and quotes do not fit in one table: keep them in a .tg file, and print each \
             with `dump --kind trade` or `dump --kind quote`"
        ),
    }
}

/// A column, and how to get its cell from a record.
pub(super) enum Field<R> {
    Symbol,
    Time(&'static str, fn(&R) -> Option<i64>),
    Text(&'static str, fn(&R) -> &str),
    Integer(&'static str, fn(&R) -> Option<i64>),
    Number(&'static str, fn(&R) -> Option<f64>),
}

use Field::{Integer, Number, Symbol, Text, Time};

impl<R> Field<R> {
    fn column(&self) -> Column<'static> {
        let (name, holds) = match *self {
            Symbol => ("symbol", Type::Text),
            Time(name, _) => (name, Type::Time),
            Text(name, _) => (name, Type::Text),
            Integer(name, _) => (name, Type::Integer),
            Number(name, _) => (name, Type::Number),
        };
        Column { name, holds }
    }

    fn cell<'a>(&self, record: &'a R, symbol: &'a str) -> Cell<'a> {
        match self {
            Symbol => Some(Cell::Text(symbol)),
            Time(_, get) => get(record).map(Cell::Time),
            Text(_, get) => Some(get(record)).filter(|text| !text.is_empty()).map(Cell::Text),
            Integer(_, get) => get(record).map(Cell::Integer),
            Number(_, get) => get(record).map(Cell::Number),
        }
        .unwrap_or(Cell::Absent)
    }
}

fn write<R: Record>(
    reader: Reader,
    only: Option<Kind>,
    fields: &[Field<R>],
    outlet: Outlet,
) -> anyhow::Result<()> {
    let names: Vec<Name> = reader.symbols().iter().map(|entry| entry.name).collect();
    let names: Vec<&str> = names.iter().map(Name::as_str).collect();
    let progress = if outlet.is_file() {
        Progress::new("Writing", reader.record_count())
    } else {
        Progress::hidden()
    };
    let mut table = outlet.start(&fields.iter().map(Field::column).collect::<Vec<_>>())?;
    for (done, record) in (0..).zip(reader.records::<R>()) {
        let record = record?;
        let head = record.lines()[0].head();
        if only.is_none_or(|kind| kind == head.kind) {
            // The reader lets through one number without a name: a book's `ANY_SYMBOL`.
            let symbol = names.get(head.symbol as usize).unwrap_or(&"*");
            table.row(fields.iter().map(|field| field.cell(&record, symbol)))?;
        }
        progress.count(done);
    }
    Ok(table.finish()?)
}

/// Those of `fields` that some record of the file has a value for.
fn used<R: Record>(reader: &Reader, fields: Vec<Field<R>>) -> anyhow::Result<Vec<Field<R>>> {
    let mut seen = vec![false; fields.len()];
    for record in reader.clone().records::<R>() {
        let record = record?;
        for (seen, field) in seen.iter_mut().zip(&fields) {
            *seen = *seen || field.cell(&record, "") != Cell::Absent;
        }
    }
    Ok(fields.into_iter().zip(seen).filter_map(|(field, seen)| seen.then_some(field)).collect())
}

fn trade_fields() -> [Field<Tick>; 5] {
    [
        Time("ts", |trade| Some(trade.head.time_ns)),
        Symbol,
        Number("price", |trade| Some(trade.price)),
        Number("size", |trade| Some(trade.size)),
        Integer("regular", |trade| Some(trade.is_regular().into())),
    ]
}

fn quote_fields() -> [Field<Tick>; 6] {
    [
        Time("ts", |quote| Some(quote.head.time_ns)),
        Symbol,
        Number("bid", |quote| quote.bid().map(|Side { price, .. }| price)),
        Number("bid_size", |quote| present(quote.bid()?.size)),
        Number("ask", |quote| quote.ask().map(|Side { price, .. }| price)),
        Number("ask_size", |quote| present(quote.ask()?.size)),
    ]
}

fn option_quote_fields(reader: &Reader) -> anyhow::Result<Vec<Field<OptionQuote>>> {
    let mut fields: Vec<Field<OptionQuote>> = vec![
        Time("ts", |quote| Some(quote.head.time_ns)),
        Symbol,
        Text("type", |quote| right_name(quote.series().right)),
        Number("strike", |quote| Some(quote.series().strike)),
        Time("expiry", |quote| Some(quote.series().expiry_ns)),
        Number("bid", |quote| Some(quote.bid()?.price)),
        Number("ask", |quote| Some(quote.ask()?.price)),
        Text("style", |quote| style_name(quote.series().style)),
        Number("bid_size", |quote| present(quote.bid()?.size)),
        Number("ask_size", |quote| present(quote.ask()?.size)),
    ];
    let optional: Vec<Field<OptionQuote>> = vec![
        Integer("exercises_per_year", |quote| exercises_per_year(quote.series().style)),
        Integer("on_future", |quote| quote.series().is_on_future.then_some(1)),
    ];
    fields.extend(used(reader, optional)?);
    Ok(fields)
}

/// A NaN that a request holds is written as `NaN`: an empty cell would read back as no value.
fn request_fields(reader: &Reader) -> anyhow::Result<Vec<Field<Request>>> {
    let mut fields: Vec<Field<Request>> = Vec::new();
    if reader.header().contents == Contents::Requests {
        fields.push(Time("ts", |request| Some(request.head.time_ns)));
    }
    fields.extend([
        Symbol,
        Text("type", |request: &Request| right_name(request.contract().right)),
        Text("style", |request| style_name(request.contract().style)),
        Number("strike", |request| Some(request.contract().strike)),
        Number("years", |request| match request.contract() {
            Contract { expiry: Expiry::InYears(years), .. } => Some(years),
            _ => None,
        }),
        Number("rate", |request| request.contract().rate),
        Number("dividend_yield", |request| Some(request.contract().dividend_yield)),
    ]);
    let optional: Vec<Field<Request>> = vec![
        Time("expiry", |request| match request.contract() {
            Contract { expiry: Expiry::AtNs(expiry_ns), .. } => Some(expiry_ns),
            _ => None,
        }),
        Integer("exercises_per_year", |request| exercises_per_year(request.contract().style)),
        Number("vol", |request| request.contract().vol),
        Number("market_price", |request| request.contract().market_price),
        Text("id", |request| request.id.as_str()),
    ];
    fields.extend(used(reader, optional)?);
    Ok(fields)
}

fn result_fields(reader: &Reader, timing: bool) -> anyhow::Result<Vec<Field<Priced>>> {
    let mut groups = reader.header().columns;
    if groups.has(Columns::EARLY_EXERCISE) && used(reader, vec![EXERCISES])?.is_empty() {
        groups = groups.without(Columns::EARLY_EXERCISE);
    }
    Ok(fields_of_groups(groups, timing))
}

/// The columns of results that come one at a time, so that any of their groups may yet be used.
pub struct ResultColumns(Vec<Field<Priced>>);

impl ResultColumns {
    pub fn new(groups: Columns) -> Self {
        Self::with_timing(groups, false)
    }

    pub fn with_timing(groups: Columns, timing: bool) -> Self {
        Self(fields_of_groups(groups, timing))
    }

    pub fn start(&self, outlet: Outlet) -> Result<Table, tickgate_linux::Error> {
        outlet.start(&self.columns())
    }

    pub fn columns(&self) -> Vec<Column<'static>> {
        self.0.iter().map(Field::column).collect()
    }

    pub fn header(&self) -> impl Iterator<Item = Cell<'static>> {
        self.0.iter().map(|field| Cell::Text(field.column().name))
    }

    pub fn row<'a>(&self, result: &'a Priced, symbol: &'a str) -> impl Iterator<Item = Cell<'a>> {
        self.0.iter().map(|field| field.cell(result, symbol))
    }
}

/// Every column that a table of results or of a journal may have.
pub fn known_columns() -> Vec<Column<'static>> {
    let groups =
        [Columns::GREEKS, Columns::IMPLIED_VOL, Columns::STD_ERROR, Columns::SURFACE].into_iter();
    let results = fields_of_groups(groups.fold(Columns::EARLY_EXERCISE, Columns::with), true);
    let events = event_fields(Columns::DEFERRALS | Columns::CHANGES);
    results.iter().map(Field::column).chain(events.iter().map(Field::column)).collect()
}

const EXERCISES: Field<Priced> =
    Integer("exercises_per_year", |result| exercises_per_year(result.style()));

fn fields_of_groups(groups: Columns, timing: bool) -> Vec<Field<Priced>> {
    let mut fields: Vec<Field<Priced>> = vec![
        Integer("seq", |result| Some(result.seq as i64)),
        Text("id", |result| result.id.as_str()),
        Time("ts", |result| Some(result.head.time_ns)),
        Symbol,
        Text("type", |result| right_name(result.right())),
        Text("style", |result| style_name(result.style())),
        Number("strike", |result| present(result.strike)),
        Number("years", |result| present(result.years)),
        Number("rate", |result| present(result.rate)),
        Number("dividend_yield", |result| present(result.dividend_yield)),
        Number("spot", |result| present(result.spot)),
        Time("spot_ts", |result| present(result.spot).map(|_| result.spot_time_ns)),
        Number("vol", |result| present(result.vol)),
        Number("price", |result| present(result.price)),
        Text("status", |result| result.status().name()),
    ];
    if groups.has(Columns::EARLY_EXERCISE) {
        fields.push(EXERCISES);
    }
    if groups.has(Columns::GREEKS) {
        fields.push(Number("delta", |result| present(result.delta)));
        if groups.has(Columns::SURFACE) {
            fields.push(Number("smile_delta", |result| present(result.smile_delta())));
        }
        fields.push(Number("gamma", |result| present(result.gamma)));
        fields.push(Number("vega", |result| present(result.vega)));
        fields.push(Number("theta", |result| present(result.theta)));
        fields.push(Number("rho", |result| present(result.rho)));
    }
    if groups.has(Columns::IMPLIED_VOL) {
        fields.push(Number("market_price", |result| present(result.market_price)));
        fields.push(Number("implied_vol", |result| present(result.implied_vol)));
    }
    if groups.has(Columns::STD_ERROR) {
        fields.push(Number("std_error", |result| present(result.std_error)));
    }
    if timing {
        fields.push(Integer("start_ns", |result| Some(result.start_ns)));
        fields.push(Integer("end_ns", |result| Some(result.end_ns)));
    }
    fields
}

pub fn right_name(right: Right) -> &'static str {
    match right {
        Right::Call => "call",
        Right::Put => "put",
    }
}

pub fn style_name(style: Style) -> &'static str {
    match style {
        Style::European => "european",
        Style::American => "american",
        Style::Bermudan { .. } => "bermudan",
    }
}

fn exercises_per_year(style: Style) -> Option<i64> {
    match style {
        Style::Bermudan { exercises_per_year } => Some(exercises_per_year.into()),
        Style::European | Style::American => None,
    }
}
