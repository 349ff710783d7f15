//! Batch pricing, as `tickgate price` does it.

#![allow(unsafe_code)]

use crate::call::tickgate_code::*;
use crate::call::{call, tickgate_code, tickgate_error};
use crate::failure::{Failure, Outcome, choose};
use crate::growing::{self, Growing, Structs, growing};
use crate::handle::{Handle, Held, enter};
use crate::option::{self, Has, tickgate_has::*};
use crate::pointer::{self, Out};
use core::ffi::c_void;
use tickgate_core::Arena;
use tickgate_core::inline::{InlineEngine, Settings};
use tickgate_core::pricing::{
    Dividend, Greeks, Method, Model, Pricer, Problem, SimdLevel, StandardPricer, Valuation,
};
use tickgate_core::record::Status;
use tickgate_model::*;

/// The options that go through the core's pricer together.
const BATCH: usize = 64;
/// Of one option.
const MAX_DIVIDENDS: usize = 1024;
const DIVIDENDS_ROOM: usize = 2 * MAX_DIVIDENDS;

/// How the underlying is taken to move: the command's `--model`.
#[repr(C)]
pub enum tickgate_model {
    /// The tree; or for an engine with a surface, Black-Scholes.
    TICKGATE_MODEL_DEFAULT = 0,
    /// The Cox-Ross-Rubinstein binomial tree.
    TICKGATE_MODEL_CRR = 1,
    /// The continuous-time price, of any style.
    TICKGATE_MODEL_BLACK_SCHOLES = 2,
    /// The same within 2e-5 of spot or strike, from a table of 8 MiB: for a book that is American
    /// or has cash dividends.
    TICKGATE_MODEL_TABULATED = 3,
    /// Simulation with a standard error, for European options.
    TICKGATE_MODEL_MONTE_CARLO = 4,
}

/// How options are valued. A null pointer to one stands for all its defaults.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickgate_method {
    /// sizeof(tickgate_method).
    pub struct_size: u32,
    /// A tickgate_model.
    pub model: u32,
    /// Not zero to get delta, gamma, vega, theta and rho.
    pub greeks: u64,
    /// The levels of the tree, up to 100,000. The default is 2,048.
    pub steps: u32,
    /// The paths of a simulation, from 100. The default is 100,000.
    pub paths: u32,
    /// Picks a simulation's random numbers, with an option's index in its array or a result's `seq`.
    pub seed: u64,
}
growing!(tickgate_method, seed: u64);

/// A cash dividend of a tickgate_option.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickgate_dividend {
    /// Years from now to the ex-date.
    pub years: f64,
    /// Cash per share.
    pub amount: f64,
}

/// An option and its market: a row of `tickgate price`. It needs `vol`, `market_price` or both.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickgate_option {
    /// sizeof(tickgate_option), in each of an array.
    pub struct_size: u32,
    /// A tickgate_right.
    pub right: u32,
    /// A tickgate_style.
    pub style: u32,
    /// For a Bermudan option, from 1 to 65,535.
    pub exercises_per_year: u32,
    /// Bits of tickgate_has. `rate` counts with its bit or without.
    pub has: u32,
    /// The length of `dividends`, up to 1,024.
    pub dividend_count: u32,
    /// The underlying's price.
    pub spot: f64,
    /// The strike price.
    pub strike: f64,
    /// Years to expiry.
    pub years: f64,
    /// The continuous interest rate per year: 0.04 is 4%.
    pub rate: f64,
    /// The continuous dividend yield per year.
    pub dividend_yield: f64,
    /// The annual volatility: 0.2 is 20%. Without one, it is valued at its implied volatility.
    pub vol: f64,
    /// A price to imply a volatility from.
    pub market_price: f64,
    /// Earliest first, or the option is invalid. Those not after now, or after expiry, are ignored.
    pub dividends: *const tickgate_dividend,
}
growing!(tickgate_option, dividends: *const tickgate_dividend);

