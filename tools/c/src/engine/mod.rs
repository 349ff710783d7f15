//! The inline engine: making one, saving it, and passing its results on.

#![allow(unsafe_code)]

pub mod events;

pub mod changes;

use crate::call::tickgate_code::*;
use crate::call::{c_text, call, tickgate_code, tickgate_error};
use crate::failure::{Failure, Outcome};
use crate::growing;
use crate::handle::{Handle, Held, enter};
use crate::pointer::{self, Out};
use crate::result::Listener;
use crate::settings::tickgate_settings;
use core::ffi::{c_char, c_void};
use tickgate_core::Arena;
use tickgate_core::inline::{self, InlineEngine, Settings};
use tickgate_core::record::Priced;
use tickgate_core::symbol::Name;
use tickgate_core::tg::Digest;

/// The engine of `tickgate run`, on the calling thread and in memory that the caller lends.
///
/// Events count in the order of their calls, and their times must not fall. At equal times a run
/// takes the market before the requests: do so too, to get its results. The engine goes on after
/// any error but TICKGATE_ERROR_STOPPED and TICKGATE_ERROR_INTERNAL. A refused event changes no
/// price, though its time and its symbol may count as seen.
pub struct tickgate_engine {
    engine: &'static mut InlineEngine<'static>,
    outlet: Outlet,
    /// Room for a copy of the symbols, which the engine cannot show while it hands out results.
    names: &'static mut [Name],
}

impl Held for tickgate_engine {
    const NAME: &str = "engine";
    const TAG: [u8; 8] = *b"TKGENGIN";
}

/// Where results go.
struct Outlet {
    listener: Listener,
    digest: Option<Digest>,
}

impl Outlet {
    #[inline(always)]
    fn hash(&mut self, result: &Priced, symbol: &Name) {
        self.digest.iter_mut().for_each(|digest| digest.add(result, symbol));
    }

    fn deliver(&mut self, results: &[Priced], symbol: &Name) {
        for result in results {
            self.hash(result, symbol);
            self.listener.tell(result, symbol);
        }
    }
}

/// A fingerprint of results.
#[repr(C)]
pub struct tickgate_digest {
    /// 32 hexadecimal digits, and a zero byte.
    pub text: [c_char; 33],
}

/// Sets `bytes` to the memory that an engine with `settings` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_bytes(
    settings: *const tickgate_settings,
    bytes: *mut usize,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            let settings = growing::read(settings, "settings")?.for_core()?;
            Ok(Out::new(bytes, "bytes")?.set(bytes_needed(&settings)?))
        })
    }
}

/// Makes an engine in the `bytes` at `memory`, and sets `engine` to it, or on an error to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_init(
    settings: *const tickgate_settings,
    memory: *mut c_void,
    bytes: usize,
    engine: *mut *mut tickgate_engine,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers and for lent memory.
    unsafe {
        call(error, || {
            build(settings, (memory, bytes), engine, |it, arena| Ok(InlineEngine::new(it, arena)?))
        })
    }
}

/// As tickgate_engine_init(), for an engine that goes on from a saved `state`, to the bit.
///
/// The method, `max_age_ns`, `panes`, `max_contracts`, the callback and `digest` may differ from the
/// saved engine's settings. `state` lies outside `memory`. Another release may refuse it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_restore(
    settings: *const tickgate_settings,
    memory: *mut c_void,
    bytes: usize,
    state: *const c_void,
    state_bytes: usize,
    engine: *mut *mut tickgate_engine,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers and for lent memory.
    unsafe {
        call(error, || {
            build(settings, (memory, bytes), engine, |settings, arena| {
                let state = pointer::array(state.cast(), state_bytes, "state")?;
                Ok(InlineEngine::restore(settings, arena, state)?)
            })
        })
    }
}

