//! Structs that start with their own size, so that a program and the library may be of different
//! releases. What one side lacks reads as zero.
//!
//! Pointers are promised as in [`crate::pointer`], and lead to as many bytes as their size says.

#![allow(unsafe_code)]

use crate::call::tickgate_code::{self, *};
use crate::failure::{Failure, Outcome};
use crate::pointer::{checked, require_room};
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::slice;

/// No release will have a struct this long, so such a size is a field that was never set.
const MOST_BYTES: usize = 4096;

/// # Safety
///
/// It is `repr(C)` without padding, starts with its size as a `u32`, and admits any bytes.
pub unsafe trait Growing: Copy {
    /// Its size in the first release that had it.
    const FIRST_BYTES: usize;

    /// Every field's default.
    // SAFETY: it admits any bytes.
    const ZERO: Self = unsafe { core::mem::zeroed() };
}

/// Says that a struct may grow, and names the last field that its first release had.
macro_rules! growing {
    ($name:ident, $last:ident: $type:ty) => {
        // SAFETY: its fields are numbers and nullable pointers, and `check` compiles the header with
        // -Wpadded. The assertion below finds its size.
        #[allow(unsafe_code)]
        unsafe impl $crate::growing::Growing for $name {
            const FIRST_BYTES: usize = core::mem::offset_of!($name, $last) + size_of::<$type>();
        }
        const _: () = assert!(core::mem::offset_of!($name, struct_size) == 0);
    };
}
pub(crate) use growing;

/// The caller's structs, one after the other. The first one's size is that of all.
pub struct Structs<T> {
    first: NonNull<T>,
    bytes_each: usize,
    count: usize,
    name: &'static str,
}

impl<T: Growing> Structs<T> {
    /// There is at least one. Only those that came as `*mut` may be [set](Self::set).
    #[inline(always)]
    pub unsafe fn new(first: *const T, count: usize, name: &'static str) -> Outcome<Self> {
        let first = checked(first, name)?;
        // SAFETY: every release's struct starts with its size.
        let bytes_each = unsafe { first.cast::<u32>().read() } as usize;
        if !(T::FIRST_BYTES..=MOST_BYTES).contains(&bytes_each)
            || !bytes_each.is_multiple_of(align_of::<T>())
        {
            let flaw = "needs its `struct_size` set to the `sizeof` of its struct";
            return Err(Failure::of(TICKGATE_ERROR_STRUCT_SIZE, name, flaw));
        }
        require_room(count, bytes_each, name)?;
        Ok(Self { first, bytes_each, count, name })
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Outcome<T> {
        let refuse = |flaw| Err(Failure::of(TICKGATE_ERROR_STRUCT_SIZE, self.name, flaw));
        let start = self.at(index);
        // SAFETY: the struct has `bytes_each` bytes, and is aligned as the first is. A copy of them
        // over zeros is a `T`, which admits any bytes.
        unsafe {
            if start.cast::<u32>().read() as usize != self.bytes_each {
                return refuse("needs the same `struct_size` in each of its structs");
            }
            if self.bytes_each == size_of::<T>() {
                return Ok(start.read());
            }
            let bytes = slice::from_raw_parts(start.cast::<u8>().as_ptr(), self.bytes_each);
            let (known, later) = bytes.split_at(self.bytes_each.min(size_of::<T>()));
            if later.iter().any(|byte| *byte != 0) {
                return refuse("sets a field that this release of the library does not have");
            }
            let mut value = MaybeUninit::<T>::zeroed();
            value.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(known.as_ptr(), known.len());
            Ok(value.assume_init())
        }
    }

    /// The struct gets the caller's size, so that it can be used again.
    #[inline(always)]
    pub fn set(&self, index: usize, value: &T) -> tickgate_code {
        let start = self.at(index);
        // SAFETY: the struct has `bytes_each` bytes that may be written, and no more are.
        unsafe {
            if self.bytes_each == size_of::<T>() {
                start.write(*value);
            } else {
                let (start, known) = (start.cast::<u8>(), self.bytes_each.min(size_of::<T>()));
                start.copy_from(NonNull::from(value).cast(), known);
                start.add(known).write_bytes(0, self.bytes_each - known);
            }
            start.cast::<u32>().write(self.bytes_each as u32);
        }
        TICKGATE_OK
    }

    #[inline(always)]
    fn at(&self, index: usize) -> NonNull<T> {
        assert!(index < self.count);
        // SAFETY: the caller's array reaches so far.
        unsafe { self.first.byte_add(index * self.bytes_each) }
    }
}

/// A copy of one struct.
#[inline(always)]
pub unsafe fn read<T: Growing>(pointer: *const T, name: &'static str) -> Outcome<T> {
    // SAFETY: the caller's promise is the same.
    unsafe { Structs::new(pointer, 1, name) }?.get(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A later release's struct, whose first release ended with `old`.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Grown {
        struct_size: u32,
        old: u32,
        new: u32,
    }
    growing!(Grown, old: u32);

    fn structs(words: &mut [u32], count: usize) -> Outcome<Structs<Grown>> {
        // SAFETY: each test's words hold `count` structs, and outlast the result.
        unsafe { Structs::new(words.as_mut_ptr().cast(), count, "grown") }
    }

    #[test]
    fn an_older_programs_array_has_its_own_stride_and_zero_for_what_it_lacks() {
        let mut words = [8, 1, 8, 2, 99];
        let older = structs(&mut words, 2).unwrap();
        assert_eq!(older.get(0).unwrap(), Grown { struct_size: 8, old: 1, new: 0 });
        assert_eq!(older.get(1).unwrap(), Grown { struct_size: 8, old: 2, new: 0 });
        older.set(1, &Grown { struct_size: 12, old: 3, new: 4 });
        assert_eq!(words, [8, 1, 8, 3, 99]);
    }

    #[test]
    fn a_newer_programs_fields_must_be_zero_and_are_cleared() {
        let mut words = [16, 1, 2, 0, 16, 3, 4, 5, 99];
        let newer = structs(&mut words, 2).unwrap();
        assert_eq!(newer.get(0).unwrap(), Grown { struct_size: 16, old: 1, new: 2 });
        assert_eq!(newer.get(1).unwrap_err().code, TICKGATE_ERROR_STRUCT_SIZE);
        newer.set(1, &Grown { struct_size: 12, old: 6, new: 7 });
        assert_eq!(words, [16, 1, 2, 0, 16, 6, 7, 0, 99]);
    }

    #[test]
    fn a_size_that_no_release_has_is_refused() {
        for size in [0, 4, 10, 4100, u32::MAX] {
            let refusal = structs(&mut [size], 1).err().map(|it| it.code);
            assert_eq!(refusal, Some(TICKGATE_ERROR_STRUCT_SIZE), "{size}");
        }
    }
}
