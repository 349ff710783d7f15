//! What a run asks of the kernel beyond cores and memory, and how it takes a refusal.

use crate::{Error, Refusal, cores, kernel};
use rustix::mm::{MlockAllFlags, mlockall};

/// How much a run wants something that the kernel may refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    /// It does not ask.
    Off,
    /// It asks, and goes on with a warning if refused.
    Try,
    /// A refusal is an error.
    Require,
}

/// Ways to keep the kernel from delaying a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// Locks the whole process in memory. It stays locked after the run.
    pub lock_memory: Want,
    /// Takes reserved huge pages, or else makes sure of transparent ones. When off, the latter are
    /// only hinted at.
    pub huge_pages: Want,
    /// Puts threads under `SCHED_FIFO`, apart from the one that does file I/O.
    pub realtime: Want,
    /// Leaves room for more fields.
    #[doc(hidden)]
    pub _open: (),
}

impl Tuning {
    /// The priority under `SCHED_FIFO`.
    #[doc(hidden)]
    pub const FIFO_PRIORITY: u8 = kernel::FIFO_PRIORITY;
    /// Asks for nothing.
    pub const NONE: Self =
        Self { lock_memory: Want::Off, huge_pages: Want::Off, realtime: Want::Off, _open: () };
}

impl Want {
    /// Makes an `attempt` if it is wanted, and says whether it succeeded.
    pub(crate) fn ask(
        self,
        warnings: &mut Vec<Refusal>,
        attempt: impl FnOnce() -> Result<(), Refusal>,
    ) -> Result<bool, Error> {
        match (self != Self::Off).then(attempt) {
            Some(Ok(())) => return Ok(true),
            Some(Err(refusal)) if self == Self::Require => return Err(refusal.into()),
            Some(Err(refusal)) => warnings.push(refusal),
            None => {}
        }
        Ok(false)
    }
}

/// Locks what is mapped now. Later mappings are left out, so that none can fail for the limit.
pub(crate) fn lock_memory() -> Result<(), Refusal> {
    mlockall(MlockAllFlags::CURRENT).map_err(|errno| Refusal::LockMemory(errno.into()))
}

/// Whether to use `SCHED_FIFO`, found by trying it on a thread that ends at once.
pub(crate) fn grant_realtime(
    want: Want,
    has_hot_thread: bool,
    warnings: &mut Vec<Refusal>,
) -> Result<bool, Error> {
    let allowed = want.ask(warnings, || match has_hot_thread {
        true => cores::aside(kernel::schedule_fifo).map_err(Refusal::Realtime),
        false => Err(Refusal::RealtimeAlone),
    })?;
    let setting = |name| std::fs::read_to_string(format!("/proc/sys/kernel/sched_rt_{name}_us"));
    let is_throttled = || match (setting("runtime"), setting("period")) {
        (Ok(runtime), Ok(period)) => runtime.trim() != "-1" && runtime != period,
        _ => false,
    };
    if allowed && is_throttled() {
        warnings.push(Refusal::RealtimeThrottled);
        return Ok(want == Want::Require);
    }
    Ok(allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_nothing_a_warning_or_an_error() {
        let mut warnings = Vec::new();
        assert!(!grant_realtime(Want::Off, false, &mut warnings).unwrap());
        assert!(!grant_realtime(Want::Try, false, &mut warnings).unwrap());
        let error = grant_realtime(Want::Require, false, &mut warnings);
        assert!(matches!(error, Err(Error::Refused(Refusal::RealtimeAlone))));
        assert!(matches!(warnings[..], [Refusal::RealtimeAlone]));
    }
}
