//! Gathers the cells that a library writes into a frame.

use crate::column::Column;
use crate::frame::Frame;
use arrow_array::builder::{Int64Builder, StringBuilder};
use arrow_array::types::TimestampNanosecondType;
use std::io;
use tickgate_core::record::ABSENT;
use tickgate_data::output::{self, Cell, Type};

/// Arrow's offsets into a column's text have 31 bits, and one more cell must fit.
const TEXT_BYTES_MOST: usize = 2000 << 20;

pub struct Builder {
    names: Vec<String>,
    columns: Vec<Cells>,
    next_column: usize,
    pub rows: usize,
    is_overfull: bool,
}

enum Cells {
    Numbers(Vec<f64>),
    Integers(Int64Builder),
    Times(Int64Builder),
    Texts(StringBuilder),
}

impl Builder {
    pub fn new(columns: &[output::Column<'_>]) -> Self {
        let cells = |column: &output::Column| match column.holds {
            Type::Number => Cells::Numbers(Vec::new()),
            Type::Integer => Cells::Integers(Int64Builder::with_capacity(0)),
            Type::Time => Cells::Times(Int64Builder::with_capacity(0)),
            Type::Text => Cells::Texts(StringBuilder::with_capacity(0, 0)),
        };
        let (names, columns) = columns.iter().map(|it| (it.name.to_owned(), cells(it))).unzip();
        Self { names, columns, next_column: 0, rows: 0, is_overfull: false }
    }

    #[inline]
    pub fn cell(&mut self, cell: Cell<'_>) {
        match (&mut self.columns[self.next_column], cell) {
            (Cells::Numbers(numbers), cell) => numbers.push(match cell.typed(Type::Number) {
                Cell::Number(number) => number,
                _ => ABSENT,
            }),
            (Cells::Integers(it) | Cells::Times(it), Cell::Integer(whole) | Cell::Time(whole)) => {
                it.append_value(whole)
            }
            (Cells::Integers(it) | Cells::Times(it), _) => it.append_null(),
            (Cells::Texts(texts), Cell::Text(text) | Cell::Verbatim(text)) if !text.is_empty() => {
                texts.append_value(text);
                self.is_overfull |= texts.values_slice().len() > TEXT_BYTES_MOST;
            }
            (Cells::Texts(texts), _) => texts.append_null(),
        }
        self.next_column += 1;
    }

    #[inline]
    pub fn end_row(&mut self) -> io::Result<()> {
        (self.next_column, self.rows) = (0, self.rows + 1);
        match self.is_overfull {
            true => Err(io::Error::other("a column has 2 GB of text: read it with batch_rows")),
            false => Ok(()),
        }
    }

    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> io::Result<()> {
        cells.into_iter().for_each(|cell| self.cell(cell));
        self.end_row()
    }

    /// The rows so far. It goes on with none.
    pub fn take(&mut self) -> Frame {
        let column = |cells: &mut Cells| match cells {
            Cells::Numbers(numbers) => Column::of_floats(std::mem::take(numbers)),
            Cells::Integers(integers) => Column::of(integers.finish()),
            Cells::Times(times) => Column::of(
                times.finish().reinterpret_cast::<TimestampNanosecondType>().with_timezone("UTC"),
            ),
            Cells::Texts(texts) => Column::of(texts.finish()),
        };
        let columns = self.columns.iter_mut().map(column).collect();
        Frame { names: self.names.clone(), columns, rows: std::mem::take(&mut self.rows) }
    }
}
