//! Hints that start a cache line on its way. They change the speed and nothing else.

#![allow(unsafe_code)]

macro_rules! hint {
    ($x86_64:literal, $aarch64:literal, $address:expr) => {
        // SAFETY: a prefetch cannot fault, whatever the address, and changes no memory or flag.
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        unsafe {
            #[cfg(target_arch = "x86_64")]
            core::arch::asm!($x86_64, in(reg) $address.addr(), options(nomem, nostack, preserves_flags));
            #[cfg(target_arch = "aarch64")]
            core::arch::asm!($aarch64, in(reg) $address.addr(), options(nomem, nostack, preserves_flags));
        }
        let _ = $address;
    };
}

/// Asks for the line at `address`, which need not be valid, to read it.
#[inline(always)]
pub(crate) fn to_read<T>(address: *const T) {
    hint!("prefetcht0 [{}]", "prfm pldl1keep, [{}]", address);
}

/// Asks for the line at `address` to write it, which takes it from other cores.
#[inline(always)]
pub(crate) fn to_write<T>(address: *const T) {
    hint!("prefetchw [{}]", "prfm pstl1keep, [{}]", address);
}

/// Asks for the lines of `value`, or of its first kilobyte, to read them.
#[inline(always)]
pub(crate) fn all_of<T: ?Sized>(value: &T) {
    let (start, bytes) = (core::ptr::from_ref(value).cast::<u8>(), size_of_val(value).min(1024));
    if bytes > 0 {
        (0..bytes).step_by(64).for_each(|offset| to_read(start.wrapping_add(offset)));
        to_read(start.wrapping_add(bytes - 1));
    }
}
