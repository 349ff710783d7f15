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
//!
//! 1. Describe the run in a [`Config`], and ask [`Pipeline::memory_needed`] for its size.
//! 2. Wire it with [`Pipeline::new`].
//! 3. Give each [`Filler`] its records in time order, and close it. They are taken on trust:
//!    [`BodyCheck`](crate::tg::BodyCheck) checks those of a file.
//! 4. Poll each [`Stage`] with a [`Clock`], and drain the [`Emptier`] until it has ended.

mod config;
mod partition;
mod query;
mod wiring;

pub use crate::block::{Emptier, Filler};
pub use crate::fault::Fault;
#[doc(inline)]
pub use crate::gate::{Pause, Traffic};
pub use crate::matching::{Reprice, Rules, Spot, Windows};
pub use crate::poll::Progress;
pub use crate::stage::{Clock, Stage};
pub use crate::window::Span;
pub use config::{Config, Layout, Pricers};
pub use wiring::{Memory, Parts, Pipeline, Role, Task};

#[doc(hidden)]
pub use {
    crate::{archive::BadState, matching::JumpCounts, queue::QueueKind, stage::Heartbeat},
    config::{Dispatch, Start},
    partition::{Numbering, Partition, PartitionConfig},
    query::{QueryConfig, QueryPipeline},
};
