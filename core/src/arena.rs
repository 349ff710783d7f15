//! Hands out pieces of memory that the caller lends, once, at start-up.

#![allow(unsafe_code)]

use core::fmt;
use core::mem::MaybeUninit;

/// Pieces start this far apart, so that no two share a cache line or its prefetched neighbour.
const GRAIN_BYTES: usize = 128;

/// The lent memory was too small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct OutOfMemory;

impl fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the memory lent to the engine is too small")
    }
}

impl core::error::Error for OutOfMemory {}

/// A bump allocator. Nothing placed in it is ever freed or dropped.
pub struct Arena<'m> {
    free: &'m mut [MaybeUninit<u8>],
}

impl<'m> Arena<'m> {
    /// What an arena may skip to align the start of its memory.
    pub const SLACK_BYTES: usize = GRAIN_BYTES;

    /// An arena over `memory`.
    pub fn new(memory: &'m mut [MaybeUninit<u8>]) -> Self {
        let misalignment = memory.as_ptr().addr().wrapping_neg() % GRAIN_BYTES;
        Self { free: memory.get_mut(misalignment..).unwrap_or_default() }
    }

    /// The bytes that `len` values of `T` take from an arena. It saturates, and so cannot be met.
    pub const fn bytes_for<T>(len: usize) -> usize {
        size_of::<T>().saturating_mul(len).div_ceil(GRAIN_BYTES).saturating_mul(GRAIN_BYTES)
    }

    /// Moves `value` into the arena.
    pub fn place<T>(&mut self, value: T) -> Result<&'m mut T, OutOfMemory> {
        Ok(self.take(1)?[0].write(value))
    }

    /// `len` copies of `value`.
    pub fn filled<T: Copy>(&mut self, len: usize, value: T) -> Result<&'m mut [T], OutOfMemory> {
        self.slice_with(len, |_, _| Ok(value))
    }

    /// `len` values, each made from its index. `make` may take more of the arena.
    pub(crate) fn slice_with<T>(
        &mut self,
        len: usize,
        mut make: impl FnMut(&mut Self, usize) -> Result<T, OutOfMemory>,
    ) -> Result<&'m mut [T], OutOfMemory> {
        let mut list = self.list(len)?;
        for index in 0..len {
            list.push(make(self, index)?);
        }
        Ok(list.finish())
    }

    /// Room for up to `len` values that come one by one.
    pub(crate) fn list<T>(&mut self, len: usize) -> Result<List<'m, T>, OutOfMemory> {
        Ok(List { slots: self.take(len)?, len: 0 })
    }

    fn take<T>(&mut self, len: usize) -> Result<&'m mut [MaybeUninit<T>], OutOfMemory> {
        const { assert!(align_of::<T>() <= GRAIN_BYTES) };
        let piece = self.free.split_off_mut(..Self::bytes_for::<T>(len)).ok_or(OutOfMemory)?;
        let start =
            if piece.is_empty() { core::ptr::dangling_mut() } else { piece.as_mut_ptr().cast() };
        // SAFETY: `free` starts on a grain and shrinks by whole grains, so `start` is aligned for
        // `T`. The piece is long enough, is ours alone for 'm, and `MaybeUninit` admits any bytes.
        Ok(unsafe { core::slice::from_raw_parts_mut(start, len) })
    }
}

/// A slice being built in an arena.
pub(crate) struct List<'m, T> {
    slots: &'m mut [MaybeUninit<T>],
    len: usize,
}

impl<'m, T> List<'m, T> {
    pub fn push(&mut self, value: T) {
        self.slots[self.len].write(value);
        self.len += 1;
    }

    pub fn finish(self) -> &'m mut [T] {
        // SAFETY: `push` wrote every slot below `len`.
        unsafe { self.slots[..self.len].assume_init_mut() }
    }
}

/// A sum of byte counts that saturates, as [`Arena::bytes_for`] does.
pub(crate) const fn total(parts: &[usize]) -> usize {
    match parts {
        [] => 0,
        [first, rest @ ..] => first.saturating_add(total(rest)),
    }
}

/// Leaks an arena of exactly `bytes`, so that a test also proves its estimate of them.
#[cfg(test)]
pub(crate) fn leaked(bytes: usize) -> Arena<'static> {
    Arena::new(std::vec![MaybeUninit::uninit(); bytes + Arena::SLACK_BYTES].leak())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_are_aligned_and_apart_wherever_the_memory_starts() {
        let mut memory = [MaybeUninit::uninit(); 1024];
        for start in 0..GRAIN_BYTES {
            let mut arena = Arena::new(&mut memory[start..start + 3 * GRAIN_BYTES + 127]);
            let (byte, words) = (arena.place(1u8).unwrap(), arena.filled(17, 2u64).unwrap());
            assert_eq!(words.as_ptr().addr() % GRAIN_BYTES, 0);
            assert_eq!((*byte, &*words), (1, &[2; 17][..]));
            assert_eq!(arena.place(3u8), Err(OutOfMemory));
        }
    }

    #[test]
    fn values_without_a_size_take_no_room() {
        assert_eq!(Arena::bytes_for::<()>(5), 0);
        assert_eq!(Arena::new(&mut []).filled(5, ()).map(|units| units.len()), Ok(5));
    }

    #[test]
    fn a_size_that_overflows_is_refused() {
        assert_eq!(leaked(1024).filled(usize::MAX / 4, 0u64), Err(OutOfMemory));
    }
}
