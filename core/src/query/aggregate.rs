//! Aggregates as mergeable summaries: sliding in the windows' queues, or in a group's words.

use super::code::Registers;
use super::ranks::Ranks;
use super::{Aggregate, Register};
use crate::arena::{Arena, OutOfMemory, total};
use crate::record::ABSENT;
use crate::window::{Merge, Pane, Panes, PanesFull, Queue};

/// A way to sum up rows in `N` words.
trait Summing<const N: usize>: Merge<Summary = [f64; N]> + Copy {
    /// The row in `registers`, which came at `seconds` on its symbol's own scale.
    fn one(&self, registers: &Registers, seconds: f64) -> [f64; N];
    fn give(&self, summary: &[f64; N], seconds: f64, registers: &mut Registers);
}

#[derive(Clone, Copy)]
pub(super) struct Sums([Register; 2], Register);

impl Merge for Sums {
    type Summary = [f64; 2];
    const EMPTY: [f64; 2] = [0.0; 2];

    #[inline]
    fn merge(&self, older: &[f64; 2], newer: &[f64; 2]) -> [f64; 2] {
        [older[0] + newer[0], older[1] + newer[1]]
    }
}

impl Summing<2> for Sums {
    #[inline]
    fn one(&self, registers: &Registers, _: f64) -> [f64; 2] {
        self.0.map(|of| if registers[of].is_nan() { 0.0 } else { registers[of] })
    }

    #[inline]
    fn give(&self, sums: &[f64; 2], _: f64, registers: &mut Registers) {
        registers.put(self.1, *sums);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Range(Register, Register);

impl Merge for Range {
    type Summary = [f64; 4];
    const EMPTY: [f64; 4] = [ABSENT; 4];

    #[inline]
    fn merge(&self, older: &[f64; 4], newer: &[f64; 4]) -> [f64; 4] {
        let ([first, high, low, _], [_, new_high, new_low, last]) = (*older, *newer);
        if first.is_nan() || last.is_nan() {
            return if first.is_nan() { *newer } else { *older };
        }
        [
            first,
            if new_high > high { new_high } else { high },
            if new_low < low { new_low } else { low },
            last,
        ]
    }
}

impl Summing<4> for Range {
    #[inline]
    fn one(&self, registers: &Registers, _: f64) -> [f64; 4] {
        [registers[self.0]; 4]
    }

    #[inline]
    fn give(&self, range: &[f64; 4], _: f64, registers: &mut Registers) {
        registers.put(self.1, *range);
    }
}

/// The count, the means of time and of value, and the sums of products of their deviations.
#[derive(Clone, Copy)]
pub(super) struct Moments(Register, Register);

impl Merge for Moments {
    type Summary = [f64; 6];
    const EMPTY: [f64; 6] = [0.0; 6];

    /// Chan's formula, in which an empty side changes nothing.
    #[inline]
    fn merge(&self, older: &[f64; 6], newer: &[f64; 6]) -> [f64; 6] {
        let ([count, t, x, tt, tx, xx], [more, new_t, new_x, new_tt, new_tx, new_xx]) =
            (*older, *newer);
        let share = if more > 0.0 { more / (count + more) } else { 0.0 };
        let (gap_t, gap_x, weight) = (new_t - t, new_x - x, count * share);
        [
            count + more,
            t + gap_t * share,
            x + gap_x * share,
            tt + new_tt + weight * gap_t * gap_t,
            tx + new_tx + weight * gap_t * gap_x,
            xx + new_xx + weight * gap_x * gap_x,
        ]
    }
}

impl Summing<6> for Moments {
    #[inline]
    fn one(&self, registers: &Registers, seconds: f64) -> [f64; 6] {
        let value = registers[self.0];
        if value.is_nan() { Self::EMPTY } else { [1.0, seconds, value, 0.0, 0.0, 0.0] }
    }

    fn give(&self, &[count, t, x, tt, tx, xx]: &[f64; 6], seconds: f64, registers: &mut Registers) {
        let variance = if count > 1.0 { xx / (count - 1.0) } else { ABSENT };
        registers.put(self.1, [variance, tx / tt, x + tx / tt * (seconds - t)]);
    }
}

/// Evaluates `$body` with `$it` as the way to sum up `$aggregate`.
macro_rules! with_summing {
    ($aggregate:expr, |$it:ident| $body:expr) => {
        match $aggregate {
            Aggregate::Sums { of, to } => {
                let $it = Sums(of, to);
                $body
            }
            Aggregate::Range { of, to } => {
                let $it = Range(of, to);
                $body
            }
            Aggregate::Moments { of, to } => {
                let $it = Moments(of, to);
                $body
            }
            Aggregate::Ranks { .. } => panic!("a group has no medians"),
        }
    };
}

/// The words of a group: its rows, then each aggregate's summary.
pub(super) fn group_words(aggregates: &[Aggregate]) -> usize {
    fn words<const N: usize>(_: impl Summing<N>) -> usize {
        N
    }
    1 + aggregates.iter().map(|aggregate| with_summing!(*aggregate, |it| words(it))).sum::<usize>()
}

#[inline(always)]
fn next_words<'g, const N: usize>(rest: &mut &'g mut [f64]) -> &'g mut [f64; N] {
    let (words, others) = core::mem::take(rest).split_first_chunk_mut().expect("a whole group");
    *rest = others;
    words
}

