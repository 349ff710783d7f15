//! The window worker: it follows the market, and matches its share of the requests.

use super::{Clock, Event, Outlet, Progress, Stage};
use crate::fault::Fault;
use crate::gate::Reader;
use crate::matching::{Market, Rules};
use crate::record::{ABSENT, Kind, Priced, Record, Status, present};
use crate::volatility::Estimator;

pub(crate) struct WindowWorker<'m, E: Estimator> {
    pub events: Reader<'m, Event>,
    pub matcher: Matcher<'m, E>,
}

pub(crate) struct Matcher<'m, E: Estimator> {
    pub out: Outlet<'m>,
    pub market: Market<'m, E>,
    pub rules: Rules,
    pub max_symbols: usize,
    /// The best status that a result can have: `Unpriced` in a layout without pricers.
    pub best_status: Status,
    /// Every worker sees every request, so all count alike.
    pub next_seq: u64,
}

impl<E: Estimator> Stage for WindowWorker<'_, E> {
    fn poll(&mut self, _: &dyn Clock) -> Result<Progress, Fault> {
        let (matcher, mut fault) = (&mut self.matcher, None);
        let batch = self.events.read(matcher.out.budget(), |event| {
            matcher.take(event).inspect_err(|why| fault = Some(*why)) == Ok(true)
        });
        fault.map_or(Ok(()), Err)?;
        Ok(matcher.out.flush(batch, matcher.next_seq as i64))
    }
}

impl<E: Estimator> Matcher<'_, E> {
    /// Handles `event`, unless its result has to wait for room.
    #[inline]
    fn take(&mut self, event: &Event) -> Result<bool, Fault> {
        let head = event.head();
        if head.symbol as usize >= self.max_symbols {
            return Err(Fault::SymbolsFull);
        }
        if head.kind == Kind::REQUEST {
            return Ok(self.answer(event));
        }
        if let Some(print) = self.rules.print(event.tick()) {
            self.market.observe(head.symbol, print)?;
        }
        Ok(true)
    }

    #[inline]
    fn answer(&mut self, event: &Event) -> bool {
        let (head, request, record_lines) = (event.head(), event.request(), self.out.record_lines);
        if let Some(snapshot) = self.market.snapshot(head.symbol) {
            let staged = self.out.stage(|result| {
                let contract = request.contract();
                self.rules.answer((head.time_ns, head.symbol), &contract, snapshot, result);
                result.set_status(result.status().min(self.best_status));
                (result.seq, result.start_ns) = (self.next_seq, event.start_ns);
                if record_lines > 2 {
                    result.lines_mut()[2..].copy_from_slice(&Priced::BLANK.lines()[2..]);
                    result.id = request.id;
                    result.market_price = contract.market_price.and_then(present).unwrap_or(ABSENT);
                }
            });
            if !staged {
                return false;
            }
        }
        self.next_seq += 1;
        true
    }
}
