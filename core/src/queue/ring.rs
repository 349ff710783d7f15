//! A lock-free ring. A consumer copies the oldest record, then tries to claim it.

use super::Cell;
use crate::record::Priced;
use crate::sync::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crossbeam_utils::CachePadded;

/// Its positions count from the start, and never wrap.
pub struct Ring<'m> {
    head: CachePadded<AtomicU64>,
    tail: CachePadded<AtomicU64>,
    cells: &'m [Cell],
}

impl<'m> Ring<'m> {
    pub(super) fn new(cells: &'m [Cell]) -> Self {
        Self { head: Default::default(), tail: Default::default(), cells }
    }

    pub fn push(&self, record: &Priced) -> bool {
        let tail = self.tail.load(Relaxed);
        // Sees the claim of the cell's last record, and so the winner's copy of it.
        let has_room = tail - self.head.load(Acquire) < self.cells.len() as u64;
        if has_room {
            self.cell(tail).store(record);
            self.tail.store(tail + 1, Release);
        }
        has_room
    }

    pub fn pop(&self) -> Option<Priced> {
        let mut head = self.head.load(Acquire);
        while head < self.tail.load(Acquire) {
            let record = self.cell(head).load();
            match self.head.compare_exchange(head, head + 1, AcqRel, Acquire) {
                Ok(_) => return Some(record),
                Err(moved) => head = moved,
            }
        }
        None
    }

    fn cell(&self, position: u64) -> &Cell {
        &self.cells[position as usize % self.cells.len()]
    }
}
