//! A `.tg` file that lies in memory. Its length is not known, so its frames lead to its end.

use crate::failure::Failure;
use tickgate_core::record::{LINE_BYTES, Line};
use tickgate_core::tg::{BodyCheck, FormatError, Frame, FrameKind, Header, SymbolEntry};

/// A file whose ending is in place. Its blocks are checked as they are read.
pub struct Image {
    frames: Frames,
    body: BodyCheck,
    pub header: Header,
    pub symbols: &'static [SymbolEntry],
    pub record_count: u64,
}

impl Image {
    /// Finds the file at the start of `region`. Failures call it `name`.
    pub fn open(name: &'static str, region: &'static [Line]) -> Result<Self, Failure> {
        let mut frames = Frames { name, region, line: 0 };
        let header =
            frames.check(frames.lines(0, 1).and_then(|first| Header::decode(&first[0])))?;
        frames.line = 1;
        let first = frames.peek()?;
        if first.kind == FrameKind::Notes {
            frames.payload(&first)?;
            frames.pass(&first);
        }

        let mut tail = frames;
        let index = loop {
            match tail.peek()? {
                frame if frame.kind == FrameKind::Index => break frame,
                frame => tail.pass(&frame),
            }
        };
        let (symbols, index_offset) = (bytemuck::cast_slice(tail.payload(&index)?), tail.offset());
        tail.pass(&index);
        let end = tail.peek()?;
        if !matches!(end.kind, FrameKind::End | FrameKind::Stopped) || end.position != index_offset
        {
            tail.check(Err(FormatError::Malformed("the ending does not point to an index")))?;
        }
        let body = BodyCheck::new(header, index.position);
        Ok(Self { frames, body, header, symbols, record_count: index.position })
    }

    /// The next block of records, if any is left.
    pub fn next_block(&mut self) -> Result<Option<&'static [Line]>, Failure> {
        loop {
            let frame = self.frames.peek()?;
            if frame.kind == FrameKind::Index {
                return self.frames.check(self.body.end()).map(|()| None);
            }
            self.frames.check(BodyCheck::block_lines(&frame))?;
            let payload = self.frames.payload(&frame)?;
            self.frames.check(self.body.block(&frame, payload, self.symbols))?;
            self.frames.pass(&frame);
            if frame.kind == FrameKind::Records {
                return Ok(Some(payload));
            }
        }
    }
}

/// A place in a region.
#[derive(Clone, Copy)]
struct Frames {
    name: &'static str,
    region: &'static [Line],
    /// Where the next frame starts.
    line: usize,
}

impl Frames {
    fn peek(&self) -> Result<Frame, Failure> {
        self.check(self.lines(0, 1).and_then(|lines| match &lines[0] {
            // Memory that no file was loaded into.
            &Line::ZERO => Err(FormatError::Cut),
            line => Frame::decode(line),
        }))
    }

    fn payload(&self, frame: &Frame) -> Result<&'static [Line], Failure> {
        let padded = self.lines(1, frame.payload_lines());
        self.check(padded.and_then(|padded| frame.verify(padded).map(|()| padded)))
    }

    fn pass(&mut self, frame: &Frame) {
        self.line += 1 + frame.payload_lines();
    }

    fn lines(&self, skip: usize, len: usize) -> Result<&'static [Line], FormatError> {
        let start = self.line + skip;
        self.region.get(start..start + len).ok_or(FormatError::Cut)
    }

    fn offset(&self) -> u64 {
        (self.line * LINE_BYTES) as u64
    }

    fn check<T>(&self, outcome: Result<T, FormatError>) -> Result<T, Failure> {
        outcome.map_err(|cause| Failure::Format { input: self.name, offset: self.offset(), cause })
    }
}
