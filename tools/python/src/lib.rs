//! `tickgate._native`: moves values between Python and tickgate's libraries. `_native.pyi` describes it.

mod builder;
mod column;
mod engine;
mod few;
mod foreign;
mod frame;
mod job;
mod lines;
mod messages;
mod numpy;
mod price;
mod shm;
mod task;
mod values;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;
    use std::ffi::OsString;
    use std::path::PathBuf;

    #[pymodule_export]
    use crate::{
        column::Column,
        engine::Engine,
        few::price_plainly,
        frame::Frame,
        job::{Fitted, Job, flags},
        lines::{doubt_contracts, read_replies},
        price::price_table,
        shm::SharedMemory,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn read_time(text: &str) -> Option<i64> {
        tickgate_data::output::read_time(text)
    }

    /// Runs the command, which `script` has started, and gives its exit code.
    #[pyfunction]
    fn main(py: Python, script: PathBuf, words: Vec<OsString>) -> u8 {
        tickgate_config::program::started_by(script);
        py.detach(|| tickgate::main(words))
    }
}
