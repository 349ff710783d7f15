//! Exchanges' feeds: from `--feed` to a decoder that is ready for packets.

mod choice;
mod decoder;
pub mod encode;
mod file;
mod message_file;

pub use choice::{Feed, FeedChoice, load};
pub use decoder::{FeedDecoder, symbol_table};
pub use file::{Declaration, SHIPPED};
pub use message_file::{feed_of_message_file, is_message_file, next_message};
