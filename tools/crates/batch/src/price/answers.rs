//! The columns in which a valuation is written.

use tickgate_core::pricing::Valuation;
use tickgate_core::record::ABSENT;
use tickgate_core::tg::Columns as Groups;
use tickgate_data::output::{Cell, Column, Type};

/// One column of a valuation.
#[derive(Clone, Copy)]
pub struct Answer {
    pub column: Column<'static>,
    pub cell: fn(&Valuation) -> Cell<'static>,
}

impl Answer {
    /// Its cell as records store it, with NaN for none.
    #[inline]
    pub fn number(&self, valuation: &Valuation) -> f64 {
        if let Cell::Number(number) = (self.cell)(valuation) { number } else { ABSENT }
    }
}

pub const GREEKS: [Answer; 5] = [
    number("delta", |valuation| Cell::stored(valuation.greeks.delta)),
    number("gamma", |valuation| Cell::stored(valuation.greeks.gamma)),
    number("vega", |valuation| Cell::stored(valuation.greeks.vega)),
    number("theta", |valuation| Cell::stored(valuation.greeks.theta)),
    number("rho", |valuation| Cell::stored(valuation.greeks.rho)),
];

/// The price, the status, and the optional `groups`.
pub fn of(groups: Groups) -> Vec<Answer> {
    let mut answers = vec![
        number("price", |valuation| Cell::stored(valuation.price)),
        Answer {
            column: Column { name: "status", holds: Type::Text },
            cell: |valuation| Cell::Text(valuation.status.name()),
        },
    ];
    if groups.has(Groups::GREEKS) {
        answers.extend(GREEKS);
    }
    if groups.has(Groups::IMPLIED_VOL) {
        answers.push(number("implied_vol", |valuation| Cell::stored(valuation.implied_vol)));
    }
    if groups.has(Groups::STD_ERROR) {
        answers.push(number("std_error", |valuation| Cell::stored(valuation.std_error)));
    }
    answers
}

const fn number(name: &'static str, cell: fn(&Valuation) -> Cell<'static>) -> Answer {
    Answer { column: Column { name, holds: Type::Number }, cell }
}
