//! Spells a column's typed values as text that reads back to exactly those values.

use super::lists::Lists;
use crate::input::table::cells::{Cells, NOT_PLAIN};
use crate::input::table::meaning::{DAY_NS, Meaning};
use crate::input::table::typed::Number;
use anyhow::{Context, Result, ensure};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{DataType, Int96};
use parquet::schema::types::ColumnDescriptor;
use std::io::Write;

const BATCH_ROWS: usize = 1024;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;

/// One column of one row group.
pub trait Values: Send {
    /// Adds the next row's cell, which is empty for a null.
    fn push_next(&mut self, cells: &mut Cells) -> Result<()>;
}

/// `None` for a type that no table has a use for. `writer` is the program that made the file.
pub fn of(
    column: &ColumnDescriptor,
    reader: ColumnReader,
    writer: &str,
) -> Option<Box<dyn Values>> {
    use ColumnReader::*;
    let meaning = meaning_of(column, writer)?;
    let unsigned = meaning == Meaning::Unsigned;
    let is_number = meaning == Meaning::Plain && column.max_rep_level() == 0;
    Some(match reader {
        Int32ColumnReader(reader) if is_number => in_batches(reader, column, |&value, cells| {
            cells.push_number(Number::Integer(value.into()));
        }),
        Int64ColumnReader(reader) if is_number => in_batches(reader, column, |&value, cells| {
            cells.push_number(Number::Integer(value));
        }),
        FloatColumnReader(reader) if is_number => {
            in_batches(reader, column, |&value, cells| cells.push_float(value.into()))
        }
        DoubleColumnReader(reader) if is_number => {
            in_batches(reader, column, |&value, cells| cells.push_float(value))
        }
        BoolColumnReader(reader) => {
            batches(reader, column, |&value, text| write!(text, "{value}").ok())
        }
        Int32ColumnReader(reader) => batches(reader, column, move |&value, text| {
            meaning
                .integer(if unsigned { value.cast_unsigned().into() } else { value.into() }, text)
        }),
        Int64ColumnReader(reader) => batches(reader, column, move |&value, text| {
            meaning
                .integer(if unsigned { value.cast_unsigned().into() } else { value.into() }, text)
        }),
        Int96ColumnReader(reader) => batches(reader, column, int96),
        FloatColumnReader(reader) => {
            batches(reader, column, |&value, text| float(value.into(), text))
        }
        DoubleColumnReader(reader) => batches(reader, column, |&value, text| float(value, text)),
        ByteArrayColumnReader(reader) => {
            batches(reader, column, move |value, text| meaning.bytes(value.data(), text))
        }
        FixedLenByteArrayColumnReader(reader) => {
            batches(reader, column, move |value, text| meaning.bytes(value.data(), text))
        }
    })
}

fn meaning_of(column: &ColumnDescriptor, writer: &str) -> Option<Meaning> {
    use ConvertedType::*;
    let nanoseconds = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1_000,
        TimeUnit::NANOS => 1,
    };
    // Arrow's times of day have no zone, yet most of its versions mark them all as UTC.
    let marks_times = !writer.starts_with("parquet-cpp");
    // The library derives the older, converted type from the logical one where it can.
    Some(match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(of)), _) => {
            Meaning::Timestamp { unit_ns: nanoseconds(&of.unit), is_utc: of.is_adjusted_to_u_t_c }
        }
        (Some(LogicalType::Time(of)), _) => Meaning::Time {
            unit_ns: nanoseconds(&of.unit),
            is_utc: of.is_adjusted_to_u_t_c && marks_times,
        },
        (Some(LogicalType::Uuid), _) => Meaning::Uuid,
        (Some(LogicalType::Float16), _) | (_, INTERVAL | BSON) => return None,
        (_, TIMESTAMP_MILLIS) => Meaning::Timestamp { unit_ns: 1_000_000, is_utc: true },
        (_, TIMESTAMP_MICROS) => Meaning::Timestamp { unit_ns: 1_000, is_utc: true },
        (_, TIME_MILLIS) => Meaning::Time { unit_ns: 1_000_000, is_utc: marks_times },
        (_, TIME_MICROS) => Meaning::Time { unit_ns: 1_000, is_utc: marks_times },
        (_, DATE) => Meaning::Date,
        (_, DECIMAL) => Meaning::Decimal { scale: u8::try_from(column.type_scale()).ok()?.into() },
        (_, UINT_8 | UINT_16 | UINT_32 | UINT_64) => Meaning::Unsigned,
        _ => Meaning::Plain,
    })
}

