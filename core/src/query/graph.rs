//! One worker's nodes and symbols, and the steps that take a row through them.

use super::code::{self, Registers, Step, keep_time, kept_time};
use super::operator::Working;
use super::timers::{Timer, bits};
use super::{
    Cause, Dropped, Instruction, Node, NodeState, NodeStatus, Operator, Plan, Register, Room,
    Status, Ticks,
};
use crate::arena::{Arena, OutOfMemory, total};
use crate::pool::NIL;
use crate::record::{ABSENT, Kind, Tick};
use core::ops::Range;

/// A node that waits for a timer keeps whether it has fresh input, that row's two times, and then
/// its held registers.
const HOLD_WORDS: usize = 3;

struct Running<'m> {
    before: &'m [Instruction],
    after: &'m [Instruction],
    held: &'m [Register],
    working: Working<'m>,
    timer: Option<Timer>,
    /// A bit for its input, for the node that it matches with, and for the nodes that read it.
    input: u64,
    other: u64,
    readers: u64,
    /// The source that its input comes from.
    source: usize,
    /// Its places in a symbol's state: for `before`, the operator, `after`, and what it holds.
    words: [Range<usize>; 4],
    /// A bit for each symbol that its timer is to visit.
    waiting: &'m mut [u64],
    /// The symbols whose input it has yet to give a row for.
    fresh: u64,
    status: NodeStatus,
}

pub(super) struct Graph<'m> {
    nodes: &'m mut [Running<'m>],
    /// A bit for each source of trades, and of quotes.
    sources: [u64; 2],
    pub faulted: u64,
    /// By symbol; `NIL` until a source takes a tick of it.
    seats: &'m mut [u32],
    seated: usize,
    states: &'m mut [f64],
    words: usize,
    max_gap_ns: i64,
    pub step: Step<'m>,
    status: &'m Status,
}

/// Where a timer has got to.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    pub node: usize,
    pub now_ns: i64,
    pub symbol: usize,
    pub cursor: usize,
    /// Whether the input ended before this moment.
    pub is_past_end: bool,
}

fn word_counts(node: &Node) -> [usize; 4] {
    let hold = Timer::of(node).map_or(0, |_| HOLD_WORDS + node.held.len());
    [code::words(node.before), node.operator.words(), code::words(node.after), hold]
}

fn words_each(plan: &Plan) -> usize {
    plan.nodes.iter().flat_map(word_counts).fold(0, usize::saturating_add)
}

fn waiting_words(node: &Node, room: Room) -> usize {
    Timer::of(node).map_or(0, |_| room.max_symbols.div_ceil(64))
}

/// A bit for its input, and one for the node that it matches with.
fn reads(node: &Node) -> [u64; 2] {
    let other = if let Operator::Match { with, .. } = node.operator { Some(with) } else { None };
    [node.input, other].map(|index| index.map_or(0, |index| 1 << index))
}

fn source_of(plan: &Plan, index: usize) -> usize {
    plan.nodes[index].input.map_or(index, |input| source_of(plan, input.into()))
}

impl<'m> Graph<'m> {
    pub fn bytes_needed(plan: &Plan, room: Room) -> usize {
        let own = total(&[
            Arena::bytes_for::<Running>(plan.nodes.len()),
            Arena::bytes_for::<u32>(room.max_symbols),
            Arena::bytes_for::<f64>(words_each(plan).saturating_mul(room.seats)),
        ]);
        let each = |node: &Node| {
            [
                Working::bytes_needed(&node.operator, room.seats),
                Arena::bytes_for::<u64>(waiting_words(node, room)),
            ]
        };
        plan.nodes.iter().flat_map(each).fold(own, usize::saturating_add)
    }

    pub fn new(
        plan: &Plan<'m>,
        room: Room,
        status: &'m Status,
        arena: &mut Arena<'m>,
    ) -> Result<Self, OutOfMemory> {
        assert!(plan.nodes.len() <= Plan::MAX_NODES);
        let having = |test: &dyn Fn(&Node) -> bool| {
            (plan.nodes.iter().zip(0..)).map(|(node, at)| u64::from(test(node)) << at).sum()
        };
        let mut next_word = 0;
        let nodes = arena.slice_with(plan.nodes.len(), |arena, index| {
            let node = &plan.nodes[index];
            let [input, other] = reads(node);
            assert!((input | other) >> index == 0, "a node comes after those that it reads");
            Ok(Running {
                before: node.before,
                after: node.after,
                held: node.held,
                working: Working::new(node.operator, arena, room.seats)?,
                timer: Timer::of(node),
                input,
                other,
                readers: having(&|node| reads(node).contains(&(1 << index))),
                source: source_of(plan, index),
                words: word_counts(node).map(|count| {
                    next_word += count;
                    next_word - count..next_word
                }),
                waiting: arena.filled(waiting_words(node, room), 0)?,
                fresh: 0,
                status: NodeStatus::default(),
            })
        })?;
        let mut registers = Registers([ABSENT; _]);
        plan.constants.iter().for_each(|&(register, value)| registers[register] = value);
        Ok(Self {
            nodes,
            sources: [false, true].map(|of_quotes| {
                having(&|node| matches!(node.operator, Operator::Source { ticks, .. } if (ticks == Ticks::Quotes) == of_quotes))
            }),
            faulted: 0,
            seats: arena.filled(room.max_symbols, NIL)?,
            seated: 0,
            states: arena.filled(next_word.saturating_mul(room.seats), 0.0)?,
            words: next_word,
            max_gap_ns: plan.max_gap_ns,
            step: Step { registers, now_ns: 0, stamp_ns: 0, zone: plan.zone },
            status,
        })
    }

