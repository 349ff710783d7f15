//! Checks what can be checked of a caller's pointers.
//!
//! Each unsafe function here asks the same: a pointer that is neither null nor misaligned leads to
//! as much as it is said to, for as long as the result is used.

#![allow(unsafe_code)]

use crate::call::tickgate_code::{self, *};
use crate::failure::{Failure, Outcome, require};
use core::ffi::{c_char, c_void};
use core::ptr::NonNull;
use core::slice;
use tickgate_core::Arena;
use tickgate_core::symbol::Name;

#[inline(always)]
pub fn checked<T>(pointer: *const T, name: &'static str) -> Outcome<NonNull<T>> {
    match NonNull::new(pointer.cast_mut()) {
        Some(pointer) if pointer.is_aligned() => Ok(pointer),
        Some(_) => Err(Failure::of(TICKGATE_ERROR_POINTER, name, "is misaligned")),
        None => Err(Failure::of(TICKGATE_ERROR_POINTER, name, "is null")),
    }
}

/// Where an answer goes. It is checked before the work, so that a refusal changes nothing.
pub struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    pub unsafe fn new(pointer: *mut T, name: &'static str) -> Outcome<Self> {
        checked(pointer, name).map(Some).map(Self)
    }

    /// Null is for a caller that does not want the answer.
    #[inline(always)]
    pub unsafe fn optional(pointer: *mut T, name: &'static str) -> Outcome<Self> {
        (!pointer.is_null()).then(|| checked(pointer, name)).transpose().map(Self)
    }

    #[inline(always)]
    pub fn set(&self, value: T) -> tickgate_code {
        if let Some(pointer) = self.0 {
            // SAFETY: whoever made `self` promised that it may be written.
            unsafe { pointer.write(value) };
        }
        TICKGATE_OK
    }
}

/// An empty array may be null.
#[inline(always)]
pub unsafe fn array<'a, T>(first: *const T, count: usize, name: &'static str) -> Outcome<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    let first = checked(first, name)?;
    require_room(count, size_of::<T>(), name)?;
    // SAFETY: it is aligned, its size is possible, and the caller promises the rest.
    Ok(unsafe { slice::from_raw_parts(first.as_ptr(), count) })
}

/// Catches a count that was negative before it became a `size_t`.
#[inline(always)]
pub fn require_room(count: usize, bytes_each: usize, name: &'static str) -> Outcome<()> {
    let fits = count.saturating_mul(bytes_each) <= isize::MAX as usize;
    require(fits, name, "has a count that no memory holds")
}

/// A symbol or an id. It reads no further than a name can reach.
#[inline(always)]
pub unsafe fn text<'a>(start: *const c_char, name: &'static str) -> Outcome<&'a str> {
    let start = checked(start, name)?.cast::<u8>();
    // SAFETY: no earlier byte was zero, so the string goes on to this one.
    let len = (0..=Name::MAX_BYTES).find(|&at| unsafe { start.add(at).read() } == 0);
    let len = len.ok_or_else(|| Failure::value(name, "is longer than 32 bytes"))?;
    // SAFETY: those bytes have just been read.
    let bytes = unsafe { slice::from_raw_parts(start.as_ptr(), len) };
    if bytes.is_ascii() {
        // SAFETY: ASCII is UTF-8. This spares a tick the call that checks any text.
        return Ok(unsafe { str::from_utf8_unchecked(bytes) });
    }
    str::from_utf8(bytes).map_err(|_| Failure::value(name, "is not UTF-8"))
}

/// As [`text`], but null is the empty one.
#[inline(always)]
pub unsafe fn optional_text<'a>(start: *const c_char, name: &'static str) -> Outcome<&'a str> {
    // SAFETY: the caller's promise is the same.
    if start.is_null() { Ok("") } else { unsafe { text(start, name) } }
}

/// The first `needed_bytes` of `memory`, which nothing else uses for as long as they are.
pub unsafe fn arena(
    memory: *mut c_void,
    bytes: usize,
    needed_bytes: usize,
) -> Outcome<Arena<'static>> {
    let start = checked(memory, "memory")?;
    if bytes < needed_bytes {
        return Err(Failure::short("memory", bytes, needed_bytes));
    }
    // SAFETY: the caller lends at least so many, and `MaybeUninit` admits any bytes.
    Ok(Arena::new(unsafe { slice::from_raw_parts_mut(start.as_ptr().cast(), needed_bytes) }))
}
