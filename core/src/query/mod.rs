//! Continuous queries: a graph of nodes that each symbol's ticks flow through.
//!
//! A [`Plan`] is fixed tables, as a compiler on the host makes them. Its nodes share one file of
//! registers, so a column that passes through a node is never copied, and each symbol's state is a
//! run of words. A *step* starts with one row, from a tick or from a timer, and takes it through
//! every node that follows. Timers run on the ticks' times, so a replay repeats.

mod aggregate;
mod code;
mod graph;
mod operator;
mod plan;
mod ranks;
mod status;
mod timers;
mod worker;

pub use code::{Binary, Decay, Instruction, Unary};
pub use plan::{
    Aggregate, Extent, Forecast, Grouping, Node, Operator, Output, Plan, Register, Room, Schedule,
    Ticks, ZoneOffset,
};
pub use status::{Cause, Dropped, NodeState, NodeStatus, Status};
pub use worker::{Row, Worker};
