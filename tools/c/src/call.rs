//! The one wrapper of every entry point, which turns a failure or a panic into a code and a message.

#![allow(unsafe_code)]

use crate::failure::Outcome;
use core::ffi::c_char;
use core::fmt::{self, Write};

/// What a call came to. Errors are below zero, and later releases may add some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum tickgate_code {
    /// It was done.
    TICKGATE_OK = 0,
    /// There is no such contract.
    TICKGATE_NOT_FOUND = 1,
    /// The service has no new result yet.
    TICKGATE_PENDING = 2,
    /// The reader fell a whole ring behind, and goes on from the present.
    TICKGATE_OVERRUN = 3,
    /// The service has stopped by itself, and has no more results.
    TICKGATE_ENDED = 4,
    /// The service was killed or crashed, and has no more results.
    TICKGATE_KILLED = 5,
    /// A pointer is null or misaligned, or a handle is of another kind.
    TICKGATE_ERROR_POINTER = -1,
    /// A `struct_size` is wrong, or a struct sets a field that only a later release knows.
    TICKGATE_ERROR_STRUCT_SIZE = -2,
    /// A number, a choice or a text is refused.
    TICKGATE_ERROR_VALUE = -3,
    /// The lent memory or a buffer is too short.
    TICKGATE_ERROR_MEMORY = -4,
    /// An event is stamped before an earlier one.
    TICKGATE_ERROR_LATE = -5,
    /// There is no room for another symbol, contract or option's quote.
    TICKGATE_ERROR_FULL = -6,
    /// A trade found no free pane. The engine lacks that trade, and so takes no more events.
    TICKGATE_ERROR_STOPPED = -7,
    /// A saved state is damaged, or is of other settings or another release.
    TICKGATE_ERROR_STATE = -8,
    /// A file cannot be opened, or is not a service's shared memory.
    TICKGATE_ERROR_FILE = -9,
    /// The call came from within the handle's own callback.
    TICKGATE_ERROR_BUSY = -10,
    /// The library has a bug, or its memory was overwritten. The handle takes no more calls.
    TICKGATE_ERROR_INTERNAL = -11,
}

/// Why a call failed. Only an error writes to it.
#[repr(C)]
pub struct tickgate_error {
    /// One line of UTF-8 for people to read, ended by a zero byte. Its wording may change.
    pub message: [c_char; 256],
}

/// The library's release, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn tickgate_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Does `work`. `error` is null, or may be written.
#[inline(always)]
pub(crate) unsafe fn call(
    error: *mut tickgate_error,
    work: impl FnOnce() -> Outcome,
) -> tickgate_code {
    caught(work).unwrap_or_else(|failure| {
        if !error.is_null() {
            // SAFETY: the caller allows it, and characters have no alignment.
            unsafe { error.write(tickgate_error { message: c_text(&failure) }) };
        }
        failure.code
    })
}

/// Bare metal cannot unwind, and has a panic handler instead.
#[inline(always)]
fn caught(work: impl FnOnce() -> Outcome) -> Outcome {
    cfg_select! {
        target_os = "none" => work(),
        _ => std::panic::catch_unwind(core::panic::AssertUnwindSafe(work))
            .unwrap_or_else(|panic| Err(crate::failure::Failure::of_panic(&*panic))),
    }
}

/// As many whole characters of `text` as fit before a zero byte.
#[cold]
pub(crate) fn c_text<const BYTES: usize>(text: &dyn fmt::Display) -> [c_char; BYTES] {
    struct Cut<'a>(&'a mut [c_char]);
    impl Write for Cut<'_> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let fits = text.floor_char_boundary(self.0.len());
            let room = self.0.split_off_mut(..fits).ok_or(fmt::Error)?;
            room.iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte as c_char);
            if fits == text.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }
    let mut characters = [0; BYTES];
    _ = write!(Cut(&mut characters[..BYTES - 1]), "{text}");
    characters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_cut_between_characters() {
        let bytes = |text: &str| c_text::<5>(&format_args!("{text}{}", 7)).map(|it| it as u8);
        assert_eq!(&bytes("ab"), b"ab7\0\0");
        assert_eq!(&bytes("abcd"), b"abcd\0");
        assert_eq!(&bytes("abcé"), b"abc\0\0");
    }
}
