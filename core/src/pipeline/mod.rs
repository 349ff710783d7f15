//! Wires stages and gates into the engine.
//!
//! ```text
//! market ──┐    ┌─────────┐        ┌────────┐
//!          gate ► window  ► gate ► │ pricer ► gate ► sink ─► results
//! requests ┘    │ × m     │        │ × n    │
//!               └─────────┘        └────────┘
//! ```
//!
//! The caller lends memory, fills each input's blocks, empties the output's, and polls every
//! [`Task`] until it is done, on as many cores as it likes. The results do not depend on how.

mod config;
mod partition;
mod query;
mod wiring;

pub use crate::archive::BadState;
pub use crate::block::{Emptier, Filler};
pub use crate::fault::Fault;
pub use crate::matching::{JumpCounts, Reprice, Rules, Spot, Windows};
pub use crate::queue::QueueKind;
pub use crate::stage::{Clock, Heartbeat, Progress, Stage};
pub use crate::window::Span;
pub use config::{Config, Dispatch, Layout, Pricers, Start};
pub use partition::{Numbering, Partition, PartitionConfig};
pub use query::{QueryConfig, QueryPipeline};
pub use wiring::{Memory, Parts, Pipeline, Role, Task};
