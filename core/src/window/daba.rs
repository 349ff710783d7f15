//! A queue of chunks whose total is at hand after at most three merges for each push or pop.
//!
//! This is DABA Lite (Tangwongsan, Hirzel and Schneider): two stacks, with the reversal of one
//! into the other spread over the operations. What a chunk's total holds depends on where it lies:
//!
//! ```text
//! front       left         right       done        back        end
//!   │ total up │ total up   │ its own   │ total up  │ its own   │
//!   │ to back  │ to right   │ summary   │ to back   │ summary   │
//! ```

use super::Merge;
use super::panes::Panes;
use crate::archive::{Archive, BadState};
use crate::prefetch;
use bytemuck::Pod;

#[derive(Clone, Copy)]
pub(super) struct Daba<S> {
    front: u32,
    left: u32,
    right: u32,
    done: u32,
    back: u32,
    /// The chunk that the next push adds.
    end: u32,
    right_to_back: S,
    back_to_end: S,
}

impl<S: Copy> Daba<S> {
    pub const fn new(end: u32, empty: S) -> Self {
        let [front, left, right, done, back] = [end; 5];
        Self { front, left, right, done, back, end, right_to_back: empty, back_to_end: empty }
    }

    pub fn is_empty(&self) -> bool {
        self.front == self.end
    }

    /// The oldest chunk, or without one the chunk that will be.
    pub fn front(&self) -> u32 {
        self.front
    }

    pub fn total<M: Merge<Summary = S>>(&self, panes: &Panes<S>, merge: &M) -> S {
        if self.is_empty() {
            M::EMPTY
        } else {
            merge.merge(panes.total(self.front), &self.back_to_end)
        }
    }

    /// Adds the next chunk of the chain, which another must already follow.
    pub fn push<M: Merge<Summary = S>>(&mut self, total: S, panes: &mut Panes<S>, merge: &M) {
        panes.set_total(self.end, total);
        self.end = panes.after(self.end);
        self.back_to_end = merge.merge(&self.back_to_end, &total);
        self.rebalance(panes, merge);
    }

    /// Passes the oldest chunk, of which there must be one.
    pub fn pop<M: Merge<Summary = S>>(&mut self, panes: &mut Panes<S>, merge: &M) {
        self.front = panes.after(self.front);
        if self.is_empty() {
            *self = Self::new(self.end, M::EMPTY);
        } else {
            self.rebalance(panes, merge);
        }
    }

    /// One step of the reversal. It keeps `front..left` one chunk longer than `back..end`.
    fn rebalance<M: Merge<Summary = S>>(&mut self, panes: &mut Panes<S>, merge: &M) {
        if self.front == self.back {
            // A single chunk, which is its own total.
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
        panes.set_total(self.left, merge.merge(panes.total(self.left), &self.right_to_back));
        self.left = panes.after(self.left);
        let undone = panes.before(self.done);
        if self.done != self.back {
            panes.set_total(undone, merge.merge(panes.total(undone), panes.total(self.done)));
        }
        self.done = undone;
        prefetch::to_read(panes.total(self.left));
        prefetch::to_read(panes.total(panes.before(self.done)));
    }
}

impl<S: Pod> Daba<S> {
    /// Every field that names a chunk.
    pub fn chunks(&mut self) -> [&mut u32; 6] {
        let Self { front, left, right, done, back, end, .. } = self;
        [front, left, right, done, back, end]
    }

    /// All but [`Self::chunks`].
    pub fn transfer(&mut self, archive: &mut Archive) -> Result<(), BadState> {
        archive.value(&mut self.right_to_back)?;
        archive.value(&mut self.back_to_end)
    }
}
