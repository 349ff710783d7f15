//! A lock-free linked list after Michael and Scott, whose nodes are indexes into a fixed pool.
//!
//! The head is a spent node, and the oldest record lies in the next. Taking it frees the spent one.

use super::Cell;
use crate::arena::{Arena, OutOfMemory};
use crate::pool::NIL;
use crate::record::Priced;
use crate::sync::{AtomicU32, AtomicU64};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crossbeam_utils::CachePadded;

struct Node {
    cell: Cell,
    next: AtomicU32,
    next_free: AtomicU32,
}

pub struct List<'m> {
    /// A node's index, below a count of pops that tells a reused node from its earlier self.
    head: CachePadded<AtomicU64>,
    /// Only the producer takes from this stack, so its top cannot go and come back unseen.
    first_free: CachePadded<AtomicU32>,
    tail: AtomicU32,
    nodes: &'m [Node],
}

impl<'m> List<'m> {
    pub const fn bytes_needed(capacity: usize) -> usize {
        Arena::bytes_for::<Node>(capacity.saturating_add(1))
    }

    pub fn new(arena: &mut Arena<'m>, capacity: usize) -> Result<Self, OutOfMemory> {
        let last = u32::try_from(capacity).ok().filter(|last| *last < NIL).ok_or(OutOfMemory)?;
        let nodes = arena.slice_with(capacity + 1, |_, index| {
            let next_free = if index < last as usize { index as u32 + 1 } else { NIL };
            Ok(Node { cell: Cell::new(), next: NIL.into(), next_free: next_free.into() })
        })?;
        Ok(Self {
            head: Default::default(),
            first_free: AtomicU32::new(1).into(),
            tail: 0.into(),
            nodes,
        })
    }

    pub fn push(&self, record: &Priced) -> bool {
        let next_free = |first: u32| Some(self.nodes.get(first as usize)?.next_free.load(Relaxed));
        let Ok(index) = self.first_free.fetch_update(Acquire, Acquire, next_free) else {
            return false;
        };
        let node = &self.nodes[index as usize];
        node.cell.store(record);
        // A late consumer that sees this also sees that the head has left the node.
        node.next.store(NIL, Release);
        self.nodes[self.tail.load(Relaxed) as usize].next.store(index, Release);
        self.tail.store(index, Relaxed);
        true
    }

    pub fn pop(&self) -> Option<Priced> {
        loop {
            let head = self.head.load(Acquire);
            let spent = &self.nodes[head as u32 as usize];
            let next = spent.next.load(Acquire);
            if next == NIL {
                if self.head.load(Acquire) == head {
                    return None;
                }
                continue;
            }
            let record = self.nodes[next as usize].cell.load();
            let moved = ((head >> 32).wrapping_add(1) << 32) | u64::from(next);
            if self.head.compare_exchange(head, moved, AcqRel, Relaxed).is_ok() {
                let free = |first| (spent.next_free.store(first, Relaxed), Some(head as u32)).1;
                let _always = self.first_free.fetch_update(Release, Relaxed, free);
                return Some(record);
            }
        }
    }
}
