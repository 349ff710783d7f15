//! Shares blocks of work among threads, which start only if the work is long or proves so.

use anyhow::Result;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread::{self, Builder};
use std::time::{Duration, Instant};
use tickgate_linux::{Cores, Visit};

/// About what it costs to start a thread and give it memory.
pub const PATIENCE: Duration = Duration::from_micros(100);
/// As much as a main thread has.
pub const STACK_BYTES: usize = 8 << 20;

/// Small enough that the threads end together, and large enough that they seldom meet.
pub fn block_rows(rows: usize, threads: NonZeroUsize) -> usize {
    (rows / threads.get().saturating_mul(32)).clamp(8, 1 << 16)
}

/// Has up to `threads` run `work`, this one among them. Each takes `blocks` until none is left.
pub fn spread<B>(
    blocks: impl Iterator<Item = B> + Send,
    threads: NonZeroUsize,
    is_long: bool,
    work: impl Fn(&mut dyn Iterator<Item = B>) -> Result<()> + Sync,
) -> Result<()> {
    let helpers_most = threads.get().min(blocks.size_hint().0).saturating_sub(1);
    let (blocks, started) = (Mutex::new(blocks), Instant::now());
    let next = || blocks.lock().expect("nothing panics under this lock").next();
    let help = || work(&mut std::iter::from_fn(next));
    thread::scope(|scope| {
        let mut helpers = None;
        let own = work(&mut std::iter::from_fn(next).inspect(|_| {
            if helpers.is_none() && (is_long || started.elapsed() > PATIENCE) {
                let home = Cores::allowed().numbers()[0];
                let start = |nth| {
                    let help = move || {
                        step_aside(home, nth);
                        help()
                    };
                    // The work gets done without a thread that cannot start.
                    Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, help).ok()
                };
                helpers = Some(Vec::from_iter((0..helpers_most).map_while(start)));
                thread::yield_now();
            }
        }));
        let joined = helpers.into_iter().flatten().map(|helper| helper.join());
        joined.fold(own, |all, it| all.and(it.unwrap_or_else(|it| std::panic::resume_unwind(it))))
    })
}

/// Linux may start a thread on its parent's core, and leave both there for 10 ms beside an idle one.
fn step_aside(parents_core: usize, nth: usize) {
    if let [own, others @ ..] = Cores::allowed().numbers()
        && *own == parents_core
        && let Some(other) = others.get(nth)
    {
        drop(Visit::to(*other));
    }
}
