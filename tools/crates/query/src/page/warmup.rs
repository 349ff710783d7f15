//! Which values come from a window that has not filled yet.

use crate::{Operator, Query};
use tickgate_core::query::{Aggregate, Decay, Extent, Instruction, Register, Schedule};

/// What a value needs behind it: a whole window, or a half-life.
#[derive(Clone, Copy, Default)]
pub struct Warmup {
    rows: i64,
    ns: i64,
}

type ByRegister = [Warmup; 1 << Register::BITS];

impl Warmup {
    /// That of each register, in the rows of the node at `index`. It looks back only through nodes
    /// that pass every row on, as the page sees no others' rows.
    pub fn of_registers(query: &Query, index: usize) -> ByRegister {
        let passes_all = |at: &usize| {
            let node = &query.nodes[*at];
            ["compute", "window"].contains(&node.kind)
                && (node.schedule == Schedule::Data
                    || *at == index && node.schedule != Schedule::End)
        };
        let chain: Vec<_> = query.chain(index).take_while(passes_all).collect();
        let mut all = [Self::default(); _];
        for node in chain.into_iter().rev().map(|at| &query.nodes[at]) {
            node.before.iter().for_each(|it| follow(&mut all, it));
            if let Operator::Window { extent, aggregates, .. } = &node.operator {
                let own = match *extent {
                    Extent::Rows(rows) => Self { rows, ns: 0 },
                    Extent::Time(ns) => Self { rows: 0, ns },
                };
                for aggregate in aggregates {
                    let (of, to, count) = match *aggregate {
                        Aggregate::Sums { of, to } => (of, to, 2),
                        Aggregate::Range { of, to } => ([of; 2], to, 4),
                        Aggregate::Moments { of, to } => ([of; 2], to, 3),
                        Aggregate::Ranks { of, to, .. } => ([of; 2], to, 2),
                    };
                    set(&mut all, (to, count), &of, own);
                }
            }
            node.after.iter().for_each(|it| follow(&mut all, it));
        }
        // A timer's rows are not those that a window counts.
        if query.nodes[index].schedule != Schedule::Data {
            all.iter_mut().for_each(|it| it.rows = 0);
        }
        all
    }
}

fn follow(all: &mut ByRegister, instruction: &Instruction) {
    let none = Warmup::default();
    match *instruction {
        Instruction::Unary { a, to, .. } | Instruction::Lag { a, to, .. } => {
            set(all, (to, 1), &[a], none);
        }
        Instruction::Binary { a, b, to, .. } => set(all, (to, 1), &[a, b], none),
        Instruction::Choose { test, a, b, to } => set(all, (to, 1), &[test, a, b], none),
        Instruction::Weighted { a, decay, to } => {
            let half_life = match decay {
                Decay::PerRow(by) => Warmup { rows: (-1.0 / libm::log2(by)).round() as i64, ns: 0 },
                Decay::HalfLifeNs(ns) => Warmup { rows: 0, ns: ns as i64 },
            };
            set(all, (to, 2), &[a], half_life);
        }
        _ => {}
    }
}

/// Gives `count` registers from `to` the longest of `own` and the warm-ups of those that they read.
fn set(all: &mut ByRegister, (to, count): (Register, usize), read: &[Register], own: Warmup) {
    let longest = read
        .iter()
        .map(|it| all[usize::from(*it)])
        .fold(own, |a, b| Warmup { rows: a.rows.max(b.rows), ns: a.ns.max(b.ns) });
    all[usize::from(to)..][..count].fill(longest);
}

/// How far one symbol's value has come.
#[derive(Default)]
pub struct Filling {
    rows: i64,
    since_ns: i64,
    latest_ns: i64,
}

impl Filling {
    /// Takes a row that covers `step_ns` from `time_ns`, and says whether its value is still warming.
    /// A window of time fills again after a pause that has emptied it, if that is over `max_gap_ns`.
    pub fn add(&mut self, needs: Warmup, time_ns: i64, step_ns: i64, max_gap_ns: i64) -> bool {
        let gap_ns = time_ns.saturating_sub(self.latest_ns);
        if self.rows == 0 || (gap_ns >= needs.ns && gap_ns.saturating_sub(step_ns) > max_gap_ns) {
            self.since_ns = time_ns;
        }
        (self.rows, self.latest_ns) = (self.rows + 1, time_ns);
        let held_ns = time_ns.saturating_sub(self.since_ns).saturating_add(step_ns);
        self.rows < needs.rows || held_ns < needs.ns
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Choice;

    #[test]
    fn a_value_warms_until_its_own_window_is_full() {
        let minutes = [0, 1, 2, 3, 1440, 1441, 1442];
        for (query, set, column, wanted) in [
            ("trend", "window=3m", "slope", "ww..ww."),
            ("trend", "window=2d", "slope", "wwwwwww"),
            ("trend", "window=3m", "close", "......."),
            ("moving-volatility", "window=4", "windowed", "www...."),
            ("moving-volatility", "half_life=2", "weighted", "w......"),
            ("moving-volatility", "half_life=2m", "weighted", "w...w.."),
            ("moving-volatility", "half_life=2", "log_return", "......."),
            ("vwap", "window=2m", "sell_size", "ww..ww."),
            ("vwap", "window=day", "vwap", "......."),
        ] {
            let set = vec![crate::assignment(set).unwrap()];
            let query =
                Choice { query: Some(query.into()), set, ..Choice::default() }.load().unwrap();
            let index = query.outputs[0].node;
            let found = query.nodes[index].columns.iter().find(|it| it.name == column).unwrap();
            let needs = Warmup::of_registers(&query, index)[usize::from(found.value.register)];
            let step_ns = super::super::stamps::Stamps::new(&query, index).step_ns;
            let mut filling = Filling::default();
            let is_warming = |minute: i64| {
                filling.add(needs, minute * 60_000_000_000, step_ns, query.max_gap_ns)
            };
            let shown =
                String::from_iter(minutes.map(is_warming).map(|it| if it { 'w' } else { '.' }));
            assert_eq!(shown, wanted, "{column} of {:?}", query.settings);
        }
    }
}
