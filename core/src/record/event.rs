//! Any input record: the tuple of the first gate, and the record of a service's journal.

use super::{Head, Kind, Line, Record, Request, Tick};
use crate::symbol::Name;
use bytemuck::{Pod, Zeroable};

/// A [`Tick`], a [`Request`], or a change that a live service saw, as `head().kind` says.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C, align(64))]
pub struct Event {
    first_line: Line,
    id: Name,
    /// Where the latency of its results starts, on the run's clock.
    pub start_ns: i64,
    /// A tick's time as its source gave it. The head's is its place in the sequence.
    pub own_time_ns: i64,
    /// From one, or zero without a feed.
    feed: u8,
    unused: [u8; 15],
}

static_assertions::assert_eq_size!(Event, Request);
static_assertions::const_assert_eq!(
    core::mem::offset_of!(Event, id),
    core::mem::offset_of!(Request, id)
);

const ARGUMENT: core::ops::Range<usize> = size_of::<Head>()..size_of::<Head>() + 8;

impl Event {
    /// A journal's first symbol, which has no name. It stands for any that found no room.
    pub const OVERFLOW_SYMBOL: u32 = 0;
    /// Feeds are numbered below this.
    pub const MAX_FEEDS: usize = u64::BITS as usize;

    /// A trade or a quote from `feed`, or without one from a file.
    pub fn of_tick(tick: &Tick, feed: Option<u8>) -> Self {
        let feed = feed.map_or(0, |feed| feed.wrapping_add(1));
        Self { first_line: tick.lines()[0], own_time_ns: tick.head.time_ns, feed, ..Self::BLANK }
    }

    /// A request, or a standing contract.
    pub fn of_request(request: &Request) -> Self {
        Self { first_line: request.lines()[0], id: request.id, ..Self::BLANK }
    }

    /// An event of one of the kinds from [`Kind::WITHDRAWAL`] on, which say what `argument` is.
    pub fn of_change(kind: Kind, symbol: u32, argument: u64) -> Self {
        let mut event = Self::BLANK;
        *event.head_mut() = Head::new(kind, 0, symbol);
        event.first_line.0[ARGUMENT].copy_from_slice(&argument.to_le_bytes());
        event
    }

    /// Time, symbol and kind.
    #[inline]
    pub fn head(&self) -> &Head {
        self.first_line.head()
    }

    /// As [`Self::head`], to give the event its time.
    #[inline]
    pub fn head_mut(&mut self) -> &mut Head {
        self.first_line.head_mut()
    }

    /// The event as a trade or a quote.
    #[inline]
    pub fn tick(&self) -> &Tick {
        bytemuck::cast_ref(&self.first_line)
    }

    /// The event as a request or a standing contract.
    #[inline]
    pub fn request(&self) -> &Request {
        bytemuck::cast_ref(self)
    }

    /// What [`Self::of_change`] was given.
    pub fn argument(&self) -> u64 {
        bytemuck::pod_read_unaligned(&self.first_line.0[ARGUMENT])
    }

    /// The feed that a tick came from.
    #[inline]
    pub fn feed(&self) -> Option<u8> {
        self.feed.checked_sub(1).filter(|feed| usize::from(*feed) < Self::MAX_FEEDS)
    }
}

impl Record for Event {
    const BLANK: Self = Self {
        first_line: Line::ZERO,
        id: Name::EMPTY,
        start_ns: 0,
        own_time_ns: 0,
        feed: 0,
        unused: [0; 15],
    };
}
