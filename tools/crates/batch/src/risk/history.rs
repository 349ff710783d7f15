//! What the page draws of the marks, in memory that does not grow with their number.

use super::gaps::is_warming;
use super::ledger::{Ledger, Line, add};
use tickgate_core::record::ABSENT;
use tickgate_report::page::{Course, Thinned};

/// With more accounts than this, only their sum is drawn.
pub const MAX_DRAWN_ACCOUNTS: usize = 8;

/// What some lines come to, in the units that a desk speaks in.
#[derive(Clone, Copy)]
pub struct Exposure {
    pub value: f64,
    pub pnl: f64,
    pub cash_delta: f64,
    /// What gamma adds to the cash delta when every spot rises by 1%.
    pub cash_gamma: f64,
    pub vega_per_point: f64,
    pub theta_per_day: f64,
}

impl Exposure {
    /// Of the lines that are a symbol's and have a price.
    pub fn of<'l>(lines: impl IntoIterator<Item = &'l Line>) -> Self {
        let priced = lines.into_iter().filter(|it| it.symbol.is_some() && !it.sums.pnl.is_nan());
        let each = priced.map(|Line { sums, .. }| {
            let cash_gamma =
                if sums.gamma == 0.0 { 0.0 } else { sums.gamma * sums.spot * sums.spot };
            [
                sums.value,
                sums.pnl,
                sums.cash_delta,
                cash_gamma / 100.0,
                sums.vega / 100.0,
                sums.theta / 365.0,
            ]
        });
        let sums = each.reduce(|sums, parts| std::array::from_fn(|at| sums[at] + parts[at]));
        let [value, pnl, cash_delta, cash_gamma, vega_per_point, theta_per_day] =
            sums.unwrap_or([ABSENT; 6]);
        Self { value, pnl, cash_delta, cash_gamma, vega_per_point, theta_per_day }
    }
}

/// Profit, cash delta, cash gamma, vega and theta through time.
#[derive(Clone, Default)]
pub struct Courses(pub [Course; 5]);

impl Courses {
    fn add(&mut self, time_ns: i64, it: Exposure, is_warming: bool) {
        let values = [it.pnl, it.cash_delta, it.cash_gamma, it.vega_per_point, it.theta_per_day];
        self.0.iter_mut().zip(values).for_each(|(it, value)| it.add(time_ns, value, is_warming));
    }
}

#[derive(Default)]
pub struct History {
    pub all: Courses,
    /// In the ledger's order, if there are several and not too many.
    pub accounts: Vec<Courses>,
    pub unpriced: Thinned,
    /// Each part of the change in profit, since the first mark.
    pub explained: [f64; 5],
}

impl History {
    pub fn add(&mut self, ledger: &Ledger) {
        let (time_ns, accounts) = (ledger.time_ns, ledger.totals().count());
        // One quiet symbol may warm all day, and should not put the whole desk in doubt.
        let options =
            ledger.positions().iter().filter(|it| !it.is_stock() && !it.mark.price.is_nan());
        let is_warming = 2 * options.clone().filter(|it| is_warming(it)).count() > options.count();
        self.all.add(time_ns, Exposure::of(&ledger.lines), is_warming);
        if (2..=MAX_DRAWN_ACCOUNTS).contains(&accounts) {
            self.accounts.resize_with(accounts, Courses::default);
            let lines = ledger.lines.chunk_by(|a, b| a.account == b.account);
            self.accounts
                .iter_mut()
                .zip(lines)
                .for_each(|(it, lines)| it.add(time_ns, Exposure::of(lines), is_warming));
        }
        self.unpriced.add(time_ns, ledger.totals().map(|it| f64::from(it.sums.unpriced)).sum());
        for total in ledger.totals().filter(|it| !it.explained.0[0].is_nan()) {
            add(&mut self.explained, &total.explained.0);
        }
    }
}
