//! The file to start for another `tickgate` process.

use anyhow::{Context, Result};
use std::path::PathBuf;
use std::sync::OnceLock;

static SCRIPT: OnceLock<PathBuf> = OnceLock::new();

/// Says that this process is an interpreter, which `script` has made into the command.
pub fn started_by(script: PathBuf) {
    SCRIPT.get_or_init(|| script);
}

pub fn path() -> Result<PathBuf> {
    let script = SCRIPT.get().cloned();
    script.map_or_else(std::env::current_exe, Ok).context("cannot find this program's file")
}
