//! Results: one for each request, with whatever is known of it.

use super::{ABSENT, Head, Kind, Record, Right, Style};
use crate::symbol::Name;
use bytemuck::{Pod, Zeroable};

/// What became of a request. Where several apply, the first listed stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(u8)]
pub enum Status {
    /// A value cannot be priced: NaN, a spot or strike of zero or less, a negative volatility.
    Invalid = 0,
    /// The option has expired.
    Expired = 1,
    /// A live service has no room for the symbol, or has had none for part of its window.
    Overloaded = 2,
    /// The symbol has not traded yet.
    NoTrade = 3,
    /// The estimator has too little data, or gives zero or less.
    NoVolatility = 4,
    /// The layout has no pricers.
    Unpriced = 5,
    /// The market price is below what any volatility gives.
    BelowBound = 6,
    /// The market price is above what any volatility gives.
    AboveBound = 7,
    /// Priced, while trading in the symbol is halted.
    Halted = 8,
    /// Priced, from a trade older than the run allows, or whose feed may have missed later ones.
    Stale = 9,
    /// Priced, at a volatility that has little data to go on.
    Warming = 10,
    /// Priced.
    Ok = 11,
}

impl Status {
    /// Every status, by its number.
    pub const ALL: &[Self] = &[
        Self::Invalid,
        Self::Expired,
        Self::Overloaded,
        Self::NoTrade,
        Self::NoVolatility,
        Self::Unpriced,
        Self::BelowBound,
        Self::AboveBound,
        Self::Halted,
        Self::Stale,
        Self::Warming,
        Self::Ok,
    ];

    /// The word that tables show.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Expired => "expired",
            Self::Overloaded => "overloaded",
            Self::NoTrade => "no_trade",
            Self::NoVolatility => "no_volatility",
            Self::Unpriced => "unpriced",
            Self::BelowBound => "below_bound",
            Self::AboveBound => "above_bound",
            Self::Halted => "halted",
            Self::Stale => "stale",
            Self::Warming => "warming",
            Self::Ok => "ok",
        }
    }
}

/// A request's result. A number that is not known is [`ABSENT`].
///
/// The third line (from `id`) and the fourth (the Greeks) are optional.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C, align(64))]
pub struct Priced {
    /// The request's time and symbol.
    pub head: Head,
    /// The result's place in the run, from zero.
    pub seq: u64,
    /// The strike price.
    pub strike: f64,
    /// Years to expiry.
    pub years: f64,
    /// The continuous interest rate.
    pub rate: f64,
    /// The continuous dividend yield.
    pub dividend_yield: f64,
    /// The symbol's last price.
    pub spot: f64,

    /// When `spot` was set. Zero while `spot` is absent.
    pub spot_time_ns: i64,
    /// The request's own volatility, or else the estimator's as of `spot`.
    pub vol: f64,
    /// The option's value.
    pub price: f64,
    /// The run's clock when the request was sent, or at a set pace when it was due.
    pub start_ns: i64,
    /// The run's clock when the result reached the sink.
    pub end_ns: i64,
    status: u8,
    padding: [u8; 3],
    /// From one, or zero for a request.
    place_in_book: u32,
    reserved_second: [u64; 2],

    /// The request's label.
    pub id: Name,
    /// The request's market price.
    pub market_price: f64,
    /// The volatility at which the model gives `market_price`.
    pub implied_vol: f64,
    /// The standard error of a Monte Carlo `price`.
    pub std_error: f64,
    reserved_third: u64,

    /// Change in price per unit of spot.
    pub delta: f64,
    /// Change in delta per unit of spot.
    pub gamma: f64,
    /// Change in price per 1.00 of volatility.
    pub vega: f64,
    /// Change in price per year.
    pub theta: f64,
    /// Change in price per 1.00 of rate.
    pub rho: f64,
    reserved_fourth: [u64; 3],
}

static_assertions::const_assert_eq!(size_of::<Priced>(), 256);
static_assertions::const_assert_eq!(core::mem::offset_of!(Priced, id), 128);
static_assertions::const_assert_eq!(core::mem::offset_of!(Priced, delta), 192);

impl Priced {
    /// The head of the result for an option on `symbol`, priced at `time_ns`.
    #[inline]
    #[doc(hidden)]
    pub const fn head_for(time_ns: i64, symbol: u32, right: Right, style: Style) -> Head {
        let mut head = Head::new(Kind::RESULT, time_ns, symbol);
        head.describe(right, style);
        head
    }

    /// Call or put.
    #[inline]
    pub const fn right(&self) -> Right {
        self.head.right()
    }

    /// When the option can be exercised.
    #[inline]
    pub const fn style(&self) -> Style {
        self.head.style()
    }

    /// What became of the request. A number that no status has reads as [`Status::Invalid`].
    #[inline]
    pub fn status(&self) -> Status {
        Status::ALL.get(usize::from(self.status)).copied().unwrap_or(Status::Invalid)
    }

    /// The contract's place in the standing book, from zero. A request has none.
    #[inline]
    pub const fn place_in_book(&self) -> Option<u32> {
        self.place_in_book.checked_sub(1)
    }

    #[inline]
    pub(crate) fn set_place_in_book(&mut self, place: Option<u32>) {
        self.place_in_book = place.map_or(0, |place| place + 1);
    }

    /// Sets what became of the request.
    #[inline]
    #[doc(hidden)]
    pub const fn set_status(&mut self, status: Status) {
        self.status = status as u8;
    }
}

impl Record for Priced {
    const BLANK: Self = Self {
        head: Head::new(Kind::RESULT, 0, 0),
        seq: 0,
        strike: ABSENT,
        years: ABSENT,
        rate: ABSENT,
        dividend_yield: ABSENT,
        spot: ABSENT,
        spot_time_ns: 0,
        vol: ABSENT,
        price: ABSENT,
        start_ns: 0,
        end_ns: 0,
        status: Status::Invalid as u8,
        padding: [0; 3],
        place_in_book: 0,
        reserved_second: [0; 2],
        id: Name::EMPTY,
        market_price: ABSENT,
        implied_vol: ABSENT,
        std_error: ABSENT,
        reserved_third: 0,
        delta: ABSENT,
        gamma: ABSENT,
        vega: ABSENT,
        theta: ABSENT,
        rho: ABSENT,
        reserved_fourth: [0; 3],
    };
}
