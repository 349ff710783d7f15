//! The columns in which a valuation is written.

use tickgate_core::pricing::Valuation;
use tickgate_core::tg::Columns as Groups;
use tickgate_data::output::{Cell, Column, Type};

/// One column of a valuation.
#[derive(Clone, Copy)]
pub struct Answer {
    pub column: Column<'static>,
    pub cell: fn(&Valuation) -> Cell<'static>,
    /// For a column of numbers: puts that of each valuation side by side, with NaN for none.
    pub copy: Option<fn(&[Valuation], &mut [f64])>,
}

macro_rules! number {
    ($name:literal, $($field:ident).+) => {
        Answer {
            column: Column { name: $name, holds: Type::Number },
            cell: |valuation| Cell::stored(valuation.$($field).+),
            copy: Some(|valuations, numbers| {
                numbers.iter_mut().zip(valuations).for_each(|(it, of)| *it = of.$($field).+)
            }),
        }
    };
}

pub const GREEKS: [Answer; 5] = [
    number!("delta", greeks.delta),
    number!("gamma", greeks.gamma),
    number!("vega", greeks.vega),
    number!("theta", greeks.theta),
    number!("rho", greeks.rho),
];

/// The price, the status, and the optional `groups`.
pub fn of(groups: Groups) -> Vec<Answer> {
    let mut answers = vec![
        number!("price", price),
        Answer {
            column: Column { name: "status", holds: Type::Text },
            cell: |valuation| Cell::Text(valuation.status.name()),
            copy: None,
        },
    ];
    if groups.has(Groups::GREEKS) {
        answers.extend(GREEKS);
    }
    if groups.has(Groups::IMPLIED_VOL) {
        answers.push(number!("implied_vol", implied_vol));
    }
    if groups.has(Groups::STD_ERROR) {
        answers.push(number!("std_error", std_error));
    }
    answers
}
