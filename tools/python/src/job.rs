//! A command as a call, with tables in memory where it has files.

use crate::builder::Builder;
use crate::frame::Frame;
use crate::task::{Outbox, Task, lend};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use tickgate_batch::surface;
use tickgate_data::loan::{Recall, Receiver};
use tickgate_data::output::{Cell, Encoder};

/// The name of the table that a call returns.
const OUTPUT: &str = "<output>";

enum Message {
    Rows(String, Frame),
    Done(Option<Box<surface::Fitted>>),
}

#[pyclass(module = "tickgate._native")]
pub struct Job {
    /// None once it has ended.
    task: Mutex<Option<Task<Message>>>,
    is_whole: bool,
    #[pyo3(get)]
    notes: Vec<String>,
    #[pyo3(get)]
    fitted: Option<Fitted>,
}

#[pymethods]
impl Job {
    #[new]
    fn new(
        command: String,
        words: Vec<OsString>,
        inputs: HashMap<PathBuf, Frame>,
        outputs: Vec<String>,
        batch_rows: Option<usize>,
    ) -> PyResult<Self> {
        Self::start(inputs, outputs, batch_rows, move || {
            let stopper = &|| Ok(Recall::current().0);
            tickgate::embedded::call(&command, &words, Path::new(OUTPUT), stopper)
        })
    }

    fn next(&mut self, py: Python) -> PyResult<Option<(String, Frame)>> {
        let slot = self.task.get_mut().expect("it is never locked");
        let Some(mut task) = slot.take() else {
            let cut =
                || PyRuntimeError::new_err("the call was stopped, and its other rows are lost");
            return self.is_whole.then_some(None).ok_or_else(cut);
        };
        let message = task.next(py);
        self.notes.append(&mut task.notes);
        match message? {
            Message::Rows(name, rows) => {
                *slot = Some(task);
                Ok(Some((name, rows)))
            }
            Message::Done(fitted) => {
                (self.fitted, self.is_whole) = (fitted.map(|it| Fitted(it.into())), true);
                Ok(None)
            }
        }
    }
}

impl Job {
    fn start(
        inputs: HashMap<PathBuf, Frame>,
        outputs: Vec<String>,
        batch_rows: Option<usize>,
        work: impl FnOnce() -> anyhow::Result<Option<surface::Fitted>> + Send + 'static,
    ) -> PyResult<Self> {
        let loan = |outbox: &Outbox<Message>| {
            let mut loan = lend(inputs);
            for name in outputs {
                let (outbox, recall, path) = (outbox.clone(), loan.recall.clone(), name.clone());
                let batch_rows = batch_rows.unwrap_or(usize::MAX);
                let receiver: Receiver = Box::new(move |columns| {
                    let rows = Builder::new(columns);
                    Box::new(Sink { name, rows, batch_rows, has_sent: false, outbox, recall })
                });
                loan.outputs.insert(path.into(), receiver);
            }
            loan
        };
        let task = Task::start(loan, || Ok(Message::Done(work()?.map(Box::new))))?;
        Ok(Self { task: Mutex::new(Some(task)), is_whole: false, notes: Vec::new(), fitted: None })
    }
}

/// Sends one output's rows to the caller.
struct Sink {
    name: String,
    rows: Builder,
    batch_rows: usize,
    has_sent: bool,
    outbox: Outbox<Message>,
    recall: Recall,
}

impl Sink {
    fn send(&mut self) -> io::Result<()> {
        self.has_sent = true;
        let sent = self.outbox.send(Ok(Message::Rows(self.name.clone(), self.rows.take())));
        sent.map_err(|_| io::Error::other("the caller has gone"))
    }
}

impl Encoder for Sink {
    fn cell(&mut self, cell: Cell<'_>) {
        self.rows.cell(cell);
    }

    fn end_row(&mut self) -> io::Result<()> {
        self.recall.check()?;
        self.rows.end_row()?;
        if self.rows.rows == self.batch_rows { self.send() } else { Ok(()) }
    }

    /// A table without rows still has its columns.
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if self.rows.rows > 0 || !self.has_sent { self.send() } else { Ok(()) }
    }
}

#[pyclass(frozen, module = "tickgate._native")]
#[derive(Clone)]
pub struct Fitted(Arc<surface::Fitted>);

#[pymethods]
impl Fitted {
    #[getter]
    fn symbols(&self) -> Vec<&str> {
        self.0.symbols().collect()
    }

    fn price(&self, options: Frame, greeks: bool) -> PyResult<Job> {
        let (fitted, name) = (self.0.clone(), Path::new("<options>"));
        Job::start([(name.into(), options)].into(), vec![OUTPUT.into()], None, move || {
            fitted.price(name, greeks, Path::new(OUTPUT)).map(|()| None)
        })
    }
}

#[pyfunction]
pub fn flags(command: &str) -> HashMap<String, (Option<String>, bool)> {
    let flags = tickgate::embedded::flags(command).into_iter();
    flags.map(|flag| (flag.name, (flag.value, flag.repeats))).collect()
}
