//! The core of tickgate: records, the gate, windows, pricers and the stages that join them.
//!
//! Nothing here allocates, reads a clock or does I/O. The caller lends memory and time, so the
//! same code gives the same bits on Linux, in firmware and inside a simulator.

#![no_std]

#[cfg(test)]
extern crate std;

pub mod pricing;
pub mod record;
pub mod symbol;
pub mod tg;