    /// Takes a tick through the graph. Gives a bit for each node that gave a row.
    #[inline(always)]
    pub fn tick(&mut self, tick: &Tick) -> u64 {
        let (head, mut gave) = (&tick.head, 0);
        let mut seat = self.seats[head.symbol as usize];
        (self.step.now_ns, self.step.stamp_ns) = (head.time_ns, head.time_ns);
        for index in bits(self.sources[usize::from(head.kind == Kind::QUOTE)] & !self.faulted) {
            let node = &mut self.nodes[index];
            let Operator::Source { ticks, symbols, from_ns, to_ns, to } = node.working.operator
            else {
                continue;
            };
            if !(from_ns..to_ns).contains(&head.time_ns)
                || symbols.is_some_and(|it| it.binary_search(&head.symbol).is_err())
            {
                continue;
            }
            node.status.rows_in += 1;
            match ticks {
                Ticks::RegularTrades if !tick.is_regular() => {
                    node.status.dropped[Dropped::Irregular as usize] += 1;
                    continue;
                }
                Ticks::Quotes => {
                    let [bid, ask] = [tick.bid(), tick.ask()]
                        .map(|side| side.map_or([ABSENT; 2], |it| [it.price, it.size]));
                    self.step
                        .registers
                        .put(to, [bid[0], bid[1], ask[0], ask[1], bid[0].midpoint(ask[0])]);
                }
                _ => self
                    .step
                    .registers
                    .put(to, [tick.price, tick.size, f64::from(u8::from(tick.is_regular()))]),
            }
            if seat == NIL {
                if (self.seated + 1) * self.words > self.states.len() {
                    self.fault(index, Cause::SeatsFull);
                    continue;
                }
                (seat, self.seats[head.symbol as usize]) = (self.seated as u32, self.seated as u32);
                self.seated += 1;
            }
            self.states[seat as usize * self.words + node.words[1].start] = keep_time(head.time_ns);
            node.status.rows_out += 1;
            gave |= 1 << index;
        }
        if gave == 0 {
            return 0;
        }
        self.flow(gave, head.symbol as usize, seat as usize)
    }

    /// Takes the rows that the nodes in `gave` have given through all that follow.
    #[inline(always)]
    fn flow(&mut self, mut gave: u64, symbol: usize, seat: usize) -> u64 {
        let mut reached = bits(gave).fold(0, |readers, index| readers | self.nodes[index].readers);
        while let Some(index) = bits(reached & !self.faulted).next() {
            reached &= !(1 << index);
            self.status.set_running(Some(index));
            let (node, step) = (&mut self.nodes[index], &mut self.step);
            let state = &mut self.states[seat * self.words..][..self.words];
            if gave & node.other != 0 {
                node.working.take_other(step, &mut state[node.words[1].clone()]);
            }
            if gave & node.input == 0 {
                continue;
            }
            match node.take(step, symbol, seat, state) {
                Ok(true) => (gave, reached) = (gave | 1 << index, reached | node.readers),
                Ok(false) => {}
                Err(cause) => self.fault(index, cause),
            }
        }
        gave
    }

    /// Takes the next row of a timer through the graph, as [`Self::tick`] does. None at its end.
    pub fn sweep(&mut self, sweep: &mut Sweep) -> Option<u64> {
        let ticked_at = self.nodes[self.nodes[sweep.node].source].words[1].start;
        let (node, step) = (&mut self.nodes[sweep.node], &mut self.step);
        let word = sweep.symbol / 64;
        let first = node.waiting.get(word)? >> (sweep.symbol % 64) << (sweep.symbol % 64);
        let mut words =
            [first].into_iter().chain(node.waiting[word + 1..].iter().copied()).zip(word..);
        let symbol = words.find_map(|(word, at)| Some(64 * at + bits(word).next()?));
        sweep.symbol = symbol.filter(|_| self.faulted >> sweep.node & 1 == 0)?;

        self.status.set_running(Some(sweep.node));
        let seat = self.seats[sweep.symbol] as usize;
        let state = &mut self.states[seat * self.words..][..self.words];
        let is_lively = !sweep.is_past_end
            && kept_time(state[ticked_at])
                .is_some_and(|tick_ns| sweep.now_ns.saturating_sub(tick_ns) <= self.max_gap_ns);
        if node.wake(step, sweep, seat, state, is_lively) {
            let has_given = node.give(step, seat, state);
            return Some(if has_given {
                self.flow(1 << sweep.node, sweep.symbol, seat)
            } else {
                0
            });
        }
        node.fresh -= core::mem::take(&mut state[node.words[3].start]) as u64;
        if !(is_lively && matches!(node.timer, Some(Timer::Steady(_)))) {
            node.waiting[sweep.symbol / 64] &= !(1 << (sweep.symbol % 64));
        }
        (sweep.symbol, sweep.cursor) = (sweep.symbol + 1, 0);
        Some(0)
    }

