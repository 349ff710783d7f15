//! Where records and tables go, and in which format.

mod aligned;
mod csv;
mod destination;
mod draft;
mod events;
mod jsonl;
mod kept;
mod parquet;
mod records;
mod spared;
mod spelling;
mod table;

pub use aligned::aligned;
pub use csv::CsvLines;
pub use destination::{Destination, Staged, TableFile};
pub use draft::{Draft, folder_of};
pub use kept::ParquetFile;
pub use records::{
    ResultColumns, Selection, TickKind, export, known_columns, right_name, style_name,
};
pub use spared::{is_same_output, require_distinct, spare_inputs};
pub use table::{
    Cell, Column, Encoder, Format, Outlet, Table, TimeFormat, Type, read_time, stdout,
};
