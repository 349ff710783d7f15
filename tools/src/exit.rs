//! Turns a command's outcome into a message and an exit code.

use rustix::io::Errno;
use std::io;
use tickgate_config::Failed;

pub fn report(outcome: anyhow::Result<()>) -> u8 {
    let Err(error) = outcome else { return 0 };
    let io_error = error.chain().find_map(|cause| cause.downcast_ref::<io::Error>());
    // The reader of our output has seen enough.
    if io_error.is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) {
        return 0;
    }
    eprintln!("tickgate: {error:#}");
    let failed = error.is::<Failed>()
        || io_error.is_some_and(may_pass)
        || matches!(error.downcast_ref(), Some(tickgate_linux::Error::Write { .. }));
    if failed { 1 } else { 2 }
}

/// Whether the same command may work later, so that a supervisor should try it again.
fn may_pass(error: &io::Error) -> bool {
    use io::ErrorKind::{
        AddrInUse, AddrNotAvailable, HostUnreachable, NetworkDown, NetworkUnreachable, StorageFull,
    };
    // An interface that is not there has no kind of its own.
    Errno::from_io_error(error) == Some(Errno::NODEV)
        || matches!(
            error.kind(),
            AddrInUse
                | AddrNotAvailable
                | HostUnreachable
                | NetworkDown
                | NetworkUnreachable
                | StorageFull
        )
}
