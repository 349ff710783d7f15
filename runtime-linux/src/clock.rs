//! The clock that stamps a run's results.

use std::time::{Instant, SystemTime};
use tickgate_core::pipeline::Clock;

/// Nanoseconds since the Unix epoch: the wall clock at the start, then the monotonic one.
pub(crate) struct RunClock {
    started: Instant,
    started_ns: i64,
}

impl RunClock {
    pub fn start() -> Self {
        let started_ns = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64;
        Self { started: Instant::now(), started_ns }
    }
}

impl Clock for RunClock {
    #[inline]
    fn now_ns(&self) -> i64 {
        self.started_ns + self.started.elapsed().as_nanos() as i64
    }
}
