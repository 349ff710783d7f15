//! What is remembered of earlier fits, in bounded memory.

use super::snapshot::Snapshot;
use std::collections::BTreeMap;
use tickgate_core::record::Style;
use tickgate_report::page::Thinned;

#[derive(Default)]
pub struct History {
    /// By symbol.
    pub underlyings: BTreeMap<u32, Past>,
    /// The first and the last fit that was shown.
    pub span_ns: Option<(i64, i64)>,
    pub has_american: bool,
}

#[derive(Default)]
pub struct Past {
    /// The share of its quotes that hold their price.
    pub shares: Thinned,
    pub has_had_spot: bool,
}

impl History {
    /// Snapshots come in order of time.
    pub fn add(&mut self, snapshot: &Snapshot) {
        let (symbol, time_ns) = (snapshot.of.symbol, snapshot.of.fitted_ns);
        self.span_ns.get_or_insert((time_ns, time_ns)).1 = time_ns;
        let style = |expiry_ns: &i64| snapshot.style(*expiry_ns);
        self.has_american |=
            snapshot.of.expiries_ns.iter().filter_map(style).any(|it| it != Style::European);
        let past = self.underlyings.entry(symbol).or_default();
        past.has_had_spot |= snapshot.of.spot.is_some();
        past.shares.add(time_ns, snapshot.share_inside());
    }
}
