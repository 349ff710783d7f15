//! A queue of panes whose total is at hand after at most three merges for each push or pop.
//!
//! This is DABA Lite (Tangwongsan, Hirzel and Schneider): two stacks, with the reversal of one
//! into the other spread over the operations. What a pane holds depends on where it lies:
//!
//! ```text
//! front       left         right       done        back        end
//!   │ total up │ total up   │ its own   │ total up  │ its own   │
//!   │ to back  │ to right   │ summary   │ to back   │ summary   │
//! ```

use super::{Merge, PanesFull};
use crate::arena::{Arena, OutOfMemory};
use crate::pool::{NIL, Pool};
use crate::prefetch;

/// Panes come in chunks, so that each cursor mostly walks through adjacent memory.
const CHUNK_PANES: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct Pane<S> {
    pub summary: S,
    /// The first window that does not hold it.
    pub leaves_at: i64,
}

#[derive(Clone, Copy)]
struct Chunk<S> {
    panes: [Pane<S>; CHUNK_PANES as usize],
    previous: u32,
}

/// The panes of many queues. A place among them is a chunk's index times its size, plus an offset.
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
        if chunks >= (NIL / CHUNK_PANES) as usize {
            return Err(OutOfMemory);
        }
        let panes = [Pane { summary: empty, leaves_at: 0 }; CHUNK_PANES as usize];
        Pool::new(arena, chunks, Chunk { panes, previous: NIL }).map(Self)
    }

    /// A queue may leave part of a chunk unused at either end.
    const fn chunks(panes: usize, queues: usize) -> usize {
        panes.div_ceil(CHUNK_PANES as usize) + 2 * queues
    }

    #[inline]
    fn at(&self, place: u32) -> &Pane<S> {
        &self.0[place / CHUNK_PANES].panes[(place % CHUNK_PANES) as usize]
    }

    #[inline]
    fn at_mut(&mut self, place: u32) -> &mut Pane<S> {
        &mut self.0[place / CHUNK_PANES].panes[(place % CHUNK_PANES) as usize]
    }

    #[inline]
    fn after(&self, place: u32) -> u32 {
        let next = match ends_chunk(place) {
            true => self.0.next(place / CHUNK_PANES) * CHUNK_PANES,
            false => place + 1,
        };
        self.prefetch(next, 1)
    }

    #[inline]
    fn before(&self, place: u32) -> u32 {
        let previous = match place.is_multiple_of(CHUNK_PANES) {
            true => self.0[place / CHUNK_PANES].previous * CHUNK_PANES + (CHUNK_PANES - 1),
            false => place - 1,
        };
        self.prefetch(previous, -1)
    }

    /// Fetches what a cursor at `place` will meet next: too many symbols' cursors move by turns for
    /// the processor to follow them.
    #[inline]
    fn prefetch(&self, place: u32, direction: isize) -> u32 {
        let pane = core::ptr::from_ref(self.at(place));
        prefetch::to_read(pane);
        prefetch::to_read(pane.wrapping_offset(3 * direction));
        place
    }
}

#[inline]
fn ends_chunk(place: u32) -> bool {
    place % CHUNK_PANES == CHUNK_PANES - 1
}

/// An empty queue holds no chunk, and its cursors are all `NIL`.
#[derive(Clone, Copy)]
pub(super) struct Queue<S> {
    front: u32,
    left: u32,
    right: u32,
    done: u32,
    back: u32,
    end: u32,
    right_to_back: S,
    back_to_end: S,
}

impl<S: Copy> Queue<S> {
    pub const fn new(empty: S) -> Self {
        let [front, left, right, done, back, end] = [NIL; 6];
        Self { front, left, right, done, back, end, right_to_back: empty, back_to_end: empty }
    }

    #[inline]
    pub fn oldest_leaves_at(&self, panes: &Panes<S>) -> i64 {
        if self.front == NIL { i64::MAX } else { panes.at(self.front).leaves_at }
    }

    #[inline]
    pub fn summary<M: Merge<Summary = S>>(&self, panes: &Panes<S>, merge: &M) -> S {
        if self.front == NIL {
            return M::EMPTY;
        }
        merge.merge(&panes.at(self.front).summary, &self.back_to_end)
    }

    #[inline]
    pub fn clear(&mut self, panes: &mut Panes<S>, empty: S) {
        if self.front != NIL {
            panes.0.give_back(self.front / CHUNK_PANES, self.end / CHUNK_PANES);
            *self = Self::new(empty);
        }
    }

    /// Changes nothing if it fails.
    #[inline]
    pub fn push<M: Merge<Summary = S>>(
        &mut self,
        pane: Pane<S>,
        panes: &mut Panes<S>,
        merge: &M,
    ) -> Result<(), PanesFull> {
        if self.front == NIL {
            let start = panes.0.take().ok_or(PanesFull)? * CHUNK_PANES;
            (self.front, self.back, self.end) = (start, start, start);
        } else if ends_chunk(self.end) {
            let (last, new) = (self.end / CHUNK_PANES, panes.0.take().ok_or(PanesFull)?);
            panes.0.link(last, new);
            panes.0[new].previous = last;
        }
        *panes.at_mut(self.end) = pane;
        self.end = panes.after(self.end);
        self.back_to_end = merge.merge(&self.back_to_end, &pane.summary);
        self.rebalance(panes, merge);
        Ok(())
    }

    /// Drops the oldest pane, of which there must be one.
    #[inline]
    pub fn pop<M: Merge<Summary = S>>(&mut self, panes: &mut Panes<S>, merge: &M) {
        let oldest = self.front;
        self.front = panes.after(oldest);
        if ends_chunk(oldest) {
            panes.0.give_back(oldest / CHUNK_PANES, oldest / CHUNK_PANES);
        }
        if self.front == self.end {
            self.clear(panes, M::EMPTY);
        } else {
            self.rebalance(panes, merge);
        }
    }

    /// One step of the reversal. It keeps `front..left` one pane longer than `back..end`.
    #[inline(always)]
    fn rebalance<M: Merge<Summary = S>>(&mut self, panes: &mut Panes<S>, merge: &M) {
        if self.front == self.back {
            // A single pane, which is its own total.
            [self.left, self.right, self.done, self.back] = [self.end; 4];
            self.back_to_end = M::EMPTY;
            return;
        }
        if self.left == self.back {
            (self.left, self.done, self.back) = (self.front, self.end, self.end);
            self.right_to_back = core::mem::replace(&mut self.back_to_end, M::EMPTY);
        }
        if self.left == self.right {
            [self.left, self.right, self.done] = [panes.after(self.left); 3];
            return;
        }
        let left = &mut panes.at_mut(self.left).summary;
        *left = merge.merge(left, &self.right_to_back);
        self.left = panes.after(self.left);
        let undone = panes.before(self.done);
        if self.done != self.back {
            let total = merge.merge(&panes.at(undone).summary, &panes.at(self.done).summary);
            panes.at_mut(undone).summary = total;
        }
        self.done = undone;
    }
}
