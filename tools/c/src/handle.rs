//! What an opaque pointer leads to: a value that one call at a time may enter.

#![allow(unsafe_code)]

use crate::call::tickgate_code::*;
use crate::failure::{Failure, Outcome};
use crate::pointer::checked;
use core::cell::{Cell, UnsafeCell};

/// What C holds by an opaque pointer.
pub trait Held {
    /// The argument's, in the header.
    const NAME: &str;
    /// Tells it from the other kinds.
    const TAG: [u8; 8];
}

#[derive(Clone, Copy)]
enum State {
    Ready,
    Busy,
    Broken,
}

#[repr(C)]
pub struct Handle<T> {
    tag: [u8; 8],
    state: Cell<State>,
    value: UnsafeCell<T>,
}

impl<T: Held> Handle<T> {
    pub fn new(value: T) -> Self {
        Self { tag: T::TAG, state: Cell::new(State::Ready), value: UnsafeCell::new(value) }
    }

    /// What C calls a pointer to `T`.
    pub fn opaque(&mut self) -> *mut T {
        core::ptr::from_mut(self).cast()
    }

    /// Refuses a handle that a call is within. If `opaque` is neither null nor misaligned, it is a
    /// live handle of any kind, which no other thread is using.
    #[inline(always)]
    pub unsafe fn idle<'a>(opaque: *mut T) -> Outcome<&'a Self> {
        let pointer = checked(opaque.cast::<Self>(), T::NAME)?;
        // SAFETY: every handle starts with its tag.
        if unsafe { pointer.cast::<[u8; 8]>().read() } != T::TAG {
            return Err(Failure::of(TICKGATE_ERROR_POINTER, T::NAME, "is not that kind of handle"));
        }
        // SAFETY: the tag shows its type. All that a call changes is in cells.
        let handle = unsafe { pointer.as_ref() };
        if let State::Busy = handle.state.get() {
            let flaw = "cannot be called from within its own callback";
            return Err(Failure::of(TICKGATE_ERROR_BUSY, T::NAME, flaw));
        }
        Ok(handle)
    }
}

/// Lets `work` alone use the value. A panic may leave that half changed, and so closes it for good.
/// `opaque` is as for [`Handle::idle`].
#[inline(always)]
pub unsafe fn enter<T: Held>(opaque: *mut T, work: impl FnOnce(&mut T) -> Outcome) -> Outcome {
    struct Leaving<'a>(&'a Cell<State>, State);
    impl Drop for Leaving<'_> {
        #[inline(always)]
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    // SAFETY: the caller's promise is the same.
    let handle = unsafe { Handle::idle(opaque) }?;
    if let State::Broken = handle.state.get() {
        let flaw = "has panicked, and takes no more calls";
        return Err(Failure::of(TICKGATE_ERROR_INTERNAL, T::NAME, flaw));
    }
    handle.state.set(State::Busy);
    let mut leaving = Leaving(&handle.state, State::Broken);
    // SAFETY: no other call is within it, and none gets in while it is busy.
    let outcome = work(unsafe { &mut *handle.value.get() });
    leaving.1 = State::Ready;
    drop(leaving);
    outcome
}
