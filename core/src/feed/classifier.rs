//! Finds the feed that a destination belongs to, in a time that does not grow with the feeds.

use super::MAX_FEEDS;
use core::net::SocketAddrV4;

/// A feed arrives on one line or on two, A and B.
pub(super) const LINES: usize = 2;
/// At most an eighth are taken, so nearly every search ends at its first.
const SLOTS: usize = 8 * LINES * MAX_FEEDS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Route {
    pub feed: u8,
    pub line: u8,
}

pub(super) struct Classifier {
    slots: [Option<(SocketAddrV4, Route)>; SLOTS],
    lines: [u8; MAX_FEEDS],
}

impl Classifier {
    pub const EMPTY: Self = Self { slots: [None; SLOTS], lines: [0; MAX_FEEDS] };

    /// Makes `address` the feed's next line, unless it is taken or the feed has both.
    pub fn add(&mut self, feed: usize, address: SocketAddrV4) -> bool {
        let (slot, line) = (self.slot_of(address), self.lines[feed]);
        let free = self.slots[slot].is_none() && usize::from(line) < LINES;
        if free {
            self.slots[slot] = Some((address, Route { feed: feed as u8, line }));
            self.lines[feed] += 1;
        }
        free
    }

    #[inline]
    pub fn route(&self, address: SocketAddrV4) -> Option<Route> {
        self.slots[self.slot_of(address)].map(|(_, route)| route)
    }

    #[inline]
    fn slot_of(&self, address: SocketAddrV4) -> usize {
        let key = u64::from(address.ip().to_bits()) << 16 | u64::from(address.port());
        let mut slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize;
        while self.slots[slot].is_some_and(|(taken, _)| taken != address) {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routes_both_lines_of_the_most_feeds_and_nothing_else() {
        let address = |n: u8, port: u16| SocketAddrV4::new([233, 54, 12, n].into(), port);
        let mut classifier = Classifier::EMPTY;
        for n in 0..128 {
            assert!(classifier.add(usize::from(n / 2), address(n, 26_400)));
            assert!(!classifier.add(63, address(n, 26_400)));
        }
        assert!(!classifier.add(0, address(200, 26_400)));
        for n in 0..=255 {
            let route = (n < 128).then_some(Route { feed: n / 2, line: n % 2 });
            assert_eq!(classifier.route(address(n, 26_400)), route);
            assert_eq!(classifier.route(address(n, 26_401)), None);
        }
    }
}
