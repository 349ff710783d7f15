//! One pinned thread for each core, polling that core's stages in turn.

use crate::{Error, cores};
use crossbeam_utils::Backoff;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Barrier, mpsc};
use std::time::Duration;
use tickgate_core::pipeline::{Clock, Progress, Stage};

const WATCH_EVERY: Duration = Duration::from_millis(100);
const NAP: Duration = Duration::from_micros(50);

/// What a thread does when none of its stages has work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idle {
    /// Polls on. The lowest latency, for cores that nothing else needs.
    Spin,
    /// Spins briefly, then offers the core to other threads.
    Yield,
    /// Spins and yields briefly, then naps for 50 µs at a time.
    Sleep,
}

/// A stage, or an I/O stage, which can fail in more ways.
pub(crate) trait Job: Send {
    fn poll(&mut self, clock: &dyn Clock) -> Result<Progress, Error>;
}

impl Job for &mut dyn Stage {
    #[inline]
    fn poll(&mut self, clock: &dyn Clock) -> Result<Progress, Error> {
        Ok(Stage::poll(*self, clock)?)
    }
}

/// The jobs of one core.
pub(crate) struct Crew<'a> {
    pub core: usize,
    pub jobs: Vec<&'a mut dyn Job>,
}

/// Runs every crew until its jobs are done or any job fails, calling `watch` now and then.
pub(crate) fn run(
    crews: Vec<Crew>,
    idle: Idle,
    clock: &(impl Clock + Sync),
    mut watch: impl FnMut(),
) -> Result<(), Error> {
    let (failed, pinned) = (&AtomicBool::new(false), &Barrier::new(crews.len()));
    let (report, reports) = mpsc::sync_channel(crews.len());
    std::thread::scope(|scope| {
        for Crew { core, mut jobs } in crews {
            let report = report.clone();
            scope.spawn(move || {
                let placed = cores::pin(core);
                pinned.wait();
                let work = AssertUnwindSafe(|| poll_all(&mut jobs, idle, clock, failed));
                let outcome =
                    placed.and_then(|()| catch_unwind(work).unwrap_or(Err(Error::Panic { core })));
                failed.fetch_or(outcome.is_err(), Relaxed);
                report.send(outcome).expect("the receiver outlives the threads");
            });
        }
        drop(report);
        let mut outcome = Ok(());
        loop {
            match reports.recv_timeout(WATCH_EVERY) {
                Ok(report) => outcome = outcome.and(report),
                Err(mpsc::RecvTimeoutError::Timeout) => watch(),
                Err(mpsc::RecvTimeoutError::Disconnected) => return outcome,
            }
        }
    })
}

fn poll_all(
    jobs: &mut Vec<&mut dyn Job>,
    idle: Idle,
    clock: &dyn Clock,
    failed: &AtomicBool,
) -> Result<(), Error> {
    let backoff = Backoff::new();
    while !jobs.is_empty() && !failed.load(Relaxed) {
        let (mut worked, mut turn) = (false, 0);
        while let Some(job) = jobs.get_mut(turn) {
            match job.poll(clock)? {
                Progress::Done => _ = jobs.remove(turn),
                progress => (worked, turn) = (worked | (progress == Progress::Worked), turn + 1),
            }
        }
        match idle {
            _ if worked => backoff.reset(),
            Idle::Spin => std::hint::spin_loop(),
            Idle::Sleep if backoff.is_completed() => std::thread::sleep(NAP),
            Idle::Sleep | Idle::Yield => backoff.snooze(),
        }
    }
    Ok(())
}
