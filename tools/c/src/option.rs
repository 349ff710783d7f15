//! The words that describe an option, and what became of it, in a batch and in the engine alike.

#![allow(unsafe_code)]

use crate::failure::{Failure, Outcome, choose, require};
use core::ffi::c_char;
use tickgate_core::record::{Right, Status, Style};
use {tickgate_has::*, tickgate_right::*, tickgate_style::*};

/// Call or put. Zero is neither, so one must be chosen.
#[repr(C)]
pub enum tickgate_right {
    /// The right to buy.
    TICKGATE_CALL = 1,
    /// The right to sell.
    TICKGATE_PUT = 2,
}

/// When an option can be exercised.
#[repr(C)]
pub enum tickgate_style {
    /// At expiry.
    TICKGATE_EUROPEAN = 0,
    /// At any time.
    TICKGATE_AMERICAN = 1,
    /// On `exercises_per_year` evenly spaced dates a year, counted back from expiry.
    TICKGATE_BERMUDAN = 2,
}

/// The bits of `has`, which say that a field is given, even as zero. A field without its bit must
/// be zero.
#[repr(C)]
pub enum tickgate_has {
    /// `vol` is given.
    TICKGATE_HAS_VOL = 1,
    /// `market_price` is given.
    TICKGATE_HAS_MARKET_PRICE = 2,
    /// `rate` is given.
    TICKGATE_HAS_RATE = 4,
}

/// What became of an option. Later releases may add some, so ask isnan() whether it has a price.
#[repr(C)]
pub enum tickgate_status {
    /// No price: a NaN, a spot or strike of zero or less, a negative volatility, or no rate.
    TICKGATE_STATUS_INVALID = 0,
    /// No price: it has expired.
    TICKGATE_STATUS_EXPIRED = 1,
    /// No price: a service has had no room for the symbol.
    TICKGATE_STATUS_OVERLOADED = 2,
    /// No price: the symbol has not traded yet.
    TICKGATE_STATUS_NO_TRADE = 3,
    /// No price: the estimator or the surface has too little data.
    TICKGATE_STATUS_NO_VOLATILITY = 4,
    /// No price: a service has no pricers.
    TICKGATE_STATUS_UNPRICED = 5,
    /// The market price is below what any volatility gives.
    TICKGATE_STATUS_BELOW_BOUND = 6,
    /// The market price is above what any volatility gives.
    TICKGATE_STATUS_ABOVE_BOUND = 7,
    /// Priced, while trading in the symbol is halted.
    TICKGATE_STATUS_HALTED = 8,
    /// Priced, from an old spot or an old surface.
    TICKGATE_STATUS_STALE = 9,
    /// Priced, at a volatility that has little data to go on.
    TICKGATE_STATUS_WARMING = 10,
    /// Priced.
    TICKGATE_STATUS_OK = 11,
}

/// The word that the command's tables have for a tickgate_status, such as "no_trade"; or "unknown".
#[unsafe(no_mangle)]
pub extern "C" fn tickgate_status_name(status: u32) -> *const c_char {
    static NAMES: [[u8; 32]; Status::ALL.len()] = {
        let (mut names, mut number) = ([[0; _]; _], 0);
        while number < Status::ALL.len() {
            let name = Status::ALL[number].name().as_bytes();
            names[number].split_at_mut(name.len()).0.copy_from_slice(name);
            number += 1;
        }
        names
    };
    NAMES.get(status as usize).map_or(c"unknown".as_ptr(), |name| name.as_ptr().cast())
}

#[inline(always)]
pub(crate) fn right(number: u32) -> Outcome<Right> {
    let rights = [(TICKGATE_CALL as u32, Right::Call), (TICKGATE_PUT as u32, Right::Put)];
    choose(number, "right", &rights)
}

#[inline(always)]
pub(crate) fn style(number: u32, exercises_per_year: u32) -> Outcome<Style> {
    let exercises_per_year = u16::try_from(exercises_per_year)
        .map_err(|_| Failure::value("exercises_per_year", "is above 65,535"))?;
    let styles = [
        (TICKGATE_EUROPEAN as u32, Style::European),
        (TICKGATE_AMERICAN as u32, Style::American),
        (TICKGATE_BERMUDAN as u32, Style::Bermudan { exercises_per_year }),
    ];
    choose(number, "style", &styles)
}

/// The bits of `has`, all of which are known.
#[derive(Clone, Copy)]
pub(crate) struct Has(u32);

impl Has {
    #[inline(always)]
    pub(crate) fn new(bits: u32) -> Outcome<Self> {
        let known =
            TICKGATE_HAS_VOL as u32 | TICKGATE_HAS_MARKET_PRICE as u32 | TICKGATE_HAS_RATE as u32;
        require(bits & !known == 0, "has", "has a bit that is no tickgate_has")?;
        Ok(Self(bits))
    }

    /// A value without its bit is refused, since it would be left out in silence.
    #[inline(always)]
    pub(crate) fn given(self, bit: tickgate_has, value: f64) -> Outcome<Option<f64>> {
        let (name, flaw) = match bit {
            TICKGATE_HAS_VOL => ("vol", "is set, so `has` needs TICKGATE_HAS_VOL"),
            TICKGATE_HAS_MARKET_PRICE => {
                ("market_price", "is set, so `has` needs TICKGATE_HAS_MARKET_PRICE")
            }
            TICKGATE_HAS_RATE => ("rate", "is set, so `has` needs TICKGATE_HAS_RATE"),
        };
        let is_given = self.0 & bit as u32 != 0;
        require(is_given || value == 0.0, name, flaw)?;
        Ok(is_given.then_some(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_has_every_status_by_its_name_and_number() {
        for status in Status::ALL {
            let (name, number) = (status.name().to_uppercase(), *status as u8);
            let line = std::format!("TICKGATE_STATUS_{name} = {number},");
            assert!(include_str!("../include/tickgate.h").contains(&line), "{line}");
        }
    }
}
