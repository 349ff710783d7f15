//! Reading and writing `.tg` files.

mod follower;
mod frames;
mod index;
mod reader;
mod remains;
mod writer;

pub use reader::{Reader, Records};
pub use writer::{Ending, Writer};

#[doc(hidden)]
pub use {follower::Follower, remains::Remains};