/// The answer to a tickgate_option. A number that is not known, or was not asked for, is NaN.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickgate_valuation {
    /// sizeof(tickgate_valuation). The caller sets it in the first of an array.
    pub struct_size: u32,
    /// A tickgate_status.
    pub status: u32,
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
    /// The annual volatility at which the model gives `market_price`.
    pub implied_vol: f64,
    /// The standard error of a simulated price.
    pub std_error: f64,
}
growing!(tickgate_valuation, std_error: f64);

/// Values options by one method, in memory that the caller lends.
pub struct tickgate_pricer {
    pricer: StandardPricer<'static>,
    /// Copies of a batch's, since the core's layout is not C's.
    dividends: &'static mut [Dividend],
    valuations: &'static mut [Valuation],
}

impl Held for tickgate_pricer {
    const NAME: &str = "pricer";
    const TAG: [u8; 8] = *b"TKGPRICE";
}

/// Sets `bytes` to the memory that a pricer needs for `method`, which may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_pricer_bytes(
    method: *const tickgate_method,
    bytes: *mut usize,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            let method = read_method(method, Method::DEFAULT.model)?;
            Ok(Out::new(bytes, "bytes")?.set(bytes_needed(&method)))
        })
    }
}

/// Makes a pricer in the `bytes` at `memory`, and sets `pricer` to it, or on an error to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_pricer_init(
    method: *const tickgate_method,
    memory: *mut c_void,
    bytes: usize,
    pricer: *mut *mut tickgate_pricer,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers and for lent memory.
    unsafe {
        call(error, || {
            let pricer = Out::new(pricer, "pricer")?;
            pricer.set(core::ptr::null_mut());
            let method = read_method(method, Method::DEFAULT.model)?;
            let mut arena = pointer::arena(memory, bytes, bytes_needed(&method))?;
            let scratch = arena.filled(StandardPricer::scratch_len(&method), 0.0)?;
            let handle = Handle::new(tickgate_pricer {
                pricer: StandardPricer::new(method, best_simd(), scratch),
                dividends: arena.filled(DIVIDENDS_ROOM, Dividend { years: 0.0, amount: 0.0 })?,
                valuations: arena.filled(BATCH, Valuation::refused(Status::Invalid))?,
            });
            Ok(pricer.set(arena.place(handle)?.opaque()))
        })
    }
}

/// Answers each of `count` options in the valuation of the same index.
///
/// A number that cannot be priced is no error: that valuation's status says so. An error names the
/// option's index, and may leave earlier valuations written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_price(
    pricer: *mut tickgate_pricer,
    options: *const tickgate_option,
    valuations: *mut tickgate_valuation,
    count: usize,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            enter(pricer, |pricer| {
                if count > 0 {
                    let options = Structs::new(options, count, "options")?;
                    let valuations = Structs::new(valuations, count, "valuations")?;
                    let mut done = 0;
                    while done < count {
                        done += pricer.price_some(&options, &valuations, done..count)?;
                    }
                }
                Ok(TICKGATE_OK)
            })
        })
    }
}

impl tickgate_pricer {
    /// Prices as many of `left` as a batch holds, and gives their count. The options' `dividends`
    /// keep the header's rules.
    unsafe fn price_some(
        &mut self,
        options: &Structs<tickgate_option>,
        answers: &Structs<tickgate_valuation>,
        left: core::ops::Range<usize>,
    ) -> Outcome<usize> {
        let mut problems = heapless::Vec::<Problem, BATCH>::new();
        let mut room = &mut *self.dividends;
        for index in left.clone().take(BATCH) {
            if room.len() < MAX_DIVIDENDS {
                break;
            }
            // SAFETY: the caller's promise is the same.
            let problem = options.get(index).and_then(|it| unsafe { it.problem(index, &mut room) });
            _ = problems.push(problem.map_err(|failure| failure.at(index))?);
        }
        let valuations = &mut self.valuations[..problems.len()];
        valuations.fill(Valuation::refused(Status::Invalid));
        self.pricer.price(&problems, valuations);
        for (valuation, index) in valuations.iter().zip(left) {
            answers.set(index, &tickgate_valuation::of(valuation));
        }
        Ok(problems.len())
    }
}

