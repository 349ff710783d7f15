//! Which windows a moment falls in.

/// The windows `[i × advance, i × advance + size)`, counted from the epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Span {
    advance_ns: i64,
    /// The size is this many advances, and `remainder_ns`.
    advances: i64,
    remainder_ns: i64,
}

/// A moment lies in the windows after `ended`, up to and including `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reach {
    /// The latest window that ends at or before it.
    pub ended: i64,
    pub last: i64,
}

impl Span {
    /// Windows of `size_ns` that start every `advance_ns`. Neither need be a multiple of the other.
    ///
    /// # Panics
    /// Unless both are positive.
    pub const fn new(size_ns: i64, advance_ns: i64) -> Self {
        assert!(size_ns > 0 && advance_ns > 0);
        Self { advance_ns, advances: size_ns / advance_ns, remainder_ns: size_ns % advance_ns }
    }

    /// The most panes that one symbol can need, if its trades spread over `duration_ns`.
    pub const fn most_panes(&self, duration_ns: u64) -> u64 {
        let (spread, size) = (duration_ns / self.advance_ns as u64, self.advances as u64);
        let advances = 2 + if spread < size { spread } else { size };
        if self.remainder_ns == 0 { advances } else { advances.saturating_mul(2) }
    }

    /// The most windows that hold one moment.
    pub(crate) const fn overlap(&self) -> usize {
        self.advances as usize + (self.remainder_ns > 0) as usize
    }

    #[inline(always)]
    pub(crate) fn reach(&self, time_ns: i64) -> Reach {
        // Since the epoch, nothing below can overflow or round the wrong way.
        if let Ok(time_ns) = u64::try_from(time_ns) {
            let (last, into_ns) =
                (time_ns / self.advance_ns as u64, time_ns % self.advance_ns as u64);
            let early = (into_ns as i64) < self.remainder_ns;
            return Reach {
                ended: last as i64 - self.advances - i64::from(early),
                last: last as i64,
            };
        }
        core::hint::cold_path();
        let last = time_ns.div_euclid(self.advance_ns);
        let early = time_ns.rem_euclid(self.advance_ns) < self.remainder_ns;
        Reach { ended: last.saturating_sub(self.advances + i64::from(early)), last }
    }
}
