//! Reading and writing `.tg` files.

mod follower;
mod frames;
mod index;
mod reader;
mod remains;
mod writer;

pub use follower::Follower;
pub use reader::{Reader, Records};
pub use remains::Remains;
pub use writer::{Ending, Writer};
