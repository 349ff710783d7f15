//! Cuts CSV rows into cells, in fixed memory.

use crate::input::lines::{Lines, MAX_LINE_BYTES};
use anyhow::{Result, bail};
use csv_core::ReadRecordResult;

/// The unquoted cells of one row.
pub struct Cells {
    parser: csv_core::Reader,
    bytes: Vec<u8>,
    used_bytes: usize,
    ends: Vec<usize>,
    count: usize,
}

impl Cells {
    pub fn new(delimiter: u8) -> Self {
        Self {
            parser: csv_core::ReaderBuilder::new().delimiter(delimiter).build(),
            bytes: vec![0; MAX_LINE_BYTES + 1],
            used_bytes: 0,
            ends: vec![0; MAX_LINE_BYTES + 2],
            count: 0,
        }
    }

    /// Takes the row that starts on the current line. A quoted cell may go on over later lines.
    pub fn read(&mut self, lines: &mut Lines) -> Result<()> {
        (self.used_bytes, self.count) = (0, 0);
        let first_line = lines.place().line;
        loop {
            self.feed(lines.line());
            match self.feed(if lines.ending().is_empty() { b"\n" } else { lines.ending() }) {
                ReadRecordResult::Record => return Ok(()),
                ReadRecordResult::InputEmpty if lines.advance_one()? => {}
                _ => bail!(
                    "{}, line {first_line}: a quotation mark opens a cell, and none closes it within {MAX_LINE_BYTES} bytes",
                    lines.name
                ),
            }
        }
    }

    /// Takes one line as a row, whatever its quotes.
    pub fn read_line(&mut self, line: &[u8]) {
        self.parser.reset();
        (self.used_bytes, self.count) = (0, 0);
        self.feed(line);
        self.feed(b"\n");
        self.parser.reset();
    }

    fn feed(&mut self, text: &[u8]) -> ReadRecordResult {
        // To the parser, no text means the end of the file.
        if text.is_empty() {
            return ReadRecordResult::InputEmpty;
        }
        let (bytes, ends) = (&mut self.bytes[self.used_bytes..], &mut self.ends[self.count..]);
        let (result, _, new_bytes, new_ends) = self.parser.read_record(text, bytes, ends);
        self.used_bytes += new_bytes;
        self.count += new_ends;
        result
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// A cell, which is empty beyond the row's end.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        match index {
            _ if index >= self.count => &[],
            0 => &self.bytes[..self.ends[0]],
            _ => &self.bytes[self.ends[index - 1]..self.ends[index]],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.count).map(|index| self.get(index))
    }

    /// The cells up to the last that holds something.
    pub fn texts(&self) -> Vec<String> {
        self.iter().take(self.filled()).map(|cell| String::from_utf8_lossy(cell).into()).collect()
    }

    /// The number of cells up to the last that holds something.
    pub fn filled(&self) -> usize {
        (0..self.count)
            .rfind(|&index| !self.get(index).trim_ascii().is_empty())
            .map_or(0, |last| last + 1)
    }
}
