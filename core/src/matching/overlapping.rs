//! The reference market: the thesis's loop over every window that holds a trade (its listings 10.2
//! and 11.1), with the windows dealt out to the workers in turn.
//!
//! Unlike the thesis's, every worker follows the last trade, and the number of workers need not
//! divide the number of windows.

use super::{Share, Snapshot, Windows};
use crate::arena::{Arena, OutOfMemory, total};
use crate::volatility::{Estimator, Histories, Print};
use crate::window::{Reach, Span};
use core::ops::Range;

#[derive(Clone, Copy)]
struct SymbolState {
    /// Its estimate is right only in the worker that has window `reach.ended`.
    snapshot: Snapshot,
    /// The windows of the last trade.
    reach: Option<Reach>,
}

pub(crate) struct Overlapping<'m, E: Estimator> {
    estimator: &'m E,
    span: Span,
    share: Share,
    symbols: &'m mut [SymbolState],
    histories: Histories<'m>,
    /// For each symbol, a ring of this worker's open windows.
    rings: &'m mut [E::Summary],
    ring_len: usize,
}

impl<'m, E: Estimator> Overlapping<'m, E> {
    pub const fn bytes_needed(windows: &Windows, workers: usize, history_len: usize) -> usize {
        let ring_len = windows.span.overlap().div_ceil(workers);
        total(&[
            Arena::bytes_for::<SymbolState>(windows.max_symbols),
            Histories::bytes_needed(windows.max_symbols, history_len),
            Arena::bytes_for::<E::Summary>(windows.max_symbols.saturating_mul(ring_len)),
        ])
    }

    pub fn new(
        arena: &mut Arena<'m>,
        windows: &Windows,
        share: Share,
        estimator: &'m E,
    ) -> Result<Self, OutOfMemory> {
        let ring_len = windows.span.overlap().div_ceil(share.workers as usize);
        let untraded = SymbolState { snapshot: Snapshot::untraded(estimator), reach: None };
        Ok(Self {
            estimator,
            span: windows.span,
            share,
            symbols: arena.filled(windows.max_symbols, untraded)?,
            histories: Histories::new(arena, windows.max_symbols, estimator.history_len())?,
            rings: arena.filled(windows.max_symbols.saturating_mul(ring_len), E::EMPTY)?,
            ring_len,
        })
    }

    pub fn observe(&mut self, symbol: u32, print: Print) {
        let (symbol, reach) = (symbol as usize, self.span.reach(print.time_ns));
        let (share, ring_len) = (self.share, self.ring_len);
        let ring = &mut self.rings[symbol * ring_len..][..ring_len];
        let state = &mut self.symbols[symbol];

        if let Some(before) = state.reach.filter(|before| before.ended < reach.ended) {
            let mut latest = E::EMPTY;
            for slots in own_slots(share, ring_len, before.ended, before.last.min(reach.ended)) {
                for window in &mut ring[slots] {
                    latest = core::mem::replace(window, E::EMPTY);
                }
            }
            let ended = if reach.ended <= before.last { latest } else { E::EMPTY };
            state.snapshot.estimate = self.estimator.estimate(&ended);
        }
        if let Some(summary) = self.estimator.observe(print, &mut self.histories.of(symbol)) {
            for slots in own_slots(share, ring_len, reach.ended, reach.last) {
                for window in &mut ring[slots] {
                    *window = self.estimator.merge(window, &summary);
                }
            }
        }
        (state.snapshot.spot, state.snapshot.time_ns) = (print.price, print.time_ns);
        state.reach = Some(reach);
    }

    pub fn snapshot(&self, symbol: u32) -> Option<&Snapshot> {
        let state = &self.symbols[symbol as usize];
        let window = state.reach.map_or(0, |reach| reach.ended);
        (window.rem_euclid(self.share.workers.into()) == self.share.worker.into())
            .then_some(&state.snapshot)
    }
}

/// Where a ring keeps this worker's part of the windows above `after`, up to `last`, oldest first.
fn own_slots(share: Share, ring_len: usize, after: i64, last: i64) -> [Range<usize>; 2] {
    let own_up_to = |window: i64| {
        (i128::from(window) - i128::from(share.worker)).div_euclid(share.workers.into())
    };
    let count = (own_up_to(last) - own_up_to(after)) as usize;
    let start = own_up_to(after).rem_euclid(ring_len as i128) as usize;
    let before_wrap = count.min(ring_len - start);
    [start..start + before_wrap, 0..count - before_wrap]
}
