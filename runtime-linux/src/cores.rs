//! The processor cores that a run may use.

use crate::Error;
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use std::str::FromStr;

/// At least one core, and none twice. It parses from a list such as `2,4-7`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cores(Vec<usize>);

impl Cores {
    /// Those that this process may run on. The one that it is on comes first, so that runs which
    /// start side by side tend to settle on different cores.
    pub fn allowed() -> Self {
        let current = sched_getcpu();
        let allowed = sched_getaffinity(None).unwrap_or_default();
        let in_turn = (current..CpuSet::MAX_CPU).chain(0..current);
        Self(in_turn.filter(|&core| core == current || allowed.is_set(core)).collect())
    }

    /// Their numbers, in the order in which stages are dealt to them.
    pub fn numbers(&self) -> &[usize] {
        &self.0
    }
}

impl FromStr for Cores {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse().ok().filter(|&core| core < CpuSet::MAX_CPU);
        let mut cores = Vec::new();
        for part in list.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let (first, last) = (number(first)
                .zip(number(last))
                .filter(|(first, last)| first <= last))
            .ok_or_else(|| format!("{part:?} is not a core or a range: write such as 2,4-7"))?;
            if let Some(core) = (first..=last).find(|core| cores.contains(core)) {
                return Err(format!("core {core} is named twice"));
            }
            cores.extend(first..=last);
        }
        Ok(Self(cores))
    }
}

/// Keeps the calling thread on `core`.
pub(crate) fn pin(core: usize) -> Result<(), Error> {
    let mut only = CpuSet::new();
    only.set(core);
    sched_setaffinity(None, &only).map_err(|errno| Error::Pin { core, source: errno.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_the_kernels_list_syntax() {
        assert_eq!("7,2-4, 0".parse::<Cores>().unwrap().numbers(), [7, 2, 3, 4, 0]);
        for list in ["", "a", "3-2", "1,0-2", "1,", "0-99999999"] {
            assert!(list.parse::<Cores>().is_err(), "{list}");
        }
    }
}
