//! The pool of panes, which queues take in linked chunks.

use super::PanesFull;
use crate::archive::{Archive, BadState};
use crate::arena::{Arena, OutOfMemory};
use crate::pool::{NIL, Pool};
use crate::prefetch;
use bytemuck::Pod;

pub(super) const CHUNK_PANES: u32 = 16;

#[derive(Clone, Copy)]
pub(crate) struct Pane<S> {
    pub summary: S,
    /// The first window that does not hold it.
    pub leaves_at: i64,
}

impl<S: Pod> Pane<S> {
    pub(super) fn transfer(&mut self, archive: &mut Archive) -> Result<(), BadState> {
        archive.value(&mut self.summary)?;
        archive.value(&mut self.leaves_at)
    }
}

#[derive(Clone, Copy)]
struct Chunk<S> {
    total: S,
    previous: u32,
    panes: [Pane<S>; CHUNK_PANES as usize],
}

/// The chunks of many queues, each known by its index.
pub(crate) struct Panes<'m, S>(Pool<'m, Chunk<S>>);

impl<'m, S: Copy> Panes<'m, S> {
    pub const fn bytes_needed(panes: usize, queues: usize) -> usize {
        Pool::<Chunk<S>>::bytes_needed(Self::chunks(panes, queues))
    }

    /// Room for `panes` in all, however they are shared among `queues`.
    pub fn new(
        arena: &mut Arena<'m>,
        panes: usize,
        queues: usize,
        empty: S,
    ) -> Result<Self, OutOfMemory> {
        let chunks = Self::chunks(panes, queues);
        let panes = [Pane { summary: empty, leaves_at: 0 }; CHUNK_PANES as usize];
        Pool::new(arena, chunks, Chunk { total: empty, previous: NIL, panes }).map(Self)
    }

    /// A queue may leave part of a chunk unused at either end.
    const fn chunks(panes: usize, queues: usize) -> usize {
        panes.div_ceil(CHUNK_PANES as usize) + 2 * queues
    }

    /// A chunk that follows `last`, or with `NIL` starts a chain.
    pub(super) fn take_after(&mut self, last: u32) -> Result<u32, PanesFull> {
        let new = self.0.take().ok_or(PanesFull)?;
        if last != NIL {
            self.0.link(last, new);
        }
        self.0[new].previous = last;
        Ok(new)
    }

    #[inline]
    pub(super) fn give_back(&mut self, first: u32, last: u32) {
        self.0.give_back(first, last);
    }

    #[inline]
    pub(super) fn after(&self, chunk: u32) -> u32 {
        self.0.next(chunk)
    }

    #[inline]
    pub(super) fn before(&self, chunk: u32) -> u32 {
        self.0[chunk].previous
    }

    #[inline]
    pub(super) fn total(&self, chunk: u32) -> &S {
        &self.0[chunk].total
    }

    #[inline]
    pub(super) fn set_total(&mut self, chunk: u32, total: S) {
        self.0[chunk].total = total;
    }

    #[inline]
    pub(super) fn pane(&self, chunk: u32, place: u32) -> &Pane<S> {
        &self.0[chunk].panes[(place % CHUNK_PANES) as usize]
    }

    #[inline]
    pub(super) fn pane_mut(&mut self, chunk: u32, place: u32) -> &mut Pane<S> {
        &mut self.0[chunk].panes[(place % CHUNK_PANES) as usize]
    }

    /// Starts fetching a chunk, which the processor cannot foresee.
    #[inline]
    pub(super) fn prefetch(&self, chunk: u32) {
        prefetch::all_of(&self.0[chunk]);
    }
}

impl<S: Pod> Panes<'_, S> {
    /// What a chunk holds, without its links.
    pub(super) fn transfer(&mut self, chunk: u32, archive: &mut Archive) -> Result<(), BadState> {
        let Chunk { total, panes, .. } = &mut self.0[chunk];
        archive.value(total)?;
        panes.iter_mut().try_for_each(|pane| pane.transfer(archive))
    }
}