fn float(value: f64, text: &mut Vec<u8>) -> Option<()> {
    text.write_all(ryu::Buffer::new().format(value).as_bytes()).ok()
}

/// Spark's timestamp: the nanoseconds of a day in UTC, then that day.
fn int96(value: &Int96, text: &mut Vec<u8>) -> Option<()> {
    let &[low, high, day] = value.data() else { return None };
    let clock_ns = i128::from(high.cast_signed()) << 32 | i128::from(low);
    let time_ns = (i128::from(day) - JULIAN_DAY_OF_1970) * DAY_NS + clock_ns;
    Meaning::Timestamp { unit_ns: 1, is_utc: true }.integer(time_ns, text)
}

/// Values that are decoded a batch at a time, and made cells one at a time.
struct Batches<T: DataType, F> {
    reader: ColumnReaderImpl<T>,
    push: F,
    /// For each row of an optional column, 1 if it has a value.
    levels: Option<Vec<i16>>,
    values: Vec<T::T>,
    rows: std::ops::Range<usize>,
    next_value: usize,
}

fn batches<T: DataType>(
    reader: ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    spell: impl Fn(&T::T, &mut Vec<u8>) -> Option<()> + Send + 'static,
) -> Box<dyn Values> {
    if column.max_rep_level() > 0 {
        return Box::new(Lists::new(reader, spell));
    }
    let mut text = Vec::new();
    in_batches(reader, column, move |value, cells| {
        text.clear();
        let spelled = spell(value, &mut text);
        cells.push(spelled.map_or(NOT_PLAIN, |()| &text));
    })
}

fn in_batches<T: DataType>(
    reader: ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    push: impl FnMut(&T::T, &mut Cells) + Send + 'static,
) -> Box<dyn Values> {
    let (levels, values) = ((column.max_def_level() > 0).then(Vec::new), Vec::new());
    Box::new(Batches { reader, push, levels, values, rows: 0..0, next_value: 0 })
}

impl<T: DataType, F> Batches<T, F> {
    #[cold]
    fn decode(&mut self) -> Result<()> {
        self.values.clear();
        self.levels.iter_mut().for_each(Vec::clear);
        let (levels, values) = (self.levels.as_mut(), &mut self.values);
        // The library panics on some damage, such as a lost dictionary. Any error ends the reading.
        let read = || self.reader.read_records(BATCH_ROWS, levels, None, values);
        let (rows, ..) = crate::panics::contain(read).context("it cannot be decoded")??;
        (self.rows, self.next_value) = (0..rows, 0);
        Ok(())
    }
}

impl<T: DataType, F: FnMut(&T::T, &mut Cells) + Send> Values for Batches<T, F> {
    fn push_next(&mut self, cells: &mut Cells) -> Result<()> {
        if self.rows.is_empty() {
            self.decode()?;
        }
        let row = self.rows.next().context("it ends early")?;
        if self.levels.as_ref().is_some_and(|levels| levels[row] == 0) {
            cells.push(b"");
            return Ok(());
        }
        ensure!(self.next_value < self.values.len(), "it lacks a value");
        (self.push)(&self.values[self.next_value], cells);
        self.next_value += 1;
        Ok(())
    }
}
