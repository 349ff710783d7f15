//! An AArch64 core at EL1: its start, page tables, stack, exceptions and clock.

#![allow(unsafe_code)]

use crate::config::CORES;
use crate::{board, failure};
use core::arch::{asm, global_asm};
use tickgate_core::pipeline::Clock;

const PAGE_BYTES: usize = 1 << 12;
const BLOCK_BYTES: usize = 1 << 21;
const GIBIBYTE: usize = 1 << 30;

/// Exceptions have a stack of their own, so that they can report an overflow of the other.
const EXCEPTION_STACK_BYTES: usize = 2 * PAGE_BYTES;
/// With the unmapped page below the stack. The compiler touches every page of a large frame.
const STACK_OVERHEAD_BYTES: usize = PAGE_BYTES + EXCEPTION_STACK_BYTES;
/// Fills a stack at the start, so that what is left shows how deep it went.
const PAINT: u64 = 0x5a5a_c3c3_5a5a_c3c3;

/// Attribute 0 is device memory, and 1 is write-back cached.
const MAIR: u64 = 0xff << 8;
/// One table for 4 GiB in pages of 4 KiB, walked through the shared caches.
const TCR: u64 = 32 | 1 << 8 | 1 << 10 | 3 << 12 | 1 << 23;
/// The MMU, the data cache and the instruction cache.
const SCTLR_ON: u64 = 1 | 1 << 2 | 1 << 12;
const CPACR_FLOATING_POINT_ON: u64 = 3 << 20;
const PSCI_CPU_ON: u64 = 0xc400_0003;

// SAFETY: the assembly below and `sections.x` define them. Only their addresses are used.
unsafe extern "C" {
    fn _start() -> !;
    static __code_start: u8;
    static __code_end: u8;
    static __stacks_start: u8;
}

// Every core starts here with the MMU off, the first one alone. Atomics need the MMU on.
global_asm!(
    r#"
    .global __cores, __stack_overhead_bytes
    .set __cores, {cores}
    .set __stack_overhead_bytes, {overhead}

    .section .text.start, "ax"
    .global _start
_start:
    mov x0, {cpacr}
    msr cpacr_el1, x0
    msr fpcr, xzr           // Round to nearest and keep subnormals, as every host does.
    ldr x0, =.Lvectors
    msr vbar_el1, x0
    isb

    mrs x19, mpidr_el1
    and x19, x19, 0xff
    ldr x0, =__stacks_start + {page}
    ldr x1, =__stack_bytes
    add x2, x1, {overhead}
    madd x20, x19, x2, x0   // The bottom of this core's stack,
    add x21, x20, x1        // and its top.
    add sp, x21, {exception_stack}
    msr spsel, 0
    mov sp, x21

    cbnz x19, 2f
    ldr x0, =__bss_start
    ldr x1, =__bss_end
1:  stp xzr, xzr, [x0], 16
    cmp x0, x1
    b.lo 1b
    bl {fill_tables}

2:  ldr x0, ={mair}
    msr mair_el1, x0
    ldr x0, ={tcr}
    msr tcr_el1, x0
    ldr x0, ={tables}
    msr ttbr0_el1, x0
    tlbi vmalle1
    dsb sy
    isb
    mrs x0, sctlr_el1
    mov x1, {sctlr}
    orr x0, x0, x1
    msr sctlr_el1, x0
    isb

    ldr x0, ={paint}
3:  str x0, [x20], 8
    cmp x20, x21
    b.lo 3b
    b {main}

    .balign 2048
.Lvectors:
    .rept 16
    .balign 128
    mrs x0, esr_el1
    mrs x1, elr_el1
    mrs x2, far_el1
    b {exception}
    .endr
    "#,
    cores = const CORES,
    page = const PAGE_BYTES,
    overhead = const STACK_OVERHEAD_BYTES,
    exception_stack = const EXCEPTION_STACK_BYTES,
    paint = const PAINT,
    cpacr = const CPACR_FLOATING_POINT_ON,
    mair = const MAIR,
    tcr = const TCR,
    sctlr = const SCTLR_ON,
    tables = sym TABLES,
    fill_tables = sym fill_tables,
    exception = sym exception,
    main = sym crate::main,
);

/// Each address maps to itself: by gibibytes, RAM's by blocks, and the stacks' block by pages.
#[repr(C, align(4096))]
struct Tables([[usize; 512]; 3]);

static mut TABLES: Tables = Tables([[0; 512]; 3]);

