//! The boundaries found lately. A chain's strikes share one for each expiry, volatility and right.
//!
//! A boundary is a function of its [`Put`] alone, never of an earlier one, so remembering it changes
//! no bit of an answer.

use bytemuck::{Pod, Zeroable};

use super::put::{Put, Slopes};

/// How many boundaries are kept.
const CAPACITY: usize = 64;
const MAX_NODES: usize = 16;

/// A boundary, as far as it has been worked out.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Boundary {
    pub progress: Progress,
    pub depths: [f64; MAX_NODES],
    pub slopes: Slopes<[f64; MAX_NODES]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Progress(u64);

impl Progress {
    pub const NEW: Self = Self(0);
    pub const FAILED: Self = Self(1);
    pub const HAS_DEPTHS: Self = Self(2);
    pub const HAS_SLOPES: Self = Self(3);
}

/// A ring of boundaries, in which the newest replaces the oldest.
#[derive(Debug)]
pub struct Memo<'m> {
    /// The bits of each boundary's put.
    keys: &'m mut [[u64; 3]],
    boundaries: &'m mut [Boundary],
    added: usize,
}

impl<'m> Memo<'m> {
    /// The memory that a memo takes, in `f64`s.
    pub const LEN: usize = CAPACITY * (size_of::<Put>() + size_of::<Boundary>()) / size_of::<f64>();

    /// An empty memo in [`Self::LEN`] numbers, whatever they hold.
    pub fn new(memory: &'m mut [f64]) -> Self {
        let (keys, boundaries) = memory.split_at_mut(3 * CAPACITY);
        Self {
            keys: bytemuck::cast_slice_mut(keys),
            boundaries: bytemuck::cast_slice_mut(boundaries),
            added: 0,
        }
    }

    /// The boundary of `put`, which is [`Progress::NEW`] if it was not remembered.
    pub fn boundary(&mut self, put: Put) -> &mut Boundary {
        let key: [u64; 3] = bytemuck::cast(put);
        let known = self.keys.iter().take(self.added).position(|known| *known == key);
        let slot = known.unwrap_or_else(|| {
            let slot = self.added % CAPACITY;
            self.added = if self.added < CAPACITY { slot + 1 } else { CAPACITY + slot + 1 };
            self.keys[slot] = key;
            self.boundaries[slot].progress = Progress::NEW;
            slot
        });
        &mut self.boundaries[slot]
    }
}