    #[cold]
    fn fault(&mut self, first: usize, cause: Cause) {
        let mut stopped = 1 << first;
        for (index, node) in self.nodes.iter_mut().enumerate() {
            if (stopped & !self.faulted) >> index & 1 == 1 {
                node.status.state =
                    NodeState::Faulted(if index == first { cause } else { Cause::Upstream });
                stopped |= node.readers;
            }
        }
        self.faulted |= stopped;
        self.show();
    }

    /// Lets other threads see how the nodes stand.
    pub fn show(&mut self) {
        for (index, Running { status, fresh, working, .. }) in self.nodes.iter_mut().enumerate() {
            status.unconverged = working.unconverged;
            status.state = match status.state {
                NodeState::Faulted(_) => status.state,
                _ if *fresh > 0 => NodeState::Scheduled,
                _ if status.rows_in > 0 => NodeState::Completed,
                _ => NodeState::Idle,
            };
            self.status.show(index, status);
        }
        self.status.set_running(None);
    }
}

impl Running<'_> {
    /// Takes a row of its input, and says whether it gives one now.
    #[inline(always)]
    fn take(
        &mut self,
        step: &mut Step,
        symbol: usize,
        seat: usize,
        state: &mut [f64],
    ) -> Result<bool, Cause> {
        self.status.rows_in += 1;
        if let Err(why) = code::run(self.before, step, &mut state[self.words[0].clone()]) {
            self.status.dropped[why as usize] += 1;
            return Ok(false);
        }
        let is_watched = self.timer != Some(Timer::End);
        self.working.take(step, seat, &mut state[self.words[1].clone()], is_watched)?;
        let [is_fresh, now, stamp, held @ ..] = &mut state[self.words[3].clone()] else {
            return Ok(self.give(step, seat, state));
        };
        (*now, *stamp) = (keep_time(step.now_ns), keep_time(step.stamp_ns));
        held.iter_mut()
            .zip(self.held)
            .for_each(|(word, register)| *word = step.registers[*register]);
        if core::mem::replace(is_fresh, 1.0) == 0.0 {
            self.waiting[symbol / 64] |= 1 << (symbol % 64);
            self.fresh += 1;
        } else if matches!(self.working.operator, Operator::Pass) {
            self.status.dropped[Dropped::Superseded as usize] += 1;
        }
        Ok(false)
    }

    /// Sets up the step for the next row that its timer asks of a symbol, if there is one.
    fn wake(
        &mut self,
        step: &mut Step,
        sweep: &mut Sweep,
        seat: usize,
        state: &mut [f64],
        is_lively: bool,
    ) -> bool {
        let [is_fresh, now, stamp, held @ ..] = &state[self.words[3].clone()] else { return false };
        if !is_lively && *is_fresh == 0.0 {
            return false;
        }
        held.iter().zip(self.held).for_each(|(word, register)| step.registers[*register] = *word);
        let kept = |word: &f64| kept_time(*word).unwrap_or(i64::MIN);
        (step.now_ns, step.stamp_ns) = match self.timer {
            Some(Timer::End) => (kept(now), kept(stamp)),
            Some(Timer::Closing(interval_ns)) => {
                (sweep.now_ns, kept(now).saturating_sub(kept(now).rem_euclid(interval_ns)))
            }
            _ => (sweep.now_ns, sweep.now_ns),
        };
        let is_last = self.timer == Some(Timer::End);
        self.working.wake(step, seat, &mut state[self.words[1].clone()], &mut sweep.cursor, is_last)
    }

    #[inline(always)]
    fn give(&mut self, step: &mut Step, seat: usize, state: &mut [f64]) -> bool {
        self.working.give(step, seat, &mut state[self.words[1].clone()]);
        let kept = code::run(self.after, step, &mut state[self.words[2].clone()]);
        match kept {
            Ok(()) => self.status.rows_out += 1,
            Err(why) => self.status.dropped[why as usize] += 1,
        }
        kept.is_ok()
    }
}
