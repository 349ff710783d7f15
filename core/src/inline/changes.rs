//! What a desk changes in an inline engine, and what its positions come to.

use super::{Error, InlineEngine};
use crate::fault::Fault;
use crate::record::{Amendment, Event, Kind, Priced, Request, VolChange};
use crate::risk::{Fill, Sums};
use crate::terms::{Tables, ZeroRate};

impl InlineEngine<'_> {
    /// Prices `symbol`'s contracts at its last price. It has none before its first tick.
    pub fn snapshot(&mut self, time_ns: i64, symbol: &str) -> Result<&[Priced], Error> {
        let symbol = self.admit(time_ns, symbol)?;
        self.refresh(symbol)
    }

    /// Changes `symbol`'s volatility, and gives its [snapshot](Self::snapshot).
    pub fn change_vol(
        &mut self,
        time_ns: i64,
        symbol: &str,
        change: VolChange,
    ) -> Result<&[Priced], Error> {
        self.amend(time_ns, symbol, Amendment::Vol(change))
    }

    /// Sets the dividend without which `symbol` trades from `ex_ns` on, and gives its
    /// [snapshot](Self::snapshot). An amount of zero removes it.
    pub fn set_dividend(
        &mut self,
        time_ns: i64,
        symbol: &str,
        ex_ns: i64,
        amount: f64,
    ) -> Result<&[Priced], Error> {
        self.amend(time_ns, symbol, Amendment::Dividend { ex_ns, amount })
    }

    /// Replaces the curve with one of up to 64 points, and shows `deliver` each symbol's
    /// [snapshot](Self::snapshot).
    pub fn set_rates(
        &mut self,
        time_ns: i64,
        curve: &[ZeroRate],
        mut deliver: impl FnMut(&[Priced]),
    ) -> Result<(), Error> {
        Tables::check_curve(curve).map_err(Error::Change)?;
        self.check_time(time_ns)?;
        self.latest_ns = time_ns;
        // A fit that is due has the curve of its own time.
        for symbol in 0..self.symbols().len() as u32 {
            self.apply(Event::of_change(Kind::RESUMPTION, symbol, 0))?;
        }
        for amendment in Amendment::of_curve(curve) {
            self.apply(Event::of_amendment(Request::ANY_SYMBOL, amendment))?;
        }
        (0..self.symbols().len() as u32).try_for_each(|it| self.refresh(it).map(&mut deliver))
    }

    /// Adds `fill` to its account's position in `symbol`, and gives the [snapshot](Self::snapshot),
    /// or `None` if its `fill_id` shows that it has been added before. A new position takes a place in
    /// the book for good, and one of [`max_positions`](super::Settings::max_positions).
    pub fn fill(
        &mut self,
        time_ns: i64,
        symbol: &str,
        fill: &Fill,
    ) -> Result<Option<&[Priced]>, Error> {
        fill.check().map_err(Error::Change)?;
        self.check_time(time_ns)?;
        let symbol = self.number(symbol)?;
        let portfolio = self.portfolio.as_deref().ok_or(Fault::PositionsFull)?;
        if portfolio.has_had(&fill.fill_id) {
            self.latest_ns = time_ns;
            return Ok(None);
        }
        let (known, next) = (portfolio.find(symbol, fill), portfolio.positions().len() as u32);
        if known.is_none() {
            portfolio.has_room().then_some(()).ok_or(Fault::PositionsFull)?;
            let ([standing, _], place) = (fill.opening(symbol), self.matcher.book.added);
            self.matcher.book.add(standing.request())?;
            let portfolio = self.portfolio.as_deref_mut().expect("it was there just now");
            portfolio.open(fill.account, (standing.request(), place), fill.multiplier)?;
        }
        self.latest_ns = time_ns;
        self.apply(fill.adding(symbol, known.unwrap_or(next)))?;
        self.refresh(symbol).map(Some)
    }

    /// Shows `show` each account with the sums of each of its symbols, and then with `*` and its
    /// total. They are as of each symbol's latest repricing.
    pub fn risk(&mut self, mut show: impl FnMut(&str, &str, &Sums)) {
        let Some(portfolio) = &mut self.portfolio else { return };
        portfolio.for_each_entry(|entry| {
            let symbol = entry.symbol.map(|it| self.symbols.names()[it as usize].as_str());
            show(entry.account.as_str(), symbol.unwrap_or("*"), &entry.sums);
        });
    }

    fn amend(&mut self, time_ns: i64, symbol: &str, change: Amendment) -> Result<&[Priced], Error> {
        self.check_time(time_ns)?;
        let symbol = self.number(symbol)?;
        let checked = match &self.portfolio {
            Some(portfolio) => portfolio.check(symbol, change, time_ns),
            None => self.matcher.answers.tables.check(symbol, change, time_ns),
        };
        checked.map_err(Error::Change)?;
        self.latest_ns = time_ns;
        self.apply(Event::of_amendment(symbol, change))?;
        self.refresh(symbol)
    }

    fn refresh(&mut self, symbol: u32) -> Result<&[Priced], Error> {
        if self.matcher.market.snapshot(symbol).is_none_or(|it| it.spot.is_nan()) {
            return Ok(&[]);
        }
        self.apply(Event::of_change(Kind::REFRESH, symbol, 0))
    }

    fn apply(&mut self, mut event: Event) -> Result<&[Priced], Error> {
        event.head_mut().time_ns = self.latest_ns;
        self.portfolio.iter_mut().try_for_each(|portfolio| portfolio.take(&event))?;
        self.tick(&event)
    }
}
