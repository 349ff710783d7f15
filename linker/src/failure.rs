//! What stops the appliance, and how it says so.
//!
//! The report is plain text on the console, since the log may be what failed.

use crate::cpu;
use core::fmt;
use core::panic::PanicInfo;
use spin::mutex::SpinMutex;
use tickgate_core::pipeline::Fault;
use tickgate_core::tg::{Contents, FormatError};

pub enum Failure {
    Format { input: &'static str, offset: u64, cause: FormatError },
    Contents { input: &'static str, found: Contents, wanted: Contents },
    Model(u8),
    Stage(Fault),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Format { input, offset, cause } => {
                write!(f, "{input}, at byte {offset}: {cause}")
            }
            Self::Contents { input, found, wanted } => {
                write!(f, "{input} holds a file of the kind {found:?}, and needs {wanted:?}")
            }
            Self::Model(number) => write!(f, "MODEL holds {number}, which is no model's number"),
            Self::Stage(fault) => fault.fmt(f),
        }
    }
}

/// Reports `cause`, and stops every core.
pub fn stop(cause: impl fmt::Display) -> ! {
    static FIRST_TO_FAIL: SpinMutex<()> = SpinMutex::new(());
    let _alone = FIRST_TO_FAIL.lock();
    semihosting::eprintln!("error on core {}: {cause}", cpu::number());
    semihosting::process::exit(1)
}

#[panic_handler]
fn panic(panic: &PanicInfo) -> ! {
    stop(panic)
}
