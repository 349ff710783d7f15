//! Hot threads keep out of the kernel. Each test plants one offence, to show that it would be seen.

use super::{REQUESTS, run_with};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
use tickgate_linux::{Cores, Idle, Outcome};

/// Runs every stage on one hot thread, with the files on another.
fn run_hot(hook: fn(u64)) -> Outcome {
    let allowed = Cores::allowed();
    let [hot, chores, ..] = *allowed.numbers() else { panic!("this test needs two cores") };
    let cores = hot.to_string().parse::<Cores>().unwrap().with_housekeeping(Some(chores));
    let outcome = run_with(cores.unwrap(), Idle::Spin, hook).unwrap();
    assert_eq!(outcome.tally.results(), REQUESTS);
    outcome
}

/// Has the kernel hold each of this thread's system calls until a listener lets it through.
fn hold_system_calls() -> i32 {
    let code = (libc::BPF_RET | libc::BPF_K) as u16;
    let mut filter = libc::sock_filter { code, jt: 0, jf: 0, k: libc::SECCOMP_RET_USER_NOTIF };
    let program = libc::sock_fprog { len: 1, filter: &mut filter };
    rustix::thread::set_no_new_privs(true).unwrap();
    let (mode, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
    // SAFETY: the program outlives the call, which copies it.
    unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) as i32 }
}

/// Shows each held call to `note` and lets it through.
fn listen(listener: i32, note: impl Fn(i64)) {
    // SAFETY: both structures are all integers, and are those that the two requests take.
    unsafe {
        loop {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            if libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) != 0 {
                return;
            }
            note(call.data.nr.into());
            let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
            let mut reply = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags };
            libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut reply);
        }
    }
}

#[test]
fn a_hot_thread_makes_no_system_call() {
    static LISTENER: OnceLock<i32> = OnceLock::new();
    static ENDED: AtomicBool = AtomicBool::new(false);
    static CALLS: Mutex<Vec<i64>> = Mutex::new(Vec::new());
    std::thread::spawn(|| {
        // It polls, since waking it would take a system call.
        while LISTENER.get().is_none() {
            std::thread::yield_now();
        }
        listen(*LISTENER.wait(), |call| {
            CALLS.lock().unwrap().extend((!ENDED.load(SeqCst)).then_some(call));
        });
    });
    run_hot(|seq| {
        assert!(*LISTENER.get_or_init(hold_system_calls) >= 0, "seccomp was refused");
        if seq == 1000 {
            _ = rustix::process::getppid();
        }
        ENDED.fetch_or(seq == REQUESTS - 1, SeqCst);
    });
    assert_eq!(*CALLS.lock().unwrap(), [libc::SYS_getppid], "only the planted call is made");
}

#[test]
fn a_hot_thread_takes_no_page_fault() {
    static UNTOUCHED: Mutex<Option<memmap2::MmapMut>> = Mutex::new(None);
    *UNTOUCHED.lock().unwrap() = Some(memmap2::MmapMut::map_anon(1).unwrap());
    let outcome = run_hot(|seq| {
        if seq == 1000 {
            UNTOUCHED.lock().unwrap().as_mut().unwrap()[0] = 1;
        }
    });
    assert_eq!(outcome.disturbances.unwrap().page_faults, 1, "only the planted fault is taken");
}
