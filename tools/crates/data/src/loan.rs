//! Tables in a calling program's memory, which stand where a job takes a path.
//!
//! They are read and written by the code that reads and writes files, so a job cannot tell them
//! apart, and gives the same bits and messages for both.

pub use crate::input::table::Meaning;
use crate::output::{Column, Encoder};
use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// One cell of a [`Lent`] table.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Absent,
    Number(f64),
    /// A whole number, or a date, a time or a decimal that is stored as one.
    Integer(i128, Meaning),
    Flag(bool),
    Text(&'a str),
    /// Its items, with commas between them.
    List(&'a str),
    /// Of a type that no reader has a use for.
    Other,
}

/// A table to read.
pub trait Lent: Send + Sync {
    fn names(&self) -> &[String];

    fn row_count(&self) -> usize;

    /// Shows `take` the cells that `column` has in `rows`.
    fn read(&self, column: usize, rows: Range<usize>, take: &mut dyn FnMut(Value<'_>));

    /// The same cells, if they lie side by side as floats. An absent one is NaN.
    fn floats(&self, column: usize, rows: Range<usize>) -> Option<&[f64]>;
}

/// Starts a table that has these columns.
pub type Receiver = Box<dyn FnOnce(&[Column<'_>]) -> Box<dyn Encoder> + Send>;

/// What a caller lends to one job, by the paths that the job is given for them.
#[derive(Default)]
pub struct Loan {
    pub inputs: HashMap<PathBuf, Arc<dyn Lent>>,
    pub outputs: HashMap<PathBuf, Receiver>,
    pub recall: Recall,
}

thread_local! {
    static LOAN: RefCell<Option<Loan>> = const { RefCell::new(None) };
}

impl Loan {
    /// Does `work`, which finds the tables when it opens their paths on this thread.
    pub fn during<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Loan>);
        impl Drop for Restore {
            fn drop(&mut self) {
                LOAN.set(self.0.take());
            }
        }
        let _outer = Restore(LOAN.replace(Some(self)));
        work()
    }
}

/// The table that is lent as `path`.
pub fn input(path: &Path) -> Option<Arc<dyn Lent>> {
    LOAN.with_borrow(|loan| loan.as_ref()?.inputs.get(path).cloned())
}

pub(crate) fn has_output(path: &Path) -> bool {
    LOAN.with_borrow(|loan| loan.as_ref().is_some_and(|it| it.outputs.contains_key(path)))
}

pub(crate) fn take_output(path: &Path) -> Option<Receiver> {
    LOAN.with_borrow_mut(|loan| loan.as_mut()?.outputs.remove(path))
}

/// Set by a caller that no longer waits for its job.
#[derive(Clone, Default)]
pub struct Recall(pub Arc<AtomicBool>);

impl Recall {
    /// That of this thread's loan. Without a loan it is never set.
    pub fn current() -> Self {
        LOAN.with_borrow(|loan| loan.as_ref().map(|it| it.recall.clone())).unwrap_or_default()
    }

    pub fn set(&self) {
        self.0.store(true, Relaxed);
    }

    /// Fails once it is set. Long loops ask, so that the job ends as it would on any error.
    #[inline]
    pub fn check(&self) -> io::Result<()> {
        if self.0.load(Relaxed) {
            Err(io::Error::other("the caller has stopped it"))
        } else {
            Ok(())
        }
    }
}
