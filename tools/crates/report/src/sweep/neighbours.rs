//! How much of the sweep's cores other programs take, as the kernel counts it.

use std::fs;

/// In the kernel's ticks.
#[derive(Clone, Copy)]
pub struct Usage {
    cores: u64,
    all: u64,
    /// A hypervisor's other guests count too.
    busy: u64,
    /// Of this process, and the children that it has waited for.
    own: u64,
}

impl Usage {
    /// None where the kernel does not say.
    pub fn now() -> Option<Self> {
        let [machine, process] = ["/proc/stat", "/proc/self/stat"].map(fs::read_to_string);
        Self::parse(&machine.ok()?, &process.ok()?, tickgate_linux::Cores::allowed().numbers())
    }

    fn parse(machine: &str, process: &str, allowed: &[usize]) -> Option<Self> {
        let numbers = |text: &str, skipped, count| -> Option<Vec<u64>> {
            text.split_whitespace().skip(skipped).take(count).map(|it| it.parse().ok()).collect()
        };
        // From utime to cstime. The program's name comes before them, and may hold anything.
        let own = numbers(process.rsplit_once(')')?.1, 11, 4)?.iter().sum();
        let mut usage = Self { cores: allowed.len() as u64, all: 0, busy: 0, own };
        for core in allowed {
            let name = format!("cpu{core} ");
            let ticks = numbers(machine.lines().find(|line| line.starts_with(&name))?, 1, 8)?;
            let (all, idle) = (ticks.iter().sum::<u64>(), ticks.get(3)? + ticks.get(4)?);
            usage.all += all;
            usage.busy += all - idle;
        }
        Some(usage)
    }

    /// The share of the cores' time that others have surely taken since `earlier`.
    pub fn others_since(self, earlier: Self) -> Option<f64> {
        let all = self.all.checked_sub(earlier.all).filter(|ticks| *ticks > 0)?;
        // Each count is rounded to a tick, which would make any short run seem disturbed.
        let rounding = 2 * self.cores + 2;
        let own = self.own.saturating_sub(earlier.own);
        Some(self.busy.saturating_sub(earlier.busy + own + rounding) as f64 / all as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn others_take_what_is_neither_idle_nor_ours_on_our_cores() {
        let usage = |ticks: &str, children: u64| {
            let machine = format!("cpu  9 9 9 9\ncpu10 9 9 9 9 9 9 9 9\ncpu1 {ticks} 7 7\n");
            let process = format!("7 (a) b) R 1 1 1 0 -1 0 0 0 0 0 1 1 {children} 1 20 0");
            Usage::parse(&machine, &process, &[1]).unwrap()
        };
        let start = usage("0 0 0 0 0 0 0 0", 0);
        assert_eq!(usage("120 10 10 30 10 0 0 20", 56).others_since(start), Some(0.5));
        assert_eq!(usage("3 0 0 0 0 0 0 0", 1).others_since(start), Some(0.0));
        assert_eq!(start.others_since(start), None);
    }
}