/// # Safety
/// No MMU may be on, and no other core running.
unsafe extern "C" fn fill_tables() {
    const BLOCK: usize = 0b01;
    const TABLE_OR_PAGE: usize = 0b11;
    const ACCESSED: usize = 1 << 10;
    const CACHED_AND_SHARED: usize = 1 << 2 | 3 << 8 | ACCESSED;
    const READ_ONLY: usize = 1 << 7;
    const NO_EXECUTE: usize = 3 << 53;

    let tables = &raw mut TABLES;
    // SAFETY: nothing else reads the tables yet, as the caller vouches.
    let Tables([gibibytes, blocks, pages]) = unsafe { &mut *tables };
    let code = (&raw const __code_start).addr()..(&raw const __code_end).addr();
    let stacks = (&raw const __stacks_start).addr();
    gibibytes[board::DEVICES / GIBIBYTE] = board::DEVICES | ACCESSED | NO_EXECUTE | BLOCK;
    gibibytes[board::RAM / GIBIBYTE] = blocks.as_ptr().expose_provenance() | TABLE_OR_PAGE;
    for (entry, address) in blocks.iter_mut().zip((board::RAM..).step_by(BLOCK_BYTES)) {
        let access = if code.contains(&address) { READ_ONLY } else { NO_EXECUTE };
        *entry = address | CACHED_AND_SHARED | access | BLOCK;
    }
    blocks[(stacks - board::RAM) / BLOCK_BYTES] =
        pages.as_ptr().expose_provenance() | TABLE_OR_PAGE;
    for (entry, address) in pages.iter_mut().zip((stacks..).step_by(PAGE_BYTES)) {
        *entry = address | CACHED_AND_SHARED | NO_EXECUTE | TABLE_OR_PAGE;
    }
    for core in 0..CORES {
        pages[(stack(core).start - stacks) / PAGE_BYTES - 1] = 0;
    }
}

extern "C" fn exception(syndrome: u64, instruction: usize, address: usize) -> ! {
    let bottom = stack(number()).start;
    let cause = match syndrome >> 26 & 0x3f {
        0x25 if (bottom - PAGE_BYTES..bottom).contains(&address) => {
            "the stack overflowed: raise STACK_BYTES"
        }
        0x25 => "a load or store was refused",
        0x21 => "an instruction could not be fetched",
        0x00 => "an instruction is undefined",
        _ => "an exception was taken",
    };
    failure::stop(format_args!(
        "{cause} (ESR {syndrome:#x}, instruction {instruction:#x}, address {address:#x})"
    ))
}

/// This core's number, from zero.
pub fn number() -> usize {
    let affinity: usize;
    // SAFETY: it reads an identification register.
    unsafe { asm!("mrs {}, mpidr_el1", out(reg) affinity, options(nomem, nostack, pure)) };
    affinity & 0xff
}

/// Sends `core` to `main`, by PSCI.
pub fn start(core: usize) {
    assert!(core < CORES, "core {core} has no stack");
    let status: i64;
    // SAFETY: the core enters `_start`, which gives it a stack of its own. One that is already on
    // is left alone.
    unsafe {
        asm!(
            "dsb sy",
            "hvc 0",
            inout("x0") PSCI_CPU_ON => status,
            in("x1") core,
            in("x2") _start as *const (),
            clobber_abi("C"),
        );
    }
    assert!(status == 0, "core {core} did not start: PSCI says {status}");
}

pub fn halt() -> ! {
    loop {
        // SAFETY: it only waits.
        unsafe { asm!("wfi", options(nomem, nostack)) };
    }
}

/// The most of its stack that this core has used, and the stack's size.
pub fn stack_bytes() -> (usize, usize) {
    let stack = stack(number());
    let deepest = stack.clone().step_by(size_of::<u64>()).find(|&address| {
        let word: u64;
        // SAFETY: the address is in this core's own stack. It is assembly because Rust may not read
        // memory that belongs to no value.
        unsafe { asm!("ldr {}, [{}]", out(reg) word, in(reg) address, options(readonly, nostack)) };
        word != PAINT
    });
    (stack.end - deepest.unwrap_or(stack.end), stack.len())
}

fn stack(core: usize) -> core::ops::Range<usize> {
    let size: usize;
    // SAFETY: it loads a number that the linker fills in, which is no address of Rust's.
    unsafe { asm!("ldr {}, =__stack_bytes", out(reg) size, options(nomem, nostack, pure)) };
    let slot = (&raw const __stacks_start).addr() + core * (size + STACK_OVERHEAD_BYTES);
    slot + PAGE_BYTES..slot + PAGE_BYTES + size
}

/// The system counter, which all cores share.
pub struct Counter;

impl Clock for Counter {
    fn now_ns(&self) -> i64 {
        let (ticks, hertz): (u64, u64);
        // SAFETY: it reads two timer registers. The barrier keeps that from happening early.
        unsafe {
            asm!("isb", "mrs {}, cntvct_el0", "mrs {}, cntfrq_el0", out(reg) ticks, out(reg) hertz);
        }
        (ticks / hertz * 1_000_000_000 + ticks % hertz * 1_000_000_000 / hertz) as i64
    }
}
