//! What the end-to-end tests, the simulator and the benchmarks share.

mod command;
pub mod sim;

pub use command::{Outcome, Row, Tickgate, rows};
