//! The few past prints that an estimator remembers of each symbol.

use super::Print;
use crate::archive::{Archive, BadState};
use crate::arena::{Arena, OutOfMemory, total};
use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Extent {
    /// Where the next print goes.
    next: u32,
    len: u32,
}

/// One symbol's most recently remembered prints. The oldest makes room for a new one.
pub struct History<'a> {
    ring: &'a mut [Print],
    extent: &'a mut Extent,
}

impl History<'_> {
    /// The print remembered `steps` before the latest one, which is step 0.
    #[inline]
    pub fn back(&self, steps: usize) -> Option<Print> {
        let next = self.extent.next as usize;
        (steps < self.extent.len as usize).then(|| {
            self.ring[if steps < next { next } else { next + self.ring.len() } - 1 - steps]
        })
    }

    /// Remembers `print`.
    ///
    /// # Panics
    /// If the estimator's `history_len` is zero.
    #[inline]
    pub fn remember(&mut self, print: Print) {
        let (Extent { next, len }, room) = (*self.extent, self.ring.len() as u32);
        self.ring[next as usize] = print;
        *self.extent = Extent { next: (next + 1) % room, len: room.min(len + 1) };
    }

    /// Forgets every print.
    #[inline]
    pub fn forget(&mut self) {
        self.extent.len = 0;
    }
}

/// The history of many symbols.
pub(crate) struct Histories<'m> {
    rings: &'m mut [Print],
    extents: &'m mut [Extent],
    ring_len: usize,
}

impl<'m> Histories<'m> {
    pub const fn bytes_needed(symbols: usize, ring_len: usize) -> usize {
        let rings = Arena::bytes_for::<Print>(symbols.saturating_mul(ring_len));
        total(&[rings, Arena::bytes_for::<Extent>(symbols)])
    }

    pub fn new(
        arena: &mut Arena<'m>,
        symbols: usize,
        ring_len: usize,
    ) -> Result<Self, OutOfMemory> {
        let blank = Print { time_ns: 0, price: 0.0, size: 0.0 };
        Ok(Self {
            rings: arena.filled(symbols.saturating_mul(ring_len), blank)?,
            extents: arena.filled(symbols, Extent { next: 0, len: 0 })?,
            ring_len,
        })
    }

    pub fn transfer(&mut self, archive: &mut Archive) -> Result<(), BadState> {
        archive.same(self.ring_len)?;
        archive.values(self.rings)?;
        archive.values(self.extents)
    }

    #[inline]
    pub fn ring(&self, symbol: usize) -> &[Print] {
        &self.rings[symbol * self.ring_len..][..self.ring_len]
    }

    #[inline(always)]
    pub fn of(&mut self, symbol: usize) -> History<'_> {
        let ring = &mut self.rings[symbol * self.ring_len..][..self.ring_len];
        History { ring, extent: &mut self.extents[symbol] }
    }
}
