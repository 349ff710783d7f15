//! The rows of a table in the caller's memory.

use super::cells::{Cells, MAX_COLUMNS, NOT_PLAIN};
use super::meaning::Meaning;
use super::typed::Number;
use crate::input::lines::MAX_LINE_BYTES;
use crate::loan::{Lent, Recall, Value};
use anyhow::{Result, ensure};
use std::sync::Arc;

const PREVIEW_ROWS: usize = 4096;

pub struct LentRows {
    pub table: Arc<dyn Lent>,
    /// Those that are yet to be read, from zero.
    pub rows: Box<dyn Iterator<Item = usize> + Send>,
    recall: Recall,
    text: Vec<u8>,
}

impl LentRows {
    pub fn new(name: &str, table: Arc<dyn Lent>) -> Result<Self> {
        ensure!(table.names().len() <= MAX_COLUMNS, "{name} has over {MAX_COLUMNS} columns");
        let rows = Box::new(0..table.row_count());
        Ok(Self { table, rows, recall: Recall::current(), text: Vec::new() })
    }

    /// Takes the next row, and gives its number from one.
    pub fn read(&mut self, cells: &mut Cells) -> Result<Option<u64>> {
        self.recall.check()?;
        let Some(row) = self.rows.next() else { return Ok(None) };
        fill(&*self.table, row, cells, &mut self.text);
        Ok(Some(row as u64 + 1))
    }

    /// Whether one of the first rows passes `test`.
    pub fn previews(&self, test: impl Fn(&Cells) -> bool) -> bool {
        let (mut cells, mut text) = (Cells::default(), Vec::new());
        (0..self.table.row_count().min(PREVIEW_ROWS)).any(|row| {
            fill(&*self.table, row, &mut cells, &mut text);
            test(&cells)
        })
    }
}

fn fill(table: &dyn Lent, row: usize, cells: &mut Cells, text: &mut Vec<u8>) {
    cells.clear();
    for column in 0..table.names().len() {
        table.read(column, row..row + 1, &mut |value| push(value, cells, text));
    }
}

#[inline]
fn push(value: Value, cells: &mut Cells, text: &mut Vec<u8>) {
    match value {
        Value::Absent => cells.push(b""),
        Value::Number(number) => cells.push_float(number),
        Value::Integer(integer, meaning) => match i64::try_from(integer) {
            Ok(integer) if meaning == Meaning::Plain => cells.push_number(Number::Integer(integer)),
            _ => {
                text.clear();
                cells.push(meaning.integer(integer, text).map_or(NOT_PLAIN, |()| text));
            }
        },
        Value::Flag(flag) => cells.push(if flag { b"true" } else { b"false" }),
        Value::Text(text) if text.len() <= MAX_LINE_BYTES => cells.push(text.as_bytes()),
        Value::List(items) => cells.push(&[NOT_PLAIN, b"[", items.as_bytes(), b"]"].concat()),
        Value::Text(_) | Value::Other => cells.push(NOT_PLAIN),
    }
}