/// Writes the symbols, windows, surfaces, book, changes, time and `seq` to the `capacity` bytes at
/// `state`, and sets `state_bytes` to their length.
///
/// TICKGATE_ERROR_MEMORY sets the length too, so a null `state` with no capacity asks for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_save(
    engine: *mut tickgate_engine,
    state: *mut c_void,
    capacity: usize,
    state_bytes: *mut usize,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers. A piece is copied only if it ends within `capacity`.
    unsafe {
        call(error, || {
            enter(engine, |it| {
                let (state_bytes, mut len) = (Out::new(state_bytes, "state_bytes")?, 0);
                let state = (capacity > 0).then(|| pointer::checked(state, "state")).transpose()?;
                it.engine.save(|piece| {
                    if let Some(state) = state.filter(|_| len + piece.len() <= capacity) {
                        state.cast::<u8>().add(len).as_ptr().copy_from(piece.as_ptr(), piece.len());
                    }
                    len += piece.len();
                })?;
                state_bytes.set(len);
                if len > capacity {
                    Err(Failure::short("state", capacity, len))
                } else {
                    Ok(TICKGATE_OK)
                }
            })
        })
    }
}

/// Sets `digest` to that of all results since the engine was made or restored. `tickgate analyze`
/// prints the same for a run with the same results. It needs `digest` in the settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickgate_engine_digest(
    engine: *mut tickgate_engine,
    digest: *mut tickgate_digest,
    error: *mut tickgate_error,
) -> tickgate_code {
    // SAFETY: the header's rules for pointers.
    unsafe {
        call(error, || {
            enter(engine, |it| {
                let value = it.outlet.digest.as_ref().map(Digest::value);
                let value = value.ok_or(Failure::value("digest", "was not set in the settings"))?;
                let text = c_text(&format_args!("{value:032x}"));
                Ok(Out::new(digest, "digest")?.set(tickgate_digest { text }))
            })
        })
    }
}

fn bytes_needed(settings: &Settings) -> Outcome<usize> {
    Ok(InlineEngine::bytes_needed(settings)?
        + Arena::bytes_for::<InlineEngine>(1)
        + Arena::bytes_for::<Name>(settings.max_symbols)
        + Arena::bytes_for::<Handle<tickgate_engine>>(1))
}

/// The pointers keep the header's rules.
unsafe fn build(
    given: *const tickgate_settings,
    (memory, bytes): (*mut c_void, usize),
    engine: *mut *mut tickgate_engine,
    make: impl FnOnce(&Settings, &mut Arena<'static>) -> Outcome<InlineEngine<'static>>,
) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        let out = Out::new(engine, "engine")?;
        out.set(core::ptr::null_mut());
        let given = growing::read(given, "settings")?;
        let settings = given.for_core()?;
        let mut arena = pointer::arena(memory, bytes, bytes_needed(&settings)?)?;
        let engine = make(&settings, &mut arena)?;
        let handle = Handle::new(tickgate_engine {
            engine: arena.place(engine)?,
            outlet: Outlet {
                listener: Listener::new(given.on_result, given.context),
                digest: (given.digest != 0).then(Digest::default),
            },
            names: arena.filled(settings.max_symbols, Name::EMPTY)?,
        });
        Ok(out.set(arena.place(handle)?.opaque()))
    }
}

/// An entry point for an event on `symbol` that may reprice its contracts. The pointers keep the
/// header's rules.
#[inline(always)]
unsafe fn push(
    engine: *mut tickgate_engine,
    symbol: *const c_char,
    error: *mut tickgate_error,
    event: impl for<'e> FnOnce(&'e mut InlineEngine<'static>, &str) -> Outcome<&'e [Priced]>,
) -> tickgate_code {
    // SAFETY: the caller's promise.
    unsafe {
        call(error, || {
            enter(engine, |it| {
                let symbol = pointer::text(symbol, "symbol")?;
                let results = event(it.engine, symbol)?;
                if !results.is_empty() {
                    // A copy, since the callback may write to the caller's text.
                    it.outlet.deliver(results, &name(symbol)?);
                }
                Ok(TICKGATE_OK)
            })
        })
    }
}

fn name(symbol: &str) -> Outcome<Name> {
    Ok(Name::new(symbol).map_err(inline::Error::Symbol)?)
}
