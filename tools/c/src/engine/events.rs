//! The market, requests and the standing book.

use super::{name, push, tickgate_engine};
use crate::call::tickgate_code::*;
use crate::call::{call, tickgate_code, tickgate_error};
use crate::failure::{Outcome, require};
use crate::growing::{self, Structs, growing};
use crate::handle::enter;
use crate::option::{self, Has, tickgate_has::*};
use crate::pointer::{self, Out};
use crate::result::tickgate_result;
use core::ffi::c_char;
use tickgate_core::record::{ABSENT, Contract, Expiry, Series, Side};

/// An option for the engine to price. A number that cannot be priced is no error: the status of its
/// results says so.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickgate_contract {
    /// sizeof(tickgate_contract).
    pub struct_size: u32,
    /// A tickgate_right.
    pub right: u32,
    /// A tickgate_style.
    pub style: u32,
    /// For a Bermudan option, from 1 to 65,535.
    pub exercises_per_year: u32,
    /// Bits of tickgate_has.
    pub has: u32,
    /// Zero.
    pub reserved: u32,
    /// The strike price.
    pub strike: f64,
    /// When it expires, or zero if `years` says.
    pub expiry_ns: i64,
    /// Years to expiry from whenever it is priced, or zero if `expiry_ns` says.
    pub years: f64,
    /// The continuous interest rate per year: 0.04 is 4%. Without one, the surface or the curve of
    /// tickgate_engine_set_rates() gives it.
    pub rate: f64,
    /// The continuous dividend yield per year.
    pub dividend_yield: f64,
    /// An annual volatility that wins over the estimator's: 0.2 is 20%.
    pub vol: f64,
    /// A price to imply a volatility from.
    pub market_price: f64,
}
growing!(tickgate_contract, market_price: f64);

/// The best bid and ask for one listed option.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickgate_option_quote {
    /// sizeof(tickgate_option_quote).
    pub struct_size: u32,
    /// A tickgate_right.
    pub right: u32,
    /// A tickgate_style.
    pub style: u32,
    /// Not zero if each expiry settles on a future of its own, as VIX's do.
    pub is_on_future: u32,
    /// The strike price.
    pub strike: f64,
    /// When it expires.
    pub expiry_ns: i64,
    /// Per share, or zero for none.
    pub bid: f64,
    /// Per share, or zero for none.
    pub ask: f64,
}
growing!(tickgate_option_quote, ask: f64);

/// Takes a trade, and gives `on_result` the contracts that it reprices, in the book's order. An odd
/// lot, a late report or a trade outside hours is not regular.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_trade(
    engine: *mut tickgate_engine,
    time_ns: i64,
    symbol: *const c_char,
    price: f64,
    size: f64,
    is_regular: bool,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        push(engine, symbol, error, |it, symbol| {
            Ok(it.trade(time_ns, symbol, price, size, is_regular)?)
        })
    }
}

/// As tickgate_engine_trade(), for a quote, which counts only under TICKGATE_SPOT_MID. A side that
/// is absent is zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_quote(
    engine: *mut tickgate_engine,
    time_ns: i64,
    symbol: *const c_char,
    bid: f64,
    ask: f64,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        push(engine, symbol, error, |it, symbol| {
            Ok(it.quote(time_ns, symbol, side(bid, "bid")?, side(ask, "ask")?)?)
        })
    }
}

/// Takes the quote of an option on `symbol`. It counts only under TICKGATE_ESTIMATOR_SURFACE, from
/// the next multiple of `refit_ns` on. The symbol's first call after that does the fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_option_quote(
    engine: *mut tickgate_engine,
    time_ns: i64,
    symbol: *const c_char,
    quote: *const tickgate_option_quote,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        push(engine, symbol, error, |it, symbol| {
            let quote = growing::read(quote, "quote")?;
            let (bid, ask) = (side(quote.bid, "bid")?, side(quote.ask, "ask")?);
            it.option_quote(time_ns, symbol, &quote.series()?, bid, ask)?;
            Ok(&[])
        })
    }
}

