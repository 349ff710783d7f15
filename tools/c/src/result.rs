//! A result of the engine or of a service, and how it reaches the caller.

#![allow(unsafe_code)]

use crate::growing::growing;
use crate::option::{tickgate_right::*, tickgate_style::*};
use core::ffi::{c_char, c_void};
use tickgate_core::record::{Priced, Right, Style};
use tickgate_core::symbol::Name;

/// The `place` of a result that answers a request.
pub const TICKGATE_NO_PLACE: u32 = 0xffff_ffff;

/// A row of `tickgate run`. A number that is not known, or was not asked for, is NaN.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickgate_result {
    /// sizeof(tickgate_result). The caller sets it in a result that a call is to fill.
    pub struct_size: u32,
    /// A tickgate_status.
    pub status: u32,
    /// Its number among all results, from zero.
    pub seq: u64,
    /// The time of the request, or of the event that repriced the book.
    pub time_ns: i64,
    /// The underlying, ended by a zero byte.
    pub symbol: [c_char; 40],
    /// The request's or the contract's label, ended by a zero byte.
    pub id: [c_char; 40],
    /// The contract's place in the book, or TICKGATE_NO_PLACE.
    pub place: u32,
    /// A tickgate_right.
    pub right: u32,
    /// A tickgate_style.
    pub style: u32,
    /// Zero unless it is Bermudan.
    pub exercises_per_year: u32,
    /// The strike price.
    pub strike: f64,
    /// Years to expiry.
    pub years: f64,
    /// The continuous interest rate per year.
    pub rate: f64,
    /// The continuous dividend yield per year.
    pub dividend_yield: f64,
    /// The symbol's last price.
    pub spot: f64,
    /// When `spot` was set, or zero without one.
    pub spot_time_ns: i64,
    /// The annual volatility: the contract's own, the estimator's or the surface's.
    pub vol: f64,
    /// The option's value per share.
    pub price: f64,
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
    /// The delta when the smile moves with the forward. It differs only under a surface.
    pub smile_delta: f64,
    /// The contract's own.
    pub market_price: f64,
    /// The annual volatility at which the model gives `market_price`.
    pub implied_vol: f64,
    /// The standard error of a simulated price.
    pub std_error: f64,
}
growing!(tickgate_result, std_error: f64);

/// Takes one result, which lasts until it returns. It runs on the calling thread, within the call.
///
/// It may use other handles, but its own gives TICKGATE_ERROR_BUSY. It must return: an exception
/// that leaves it ends the process, and longjmp() is not allowed.
#[cfg(not(target_os = "none"))]
pub type tickgate_on_result =
    Option<unsafe extern "C-unwind" fn(context: *mut c_void, result: *const tickgate_result)>;

/// Bare metal has no unwinder to stop an exception with.
///
/// cbindgen:ignore
#[cfg(target_os = "none")]
pub type tickgate_on_result = Option<unsafe extern "C" fn(*mut c_void, *const tickgate_result)>;

impl tickgate_result {
    #[inline]
    pub(crate) fn of(result: &Priced, symbol: &Name) -> Self {
        let right = match result.right() {
            Right::Call => TICKGATE_CALL,
            Right::Put => TICKGATE_PUT,
        };
        let (style, exercises_per_year) = match result.style() {
            Style::European => (TICKGATE_EUROPEAN, 0),
            Style::American => (TICKGATE_AMERICAN, 0),
            Style::Bermudan { exercises_per_year } => (TICKGATE_BERMUDAN, exercises_per_year),
        };
        Self {
            struct_size: size_of::<Self>() as u32,
            status: result.status() as u32,
            seq: result.seq,
            time_ns: result.head.time_ns,
            symbol: ended(symbol),
            id: ended(&result.id),
            place: result.place_in_book().unwrap_or(TICKGATE_NO_PLACE),
            right: right as u32,
            style: style as u32,
            exercises_per_year: exercises_per_year.into(),
            strike: result.strike,
            years: result.years,
            rate: result.rate,
            dividend_yield: result.dividend_yield,
            spot: result.spot,
            spot_time_ns: result.spot_time_ns,
            vol: result.vol,
            price: result.price,
            delta: result.delta,
            gamma: result.gamma,
            vega: result.vega,
            theta: result.theta,
            rho: result.rho,
            smile_delta: result.smile_delta(),
            market_price: result.market_price,
            implied_vol: result.implied_vol,
            std_error: result.std_error,
        }
    }
}

#[inline(always)]
fn ended(name: &Name) -> [c_char; 40] {
    let mut text = [0; _];
    text[..Name::MAX_BYTES].copy_from_slice(bytemuck::cast_slice(bytemuck::bytes_of(name)));
    text
}

/// A callback, with what it is to be given.
pub(crate) struct Listener(tickgate_on_result, *mut c_void);

impl Listener {
    /// `on_result` may be called with `context` for as long as the listener is used.
    pub(crate) unsafe fn new(on_result: tickgate_on_result, context: *mut c_void) -> Self {
        Self(on_result, context)
    }

    #[inline(always)]
    pub(crate) fn tell(&self, result: &Priced, symbol: &Name) {
        if let Self(Some(on_result), context) = *self {
            // SAFETY: whoever made `self` allowed the call, and the result outlasts it.
            unsafe { on_result(context, &tickgate_result::of(result, symbol)) };
        }
    }
}
