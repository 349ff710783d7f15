//! Reads what was recorded from the wire: pcap and pcapng files, and ITCH's length-prefixed files.
//!
//! `container` and `frame` import nothing else of this crate, so that a fuzz target can include them.

#![allow(dead_code)]

mod container;
mod frame;

pub use frame::{Datagram, Frames};

use super::source::Source;
use anyhow::{Context, Result};
use std::io::{self, Read};

/// More than the longest message that a 16-bit length allows.
const CHUNK_BYTES: usize = 256 << 10;

/// Whether `source` is a pcap or a pcapng file.
pub fn recognizes(source: &Source) -> bool {
    container::is_capture(source.first_bytes())
}

/// Gives `each` the capture's datagrams in the file's order, and adds its frames to `frames`.
pub fn read(
    source: Source,
    frames: &mut Frames,
    mut each: impl FnMut(Datagram<'_>) -> Result<()>,
) -> Result<()> {
    let name = source.name.clone();
    let is_cut_off = container::for_each_frame(
        source.into_bytes(),
        |offset, error| anyhow::Error::new(error).context(format!("{name}, byte {offset}")),
        |frame| frames.open(&frame).map_or(Ok(()), &mut each),
    )?;
    if is_cut_off {
        frames.cut_off += 1;
        eprintln!("warning: {name} is cut off: its last packet is left out");
    }
    Ok(())
}

/// Gives `take` a file of length-prefixed messages, a chunk at a time. It returns how many bytes
/// its whole messages took, and the rest start the next chunk. Returns whether the file was cut off.
pub fn read_messages(source: Source, mut take: impl FnMut(&[u8]) -> Result<usize>) -> Result<bool> {
    let name = source.name.clone();
    let (mut bytes, mut chunk) = (source.into_bytes(), Vec::with_capacity(2 * CHUNK_BYTES));
    let mut offset = 0;
    loop {
        let read = bytes.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk);
        let (is_last, ends_early) = match read {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => (true, true),
            read => (read.with_context(|| format!("cannot read {name}"))? < CHUNK_BYTES, false),
        };
        let taken = take(&chunk)?;
        chunk.drain(..taken);
        offset += taken;
        anyhow::ensure!(
            chunk.len() <= 2 + usize::from(u16::MAX),
            "{name}, byte {offset}: this is not the start of a message"
        );
        if is_last {
            let is_cut_off = ends_early || !chunk.is_empty();
            if is_cut_off {
                eprintln!("warning: {name} is cut off: its last message is left out");
            }
            return Ok(is_cut_off);
        }
    }
}
