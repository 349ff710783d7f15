//! What a running query shows of its nodes, to any thread.

use super::Plan;
use core::fmt;
use core::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// Where a node stands. Of several workers', the greatest describes them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeState {
    /// It has had no input.
    #[default]
    Idle,
    /// It has dealt with all of its input so far.
    Completed,
    /// It holds input, and waits for its timer.
    Scheduled,
    /// It is at work.
    Running,
    /// It has stopped for good, and the nodes that depend on it too.
    Faulted(Cause),
}

/// Why a node has faulted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// A node that it depends on has.
    Upstream,
    /// Its windows hold more rows than its capacity.
    WindowsFull,
    /// There is no room for another symbol.
    SeatsFull,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Upstream => "a node that it depends on has faulted",
            Self::WindowsFull => "its windows hold more rows than its capacity",
            Self::SeatsFull => "there is no room for another symbol",
        })
    }
}

/// Why a node did not pass a row on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dropped {
    /// A trade that does not set the last price.
    Irregular,
    /// It fails the filter.
    Filtered,
    /// A price or a size is absent, or not above zero.
    BadPrice,
    /// The bid is above the ask.
    Crossed,
    /// It is far from the rolling median.
    Outlier,
    /// A later row came before the node's timer.
    Superseded,
}

impl Dropped {
    /// Each, in the order of its number.
    pub const ALL: [Self; 6] = [
        Self::Irregular,
        Self::Filtered,
        Self::BadPrice,
        Self::Crossed,
        Self::Outlier,
        Self::Superseded,
    ];
}

/// A node's state and counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeStatus {
    /// Where it stands.
    pub state: NodeState,
    /// The rows that it has taken.
    pub rows_in: u64,
    /// The rows that it has given.
    pub rows_out: u64,
    /// The ARIMA fits that did not converge.
    pub unconverged: u64,
    /// In the order of [`Dropped::ALL`].
    pub dropped: [u64; Dropped::ALL.len()],
}

impl NodeStatus {
    /// That of two workers together.
    pub fn and(self, other: Self) -> Self {
        Self {
            state: self.state.max(other.state),
            rows_in: self.rows_in + other.rows_in,
            rows_out: self.rows_out + other.rows_out,
            unconverged: self.unconverged + other.unconverged,
            dropped: core::array::from_fn(|at| self.dropped[at] + other.dropped[at]),
        }
    }
}

const STATES: [NodeState; 6] = [
    NodeState::Idle,
    NodeState::Completed,
    NodeState::Scheduled,
    NodeState::Faulted(Cause::Upstream),
    NodeState::Faulted(Cause::WindowsFull),
    NodeState::Faulted(Cause::SeatsFull),
];
const NO_NODE: u8 = u8::MAX;

#[derive(Default)]
struct Shown {
    state: AtomicU8,
    counts: [AtomicU64; 3],
    dropped: [AtomicU64; Dropped::ALL.len()],
}

/// One worker's nodes, as of its latest poll.
pub struct Status {
    running: AtomicU8,
    nodes: [Shown; Plan::MAX_NODES],
}

impl Default for Status {
    fn default() -> Self {
        Self { running: AtomicU8::new(NO_NODE), nodes: core::array::from_fn(|_| Shown::default()) }
    }
}

impl Status {
    /// That of the node with this index in the plan.
    pub fn node(&self, index: usize) -> NodeStatus {
        let shown = &self.nodes[index];
        let [rows_in, rows_out, unconverged] = shown.counts.each_ref().map(|it| it.load(Relaxed));
        let is_running = usize::from(self.running.load(Relaxed)) == index;
        let state = STATES[usize::from(shown.state.load(Relaxed))];
        NodeStatus {
            state: if is_running { state.max(NodeState::Running) } else { state },
            rows_in,
            rows_out,
            unconverged,
            dropped: shown.dropped.each_ref().map(|it| it.load(Relaxed)),
        }
    }

    #[inline]
    pub(super) fn set_running(&self, index: Option<usize>) {
        self.running.store(index.map_or(NO_NODE, |index| index as u8), Relaxed);
    }

    pub(super) fn show(&self, index: usize, status: &NodeStatus) {
        let shown = &self.nodes[index];
        let state = STATES.iter().position(|state| *state == status.state);
        shown.state.store(state.unwrap_or(0) as u8, Relaxed);
        let counts = [status.rows_in, status.rows_out, status.unconverged];
        let cells = shown.counts.iter().zip(counts).chain(shown.dropped.iter().zip(status.dropped));
        cells.for_each(|(cell, count)| cell.store(count, Relaxed));
    }
}
