//! The core of tickgate: records, the gate, windows, pricers, queries and the stages that join them.
//!
//! Nothing here allocates, reads a clock or does I/O. The caller lends memory and time, so the
//! same code gives the same bits on Linux, in firmware and inside a simulator.

#![no_std]

#[cfg(test)]
extern crate std;

mod archive;
mod arena;
pub mod arima;
mod block;
mod fault;
pub mod feed;
pub mod gate;
mod matching;
pub mod pipeline;
mod pool;
mod prefetch;
pub mod pricing;
pub mod query;
mod queue;
pub mod record;
mod stage;
pub mod symbol;
mod sync;
pub mod terms;
pub mod tg;
pub mod volatility;
mod window;

pub use arena::{Arena, OutOfMemory};
#[cfg(loom)]
pub use queue::Queue;