impl tickgate_option {
    /// Its dividends, which keep the header's rules, are copied to the front of `room`.
    #[inline(always)]
    unsafe fn problem<'r>(
        &self,
        index: usize,
        room: &mut &'r mut [Dividend],
    ) -> Outcome<Problem<'r>> {
        let (has, count) = (Has::new(self.has)?, self.dividend_count as usize);
        let dividends = room.split_off_mut(..count).filter(|_| count <= MAX_DIVIDENDS);
        let dividends =
            dividends.ok_or_else(|| Failure::value("dividend_count", "is above 1,024"))?;
        // SAFETY: the caller's promise.
        let given = unsafe { pointer::array(self.dividends, count, "dividends") }?;
        for (copy, &tickgate_dividend { years, amount }) in dividends.iter_mut().zip(given) {
            *copy = Dividend { years, amount };
        }
        let Self { spot, strike, years, rate, dividend_yield, .. } = *self;
        Ok(Problem {
            style: option::style(self.style, self.exercises_per_year)?,
            dividend_yield,
            vol: has.given(TICKGATE_HAS_VOL, self.vol)?,
            market_price: has.given(TICKGATE_HAS_MARKET_PRICE, self.market_price)?,
            dividends,
            position: index as u64,
            ..Problem::european(option::right(self.right)?, spot, strike, years, rate)
        })
    }
}

impl tickgate_valuation {
    #[inline(always)]
    fn of(valuation: &Valuation) -> Self {
        let Valuation { status, price, implied_vol, std_error, .. } = *valuation;
        let Greeks { delta, gamma, vega, theta, rho, .. } = valuation.greeks;
        let (struct_size, status) = (size_of::<Self>() as u32, status as u32);
        Self { struct_size, status, price, delta, gamma, vega, theta, rho, implied_vol, std_error }
    }
}

/// A sound method. `method` is null, or keeps the header's rules.
pub(crate) unsafe fn read_method(method: *const tickgate_method, usual: Model) -> Outcome<Method> {
    let given = match method.is_null() {
        true => tickgate_method::ZERO,
        // SAFETY: the caller's promise.
        false => unsafe { growing::read(method, "method") }?,
    };
    let models = [
        (TICKGATE_MODEL_DEFAULT as u32, usual),
        (TICKGATE_MODEL_CRR as u32, Model::Crr),
        (TICKGATE_MODEL_BLACK_SCHOLES as u32, Model::BlackScholes),
        (TICKGATE_MODEL_TABULATED as u32, Model::Tabulated),
        (TICKGATE_MODEL_MONTE_CARLO as u32, Model::MonteCarlo),
    ];
    let method = Method {
        model: choose(given.model, "model", &models)?,
        steps: or_default(given.steps, Method::DEFAULT.steps),
        paths: or_default(given.paths, Method::DEFAULT.paths),
        greeks: given.greeks != 0,
        seed: given.seed,
        ..Method::DEFAULT
    };
    // An engine's settings state the rules that a pricer only asserts.
    InlineEngine::bytes_needed(&Settings { method, ..Settings::new(1, 0) })?;
    Ok(method)
}

pub(crate) fn or_default<T: Default + PartialEq>(field: T, default: T) -> T {
    if field == T::default() { default } else { field }
}

pub(crate) fn best_simd() -> SimdLevel {
    cfg_select! {
        target_os = "none" => SimdLevel::neon().unwrap_or(SimdLevel::SCALAR),
        _ => tickgate_linux::simd::best(),
    }
}

fn bytes_needed(method: &Method) -> usize {
    Arena::SLACK_BYTES
        + Arena::bytes_for::<f64>(StandardPricer::scratch_len(method))
        + Arena::bytes_for::<Dividend>(DIVIDENDS_ROOM)
        + Arena::bytes_for::<Valuation>(BATCH)
        + Arena::bytes_for::<Handle<tickgate_pricer>>(1)
}
