//! Writes a `.tg` file, block by block.

use super::Reader;
use super::frames::LINE;
use super::index::Index;
use crate::Error;
use std::{
    fs::File,
    io::{Seek, SeekFrom, Write},
};
use tickgate_core::record::{LINE_BYTES, Line, Record};
use tickgate_core::symbol::{MAX_SYMBOLS, Name};
use tickgate_core::tg::{BLOCK_LINES, Frame, FrameKind, Header};

/// How a file's ending marks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It holds everything.
    Complete,
    /// Its run was stopped; what it holds is right.
    StoppedEarly,
}

/// A `.tg` file being written. Unless it is finished, readers refuse it as cut.
///
/// Records must come in time order, each after its symbol was added.
pub struct Writer {
    file: File,
    name: String,
    record_lines: usize,
    offset: u64,
    index: Index,
    symbols_written: usize,
    pending: Vec<Line>,
}

impl Writer {
    /// Starts a file at the beginning of `file`. Errors call it `name`.
    pub fn new(file: File, name: String, header: Header, notes: &str) -> Result<Self, Error> {
        let mut writer = Self::unstarted(file, name, header);
        writer.write_lines(&[header.encode()])?;
        if !notes.is_empty() {
            writer.write_padded(FrameKind::Notes, 0, notes.as_bytes())?;
        }
        Ok(writer)
    }

    fn unstarted(file: File, name: String, header: Header) -> Self {
        Self {
            file,
            name,
            record_lines: header.record_lines(),
            offset: 0,
            index: Index::default(),
            symbols_written: 0,
            pending: Vec::with_capacity(BLOCK_LINES),
        }
    }

    /// Drops whatever `file` holds from `offset` on, and writes on after the blocks of `index`.
    pub(super) fn from_offset(
        mut file: File,
        name: String,
        header: Header,
        index: Index,
        offset: u64,
    ) -> Result<Self, Error> {
        match file.set_len(offset).and_then(|()| file.seek(SeekFrom::Start(offset))) {
            Ok(_) => Ok(Self {
                offset,
                symbols_written: index.symbols.len(),
                index,
                ..Self::unstarted(file, name, header)
            }),
            Err(source) => Err(Error::Write { file: name, source }),
        }
    }

    /// Writes on after the last record of `file`, which `reader` has open too.
    pub(crate) fn append(file: File, reader: &Reader) -> Result<Self, Error> {
        let (index, offset) = reader.index();
        Self::from_offset(file, reader.name().to_owned(), reader.header(), index, offset)
    }

    /// Waits until the disk has the blocks that have been written.
    pub(crate) fn sync(&self) -> Result<(), Error> {
        self.file.sync_data().map_err(|source| Error::Write { file: self.name.clone(), source })
    }

    pub(crate) fn symbol_count(&self) -> usize {
        self.index.symbols.len()
    }

    /// The records in the blocks that have been written.
    pub fn record_count(&self) -> u64 {
        self.index.record_count
    }

    /// Adds a symbol that the file does not have yet, and gives its number.
    ///
    /// # Panics
    /// Beyond [`MAX_SYMBOLS`].
    pub fn add_symbol(&mut self, name: Name) -> u32 {
        assert!(self.index.symbols.len() < MAX_SYMBOLS);
        self.index.add_symbol(name);
        self.index.symbols.len() as u32 - 1
    }

    /// Adds one record, without the lines that the header's columns do not need.
    #[inline]
    pub fn push(&mut self, record: &impl Record) -> Result<(), Error> {
        if self.pending.len() + self.record_lines > BLOCK_LINES {
            self.write_pending()?;
        }
        self.pending.extend_from_slice(&record.lines()[..self.record_lines]);
        Ok(())
    }

    /// Writes the index and the ending, and gives the file back.
    pub fn finish(mut self, ending: Ending) -> Result<File, Error> {
        self.write_pending()?;
        self.write_new_symbols()?;
        let (index_offset, symbols) = (self.offset, std::mem::take(&mut self.index.symbols));
        self.write_frame(
            FrameKind::Index,
            self.index.record_count,
            bytemuck::cast_slice(&symbols),
        )?;
        let kind = match ending {
            Ending::Complete => FrameKind::End,
            Ending::StoppedEarly => FrameKind::Stopped,
        };
        self.write_frame(kind, index_offset, &[])?;
        Ok(self.file)
    }

    /// Writes whole records at once, as one block.
    pub(crate) fn write_block(&mut self, lines: &[Line]) -> Result<(), Error> {
        if lines.is_empty() {
            return Ok(());
        }
        self.write_new_symbols()?;
        self.write_frame(FrameKind::Records, self.index.record_count, lines)?;
        self.index.add_records(lines, self.record_lines);
        Ok(())
    }

    /// Writes the names of the symbols added since the last block.
    pub(crate) fn write_new_symbols(&mut self) -> Result<(), Error> {
        const NAMES_PER_BLOCK: usize = BLOCK_LINES * LINE_BYTES / Name::MAX_BYTES;
        while self.symbols_written < self.index.symbols.len() {
            let new = self.index.symbols[self.symbols_written..].iter().take(NAMES_PER_BLOCK);
            let names: Vec<Name> = new.map(|entry| entry.name).collect();
            let first = self.symbols_written as u64;
            self.write_padded(FrameKind::Symbols, first, bytemuck::cast_slice(&names))?;
            self.symbols_written += names.len();
        }
        Ok(())
    }

    fn write_pending(&mut self) -> Result<(), Error> {
        let mut pending = std::mem::take(&mut self.pending);
        self.write_block(&pending)?;
        pending.clear();
        self.pending = pending;
        Ok(())
    }

    fn write_padded(&mut self, kind: FrameKind, position: u64, bytes: &[u8]) -> Result<(), Error> {
        let mut padded = vec![Line::ZERO; bytes.len().div_ceil(LINE_BYTES)];
        bytemuck::cast_slice_mut(&mut padded)[..bytes.len()].copy_from_slice(bytes);
        self.write_lines(&[Frame::new(kind, position, bytes.len() as u32, &padded).encode()])?;
        self.write_lines(&padded)
    }

    fn write_frame(&mut self, kind: FrameKind, position: u64, lines: &[Line]) -> Result<(), Error> {
        self.write_lines(&[Frame::new(kind, position, size_of_val(lines) as u32, lines).encode()])?;
        self.write_lines(lines)
    }

    fn write_lines(&mut self, lines: &[Line]) -> Result<(), Error> {
        self.offset += LINE * lines.len() as u64;
        self.file
            .write_all(bytemuck::cast_slice(lines))
            .map_err(|source| Error::Write { file: self.name.clone(), source })
    }
}
