//! The Linux runtime of tickgate: it lends the core memory, threads, a clock and files.

mod error;
pub mod simd;
pub mod tg;

pub use error::Error;
