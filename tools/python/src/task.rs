//! Work on a thread of its own, so that the caller's can look out for Ctrl-C, and keeps its cores.

use crate::frame::Frame;
use crate::messages::{pass_on, raised};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::sync::{Arc, atomic::AtomicU64, atomic::Ordering::Relaxed};
use std::time::Duration;
use tickgate_config::notice::{self, Listener, Notice};
use tickgate_config::progress::Gauge;
use tickgate_data::loan::{Lent, Loan, Recall};

const SIGNALS_EVERY: Duration = Duration::from_millis(20);
/// How long Ctrl-C waits for the work to leave its files in order. It then ends unwatched.
const GRACE: Duration = Duration::from_secs(1);
/// As much as the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// A loan of `tables` under their names.
pub fn lend(tables: HashMap<PathBuf, Frame>) -> Loan {
    let inputs = tables.into_iter().map(|(name, table)| (name, Arc::new(table) as Arc<dyn Lent>));
    Loan { inputs: inputs.collect(), ..Loan::default() }
}

/// It is recalled when dropped.
pub struct Task<M> {
    messages: Receiver<anyhow::Result<M>>,
    notices: Receiver<Notice>,
    recall: Recall,
    pub notes: Vec<String>,
}

/// For a task's messages before its last. Each waits for the one before it to be taken.
pub type Outbox<M> = SyncSender<anyhow::Result<M>>;

impl<M: Send + 'static> Task<M> {
    /// `lend` makes the loan, and what `work` gives is the last message.
    pub fn start(
        lend: impl FnOnce(&Outbox<M>) -> Loan,
        work: impl FnOnce() -> anyhow::Result<M> + Send + 'static,
    ) -> PyResult<Self> {
        let ((outbox, messages), (hearer, notices)) = (sync_channel(0), channel());
        let loan = lend(&outbox);
        let recall = loan.recall.clone();
        notice::listen(&Router);
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            HEARER.with(|it| _ = it.set(hearer));
            _ = outbox.send(loan.during(work));
        })?;
        Ok(Self { messages, notices, recall, notes: Vec::new() })
    }

    /// The next message, after the warnings that came before it.
    pub fn next(&mut self, py: Python) -> PyResult<M> {
        loop {
            let messages = &mut self.messages;
            let message = py.detach(move || messages.recv_timeout(SIGNALS_EVERY));
            let notices = self.notices.try_iter().collect();
            if let Err(stop) =
                py.check_signals().and_then(|()| pass_on(py, notices, &mut self.notes))
            {
                self.recall.set();
                let messages = &mut self.messages;
                py.detach(move || while messages.recv_timeout(GRACE).is_ok() {});
                return Err(stop);
            }
            match message {
                Ok(message) => return message.map_err(raised),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("the call has ended without an answer"));
                }
            }
        }
    }
}

impl<M> Drop for Task<M> {
    fn drop(&mut self) {
        self.recall.set();
    }
}

/// What `work` gives, and its notes.
pub fn perform<T: Send + 'static>(
    py: Python,
    loan: Loan,
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> PyResult<(T, Vec<String>)> {
    let mut task = Task::start(|_| loan, work)?;
    Ok((task.next(py)?, std::mem::take(&mut task.notes)))
}

/// As [`perform`], but on this thread, for work that takes less than starting another.
pub fn perform_here<T: Send>(
    py: Python,
    loan: Loan,
    work: impl FnOnce() -> anyhow::Result<T> + Send,
) -> PyResult<(T, Vec<String>)> {
    let ((outcome, notices), mut notes) =
        (py.detach(|| notice::collect(|| loan.during(work))), vec![]);
    pass_on(py, notices, &mut notes)?;
    Ok((outcome.map_err(raised)?, notes))
}

thread_local! {
    static HEARER: OnceCell<Sender<Notice>> = const { OnceCell::new() };
}

/// Takes each notice to the task of its thread, and shows no progress.
struct Router;

impl Listener for Router {
    fn hear(&self, notice: &Notice) {
        HEARER.with(|hearer| _ = hearer.get().map(|it| it.send(notice.clone())));
    }

    fn watch(&self, _: &str, _: Option<u64>) -> Arc<dyn Gauge> {
        Arc::new(Unseen(AtomicU64::new(0)))
    }
}

struct Unseen(AtomicU64);

impl Gauge for Unseen {
    fn done(&self) -> u64 {
        self.0.load(Relaxed)
    }

    fn set(&self, done: u64) {
        self.0.store(done, Relaxed);
    }
}
