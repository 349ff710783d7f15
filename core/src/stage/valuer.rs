//! Hands a batch of matched requests to a [`Pricer`], and writes its answers back.

use crate::gate::Writer;
use crate::pricing::{Pricer, Problem, Valuation};
use crate::record::{Priced, Status, present};

/// The most results that are priced together.
pub(super) const BATCH: usize = 64;

pub(crate) struct Valuer<'m> {
    pricer: &'m mut (dyn Pricer + Send),
    record_lines: usize,
    valuations: [Valuation; BATCH],
}

impl<'m> Valuer<'m> {
    pub fn new(pricer: &'m mut (dyn Pricer + Send), record_lines: usize) -> Self {
        Self { pricer, record_lines, valuations: [Valuation::refused(Status::Invalid); BATCH] }
    }

    pub(super) fn price_staged(&mut self, lane: &mut Writer<Priced>) {
        let mut problems = heapless::Vec::<Problem, BATCH>::new();
        let mut slots = [0; BATCH];
        for slot in 0..lane.staged_len() {
            if let Some(problem) = self.problem(lane.staged(slot)) {
                slots[problems.len()] = slot as u8;
                assert!(problems.push(problem).is_ok(), "at most a batch is staged");
            }
        }
        let valuations = &mut self.valuations[..problems.len()];
        self.pricer.price(&problems, valuations);
        for (valuation, slot) in valuations.iter().zip(slots) {
            record(valuation, lane.staged(slot.into()), self.record_lines);
        }
    }

    #[inline]
    fn problem(&self, result: &Priced) -> Option<Problem<'static>> {
        (result.status() > Status::Unpriced).then(|| Problem {
            right: result.right(),
            style: result.style(),
            spot: result.spot,
            strike: result.strike,
            years: result.years,
            rate: result.rate,
            dividend_yield: result.dividend_yield,
            vol: present(result.vol),
            market_price: if self.record_lines > 2 { present(result.market_price) } else { None },
            dividends: &[],
            position: result.seq,
        })
    }
}

#[inline]
fn record(valuation: &Valuation, result: &mut Priced, record_lines: usize) {
    result.set_status(result.status().min(valuation.status));
    result.price = valuation.price;
    if record_lines > 2 {
        (result.implied_vol, result.std_error) = (valuation.implied_vol, valuation.std_error);
    }
    if record_lines > 3 {
        let greeks = valuation.greeks;
        (result.delta, result.gamma, result.vega) = (greeks.delta, greeks.gamma, greeks.vega);
        (result.theta, result.rho) = (greeks.theta, greeks.rho);
    }
}
