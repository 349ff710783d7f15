//! A row's cells, and how a CSV row is cut into them in fixed memory.

use super::typed::{Number, Typed};
use crate::input::lines::{Lines, MAX_LINE_BYTES, for_each_cell_end};
use anyhow::{Result, bail};
use csv_core::ReadRecordResult;

/// The most columns of a table that is not CSV, where a line's length sets no limit.
pub const MAX_COLUMNS: usize = 2000;

/// The cell of a value that has no text, such as a list. It is not UTF-8, so no text equals it.
/// A list's cell goes on with its items.
pub const NOT_PLAIN: &[u8] = b"\xFF\0";

pub struct Splitter {
    parser: csv_core::Reader,
    delimiter: u8,
    /// Whether the parser is past its first row, from which it would strip a byte order mark.
    has_begun: bool,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        Self { parser, delimiter, has_begun: false }
    }

    /// Takes the row that starts on the current line. A quoted cell may go on over later lines.
    pub fn read(&mut self, lines: &mut Lines, cells: &mut Cells) -> Result<()> {
        cells.clear_for(MAX_LINE_BYTES);
        let line = lines.line();
        if std::mem::replace(&mut self.has_begun, true) && memchr::memchr(b'"', line).is_none() {
            cells.take_unquoted(line, self.delimiter);
            return Ok(());
        }
        let first_line = lines.place().line;
        loop {
            self.feed(lines.line(), cells);
            match self.feed(if lines.ending().is_empty() { b"\n" } else { lines.ending() }, cells) {
                ReadRecordResult::Record => return Ok(()),
                ReadRecordResult::InputEmpty if lines.advance_one()? => {}
                _ => bail!(
                    "{}, line {first_line}: a quotation mark opens a cell, and none closes it within {MAX_LINE_BYTES} bytes",
                    lines.name
                ),
            }
        }
    }

    /// Takes one line as a row, and says whether it closes its quotes.
    pub fn read_line(&mut self, line: &[u8], cells: &mut Cells) -> bool {
        self.parser.reset();
        cells.clear_for(line.len());
        self.feed(line, cells);
        let is_whole = self.feed(b"\n", cells) == ReadRecordResult::Record;
        self.parser.reset();
        self.has_begun = false;
        is_whole
    }

    fn feed(&mut self, text: &[u8], cells: &mut Cells) -> ReadRecordResult {
        // To the parser, no text means the end of the file.
        if text.is_empty() {
            return ReadRecordResult::InputEmpty;
        }
        let (bytes, ends) = (&mut cells.bytes[cells.used_bytes..], &mut cells.ends[cells.count..]);
        let (result, _, new_bytes, new_ends) = self.parser.read_record(text, bytes, ends);
        cells.used_bytes += new_bytes;
        cells.count += new_ends;
        result
    }
}

/// The unquoted cells of one row.
#[derive(Default)]
pub struct Cells {
    bytes: Vec<u8>,
    used_bytes: usize,
    ends: Vec<usize>,
    count: usize,
    /// The bytes between two cells: one where a line is taken whole, with its delimiters.
    gap: usize,
    /// By cell, as far as the last that is a number with a type. Those have no `bytes`.
    typed: Vec<Option<Typed>>,
}

impl Cells {
    #[inline]
    pub fn clear(&mut self) {
        (self.count, self.used_bytes, self.gap) = (0, 0, 0);
        self.typed.clear();
    }

    #[inline]
    pub fn truncate(&mut self, count: usize) {
        self.count = self.count.min(count);
        self.used_bytes = self.ends[..self.count].last().copied().unwrap_or(0);
        self.typed.truncate(count);
    }

    #[inline(always)]
    pub fn push(&mut self, cell: &[u8]) {
        let start = self.start(self.count);
        let end = start + cell.len();
        self.make_room(end, self.count + 1);
        self.bytes[start..end].copy_from_slice(cell);
        self.ends[self.count] = end;
        (self.used_bytes, self.count) = (end, self.count + 1);
    }

    #[inline(always)]
    pub fn push_number(&mut self, number: Number) {
        self.typed.resize_with(self.count, || None);
        self.typed.push(Some(Typed::new(number)));
        self.push(b"");
    }

    #[inline]
    pub fn push_float(&mut self, value: f64) {
        match value.is_finite() {
            true => self.push_number(Number::Finite(value)),
            false => self.push(ryu::Buffer::new().format(value).as_bytes()),
        }
    }

    /// There must be room for `line`.
    #[inline]
    fn take_unquoted(&mut self, line: &[u8], delimiter: u8) {
        self.bytes[..line.len()].copy_from_slice(line);
        let (ends, mut count) = (&mut self.ends[..], 0);
        for_each_cell_end(line, delimiter, |end| {
            ends[count] = end;
            count += 1;
        });
        (self.count, self.used_bytes, self.gap) = (count, line.len(), 1);
    }

    /// Puts `cell` in the place of one that the row has.
    pub fn replace(&mut self, index: usize, cell: &[u8]) {
        let (start, old_end) = (self.start(index), self.ends[index]);
        let moved = |at: usize| at - old_end + start + cell.len();
        self.make_room(moved(self.used_bytes), self.count);
        self.bytes.copy_within(old_end..self.used_bytes, moved(old_end));
        self.bytes[start..moved(old_end)].copy_from_slice(cell);
        self.ends[index..self.count].iter_mut().for_each(|end| *end = moved(*end));
        self.used_bytes = moved(self.used_bytes);
        if let Some(typed) = self.typed.get_mut(index) {
            *typed = None;
        }
    }

    #[inline]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.ends[before] + self.gap)
    }

    #[inline]
    fn clear_for(&mut self, line_bytes: usize) {
        self.clear();
        self.make_room(line_bytes + 1, line_bytes + 2);
    }

    #[inline]
    fn make_room(&mut self, bytes: usize, cells: usize) {
        if self.bytes.len() < bytes || self.ends.len() < cells {
            self.bytes.resize(self.bytes.len().max(bytes), 0);
            self.ends.resize(self.ends.len().max(cells), 0);
        }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// A cell, which is empty beyond the row's end.
    #[inline(always)]
    pub fn get(&self, index: usize) -> &[u8] {
        match self.typed.get(index) {
            Some(Some(typed)) => typed.text(),
            _ if index >= self.count => &[],
            _ => &self.bytes[self.start(index)..self.ends[index]],
        }
    }

    /// A cell's number, if the file gives it as one and not as text.
    #[inline]
    pub fn number(&self, index: usize) -> Option<Number> {
        self.typed.get(index)?.as_ref().map(|typed| typed.number)
    }

    /// Whether a cell holds more than blanks.
    #[inline]
    pub fn is_filled(&self, index: usize) -> bool {
        self.number(index).is_some() || !self.get(index).iter().all(u8::is_ascii_whitespace)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.count).map(|index| self.get(index))
    }

    /// Whether a cell is text that passes `test`.
    pub fn passes(&self, index: usize, test: impl Fn(&str) -> bool) -> bool {
        let cell = self.get(index);
        let text = str::from_utf8(cell.strip_prefix(NOT_PLAIN).unwrap_or(cell));
        text.is_ok_and(|text| test(text.trim()))
    }

    /// The cells up to the last that holds something.
    pub fn texts(&self) -> Vec<String> {
        self.iter().take(self.filled()).map(|cell| String::from_utf8_lossy(cell).into()).collect()
    }

    /// The number of cells up to the last that holds something.
    #[inline]
    pub fn filled(&self) -> usize {
        (0..self.count).rfind(|&index| self.is_filled(index)).map_or(0, |last| last + 1)
    }
}
