//! The reader of a service's shared memory.

#![allow(unsafe_code)]

use crate::call::tickgate_code::*;
use crate::call::{call, tickgate_code, tickgate_error};
use crate::failure::Failure;
use crate::growing::Structs;
use crate::handle::{Handle, Held, enter};
use crate::pointer::{self, Out};
use crate::result::{Listener, tickgate_on_result, tickgate_result};
use core::ffi::{CStr, c_char, c_void};
use std::boxed::Box;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use tickgate_core::inline::Error;
use tickgate_core::symbol::Name;
use tickgate_linux::shm::{Next, Reader};

/// Reads what `tickgate serve --shm` publishes. Bare metal has none.
///
/// Once it is open it neither allocates nor waits, and makes no system call while the service runs.
/// It stays with one service: after a restart, open another.
pub struct tickgate_reader {
    reader: Reader,
}

impl Held for tickgate_reader {
    const NAME: &str = "reader";
    const TAG: [u8; 8] = *b"TKGREADR";
}

/// Maps the file at `path`, and sets `reader` to a new one, or on an error to null. Its first result
/// will be the next that the service publishes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_reader_open(
    path: *const c_char,
    reader: *mut *mut tickgate_reader,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            let out = Out::new(reader, "reader")?;
            out.set(core::ptr::null_mut());
            let path = CStr::from_ptr(pointer::checked(path, "path")?.as_ptr());
            let reader = Reader::open(OsStr::from_bytes(path.to_bytes()).as_ref());
            let reader = reader.map_err(|error| Failure::of_file(&error))?;
            Ok(out.set(Box::leak(Box::new(Handle::new(tickgate_reader { reader }))).opaque()))
        })
    }
}

/// Unmaps the file and frees `reader`, which may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_reader_close(
    reader: *mut tickgate_reader,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers. An idle reader is a box that nothing is using.
    unsafe {
        call(error, || {
            if !reader.is_null() {
                Handle::idle(reader)?;
                drop(Box::from_raw(reader.cast::<Handle<tickgate_reader>>()));
            }
            Ok(TICKGATE_OK)
        })
    }
}

/// Fills `result` with the next in the order of `seq`, or gives TICKGATE_PENDING, TICKGATE_OVERRUN,
/// TICKGATE_ENDED or TICKGATE_KILLED. The last two come after every result.
///
/// `lost` may be null. An overrun sets it to how many results the reader will never get.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_reader_poll(
    reader: *mut tickgate_reader,
    result: *mut tickgate_result,
    lost: *mut u64,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            enter(reader, |it| {
                let (out, losses) =
                    (Structs::new(result, 1, "result")?, Out::optional(lost, "lost")?);
                Ok(match it.reader.poll() {
                    Next::Result(result, symbol) => {
                        out.set(0, &tickgate_result::of(&result, &symbol))
                    }
                    Next::Pending => TICKGATE_PENDING,
                    Next::Overrun { lost } => {
                        losses.set(lost);
                        TICKGATE_OVERRUN
                    }
                    Next::Ended => TICKGATE_ENDED,
                    Next::Killed => TICKGATE_KILLED,
                })
            })
        })
    }
}

/// Fills `result` with the latest value of the book's contract `id`, or gives TICKGATE_NOT_FOUND.
/// `symbol` may be null: only a contract on "*" has a value for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_reader_latest(
    reader: *mut tickgate_reader,
    symbol: *const c_char,
    id: *const c_char,
    result: *mut tickgate_result,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            enter(reader, |it| {
                let id = Name::new(pointer::text(id, "id")?).map_err(Error::Id)?;
                let symbol = pointer::optional_text(symbol, "symbol")?;
                let symbol = Some(Name::new(symbol).map_err(Error::Symbol)?);
                let out = Structs::new(result, 1, "result")?;
                Ok(match it.reader.latest(&id, symbol.filter(|it| *it != Name::EMPTY).as_ref()) {
                    Some((result, symbol)) => out.set(0, &tickgate_result::of(&result, &symbol)),
                    None => TICKGATE_NOT_FOUND,
                })
            })
        })
    }
}

/// Gives `on_result` every contract's latest value, in no order. To mirror the book, call it after
/// opening and after each overrun, and keep whichever value of a contract has the higher `seq`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_reader_all_latest(
    reader: *mut tickgate_reader,
    on_result: tickgate_on_result,
    context: *mut c_void,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            enter(reader, |it| {
                on_result.ok_or(Failure::of(TICKGATE_ERROR_POINTER, "on_result", "is null"))?;
                let listener = Listener::new(on_result, context);
                it.reader.all_latest().for_each(|(result, symbol)| listener.tell(&result, &symbol));
                Ok(TICKGATE_OK)
            })
        })
    }
}

/// Sets `heartbeat_ns` to when the service last ran, about every 10 ms: only this shows a paused one.
/// Sets `unlisted` to how many results found no room among the latest values. Either may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_reader_health(
    reader: *mut tickgate_reader,
    heartbeat_ns: *mut i64,
    unlisted: *mut u64,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            enter(reader, |it| {
                Out::optional(heartbeat_ns, "heartbeat_ns")?.set(it.reader.heartbeat_ns());
                Ok(Out::optional(unlisted, "unlisted")?.set(it.reader.unlisted()))
            })
        })
    }
}
