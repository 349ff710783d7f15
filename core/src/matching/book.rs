//! The standing book: the contracts that each symbol's trades reprice, in the book's order.

use crate::arena::{Arena, OutOfMemory, total};
use crate::fault::Fault;
use crate::record::{Record, Request};
use crate::volatility::Print;

/// The number of no contract. It is above every other, which the merge of two lists relies on.
const NONE: u32 = u32::MAX;

/// Which of a symbol's trades reprice its contracts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Reprice {
    /// Each one.
    Trade,
    /// Those whose price differs from the last one used.
    Change,
    /// The first in each period of this positive length, counted from the epoch.
    EveryNs(i64),
}

#[derive(Clone, Copy)]
struct List {
    first: u32,
    last: u32,
    len: u32,
}

#[derive(Clone, Copy)]
struct Shelf {
    contracts: List,
    /// The price's bits or the period of the latest repricing, as the rule needs.
    repriced: Option<i64>,
}

/// What is left of one repricing: the symbol's own contracts, and those on any symbol.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    own: u32,
    any: u32,
    pub left: u32,
}

pub(crate) struct Book<'m> {
    contracts: &'m mut [Request],
    /// For each contract, the next on its list.
    next: &'m mut [u32],
    len: u32,
    shelves: &'m mut [Shelf],
    any_symbol: List,
}

impl<'m> Book<'m> {
    pub const fn bytes_needed(contracts: usize, symbols: usize) -> usize {
        total(&[
            Arena::bytes_for::<Request>(contracts),
            Arena::bytes_for::<u32>(contracts),
            Arena::bytes_for::<Shelf>(if contracts > 0 { symbols } else { 0 }),
        ])
    }

    pub fn new(
        arena: &mut Arena<'m>,
        contracts: usize,
        symbols: usize,
    ) -> Result<Self, OutOfMemory> {
        if contracts >= NONE as usize {
            return Err(OutOfMemory);
        }
        let empty = List { first: NONE, last: NONE, len: 0 };
        let shelf = Shelf { contracts: empty, repriced: None };
        Ok(Self {
            contracts: arena.filled(contracts, Request::BLANK)?,
            next: arena.filled(contracts, NONE)?,
            len: 0,
            shelves: arena.filled(if contracts > 0 { symbols } else { 0 }, shelf)?,
            any_symbol: empty,
        })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn add(&mut self, contract: &Request) -> Result<(), Fault> {
        *self.contracts.get_mut(self.len as usize).ok_or(Fault::BookFull)? = *contract;
        let list = match contract.head.symbol {
            Request::ANY_SYMBOL => &mut self.any_symbol,
            symbol => {
                &mut self.shelves.get_mut(symbol as usize).ok_or(Fault::SymbolsFull)?.contracts
            }
        };
        *self.next.get_mut(list.last as usize).unwrap_or(&mut list.first) = self.len;
        (list.last, list.len, self.len) = (self.len, list.len + 1, self.len + 1);
        Ok(())
    }

    /// The contracts that `print` reprices under `rule`, if any.
    #[inline]
    pub fn repricing(&mut self, symbol: u32, print: Print, rule: Reprice) -> Option<Cursor> {
        let shelf = &mut self.shelves[symbol as usize];
        let mark = match rule {
            Reprice::Trade => None,
            Reprice::Change => Some(print.price.to_bits() as i64),
            Reprice::EveryNs(period_ns) => Some(print.time_ns.div_euclid(period_ns)),
        };
        let is_due = core::mem::replace(&mut shelf.repriced, mark) != mark || mark.is_none();
        let (own, any) = (shelf.contracts, self.any_symbol);
        let cursor = Cursor { own: own.first, any: any.first, left: own.len + any.len };
        (is_due && cursor.left > 0).then_some(cursor)
    }

    /// The next contract of a cursor that has some left, and its place in the book.
    #[inline]
    pub fn peek(&self, cursor: &Cursor) -> (&Request, u32) {
        let number = cursor.own.min(cursor.any);
        (&self.contracts[number as usize], number)
    }

    #[inline]
    pub fn advance(&self, cursor: &mut Cursor) {
        let earlier = if cursor.own < cursor.any { &mut cursor.own } else { &mut cursor.any };
        *earlier = self.next[*earlier as usize];
        cursor.left -= 1;
    }
}
