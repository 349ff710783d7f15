//! Measures how much of a core a spinning thread loses.

use crate::clock::{Calibration, RunClock};
use crate::{Error, cores};
use std::time::Duration;
use tickgate_core::pipeline::Clock;

/// The pauses seen by a thread that does nothing but read a run's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Jitter {
    /// How long it watched.
    pub watched_ns: i64,
    /// The gaps between readings that were over [`Self::PAUSE_NS`].
    pub pauses: u64,
    /// Their sum.
    pub paused_ns: i64,
    /// The longest gap.
    pub longest_ns: i64,
}

impl Jitter {
    /// Shorter gaps may be cache misses, and are not counted.
    pub const PAUSE_NS: i64 = 1_000;

    /// Spins on all `cores` at once, as a run would.
    pub fn measure(cores: &[usize], duration: Duration) -> Vec<Result<Self, Error>> {
        let clock: &RunClock = &Calibration::begin().finish();
        let duration_ns = duration.as_nanos().try_into().unwrap_or(i64::MAX);
        std::thread::scope(|scope| {
            let watch = |&core| {
                scope.spawn(move || cores::pin(core).map(|()| Self::watch(clock, duration_ns)))
            };
            let threads: Vec<_> = cores.iter().map(watch).collect();
            threads.into_iter().map(|thread| thread.join().expect("it cannot panic")).collect()
        })
    }

    fn watch(clock: &impl Clock, duration_ns: i64) -> Self {
        let (mut jitter, started_ns) = (Self::default(), clock.now_ns());
        while jitter.watched_ns < duration_ns {
            let gap_ns = clock.now_ns() - started_ns - jitter.watched_ns;
            jitter.watched_ns += gap_ns;
            jitter.longest_ns = jitter.longest_ns.max(gap_ns);
            if gap_ns > Self::PAUSE_NS {
                jitter.pauses += 1;
                jitter.paused_ns += gap_ns;
            }
        }
        jitter
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;

    struct Scripted(RefCell<std::array::IntoIter<i64, 6>>);

    impl Clock for Scripted {
        fn now_ns(&self) -> i64 {
            self.0.borrow_mut().next().unwrap()
        }
    }

    #[test]
    fn counts_only_the_long_gaps() {
        let clock = Scripted(RefCell::new([100, 130, 5130, 5160, 7160, 8100].into_iter()));
        let expected = Jitter { watched_ns: 8000, pauses: 2, paused_ns: 7000, longest_ns: 5000 };
        assert_eq!(Jitter::watch(&clock, 8000), expected);
    }
}
