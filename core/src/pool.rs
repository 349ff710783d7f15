//! A fixed number of items, taken and given back by index.

use crate::arena::{Arena, OutOfMemory, total};
use core::ops::{Index, IndexMut};

/// The index of no item.
pub(crate) const NIL: u32 = u32::MAX;

/// Every item has one link. A free item's link threads the free list, and a taken item's is its
/// owner's, so a whole chain goes back in one step.
pub(crate) struct Pool<'m, T> {
    items: &'m mut [T],
    links: &'m mut [u32],
    first_free: u32,
}

impl<'m, T: Copy> Pool<'m, T> {
    pub const fn bytes_needed(len: usize) -> usize {
        total(&[Arena::bytes_for::<T>(len), Arena::bytes_for::<u32>(len)])
    }

    pub fn new(arena: &mut Arena<'m>, len: usize, blank: T) -> Result<Self, OutOfMemory> {
        let count = u32::try_from(len).map_err(|_| OutOfMemory)?;
        let or_nil = |index| if index < count { index } else { NIL };
        Ok(Self {
            items: arena.filled(len, blank)?,
            links: arena.slice_with(len, |_, index| Ok(or_nil(index as u32 + 1)))?,
            first_free: or_nil(0),
        })
    }

    /// An item that links to nothing and holds whatever it last held.
    #[inline]
    pub fn take(&mut self) -> Option<u32> {
        let index = self.first_free;
        self.first_free = core::mem::replace(self.links.get_mut(index as usize)?, NIL);
        Some(index)
    }

    /// Gives back the items linked from `first` to `last`, which may be the same.
    #[inline]
    pub fn give_back(&mut self, first: u32, last: u32) {
        self.links[last as usize] = core::mem::replace(&mut self.first_free, first);
    }

    #[inline]
    pub fn next(&self, index: u32) -> u32 {
        self.links[index as usize]
    }

    #[inline]
    pub fn link(&mut self, index: u32, next: u32) {
        self.links[index as usize] = next;
    }
}

impl<T> Index<u32> for Pool<'_, T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.items[index as usize]
    }
}

impl<T> IndexMut<u32> for Pool<'_, T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.items[index as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arena::leaked;

    #[test]
    fn a_chain_goes_back_whole() {
        let mut pool = Pool::new(&mut leaked(Pool::<u8>::bytes_needed(3)), 3, 0u8).unwrap();
        let [a, b, c] = [(); 3].map(|()| pool.take().unwrap());
        assert_eq!(pool.take(), None);
        pool.link(c, a);
        pool.give_back(c, a);
        pool.give_back(b, b);
        assert_eq!([(); 4].map(|()| pool.take()), [Some(b), Some(c), Some(a), None]);
    }
}
