//! Safe forms of the system calls that `rustix` lacks.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_ulong, c_void};
use std::{io, mem, ptr};

/// Below the kernel's interrupt threads, which have 50.
pub(crate) const FIFO_PRIORITY: u8 = 10;

fn checked(status: impl Into<i64>) -> io::Result<()> {
    if status.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Puts the calling thread under `SCHED_FIFO`.
pub(crate) fn schedule_fifo() -> io::Result<()> {
    // SAFETY: the parameters are integers, for which zero is valid, and they outlive the call.
    let status = unsafe {
        let mut parameters: libc::sched_param = mem::zeroed();
        parameters.sched_priority = FIFO_PRIORITY.into();
        libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_FIFO, &parameters)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(status)) }
}

/// Leaves to other threads every signal that the calling one does not cause itself.
pub(crate) fn block_signals() {
    use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    // SAFETY: a set of zeros is valid, and it outlives the calls, which touch nothing else.
    unsafe {
        let mut blocked = mem::zeroed();
        libc::sigfillset(&mut blocked);
        for own in [SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP] {
            libc::sigdelset(&mut blocked, own);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, ptr::null_mut());
    }
}

/// What the calling thread has used so far.
pub(crate) fn thread_usage() -> libc::rusage {
    // SAFETY: the structure is all integers, and it outlives the call that fills it.
    unsafe {
        let mut usage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage
    }
}

/// Sets a policy such as `MPOL_BIND` for where the untouched `pages` will be placed.
pub(crate) fn place_on_node(pages: &[u8], policy: c_int, node: usize) -> io::Result<()> {
    const WORD_BITS: usize = c_ulong::BITS as usize;
    let mut nodes: Vec<c_ulong> = vec![0; node / WORD_BITS + 1];
    nodes[node / WORD_BITS] = 1 << (node % WORD_BITS);
    // The kernel reads one bit fewer than it is told.
    let (start, bits) = (pages.as_ptr(), nodes.len() * WORD_BITS + 1);
    // SAFETY: the call reads only `nodes`, and changes no contents.
    checked(unsafe {
        libc::syscall(libc::SYS_mbind, start, pages.len(), policy, nodes.as_ptr(), bits, 0usize)
    })
}

/// Maps every page of the program and its libraries: code, constants and statics.
///
/// Before Linux 5.14 this does nothing, and only locking brings them in.
pub(crate) fn populate_program() {
    unsafe extern "C" fn each(object: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader lends a valid description, with that many headers.
        let (base, segments) = unsafe {
            let object = &*object;
            (
                object.dlpi_addr,
                std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()),
            )
        };
        let page_bytes = rustix::param::page_size();
        for segment in segments.iter().filter(|segment| segment.p_type == libc::PT_LOAD) {
            let start = base.wrapping_add(segment.p_vaddr) as usize;
            let pages = start - start % page_bytes..start + segment.p_memsz as usize;
            // SAFETY: this advice changes no contents, and fails where access is not allowed.
            let advise = |start: usize, bytes, advice| unsafe {
                libc::madvise(start as *mut c_void, bytes, advice)
            };
            advise(pages.start, pages.len(), libc::MADV_POPULATE_READ);
            if segment.p_flags & libc::PF_W != 0 {
                // From the end, since the loader has made the start read-only.
                for page in pages.step_by(page_bytes).rev() {
                    if advise(page, page_bytes, libc::MADV_POPULATE_WRITE) != 0 {
                        break;
                    }
                }
            }
        }
        0
    }
    // SAFETY: `each` keeps nothing that it is lent.
    unsafe { libc::dl_iterate_phdr(Some(each), ptr::null_mut()) };
}
