//! Reading and writing `.tg` files.

mod frames;
mod reader;
mod writer;

pub use reader::{Reader, Records};
pub use writer::{Ending, Writer};
