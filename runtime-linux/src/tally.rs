//! Counts what leaves a run.

use tickgate_core::record::{Line, Priced, Record, Status, present};

/// What became of one contract of a standing book.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// No trade asked for it.
    NeverAsked,
    /// None of its results has a price, and the latest has this status.
    NeverPriced(Status),
    /// Some result has a price.
    Priced,
}

/// A run's results, counted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    statuses: [u64; Status::ALL.len()],
    fates: Vec<Fate>,
}

impl Tally {
    pub(crate) fn new(contracts: usize) -> Self {
        Self { statuses: [0; Status::ALL.len()], fates: vec![Fate::NeverAsked; contracts] }
    }

    /// All results.
    pub fn results(&self) -> u64 {
        self.statuses.iter().sum()
    }

    /// The results with `status`.
    pub fn with_status(&self, status: Status) -> u64 {
        self.statuses[status as usize]
    }

    /// One for each contract of the book, in its order.
    #[doc(hidden)]
    pub fn fates(&self) -> &[Fate] {
        &self.fates
    }

    pub(crate) fn add(&mut self, block: &[Line], record_lines: usize) {
        for record in block.chunks_exact(record_lines) {
            let result = Priced::from_lines(&record[..2]);
            self.statuses[result.status() as usize] += 1;
            let fate = result.place_in_book().and_then(|place| self.fates.get_mut(place as usize));
            if let Some(fate) = fate.filter(|fate| **fate != Fate::Priced) {
                *fate = present(result.price)
                    .map_or(Fate::NeverPriced(result.status()), |_| Fate::Priced);
            }
        }
    }
}
