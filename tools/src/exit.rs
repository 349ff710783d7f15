//! Turns a command's outcome into a message and an exit code.

use std::{fmt, io, process::ExitCode};

/// A check or a run that failed on good input. It exits with 1; other errors exit with 2.
#[derive(Debug)]
pub struct Failed(pub String);

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Failed {}

pub fn report(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let io_kind = error.chain().find_map(|cause| cause.downcast_ref().map(io::Error::kind));
    // The reader of our output has seen enough.
    if io_kind == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("tickgate: {error:#}");
    let failed = error.is::<Failed>()
        || io_kind == Some(io::ErrorKind::StorageFull)
        || matches!(error.downcast_ref(), Some(tickgate_linux::Error::Write { .. }));
    ExitCode::from(if failed { 1 } else { 2 })
}
