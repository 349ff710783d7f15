//! What a killed, failed or stopped writer left, and how to go on from its last whole block.

use super::Writer;
use super::frames::Frames;
use super::reader::take_notes;
use crate::Error;
use std::fs::File;
use tickgate_core::record::{LINE_BYTES, Line};
use tickgate_core::symbol::Name;
use tickgate_core::tg::{BLOCK_LINES, FormatError, FrameKind, Header};

/// A `.tg` file that may lack its ending, and anything else after its notes.
pub struct Remains {
    file: File,
    frames: Frames,
    header: Header,
    notes: String,
}

impl Remains {
    /// Reads the start of `file`, which is open to read and write. One that is cut within its header
    /// or notes has nothing to keep. Errors call it `name`.
    pub fn new(file: File, name: String) -> Result<Option<Self>, Error> {
        let copy = file.try_clone().map_err(|source| Error::Read { file: name.clone(), source })?;
        let start = Frames::open(copy, name).and_then(|(mut frames, header)| {
            Ok(Self { notes: take_notes(&mut frames)?, file, frames, header })
        });
        match start {
            Err(Error::Format { source: FormatError::Cut, .. }) => Ok(None),
            start => start.map(Some),
        }
    }

    /// The text that its writer recorded.
    pub fn notes(&self) -> &str {
        &self.notes
    }

    /// Shows `keep` each block of records up to the first that is not whole, and cuts the file there.
    /// Nothing is changed unless the file was started with this `header` and these `symbols`.
    pub(crate) fn into_writer(
        self,
        header: Header,
        symbols: &[Name],
        mut keep: impl FnMut(&[Line]),
    ) -> Result<Writer, Error> {
        let Self { file, mut frames, .. } = self;
        frames.require(self.header == header, "it holds other columns than this run gives")?;
        let mut writer = Writer::unstarted(file, frames.name.clone(), header);
        let mut block = vec![Line::ZERO; BLOCK_LINES];
        loop {
            let whole = frames.peek().and_then(|frame| {
                frames.require(frame.payload_lines() <= BLOCK_LINES, "a block's size is wrong")?;
                frames.read_payload(&frame, &mut block[..frame.payload_lines()]).map(|()| frame)
            });
            let frame = match whole {
                Err(Error::Format { .. }) => break,
                whole => whole?,
            };
            let lines = &block[..frame.payload_lines()];
            match frame.kind {
                FrameKind::Symbols if frame.position == writer.symbol_count() as u64 => {
                    let names: &[Name] = bytemuck::cast_slice(lines);
                    let names = &names[..frame.payload_bytes as usize / Name::MAX_BYTES];
                    let are_expected = symbols[writer.symbol_count()..].starts_with(names);
                    frames.require(are_expected, "it holds other symbols than this run has")?;
                    writer.adopt_symbols(names);
                }
                FrameKind::Records if frame.position == writer.record_count() => {
                    let record_lines = header.record_lines();
                    let mut heads = lines.iter().step_by(record_lines).map(Line::head);
                    let is_sound = (frame.payload_bytes as usize)
                        .is_multiple_of(record_lines * LINE_BYTES)
                        && heads.all(|head| (head.symbol as usize) < writer.symbol_count());
                    frames.require(is_sound, "a block does not hold this file's records")?;
                    writer.index(lines);
                    keep(lines);
                }
                _ => break,
            }
            frames.pass(&frame);
        }
        writer.cut_at(frames.offset)?;
        Ok(writer)
    }
}
