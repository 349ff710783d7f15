//! Runs a query on its share of the symbols, from a gate of events to a gate of rows.

use super::graph::{Graph, Sweep};
use super::timers::{Timer, Timers, bits};
use super::{Node, Output, Plan, Room, Status};
use crate::arena::{Arena, OutOfMemory};
use crate::gate::{Keyed, Pause, Reader, Writer};
use crate::record::{ABSENT, Event};
use crate::stage::{POLL_TUPLES, Progress};

/// A row of one of a query's outputs.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Row {
    key: i64,
    /// Its `ts`.
    pub time_ns: i64,
    /// Its symbol's number.
    pub symbol: u32,
    /// Its output's index in the plan.
    pub output: u8,
    /// If so it is no row: the output's node has faulted, and any later rows are incomplete.
    pub is_fault: bool,
    /// The output's columns, and then anything. NaN is absent.
    pub values: [f64; Self::MAX_VALUES],
}

impl Row {
    /// The most columns of an output, besides the time and the symbol.
    pub const MAX_VALUES: usize = 29;
    /// What a gate's slots may start as.
    pub const BLANK: Self =
        Self { key: 0, time_ns: 0, symbol: 0, output: 0, is_fault: false, values: [ABSENT; _] };
}

impl Keyed for Row {
    #[inline]
    fn key(&self) -> i64 {
        self.key
    }
}

/// One of the workers that see the same events. Merged by a gate, their rows are the same however
/// many they are.
pub struct Worker<'m> {
    graph: Graph<'m>,
    nodes: &'m [Node<'m>],
    outputs: &'m [Output<'m>],
    /// A bit for each node that is an output's.
    watched: u64,
    timers: Timers,
    sweep: Option<Sweep>,
    /// This worker's number, and how many there are.
    share: (u32, u32),
    max_symbols: usize,
    max_gap_ns: i64,
    last_tick_ns: i64,
    /// A tick takes one key, and a timer one for each symbol.
    next_key: i64,
    unsent: Unsent,
    /// A bit for each node whose fault the outputs have been told of.
    announced: u64,
    has_ended: bool,
}

/// The latest step's rows that found no room in the lane.
#[derive(Default)]
struct Unsent {
    /// A bit for each output.
    outputs: u64,
    key: i64,
    symbol: u32,
}

impl<'m> Worker<'m> {
    /// What [`Self::new`] takes from its arena.
    pub fn bytes_needed(plan: &Plan, room: Room) -> usize {
        Graph::bytes_needed(plan, room)
    }

    /// Worker `nth` of `workers`, which takes the symbols whose numbers leave that remainder.
    ///
    /// # Panics
    /// If `plan` breaks a rule that its fields state, or a length of time in it is not positive.
    pub fn new(
        plan: &Plan<'m>,
        room: Room,
        (nth, workers): (usize, usize),
        status: &'m Status,
        arena: &mut Arena<'m>,
    ) -> Result<Self, OutOfMemory> {
        assert!(plan.outputs.len() <= Plan::MAX_OUTPUTS && nth < workers);
        Ok(Self {
            graph: Graph::new(plan, room, status, arena)?,
            nodes: plan.nodes,
            outputs: plan.outputs,
            watched: plan.outputs.iter().fold(0, |nodes, output| nodes | 1 << output.node),
            timers: Timers::new(plan.nodes),
            sweep: None,
            share: (nth as u32, workers as u32),
            max_symbols: room.max_symbols,
            max_gap_ns: plan.max_gap_ns,
            last_tick_ns: i64::MIN,
            next_key: 0,
            unsent: Unsent::default(),
            announced: 0,
            has_ended: false,
        })
    }

