//! Sliding medians: each symbol's values in a tree that finds the nth, and in a queue by age.
//!
//! The tree is a treap whose priorities are a hash of where an entry lies, so no order of values
//! unbalances it. Its shape changes no result.

use crate::arena::{Arena, OutOfMemory, total};
use crate::pool::{NIL, Pool};
use crate::record::ABSENT;
use crate::window::PanesFull;

#[derive(Clone, Copy)]
struct Entry {
    value: f64,
    leaves_at: i64,
    /// The subtrees of lesser and of greater entries.
    sides: [u32; 2],
    size: u32,
}

#[derive(Clone, Copy)]
struct Tree {
    root: u32,
    /// The pool's links lead from the oldest to the newest.
    oldest: u32,
    newest: u32,
}

pub(super) struct Ranks<'m> {
    entries: Pool<'m, Entry>,
    trees: &'m mut [Tree],
}

fn priority(entry: u32) -> u64 {
    let mixed = (u64::from(entry) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

impl<'m> Ranks<'m> {
    pub const fn bytes_needed(capacity: usize, seats: usize) -> usize {
        total(&[Pool::<Entry>::bytes_needed(capacity), Arena::bytes_for::<Tree>(seats)])
    }

    pub fn new(arena: &mut Arena<'m>, capacity: usize, seats: usize) -> Result<Self, OutOfMemory> {
        let blank = Entry { value: 0.0, leaves_at: 0, sides: [NIL; 2], size: 0 };
        let trees = arena.filled(seats, Tree { root: NIL, oldest: NIL, newest: NIL })?;
        Ok(Self { entries: Pool::new(arena, capacity, blank)?, trees })
    }

    pub fn push(&mut self, seat: usize, value: f64, leaves_at: i64) -> Result<(), PanesFull> {
        let (new, tree) = (self.entries.take().ok_or(PanesFull)?, self.trees[seat]);
        self.entries[new] = Entry { value, leaves_at, sides: [NIL; 2], size: 1 };
        if tree.root != NIL {
            self.entries.link(tree.newest, new);
        }
        let oldest = if tree.root == NIL { new } else { tree.oldest };
        self.trees[seat] = Tree { root: self.insert(tree.root, new), oldest, newest: new };
        Ok(())
    }

    pub fn expire(&mut self, seat: usize, position: i64) {
        let Tree { mut root, mut oldest, newest } = self.trees[seat];
        while root != NIL && self.entries[oldest].leaves_at <= position {
            root = self.remove(root, oldest);
            let gone = oldest;
            oldest = self.entries.next(gone);
            self.entries.give_back(gone, gone);
        }
        self.trees[seat] = Tree { root, oldest, newest };
    }

    pub fn median(&self, seat: usize) -> f64 {
        let root = self.trees[seat].root;
        middle(self.size(root), |rank| self.nth(root, rank))
    }

    /// The median distance from `median`.
    pub fn mad(&self, seat: usize, median: f64) -> f64 {
        let root = self.trees[seat].root;
        let count = self.size(root);
        // The `rank + 1` values nearest to the median lie side by side, and the farthest at an end.
        middle(count, |rank| {
            let ends =
                |first| (median - self.nth(root, first), self.nth(root, first + rank) - median);
            let (mut low, mut high) = (0, count - 1 - rank);
            while low < high {
                let first = low.midpoint(high);
                let (below, above) = ends(first);
                (low, high) = if below > above { (first + 1, high) } else { (low, first) };
            }
            let reach = |(below, above): (f64, f64)| below.abs().max(above.abs());
            reach(ends(low)).min(reach(ends(low.saturating_sub(1))))
        })
    }

    fn size(&self, tree: u32) -> u32 {
        if tree == NIL { 0 } else { self.entries[tree].size }
    }

    fn nth(&self, mut tree: u32, mut rank: u32) -> f64 {
        loop {
            let Entry { value, sides: [lesser, greater], .. } = self.entries[tree];
            match rank.checked_sub(self.size(lesser)) {
                None => tree = lesser,
                Some(0) => return value,
                Some(beyond) => (tree, rank) = (greater, beyond - 1),
            }
        }
    }

    /// The side of `tree` on which `entry` belongs. Ties go by place, which priorities ignore.
    fn side(&self, tree: u32, entry: u32) -> usize {
        usize::from((self.entries[entry].value, entry) > (self.entries[tree].value, tree))
    }

    fn attach(&mut self, tree: u32, side: usize, subtree: u32) -> u32 {
        self.entries[tree].sides[side] = subtree;
        let [lesser, greater] = self.entries[tree].sides;
        self.entries[tree].size = 1 + self.size(lesser) + self.size(greater);
        tree
    }

    fn insert(&mut self, tree: u32, new: u32) -> u32 {
        if tree == NIL {
            return new;
        }
        let side = self.side(tree, new);
        let child = self.insert(self.entries[tree].sides[side], new);
        if priority(child) <= priority(tree) {
            return self.attach(tree, side, child);
        }
        self.attach(tree, side, self.entries[child].sides[1 - side]);
        self.attach(child, 1 - side, tree)
    }

    fn remove(&mut self, tree: u32, gone: u32) -> u32 {
        let sides = self.entries[tree].sides;
        if tree == gone {
            return self.join(sides[0], sides[1]);
        }
        let side = self.side(tree, gone);
        let rest = self.remove(sides[side], gone);
        self.attach(tree, side, rest)
    }

    fn join(&mut self, lesser: u32, greater: u32) -> u32 {
        if lesser == NIL || greater == NIL {
            return lesser.min(greater);
        }
        if priority(lesser) > priority(greater) {
            let rest = self.join(self.entries[lesser].sides[1], greater);
            self.attach(lesser, 1, rest)
        } else {
            let rest = self.join(lesser, self.entries[greater].sides[0]);
            self.attach(greater, 0, rest)
        }
    }
}

/// The median of `count` values, given the one of each rank.
fn middle(count: u32, nth: impl Fn(u32) -> f64) -> f64 {
    match count {
        0 => ABSENT,
        _ if count % 2 == 1 => nth(count / 2),
        _ => nth(count / 2 - 1).midpoint(nth(count / 2)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arena::leaked;
    use std::vec::Vec;

    fn plain_median(values: impl Iterator<Item = f64>) -> f64 {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
    }

    #[test]
    fn medians_are_those_of_sorting_even_among_ties() {
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (len, spread) = (rng.usize(1..40), rng.u32(1..50));
            let mut ranks =
                Ranks::new(&mut leaked(Ranks::bytes_needed(2 * len, 2)), 2 * len, 2).unwrap();
            let mut seen = [Vec::new(), Vec::new()];
            for _ in 0..200 {
                let (seat, value) = (rng.usize(..2), f64::from(rng.u32(..spread).pow(2)));
                let position = seen[seat].len() as i64;
                ranks.expire(seat, position);
                ranks.push(seat, value, position + len as i64).unwrap();
                seen[seat].push(value);
                let window = || seen[seat].iter().rev().take(len).copied();
                let median = plain_median(window());
                let mad = plain_median(window().map(|it| (it - median).abs()));
                assert_eq!(
                    [ranks.median(seat), ranks.mad(seat, median)],
                    [median, mad],
                    "seed {seed}"
                );
            }
        }
    }

    #[test]
    fn rising_values_leave_the_tree_shallow() {
        fn depth(ranks: &Ranks, tree: u32) -> u32 {
            let below = || ranks.entries[tree].sides.map(|side| depth(ranks, side));
            if tree == NIL { 0 } else { 1 + below().into_iter().max().unwrap() }
        }
        const LEN: usize = 100_000;
        let mut ranks = Ranks::new(&mut leaked(Ranks::bytes_needed(LEN, 1)), LEN, 1).unwrap();
        (0..LEN).for_each(|nth| ranks.push(0, nth as f64, i64::MAX).unwrap());
        assert_eq!(ranks.push(0, 0.0, 0), Err(PanesFull));
        assert!(depth(&ranks, ranks.trees[0].root) < 60);
    }
}
