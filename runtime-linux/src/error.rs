//! Everything that can stop the runtime.

use std::io;
use tickgate_core::tg::FormatError;

/// Why a file or a run failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {file}")]
    Read {
        /// The file's name.
        file: String,
        /// The system's reason.
        source: io::Error,
    },
    /// A file could not be written.
    #[error("cannot write {file}")]
    Write {
        /// The file's name.
        file: String,
        /// The system's reason.
        source: io::Error,
    },
    /// A file is not a whole `.tg` file.
    #[error("{file}, byte {offset}")]
    Format {
        /// The file's name.
        file: String,
        /// Where the faulty block starts.
        offset: u64,
        /// What is wrong.
        source: FormatError,
    },
}
