//! Feeds one input's records into the first gate, at full speed or at a set pace.

use super::{Clock, Event, POLL_TUPLES, Progress, Stage, copy_lines};
use crate::block::Emptier;
use crate::fault::Fault;
use crate::gate::{Pause, Writer};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// When a source sends, and what it stamps its events with.
#[derive(Clone, Copy)]
pub(crate) enum Timing {
    /// At once, unstamped: no result's latency starts here.
    Unstamped,
    /// At once, with one reading of the clock for each batch.
    FullSpeed,
    /// On a schedule, with the time each was due, so that falling behind shows as latency.
    Paced { interval_ns: f64 },
}

pub(crate) struct Source<'m> {
    blocks: Emptier<'m>,
    out: Writer<'m, Event>,
    record_lines: usize,
    timing: Timing,
    stop: &'m AtomicBool,
    /// The lines of the present block that have been sent.
    lines_sent: usize,
    records_sent: u64,
    first_due_ns: Option<i64>,
}

impl<'m> Source<'m> {
    pub fn new(
        blocks: Emptier<'m>,
        out: Writer<'m, Event>,
        record_lines: usize,
        timing: Timing,
        stop: &'m AtomicBool,
    ) -> Self {
        let (lines_sent, records_sent, first_due_ns) = (0, 0, None);
        Self { blocks, out, record_lines, timing, stop, lines_sent, records_sent, first_due_ns }
    }
}

impl Stage for Source<'_> {
    fn poll(&mut self, clock: &dyn Clock) -> Result<Progress, Fault> {
        let block =
            match if self.stop.load(Relaxed) { Err(Pause::Cut) } else { self.blocks.block() } {
                Ok(block) => block,
                Err(Pause::Waiting) => return Ok(Progress::Idle),
                Err(Pause::Ended) => {
                    self.out.close();
                    return Ok(Progress::Done);
                }
                Err(Pause::Cut) => {
                    self.out.cut();
                    return Ok(Progress::Done);
                }
            };
        let stamped = !matches!(self.timing, Timing::Unstamped);
        let now_ns = if stamped { clock.now_ns() } else { 0 };
        // The schedule starts when the first record is taken, so a warm-up does not make all late.
        if self.first_due_ns.is_none() && self.records_sent > 0 && self.out.is_drained() {
            self.first_due_ns = Some(now_ns);
        }

        let records = block[self.lines_sent..].chunks_exact(self.record_lines);
        let mut sent = 0;
        for record in records.take(POLL_TUPLES) {
            let start_ns = match self.timing {
                Timing::Paced { interval_ns } if self.records_sent + sent > 0 => {
                    let offset_ns = ((self.records_sent + sent) as f64 * interval_ns) as i64;
                    self.first_due_ns.unwrap_or(i64::MAX).saturating_add(offset_ns)
                }
                _ => now_ns,
            };
            let build = |event: &mut Event| {
                copy_lines(event.lines_mut(), record, record.len().min(2));
                if stamped {
                    event.start_ns = start_ns;
                }
            };
            if start_ns > now_ns || !self.out.stage(build) {
                break;
            }
            sent += 1;
        }
        self.records_sent += sent;
        self.lines_sent += sent as usize * self.record_lines;

        if let Some(next) = block.get(self.lines_sent) {
            // Whatever comes before the next record need not wait for it to be sent.
            self.out.heartbeat(next.head().time_ns);
        } else {
            self.out.publish();
            self.blocks.recycle();
            self.lines_sent = 0;
        }
        Ok(Progress::of(sent > 0))
    }
}
