//! Works out from a table's first lines how it was saved.

use super::cells::Cells;
use super::column::{self, NUMERIC, TELLING};
use super::number::{self, DecimalMark};
use crate::input::lines::Lines;

/// How far down the header may stand, in lines that are not blank.
pub const MAX_HEADER_LINE: usize = 50;
const DELIMITERS: [u8; 4] = *b",;\t|";
/// A title is unlikely to name this many columns.
const CONVINCING_NAMES: usize = 3;

/// Where the header is, and what parts the cells.
pub struct Dialect {
    pub delimiter: u8,
    /// Blank lines are not counted.
    pub lines_above_header: usize,
}

impl Dialect {
    /// `None` if no line names a column.
    pub fn of(lines: &Lines) -> Option<Self> {
        let mut splitters = DELIMITERS.map(|delimiter| (delimiter, Cells::new(delimiter)));
        let (mut best, mut most_names, mut has_numbers) = (None, 0, false);
        for (lines_above_header, line) in lines.preview().take(MAX_HEADER_LINE).enumerate() {
            for (delimiter, cells) in &mut splitters {
                cells.read_line(line);
                let names = cells.iter().filter(|cell| column::is_among(cell, TELLING)).count();
                if names > most_names {
                    (best, most_names) =
                        (Some(Self { delimiter: *delimiter, lines_above_header }), names);
                    has_numbers = cells.iter().any(is_number);
                }
            }
            // A title may give names and their values by turns.
            if most_names >= CONVINCING_NAMES && !has_numbers {
                break;
            }
        }
        best
    }

    /// The decimal mark of the coming rows, unless they leave it in doubt.
    pub fn decimal_mark(&self, lines: &Lines, header: &[String]) -> Option<DecimalMark> {
        let is_numeric = |index: &usize| column::is_among(header[*index].as_bytes(), NUMERIC);
        let numeric: Vec<usize> = (0..header.len()).filter(is_numeric).collect();
        let mut cells = Cells::new(self.delimiter);
        let (mut points, mut commas, mut any_comma) = (false, false, false);
        for line in lines.preview() {
            cells.read_line(line);
            for text in numeric.iter().filter_map(|&index| str::from_utf8(cells.get(index)).ok()) {
                let shown = number::mark_shown_by(text.trim_matches(|c: char| !c.is_ascii_digit()));
                points |= shown == Some(DecimalMark::Point);
                commas |= shown == Some(DecimalMark::Comma);
                any_comma |= text.contains(',');
            }
        }
        match (points, commas) {
            (true, false) => Some(DecimalMark::Point),
            (false, true) => Some(DecimalMark::Comma),
            // Semicolons come from the countries that group thousands with a point.
            (false, false) if self.delimiter != b';' && !any_comma => Some(DecimalMark::Point),
            _ => None,
        }
    }
}

fn is_number(cell: &[u8]) -> bool {
    cell.first().is_some_and(u8::is_ascii_digit)
}
