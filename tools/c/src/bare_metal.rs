//! Where a panic goes when nothing can unwind.

#![allow(unsafe_code)]

use crate::call::c_text;
use core::ffi::c_char;
use core::panic::PanicInfo;

// SAFETY: the header asks the firmware for this function.
unsafe extern "C" {
    /// On bare metal alone, the firmware defines this. The library calls it in place of giving
    /// TICKGATE_ERROR_INTERNAL, and spins if it returns.
    fn tickgate_on_panic(message: *const c_char);
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    // SAFETY: the text ends with a zero byte, and outlasts the call.
    unsafe { tickgate_on_panic(c_text::<256>(info).as_ptr()) };
    loop {
        core::hint::spin_loop();
    }
}
