//! tickgate's settings, and what its other libraries share: time, the calendar, notices and progress.

#![allow(missing_docs, reason = "only tickgate's own crates use it")]

pub mod calendar;
pub mod choice;
pub mod duration;
mod failed;
pub mod machine;
pub mod notice;
pub mod program;
pub mod progress;
pub mod scratch;
pub mod settings;
pub mod symbols;
pub mod time;
pub mod toml_file;
pub mod words;

pub use failed::Failed;

use std::sync::{Arc, atomic::AtomicBool};

/// Gives the flag that stops a run early. It is asked for once the inputs are ready.
pub type Stopper<'a> = &'a dyn Fn() -> std::io::Result<Arc<AtomicBool>>;
