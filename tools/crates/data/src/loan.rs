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

/// A cell of up to eight ASCII letters as one number. A column of few words is then told apart
/// without a branch that depends on which word comes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Word(pub u64);

impl Word {
    /// An empty cell.
    pub const NONE: Self = Self(0);
    /// Any cell that is no such word.
    pub const OTHER: Self = Self(u64::MAX);

    #[inline]
    pub fn of(cell: Value) -> Self {
        match cell {
            Value::Absent => Self::NONE,
            Value::Text(text) if !text.ends_with('\0') => Self::of_characters(text.as_bytes()),
            _ => Self::OTHER,
        }
    }

    /// Zeros may pad them.
    #[inline]
    pub fn of_characters<C: Copy + Into<u32>>(characters: &[C]) -> Self {
        let (first, rest) = characters.split_at(characters.len().min(8));
        let (mut word, mut stray) = (0, rest.iter().fold(0, |any, it| any | (*it).into()));
        for character in first.iter().rev().map(|it| (*it).into()) {
            (word, stray) = (word << 8 | u64::from(character), stray | character >> 7);
        }
        if stray == 0 { Self(word) } else { Self::OTHER }
    }

    /// What `read` makes of its text.
    pub fn read<T>(self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        read(str::from_utf8(&self.0.to_le_bytes()).ok()?.trim_end_matches('\0'))
    }
}

/// A table to read.
pub trait Lent: Send + Sync {
    fn names(&self) -> &[String];

    fn row_count(&self) -> usize;

    /// Shows `take` the cells that `column` has in `rows`.
    fn read(&self, column: usize, rows: Range<usize>, take: &mut dyn FnMut(Value<'_>));

    /// The same cells, if they lie side by side as floats. An absent one is NaN.
    fn floats(&self, column: usize, rows: Range<usize>) -> Option<&[f64]>;

    /// Appends the same cells as words.
    fn words(&self, column: usize, rows: Range<usize>, into: &mut Vec<Word>);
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