/// Prices `contract` once, into `result` and not through `on_result`. `id` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_request(
    engine: *mut tickgate_engine,
    time_ns: i64,
    symbol: *const c_char,
    id: *const c_char,
    contract: *const tickgate_contract,
    result: *mut tickgate_result,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            enter(engine, |it| {
                let (symbol, id) =
                    (pointer::text(symbol, "symbol")?, pointer::optional_text(id, "id")?);
                let contract = growing::read(contract, "contract")?.for_core()?;
                let out = Structs::new(result, 1, "result")?;
                let (result, symbol) =
                    (it.engine.request(time_ns, symbol, id, &contract)?, name(symbol)?);
                it.outlet.hash(result, &symbol);
                Ok(out.set(0, &tickgate_result::of(result, &symbol)))
            })
        })
    }
}

/// Adds `contract` to the book, for `symbol`'s later ticks to reprice; or with "*", every symbol's.
/// Sets `place` to the number that its results will carry. `id` and `place` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_add_contract(
    engine: *mut tickgate_engine,
    symbol: *const c_char,
    id: *const c_char,
    contract: *const tickgate_contract,
    place: *mut u32,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        push(engine, symbol, error, |it, symbol| {
            let (id, place) = (pointer::optional_text(id, "id")?, Out::optional(place, "place")?);
            let contract = growing::read(contract, "contract")?.for_core()?;
            place.set(it.add_contract(symbol, id, &contract)?);
            Ok(&[])
        })
    }
}

/// Takes the contract at `place` out of `symbol`'s book, or gives TICKGATE_NOT_FOUND. Its room is
/// used again, and its place is not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_withdraw_contract(
    engine: *mut tickgate_engine,
    symbol: *const c_char,
    place: u32,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            enter(engine, |it| {
                let was_there =
                    it.engine.withdraw_contract(pointer::text(symbol, "symbol")?, place);
                Ok(if was_there { TICKGATE_OK } else { TICKGATE_NOT_FOUND })
            })
        })
    }
}

impl tickgate_contract {
    #[inline(always)]
    fn for_core(&self) -> Outcome<Contract> {
        let has = Has::new(self.has)?;
        require(self.reserved == 0, "reserved", "is not zero")?;
        require(
            self.expiry_ns == 0 || self.years == 0.0,
            "years",
            "is set, and so is `expiry_ns`",
        )?;
        Ok(Contract {
            style: option::style(self.style, self.exercises_per_year)?,
            expiry: match self.expiry_ns {
                0 => Expiry::InYears(self.years),
                expiry_ns => Expiry::AtNs(expiry_ns),
            },
            rate: has.given(TICKGATE_HAS_RATE, self.rate)?,
            dividend_yield: self.dividend_yield,
            vol: has.given(TICKGATE_HAS_VOL, self.vol)?,
            market_price: has.given(TICKGATE_HAS_MARKET_PRICE, self.market_price)?,
            ..Contract::european(option::right(self.right)?, self.strike, 0.0, 0.0)
        })
    }
}

impl tickgate_option_quote {
    /// The surface would pass over a quote without a strike or an expiry in silence.
    #[inline(always)]
    fn series(&self) -> Outcome<Series> {
        let Self { strike, expiry_ns, .. } = *self;
        require(strike > 0.0 && strike.is_finite(), "strike", "must be finite and above zero")?;
        require(expiry_ns != 0, "expiry_ns", "is not set")?;
        let (right, style) = (option::right(self.right)?, option::style(self.style, 0)?);
        Ok(Series {
            is_on_future: self.is_on_future != 0,
            ..Series::new(right, style, strike, expiry_ns)
        })
    }
}

/// No result depends on a quote's sizes.
#[inline(always)]
fn side(price: f64, name: &'static str) -> Outcome<Option<Side>> {
    require(price >= 0.0 && price.is_finite(), name, "must be finite, and zero or more")?;
    Ok((price > 0.0).then_some(Side { price, size: ABSENT }))
}
