//! The core's inline engine, with memory of its own.

#![allow(unsafe_code)]

use crate::memory::Mapping;
use crate::{Error, Want, simd};
use tickgate_core::Arena;
use tickgate_core::inline::{self, Settings};
use tickgate_core::pricing::Pricer;
use tickgate_core::record::{Contract, Priced, Series, Side, VolChange};
use tickgate_core::risk::{Fill, Sums};
use tickgate_core::symbol::Name;
use tickgate_core::terms::ZeroRate;

type Borrowing = inline::InlineEngine<'static>;

/// An [`inline::InlineEngine`] that owns its memory and its pricer, and finds the best vector
/// instructions. Each method is that engine's.
///
/// ```
/// use tickgate_core::inline::Settings;
/// use tickgate_core::record::{Contract, Right, Status};
/// use tickgate_linux::InlineEngine;
///
/// let mut engine = InlineEngine::new(&Settings::new(10, 100))?;
/// let put = Contract { vol: Some(0.3), ..Contract::european(Right::Put, 95.0, 0.5, 0.04) };
/// engine.add_contract("ACME", "hedge", &put)?;
/// let results = engine.trade(1_000, "ACME", 100.0, 300.0, true)?;
/// assert_eq!((results[0].id.as_str(), results[0].status()), ("hedge", Status::Ok));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct InlineEngine {
    /// It borrows from the fields below, so it is dropped first, and never lent out: two could be
    /// swapped. In a box, its references are not in use while `Self` is being moved or dropped.
    engine: Box<Borrowing>,
    /// At most one. Moving a vector, unlike a box, makes no claim on what it points to.
    pricer: Vec<Box<dyn Pricer + Send>>,
    _memory: Mapping,
}

impl InlineEngine {
    /// Takes all the memory that the engine will need, or refuses at once.
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        Self::build(settings, None)
    }

    /// As [`inline::InlineEngine::restore`].
    pub fn restore(settings: &Settings, saved: &[u8]) -> Result<Self, Error> {
        Self::build(settings, Some(saved))
    }

    fn build(settings: &Settings, saved: Option<&[u8]>) -> Result<Self, Error> {
        let settings = &Settings { simd: settings.simd.or(Some(simd::best())), ..*settings };
        let bytes = Borrowing::bytes_needed(settings)?;
        let mut memory = Mapping::new(bytes, None, Want::Off, &mut Vec::new())?;
        // SAFETY: the pages stay where they are until `memory` is dropped, after the engine. Only
        // the engine reaches them, and no method here returns a reference that outlives `self`.
        let arena = &mut Arena::new(unsafe { &mut *std::ptr::from_mut(memory.as_uninit()) });
        let engine = Box::new(match saved {
            Some(saved) => Borrowing::restore(settings, arena, saved)?,
            None => Borrowing::new(settings, arena)?,
        });
        Ok(Self { engine, pricer: Vec::new(), _memory: memory })
    }

    /// As [`inline::InlineEngine::set_pricer`].
    pub fn set_pricer(&mut self, pricer: Box<dyn Pricer + Send>) {
        let _earlier = std::mem::replace(&mut self.pricer, vec![pricer]);
        // SAFETY: only the engine reaches the pricer, which stays where it is until the engine has
        // been given another or dropped.
        self.engine.set_pricer(unsafe { &mut *std::ptr::from_mut(&mut *self.pricer[0]) });
    }

    /// As [`inline::InlineEngine::trade`].
    #[inline]
    pub fn trade(
        &mut self,
        time_ns: i64,
        symbol: &str,
        price: f64,
        size: f64,
        regular: bool,
    ) -> Result<&[Priced], inline::Error> {
        self.engine.trade(time_ns, symbol, price, size, regular)
    }

    /// As [`inline::InlineEngine::quote`].
    #[inline]
    pub fn quote(
        &mut self,
        time_ns: i64,
        symbol: &str,
        bid: Option<Side>,
        ask: Option<Side>,
    ) -> Result<&[Priced], inline::Error> {
        self.engine.quote(time_ns, symbol, bid, ask)
    }

    /// As [`inline::InlineEngine::option_quote`].
    #[inline]
    pub fn option_quote(
        &mut self,
        time_ns: i64,
        underlying: &str,
        series: &Series,
        bid: Option<Side>,
        ask: Option<Side>,
    ) -> Result<(), inline::Error> {
        self.engine.option_quote(time_ns, underlying, series, bid, ask)
    }

    /// As [`inline::InlineEngine::request`].
    #[inline]
    pub fn request(
        &mut self,
        time_ns: i64,
        symbol: &str,
        id: &str,
        contract: &Contract,
    ) -> Result<&Priced, inline::Error> {
        self.engine.request(time_ns, symbol, id, contract)
    }

    /// As [`inline::InlineEngine::add_contract`].
    pub fn add_contract(
        &mut self,
        symbol: &str,
        id: &str,
        contract: &Contract,
    ) -> Result<u32, inline::Error> {
        self.engine.add_contract(symbol, id, contract)
    }

    /// As [`inline::InlineEngine::withdraw_contract`].
    pub fn withdraw_contract(&mut self, symbol: &str, place: u32) -> bool {
        self.engine.withdraw_contract(symbol, place)
    }

    /// As [`inline::InlineEngine::snapshot`].
    pub fn snapshot(&mut self, time_ns: i64, symbol: &str) -> Result<&[Priced], inline::Error> {
        self.engine.snapshot(time_ns, symbol)
    }

    /// As [`inline::InlineEngine::change_vol`].
    pub fn change_vol(
        &mut self,
        time_ns: i64,
        symbol: &str,
        change: VolChange,
    ) -> Result<&[Priced], inline::Error> {
        self.engine.change_vol(time_ns, symbol, change)
    }

    /// As [`inline::InlineEngine::set_dividend`].
    pub fn set_dividend(
        &mut self,
        time_ns: i64,
        symbol: &str,
        ex_ns: i64,
        amount: f64,
    ) -> Result<&[Priced], inline::Error> {
        self.engine.set_dividend(time_ns, symbol, ex_ns, amount)
    }

    /// As [`inline::InlineEngine::set_rates`].
    pub fn set_rates(
        &mut self,
        time_ns: i64,
        curve: &[ZeroRate],
        deliver: impl FnMut(&[Priced]),
    ) -> Result<(), inline::Error> {
        self.engine.set_rates(time_ns, curve, deliver)
    }

    /// As [`inline::InlineEngine::fill`].
    pub fn fill(
        &mut self,
        time_ns: i64,
        symbol: &str,
        fill: &Fill,
    ) -> Result<Option<&[Priced]>, inline::Error> {
        self.engine.fill(time_ns, symbol, fill)
    }

    /// As [`inline::InlineEngine::risk`].
    pub fn risk(&mut self, show: impl FnMut(&str, &str, &Sums)) {
        self.engine.risk(show);
    }

    /// As [`inline::InlineEngine::symbols`].
    pub fn symbols(&self) -> &[Name] {
        self.engine.symbols()
    }

    /// As [`inline::InlineEngine::save`], in one piece.
    pub fn save(&mut self) -> Result<Vec<u8>, inline::Error> {
        let mut saved = Vec::new();
        self.engine.save(|bytes| saved.extend(bytes)).map(|()| saved)
    }
}
