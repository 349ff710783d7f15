//! The lane down which a worker sends its results, and the rules for its watermark.

use super::valuer::{BATCH, Valuer};
use super::{POLL_TUPLES, Progress};
use crate::gate::{Batch, Keyed, Pause, Writer};
use crate::record::Priced;

impl Keyed for Priced {
    #[inline]
    fn key(&self) -> i64 {
        self.seq as i64
    }
}

pub(crate) struct Outlet<'m> {
    writer: Writer<'m, Priced>,
    /// Prices each batch in its slots, just before it is published.
    valuer: Option<Valuer<'m>>,
    /// The lines of a result that are in use.
    pub record_lines: usize,
    /// The input tuples between watermarks, or zero to publish one only when stalled.
    heartbeat: usize,
    tuples_since_heartbeat: usize,
}

impl<'m> Outlet<'m> {
    pub fn new(
        writer: Writer<'m, Priced>,
        valuer: Option<Valuer<'m>>,
        record_lines: usize,
        heartbeat: usize,
    ) -> Self {
        Self { writer, valuer, record_lines, heartbeat, tuples_since_heartbeat: 0 }
    }

    /// The most input tuples that this poll may take.
    #[inline]
    pub fn budget(&self) -> usize {
        match self.heartbeat {
            0 => POLL_TUPLES,
            every => POLL_TUPLES.min(every - self.tuples_since_heartbeat),
        }
    }

    /// Builds a result in place, unless the batch or the lane is full.
    #[inline]
    #[must_use]
    pub fn stage(&mut self, build: impl FnOnce(&mut Priced)) -> bool {
        self.writer.staged_len() < BATCH && self.writer.stage(build)
    }

    /// Ends a poll that read `batch`. No result before `next_seq` is still to come from this worker.
    #[inline]
    pub fn flush(&mut self, batch: Batch, next_seq: i64) -> Progress {
        let Batch { taken: tuples, pause } = batch;
        let staged = self.writer.staged_len();
        if let Some(valuer) = self.valuer.as_mut().filter(|_| staged > 0) {
            valuer.price_staged(&mut self.writer);
        }
        self.tuples_since_heartbeat += tuples;
        // A worker that stalls with its watermark unsaid would deadlock the rest.
        let stalled = pause.is_some() || self.writer.is_full();
        if stalled || (1..=self.tuples_since_heartbeat).contains(&self.heartbeat) {
            self.writer.heartbeat(next_seq);
            self.tuples_since_heartbeat = 0;
        } else {
            self.writer.publish();
        }
        match pause {
            Some(Pause::Ended) => self.writer.close(),
            Some(Pause::Cut) => self.writer.cut(),
            Some(Pause::Waiting) | None => return Progress::of(tuples > 0 || staged > 0),
        }
        Progress::Done
    }
}
