//! What a desk changes as the engine runs. Each change reprices what it touches.

use super::{push, tickgate_engine};
use crate::call::tickgate_code::*;
use crate::call::{call, tickgate_code, tickgate_error};
use crate::failure::choose;
use crate::handle::enter;
use crate::pointer;
use core::ffi::c_char;
use tickgate_core::record::VolChange;
use tickgate_core::terms::{MAX_CURVE_POINTS, ZeroRate};
use tickgate_vol_change::*;

/// One point of a zero curve.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickgate_rate {
    /// The maturity, above zero.
    pub years: f64,
    /// The continuous rate per year up to it: 0.04 is 4%.
    pub rate: f64,
}

/// What tickgate_engine_change_vol() does with its `vol`.
#[repr(C)]
pub enum tickgate_vol_change {
    /// It takes the place of the estimator's or the surface's.
    TICKGATE_VOL_SET = 1,
    /// It is added to what the symbol has now.
    TICKGATE_VOL_SHIFT = 2,
    /// It is ignored, and the symbol has the estimator's or the surface's again.
    TICKGATE_VOL_AUTO = 3,
}

/// Gives `on_result` the contracts of `symbol` at its last price. It has none before its first tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_snapshot(
    engine: *mut tickgate_engine,
    time_ns: i64,
    symbol: *const c_char,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe { push(engine, symbol, error, |it, symbol| Ok(it.snapshot(time_ns, symbol)?)) }
}

/// Replaces the curve with `count` points, from 1 to 64 and by rising maturity, and gives each
/// symbol's snapshot. Before the first tick, with a time of zero, it is the command's `--rates`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_set_rates(
    engine: *mut tickgate_engine,
    time_ns: i64,
    curve: *const tickgate_rate,
    count: usize,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            enter(engine, |tickgate_engine { engine, outlet, names }| {
                // One point too many is enough for the engine to refuse them.
                let curve: heapless::Vec<_, { MAX_CURVE_POINTS + 1 }> =
                    (pointer::array(curve, count, "curve")?.iter().take(MAX_CURVE_POINTS + 1))
                        .map(|&tickgate_rate { years, rate }| ZeroRate { years, rate })
                        .collect();
                names[..engine.symbols().len()].copy_from_slice(engine.symbols());
                engine.set_rates(time_ns, &curve, |results| {
                    if let [first, ..] = results {
                        outlet.deliver(results, &names[first.head.symbol as usize]);
                    }
                })?;
                Ok(TICKGATE_OK)
            })
        })
    }
}

/// Sets the cash `amount` per share without which `symbol` trades from `ex_ns` on, and gives its
/// snapshot. Zero removes it. Before the first tick, with a time of zero, it is a row of
/// `--dividends`, whose ex-date is a midnight in New York.
///
/// There is room for 128 and 8 for each of `max_symbols`, up to 16,384. Each paying symbol takes one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_set_dividend(
    engine: *mut tickgate_engine,
    time_ns: i64,
    symbol: *const c_char,
    ex_ns: i64,
    amount: f64,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        push(engine, symbol, error, |it, symbol| {
            Ok(it.set_dividend(time_ns, symbol, ex_ns, amount)?)
        })
    }
}

/// Changes the annual volatility of `symbol` by a tickgate_vol_change, and gives its snapshot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_change_vol(
    engine: *mut tickgate_engine,
    time_ns: i64,
    symbol: *const c_char,
    change: u32,
    vol: f64,
    error: *mut tickgate_error,
) -> tickgate_code {
    let changes = [
        (TICKGATE_VOL_SET as u32, VolChange::Set(vol)),
        (TICKGATE_VOL_SHIFT as u32, VolChange::Shift(vol)),
        (TICKGATE_VOL_AUTO as u32, VolChange::Auto),
    ];
    // SAFETY: the header's rules for pointers.
    unsafe {
        push(engine, symbol, error, |it, symbol| {
            Ok(it.change_vol(time_ns, symbol, choose(change, "change", &changes)?)?)
        })
    }
}
