//! How much one poll may do, and what it came to.

/// The most tuples that a stage takes in one poll.
pub(crate) const POLL_TUPLES: usize = 256;

/// What a poll came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Progress {
    /// There was nothing to do.
    Idle,
    /// Something moved.
    Worked,
    /// The stage has finished, and must not be polled again.
    Done,
}

impl Progress {
    #[inline]
    pub(crate) fn of(worked: bool) -> Self {
        if worked { Self::Worked } else { Self::Idle }
    }
}