#[inline(always)]
pub(super) fn add_to_group(
    aggregates: &[Aggregate],
    mut group: &mut [f64],
    registers: &Registers,
    seconds: f64,
) {
    let [rows] = next_words(&mut group);
    for aggregate in aggregates {
        with_summing!(*aggregate, |it| {
            let (summary, one) = (next_words(&mut group), it.one(registers, seconds));
            *summary = if *rows == 0.0 { one } else { it.merge(summary, &one) };
        });
    }
    *rows += 1.0;
}

pub(super) fn give_group(
    aggregates: &[Aggregate],
    group: &mut [f64],
    registers: &mut Registers,
    seconds: f64,
) {
    let mut rest = &mut group[1..];
    for aggregate in aggregates {
        with_summing!(*aggregate, |it| it.give(next_words(&mut rest), seconds, registers));
    }
}

/// Every symbol's queue of one kind of summary.
pub(super) struct Queues<'m, S, const N: usize> {
    summing: S,
    panes: Panes<'m, [f64; N]>,
    queues: &'m mut [Queue<[f64; N]>],
}

#[allow(private_bounds, reason = "only this file names its summaries")]
impl<'m, S: Summing<N>, const N: usize> Queues<'m, S, N> {
    fn bytes_needed(_: S, capacity: usize, seats: usize) -> usize {
        total(&[
            Panes::<[f64; N]>::bytes_needed(capacity, seats),
            Arena::bytes_for::<Queue<[f64; N]>>(seats),
        ])
    }

    fn new(
        summing: S,
        arena: &mut Arena<'m>,
        capacity: usize,
        seats: usize,
    ) -> Result<Self, OutOfMemory> {
        let queues = arena.filled(seats, Queue::new(S::EMPTY))?;
        Ok(Self { summing, panes: Panes::new(arena, capacity, seats, S::EMPTY)?, queues })
    }

    #[inline(always)]
    fn slide(&mut self, at: Place, entering: Option<(&Registers, i64)>) -> Result<(), PanesFull> {
        let queue = &mut self.queues[at.seat];
        while queue.oldest_leaves_at() <= at.position {
            queue.pop(&mut self.panes, &self.summing);
        }
        let Some((registers, leaves_at)) = entering else { return Ok(()) };
        let summary = self.summing.one(registers, at.seconds);
        queue.push(Pane { summary, leaves_at }, &mut self.panes, &self.summing)
    }

    #[inline(always)]
    fn give(&self, at: Place, registers: &mut Registers) {
        let summary = self.queues[at.seat].summary(&self.panes, &self.summing);
        self.summing.give(&summary, at.seconds, registers);
    }
}

/// Where a symbol's window ends.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub seat: usize,
    /// A time or a count of rows, below `i64::MAX`.
    pub position: i64,
    pub seconds: f64,
}

/// One aggregate of every symbol's window.
pub(super) enum Sliding<'m> {
    Sums(Queues<'m, Sums, 2>),
    Range(Queues<'m, Range, 4>),
    Moments(Queues<'m, Moments, 6>),
    Ranks { ranks: Ranks<'m>, of: Register, to: Register, with_mad: bool },
}

impl<'m> Sliding<'m> {
    pub fn bytes_needed(aggregate: Aggregate, capacity: usize, seats: usize) -> usize {
        match aggregate {
            Aggregate::Ranks { .. } => Ranks::bytes_needed(capacity, seats),
            _ => with_summing!(aggregate, |it| Queues::bytes_needed(it, capacity, seats)),
        }
    }

    pub fn new(
        aggregate: Aggregate,
        arena: &mut Arena<'m>,
        capacity: usize,
        seats: usize,
    ) -> Result<Self, OutOfMemory> {
        Ok(match aggregate {
            Aggregate::Sums { of, to } => {
                Self::Sums(Queues::new(Sums(of, to), arena, capacity, seats)?)
            }
            Aggregate::Range { of, to } => {
                Self::Range(Queues::new(Range(of, to), arena, capacity, seats)?)
            }
            Aggregate::Moments { of, to } => {
                Self::Moments(Queues::new(Moments(of, to), arena, capacity, seats)?)
            }
            Aggregate::Ranks { of, to, with_mad } => {
                Self::Ranks { ranks: Ranks::new(arena, capacity, seats)?, of, to, with_mad }
            }
        })
    }

    /// Moves a window on, and adds any row that is `entering`, with the position at which it leaves.
    #[inline(always)]
    pub fn slide(
        &mut self,
        at: Place,
        entering: Option<(&Registers, i64)>,
    ) -> Result<(), PanesFull> {
        match self {
            Self::Sums(queues) => queues.slide(at, entering),
            Self::Range(queues) => queues.slide(at, entering),
            Self::Moments(queues) => queues.slide(at, entering),
            Self::Ranks { ranks, of, .. } => {
                ranks.expire(at.seat, at.position);
                let entering = entering.filter(|(registers, _)| !registers[*of].is_nan());
                entering.map_or(Ok(()), |(registers, leaves_at)| {
                    ranks.push(at.seat, registers[*of], leaves_at)
                })
            }
        }
    }

    #[inline(always)]
    pub fn give(&self, at: Place, registers: &mut Registers) {
        match self {
            Self::Sums(queues) => queues.give(at, registers),
            Self::Range(queues) => queues.give(at, registers),
            Self::Moments(queues) => queues.give(at, registers),
            Self::Ranks { ranks, to, with_mad, .. } => {
                let median = ranks.median(at.seat);
                registers.put(
                    *to,
                    [median, if *with_mad { ranks.mad(at.seat, median) } else { ABSENT }],
                );
            }
        }
    }
}
