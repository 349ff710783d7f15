//! What a pipeline is to do, and with how many stages.

use crate::matching::{Rules, Windows};
use crate::tg::{Columns, Contents, Header};

/// Who prices the matched requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Pricers {
    /// Nobody: results say `unpriced`.
    None,
    /// Each window worker prices its own.
    Fused,
    /// This many stages, at least one, take them in turn.
    Separate(usize),
}

/// The stages of a pipeline. Apart from [`Pricers::None`], nothing here changes a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Layout {
    /// At least one.
    pub window_workers: usize,
    /// Who prices.
    pub pricers: Pricers,
    /// The tuples that each lane holds: a power of two.
    pub lane_slots: usize,
    /// A worker raises its watermark after this many tuples, as well as whenever it stalls.
    /// With zero it does so only then.
    pub heartbeat: usize,
}

impl Layout {
    /// One window worker that also prices.
    pub const DEFAULT: Self =
        Self { window_workers: 1, pricers: Pricers::Fused, lane_slots: 2048, heartbeat: 256 };

    /// The [`Pricer`](crate::pricing::Pricer)s that the layout needs.
    pub const fn pricer_count(&self) -> usize {
        match self.pricers {
            Pricers::None => 0,
            Pricers::Fused => self.window_workers,
            Pricers::Separate(count) => count,
        }
    }

    pub(super) const fn pricer_stages(&self) -> usize {
        if let Pricers::Separate(count) = self.pricers { count } else { 0 }
    }
}

/// Everything about a pipeline but its estimator and its pricers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Config<'a> {
    /// What each input holds. Of records with one time, an earlier input's come first, so the
    /// market goes before the requests.
    pub inputs: &'a [Header],
    /// Room for this many contracts of a standing book.
    pub contracts: usize,
    /// The groups that the pricers fill, such as Greeks.
    pub pricer_columns: Columns,
    /// How requests are matched.
    pub rules: Rules,
    /// The windows and their memory.
    pub windows: Windows,
    /// The stages.
    pub layout: Layout,
    /// Records a second from the last input that is no book, or `None` for full speed.
    pub pace: Option<f64>,
}

impl Config<'_> {
    /// What the results hold.
    pub const fn output(&self) -> Header {
        let (mut columns, mut rest) = (self.pricer_columns.with(Columns::TIMING), self.inputs);
        while let [input, others @ ..] = rest {
            (columns, rest) = (columns.with(input.columns), others);
        }
        Header { contents: Contents::Results, columns }
    }
}
