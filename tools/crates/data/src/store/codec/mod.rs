//! A block's rows as Parquet. Trades and quotes share one schema, so that one glob reads both.

pub mod options;

use super::{Block, Kind, row::Row};
use anyhow::{Context, Result, ensure};
use bytemuck::Zeroable;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::{parser::parse_message_type, types::Type};
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use tickgate_core::record::ABSENT;
use tickgate_core::symbol::Name;

static SCHEMA: LazyLock<Arc<Type>> = LazyLock::new(|| {
    let text = "message schema {
        required int64 ts (TIMESTAMP(NANOS, true));
        required binary symbol (STRING);
        required binary kind (STRING);
        optional double price;
        optional double size;
        optional double bid;
        optional double bid_size;
        optional double ask;
        optional double ask_size;
        optional boolean regular;
        required int64 batch;
        required int64 tie;
    }";
    Arc::new(parse_message_type(text).expect("the schema is valid"))
});
const TS: usize = 0;
const NUMBERS: Range<usize> = 3..9;
const REGULAR: usize = 9;
const TIE: usize = 11;

/// Differences for times, and dictionaries for the rest: docs/performance.md has the others.
static PROPERTIES: LazyLock<Arc<WriterProperties>> = LazyLock::new(|| {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(3).expect("zstd has this level")))
        .set_data_page_row_count_limit(Block::MAX_ROWS)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_column_dictionary_enabled("ts".into(), false)
        .set_column_encoding("ts".into(), Encoding::DELTA_BINARY_PACKED);
    Arc::new(properties.build())
});

/// The columns that hold a row's values. The other numbers are null.
fn value_columns(kind: Kind) -> Range<usize> {
    match kind {
        Kind::Trade => NUMBERS.start..NUMBERS.start + 2,
        Kind::Quote => NUMBERS.start + 2..NUMBERS.end,
        Kind::OptionQuote => unreachable!("these have a schema of their own"),
    }
}

pub fn encode(symbol: &Name, kind: Kind, rows: &[Row]) -> Result<Vec<u8>> {
    let mut file = SerializedFileWriter::new(Vec::new(), SCHEMA.clone(), PROPERTIES.clone())?;
    let mut group = file.next_row_group()?;
    write::<Int64Type, _>(&mut group, rows, &|row| Some(row.time_ns))?;
    for text in [symbol.as_str(), kind.as_str()] {
        let text = parquet::data_type::ByteArray::from(text);
        write::<ByteArrayType, _>(&mut group, rows, &|_| Some(text.clone()))?;
    }
    for column in NUMBERS {
        let place = value_columns(kind).position(|used| used == column);
        write::<DoubleType, _>(&mut group, rows, &|row| {
            Some(row.values[place?]).filter(is_present)
        })?;
    }
    write::<BoolType, _>(&mut group, rows, &|row| {
        (kind == Kind::Trade).then_some(row.is_regular != 0)
    })?;
    write::<Int64Type, _>(&mut group, rows, &|row| Some(row.batch.into()))?;
    write::<Int64Type, _>(&mut group, rows, &|row| Some(row.tie.into()))?;
    group.close()?;
    Ok(file.into_inner()?)
}

fn write<T: DataType, R>(
    group: &mut SerializedRowGroupWriter<Vec<u8>>,
    rows: &[R],
    cell: &dyn Fn(&R) -> Option<T::T>,
) -> Result<()> {
    let (mut values, mut levels) = (Vec::new(), Vec::with_capacity(rows.len()));
    for row in rows {
        let value = cell(row);
        levels.push(value.is_some().into());
        values.extend(value);
    }
    let mut column = group.next_column()?.expect("the schema has this column");
    column.typed::<T>().write_batch(&values, Some(&levels), None)?;
    Ok(column.close()?)
}

/// The rows of `block`, which must be as the manifest describes them.
pub fn decode(bytes: Vec<u8>, block: &Block) -> Result<Vec<Row>> {
    let file = open(bytes, block, &SCHEMA)?;
    let group = file.get_row_group(0)?;
    let is_quote = (block.kind == Kind::Quote).into();
    let blank = Row { values: [ABSENT; 4], batch: block.batch, is_quote, ..Row::zeroed() };
    let mut rows = vec![blank; block.rows as usize];
    read::<Int64Type, _>(&*group, TS, &mut rows, &|row, time_ns| row.time_ns = time_ns)?;
    for (place, column) in value_columns(block.kind).enumerate() {
        read::<DoubleType, _>(&*group, column, &mut rows, &|row, value| row.values[place] = value)?;
    }
    read::<BoolType, _>(&*group, REGULAR, &mut rows, &|row, flag| row.is_regular = flag.into())?;
    read::<Int64Type, _>(&*group, TIE, &mut rows, &|row, tie| row.tie = tie as u32)?;
    check_times(rows.iter().map(|row| row.time_ns), block).map(|()| rows)
}

/// A file with one group of rows, which is safe to read.
fn open(
    bytes: Vec<u8>,
    block: &Block,
    schema: &Type,
) -> Result<SerializedFileReader<bytes::Bytes>> {
    let file = SerializedFileReader::new(bytes::Bytes::from(bytes))?;
    let has_schema = file.metadata().file_metadata().schema() == schema;
    ensure!(has_schema && file.num_row_groups() == 1, "it is not laid out as a block");
    let group = file.get_row_group(0)?;
    ensure!(
        group.metadata().num_rows() == block.rows as i64,
        "it does not have {} rows",
        block.rows
    );
    for chunk in group.metadata().columns() {
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
        let extents = [start, chunk.compressed_size(), chunk.uncompressed_size()];
        let is_sound = extents.iter().all(|bytes| (0..Block::MAX_BYTES as i64).contains(bytes));
        ensure!(is_sound, "a column lies outside it");
    }
    drop(group);
    Ok(file)
}

fn check_times(
    times_ns: impl DoubleEndedIterator<Item = i64> + Clone,
    block: &Block,
) -> Result<()> {
    let ends_ns = [times_ns.clone().next(), times_ns.clone().next_back()];
    ensure!(
        ends_ns == [block.first_time_ns, block.last_time_ns].map(Some) && times_ns.is_sorted(),
        "its times are not the manifest's"
    );
    Ok(())
}

/// Any other NaN is a value, and keeps its bits.
fn is_present(value: &f64) -> bool {
    value.to_bits() != ABSENT.to_bits()
}

/// Calls `set` for each row whose cell is not null.
fn read<T: DataType, R>(
    group: &dyn RowGroupReader,
    column: usize,
    rows: &mut [R],
    set: &dyn Fn(&mut R, T::T),
) -> Result<()> {
    let reader = T::get_column_reader(group.get_column_reader(column)?);
    let mut reader = reader.context("a column has another type")?;
    let (mut values, mut levels) = (Vec::new(), Vec::new());
    let (count, ..) = reader.read_records(rows.len(), Some(&mut levels), None, &mut values)?;
    ensure!(count == rows.len(), "a column is short of rows");
    // A required column has no levels.
    levels.resize(count, 1);
    let present = rows.iter_mut().zip(levels).filter(|(_, level)| *level == 1);
    present.zip(values).for_each(|((row, _), value)| set(row, value));
    Ok(())
}
