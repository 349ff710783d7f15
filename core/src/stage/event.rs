//! The tuple of the first gate.

use crate::gate::Keyed;
use crate::record::{Head, Line, Request, Tick};
use crate::symbol::Name;
use bytemuck::{Pod, Zeroable};

/// Any input record, with its clock stamp in bytes that a [`Request`] leaves free.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Event {
    first_line: Line,
    id: Name,
    pub start_ns: i64,
    unused: [u64; 3],
}

static_assertions::assert_eq_size!(Event, Request);
static_assertions::const_assert_eq!(
    core::mem::offset_of!(Event, id),
    core::mem::offset_of!(Request, id)
);

impl Event {
    #[inline]
    pub fn head(&self) -> &Head {
        self.first_line.head()
    }

    #[inline]
    pub fn tick(&self) -> &Tick {
        bytemuck::cast_ref(&self.first_line)
    }

    #[inline]
    pub fn request(&self) -> &Request {
        bytemuck::cast_ref(self)
    }

    #[inline]
    pub fn lines_mut(&mut self) -> &mut [Line; 2] {
        bytemuck::cast_mut(self)
    }
}

impl Keyed for Event {
    #[inline]
    fn key(&self) -> i64 {
        self.head().time_ns
    }
}
