//! A ring that one thread at a time may touch.

use super::Cell;
use crate::record::Priced;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicUsize};
use crossbeam_utils::Backoff;

pub struct Locked<'m> {
    locked: AtomicBool,
    oldest: AtomicUsize,
    len: AtomicUsize,
    cells: &'m [Cell],
}

impl<'m> Locked<'m> {
    pub(super) fn new(cells: &'m [Cell]) -> Self {
        Self { locked: false.into(), oldest: 0.into(), len: 0.into(), cells }
    }

    pub fn push(&self, record: &Priced) -> bool {
        self.with_lock(|oldest, len| {
            let has_room = len < self.cells.len();
            if has_room {
                self.cells[(oldest + len) % self.cells.len()].store(record);
                self.len.store(len + 1, Relaxed);
            }
            has_room
        })
    }

    pub fn pop(&self) -> Option<Priced> {
        self.with_lock(|oldest, len| {
            self.len.store(len.checked_sub(1)?, Relaxed);
            self.oldest.store((oldest + 1) % self.cells.len(), Relaxed);
            Some(self.cells[oldest].load())
        })
    }

    fn with_lock<T>(&self, work: impl FnOnce(usize, usize) -> T) -> T {
        let backoff = Backoff::new();
        while self.locked.load(Relaxed) || self.locked.swap(true, Acquire) {
            backoff.spin();
        }
        let outcome = work(self.oldest.load(Relaxed), self.len.load(Relaxed));
        self.locked.store(false, Release);
        outcome
    }
}
