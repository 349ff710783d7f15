//! Market records: trades and quotes.

use super::{ABSENT, Head, Kind, Record, present};
use bytemuck::{Pod, Zeroable};

const REGULAR: u8 = 1;

/// A trade or a quote, as `head.kind` says.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C, align(64))]
pub struct Tick {
    /// Time, symbol and kind.
    pub head: Head,
    /// A trade's price, or a quote's bid.
    pub price: f64,
    /// A trade's size, or a quote's bid size.
    pub size: f64,
    ask: f64,
    ask_size: f64,
    reserved: [u64; 2],
}

static_assertions::const_assert_eq!(size_of::<Tick>(), 64);

/// One side of a quote.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Side {
    /// The price bid or asked.
    pub price: f64,
    /// The size, in the source's own unit.
    pub size: f64,
}

impl Tick {
    /// A trade. A `regular` one sets the last price; the others only add volume.
    pub const fn trade(time_ns: i64, symbol: u32, price: f64, size: f64, regular: bool) -> Self {
        let mut head = Head::new(Kind::TRADE, time_ns, symbol);
        head.flags = if regular { REGULAR } else { 0 };
        Self { head, price, size, ask: ABSENT, ask_size: ABSENT, reserved: [0; 2] }
    }

    /// A quote, which may lack either side.
    pub fn quote(time_ns: i64, symbol: u32, bid: Option<Side>, ask: Option<Side>) -> Self {
        let [bid, ask] =
            [bid, ask].map(|side| side.unwrap_or(Side { price: ABSENT, size: ABSENT }));
        Self {
            head: Head::new(Kind::QUOTE, time_ns, symbol),
            price: bid.price,
            size: bid.size,
            ask: ask.price,
            ask_size: ask.size,
            reserved: [0; 2],
        }
    }

    /// Whether this is a trade that sets the last price.
    #[inline]
    pub const fn is_regular(&self) -> bool {
        self.head.has(REGULAR)
    }

    /// A quote's bid.
    #[inline]
    pub fn bid(&self) -> Option<Side> {
        present(self.price).map(|price| Side { price, size: self.size })
    }

    /// A quote's ask.
    #[inline]
    pub fn ask(&self) -> Option<Side> {
        present(self.ask).map(|price| Side { price, size: self.ask_size })
    }
}

impl Record for Tick {
    const BLANK: Self = Self::trade(0, 0, ABSENT, ABSENT, false);
}