    /// Does a bounded number of steps. Events other than ticks, and the watermark, only move time on.
    ///
    /// # Panics
    /// If a tick's symbol is beyond [`Room::max_symbols`].
    pub fn poll(&mut self, events: &mut Reader<Event>, rows: &mut Writer<Row>) -> Progress {
        let (mut steps, mut horizon_ns) = (0, None);
        let had_unsent = self.unsent.outputs;
        while self.send(rows) && steps < POLL_TUPLES {
            steps += 1;
            if self.sweep.is_some() {
                self.go_on_sweeping();
            } else if self.timers.any_before(horizon_ns.unwrap_or(i64::MIN)) {
                self.start_sweep();
            } else if self.has_ended && horizon_ns.is_some() {
                self.graph.show();
                rows.close();
                return Progress::Done;
            } else {
                let batch = events.read(POLL_TUPLES, |event| self.take(event, rows));
                self.has_ended = batch.pause == Some(Pause::Ended);
                if batch.pause == Some(Pause::Cut) {
                    rows.cut();
                    return Progress::Done;
                }
                horizon_ns = Some(events.watermark());
                if batch.taken > 0 || !self.has_ended && !self.timers.any_before(events.watermark())
                {
                    steps += batch.taken;
                    steps -= 1;
                    break;
                }
            }
        }
        let swept = self.sweep.map_or(0, |sweep| sweep.symbol as i64);
        rows.heartbeat(if self.unsent.outputs != 0 {
            self.unsent.key
        } else {
            self.next_key + swept
        });
        if steps == 0 && had_unsent == self.unsent.outputs {
            return Progress::Idle;
        }
        self.graph.show();
        Progress::Worked
    }

    /// Declines an event while something must come before it.
    #[inline(always)]
    fn take(&mut self, event: &Event, rows: &mut Writer<Row>) -> bool {
        let head = event.head();
        if self.unsent.outputs != 0 || self.timers.any_before(head.time_ns) {
            return false;
        }
        if head.kind.is_tick() {
            self.timers.set(u64::MAX, head.time_ns);
            self.last_tick_ns = head.time_ns;
            let (nth, workers) = self.share;
            if workers == 1 || head.symbol % workers == nth {
                let gave = self.graph.tick(event.tick());
                self.end_step(gave, self.next_key, head.symbol);
                self.send(rows);
            }
            self.next_key += 1;
        }
        true
    }

    fn start_sweep(&mut self) {
        let (node, now_ns) = self.timers.take();
        self.timers.set(u64::MAX << node << 1, now_ns);
        let is_past_end = self.has_ended && now_ns > self.last_tick_ns;
        let is_steady = matches!(Timer::of(&self.nodes[node]), Some(Timer::Steady(_)));
        if is_steady && !is_past_end && now_ns.saturating_sub(self.last_tick_ns) < self.max_gap_ns {
            self.timers.set(1 << node, now_ns.saturating_add(1));
        }
        self.sweep = Some(Sweep { node, now_ns, symbol: 0, cursor: 0, is_past_end });
    }

    fn go_on_sweeping(&mut self) {
        let Some(sweep) = &mut self.sweep else { return };
        if let Some(gave) = self.graph.sweep(sweep) {
            let symbol = sweep.symbol;
            self.end_step(gave, self.next_key + symbol as i64, symbol as u32);
        } else {
            (self.sweep, self.next_key) = (None, self.next_key + self.max_symbols as i64);
        }
    }

    #[inline(always)]
    fn end_step(&mut self, gave: u64, key: i64, symbol: u32) {
        let news = (gave | self.graph.faulted & !self.announced) & self.watched;
        if news != 0 {
            self.announced = self.graph.faulted;
            let outputs =
                self.outputs.iter().zip(0..).map(|(output, at)| (news >> output.node & 1) << at);
            self.unsent = Unsent { outputs: outputs.sum(), key, symbol };
        }
    }

    /// True once the latest step's rows are all in the lane.
    #[inline(always)]
    fn send(&mut self, rows: &mut Writer<Row>) -> bool {
        for index in bits(self.unsent.outputs) {
            let (output, step) = (&self.outputs[index], &self.graph.step);
            let is_staged = rows.stage(|row| {
                (row.key, row.time_ns, row.symbol) =
                    (self.unsent.key, step.stamp_ns, self.unsent.symbol);
                (row.output, row.is_fault) =
                    (index as u8, self.graph.faulted >> output.node & 1 == 1);
                row.values
                    .iter_mut()
                    .zip(output.columns)
                    .for_each(|(value, column)| *value = step.registers[*column]);
            });
            if !is_staged {
                return false;
            }
            self.unsent.outputs &= !(1 << index);
        }
        true
    }
}
