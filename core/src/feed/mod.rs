//! Turns exchanges' packets into trades and quotes, by tables that declare each feed.
//!
//! A [`Decoder`] classifies a packet by its destination, checks its [`Framing`], puts the feed's
//! two lines in one order without duplicates, and parses the [`Layout`]s that are wanted. Every
//! packet and every message ends up in one [`Count`].

mod arbiter;
mod channel;
mod classifier;
mod counters;
mod decoder;
mod field;
mod framing;
mod held;
mod layout;
mod message;
mod orders;
mod parser;
mod symbols;
#[cfg(test)]
mod tests;

pub use counters::{Count, Counters};
pub use decoder::{Decoder, MAX_FEEDS};
pub use field::{Amount, Codes, Encoding, Field, Origin, Scale, Span, Symbol, Time};
pub use framing::{Framing, Numbering, Split};
pub use layout::{Action, Feed, Layout};
pub use message::{Amendment, Message, Wanted};
