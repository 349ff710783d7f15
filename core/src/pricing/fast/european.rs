//! European options, all priced as puts.
//!
//! A call is a put on cash, paid for in shares: swap spot with strike and rate with yield. That
//! holds exactly on the tree too. In every model a put is worth
//! `cash × P(exercise) − asset × P*(exercise)`, where P* takes the asset as its unit of account.

use pulp::Simd;

use super::columns::{Columns, rows};

/// Limits on σ√T that change no price, and rule out 0 / 0 and ∞ − ∞.
pub const MIN_DEVIATION: f64 = 1e-150;
const MAX_DEVIATION: f64 = 1e150;

#[inline(always)]
pub fn restate_as_puts<S: Simd>(simd: S, columns: &mut Columns, len: usize) {
    for at in rows(simd, len) {
        let is_call = at.get(&columns.is_call).above(0.0);
        let (spot, strike) = (at.get(&columns.spot), at.get(&columns.strike));
        let (rate, dividend_yield) = (at.get(&columns.rate), at.get(&columns.dividend_yield));
        let back = -at.get(&columns.years);
        let (spot_today, strike_today) =
            (spot * (dividend_yield * back).exp(), strike * (rate * back).exp());
        let sign = is_call.select(-1.0, 1.0);

        at.set(&mut columns.cash, is_call.select(spot_today, strike_today));
        at.set(&mut columns.asset, is_call.select(strike_today, spot_today));
        at.set(&mut columns.log_strike, sign * strike.ln_ratio(spot));
        at.set(&mut columns.carry, sign * (rate - dividend_yield).within(f64::MAX));
    }
}

/// Finds −d₂ and −d₁.
#[inline(always)]
pub fn find_deviates<S: Simd>(simd: S, columns: &mut Columns, len: usize) {
    for at in rows(simd, len) {
        let deviation = at.get(&columns.vol) * at.get(&columns.years).sqrt();
        let deviation = deviation.at_least(MIN_DEVIATION).at_most(MAX_DEVIATION);
        let middle = columns.log_moneyness(at) / deviation;
        let [by_cash, by_asset] = &mut columns.deviates;
        at.set(by_cash, deviation.mul_add(0.5, middle));
        at.set(by_asset, deviation.mul_add(-0.5, middle));
    }
}

#[inline(always)]
pub fn find_chances<S: Simd>(simd: S, columns: &mut Columns, len: usize) {
    for (chances, deviates) in columns.exercise.iter_mut().zip(&columns.deviates) {
        for at in rows(simd, len) {
            at.set(chances, at.get(deviates).normal_cdf());
        }
    }
}

#[inline(always)]
pub fn weigh_present_values<S: Simd>(simd: S, columns: &mut Columns, len: usize) {
    for at in rows(simd, len) {
        let (cash, asset) = (at.get(&columns.cash), at.get(&columns.asset));
        let [by_cash, by_asset] = &columns.exercise;
        let price = cash * at.get(by_cash) - asset * at.get(by_asset);
        // Rounding may leave a price just outside its no-arbitrage bounds.
        let price = price.at_least((cash - asset).at_least(0.0)).at_most(cash);
        let is_finite = cash.below(f64::INFINITY) & asset.below(f64::INFINITY);
        let price = (is_finite & columns.is_usable(at)).select(price, f64::NAN);
        at.set(&mut columns.price, price);
    }
}
