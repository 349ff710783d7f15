//! A store: Parquet blocks of ticks in folders by date and symbol, and a manifest that lists them.
//!
//! Blocks never change, and a new manifest replaces the old by one rename. So readers take no lock.

mod block;
mod manifest;

pub use block::{Block, Kind};
pub use manifest::Manifest;

use anyhow::{Context, Result, ensure};
use std::path::Path;

/// One state of a store. Later adds do not change it.
pub struct Store {
    manifest: Manifest,
}

impl Store {
    /// Reads the manifest of a folder.
    pub fn open(location: &Path) -> Result<Self> {
        let (name, path) = (location.display(), location.join(Manifest::FILE));
        ensure!(path.exists(), "{name} is not a store: `tickgate store add` makes one");
        let bytes = std::fs::read(&path).with_context(|| format!("cannot read {name}"))?;
        Ok(Self { manifest: Manifest::parse(&bytes)? })
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }
}
