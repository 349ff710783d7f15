//! Reads a journal while a service writes it.

use super::frames::Frames;
use super::index::{Index, require_no_later_block};
use super::reader::take_notes;
use crate::Error;
use std::{fs::File, path::Path};
use tickgate_core::record::Line;
use tickgate_core::symbol::Name;
use tickgate_core::tg::{BodyCheck, FrameKind, Header};

/// A `.tg` file that may grow. Its records are checked as a [`Reader`](super::Reader)'s are.
pub struct Follower {
    frames: Frames,
    header: Header,
    index: Index,
    body: BodyCheck,
}

impl Follower {
    /// Stands before the first record of the file at `path`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|source| Error::Read { file: name.clone(), source })?;
        let (mut frames, header) = Frames::open(file, name)?;
        take_notes(&mut frames)?;
        Ok(Self { frames, header, index: Index::default(), body: BodyCheck::new(header, 0) })
    }

    /// The name of a symbol of the records so far.
    pub fn name(&self, symbol: u32) -> Option<Name> {
        self.index.symbols.get(symbol as usize).map(|entry| entry.name)
    }

    /// As [`Reader::read_block`](super::Reader::read_block), but zero means none for now.
    pub fn read_block(&mut self, block: &mut [Line]) -> Result<usize, Error> {
        let Self { frames, header, index, body } = self;
        frames.measure()?;
        while let Some(frame) = index.add_whole_block(frames, *header, block)? {
            let lines = &block[..frame.payload_lines()];
            body.block(&frame, lines, &index.symbols).map_err(|cause| frames.fault(cause))?;
            if frame.kind == FrameKind::Records {
                return Ok(lines.len());
            }
        }
        // A service that starts again writes over its index.
        if !frames.peek().is_ok_and(|frame| frame.kind == FrameKind::Index) {
            require_no_later_block(frames)?;
        }
        Ok(0)
    }
}
