//! The Linux runtime of tickgate: it lends the core memory, threads, a clock and files.

mod clock;
mod cores;
mod engine;
mod error;
mod inputs;
mod io_stages;
mod jitter;
mod kernel;
mod memory;
mod net;
mod placement;
mod query;
pub mod service;
mod setup;
mod signal;
pub mod simd;
mod staffing;
mod tally;
pub mod tg;
mod threads;
mod topology;
mod tuning;

pub use clock::uses_cycle_counter;
pub use cores::Cores;
pub use engine::{Engine, Outcome};
pub use error::Error;
pub use inputs::Inputs;
pub use jitter::Jitter;
pub use net::Capture;
pub use query::{QueryOutcome, QueryRun};
pub use setup::{Pricing, Setup};
pub use signal::stop_on_interrupt;
pub use tally::{Fate, Tally};
pub use threads::{Disturbances, Idle};
pub use topology::{Core, Topology};
pub use tuning::{Refusal, Tuning, Want};
