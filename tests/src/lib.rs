//! What the end-to-end tests, the simulator and the benchmarks share.

mod command;

pub use command::{Outcome, Row, Tickgate, rows};
