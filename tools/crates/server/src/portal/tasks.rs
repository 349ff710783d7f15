//! The tasks that wait, run and have ended, and the limits on each.

use super::child::{Child, PLOT, ROWS};
use super::order::Order;
use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tickgate_config::notify;

pub struct Limits {
    pub max_running: usize,
    pub max_waiting: usize,
    pub task_time: tickgate_config::duration::Duration,
    pub task_disk: usize,
    pub keep: usize,
    pub keep_disk: usize,
}

#[derive(Clone)]
pub enum State {
    Waiting,
    Running,
    /// Its remarks are warnings or notes, and are on its plot.
    Done {
        has_remarks: bool,
        rows_bytes: u64,
        all_bytes: u64,
    },
    Failed(String),
    TimedOut(tickgate_config::duration::Duration),
    Cancelled,
}

#[derive(Clone)]
pub struct Task {
    /// Random, so that an old link never shows a later server's task.
    pub id: String,
    pub order: Order,
    pub state: State,
    pub started_at: Option<Timestamp>,
    started: Option<Instant>,
    ended: Option<Instant>,
}

impl Task {
    pub fn has_ended(&self) -> bool {
        self.ended.is_some()
    }

    /// How long it has run, if it has started.
    pub fn elapsed(&self) -> Option<Duration> {
        Some(self.ended.unwrap_or_else(Instant::now) - self.started?)
    }

    fn kept_bytes(&self) -> u64 {
        if let State::Done { all_bytes, .. } = self.state { all_bytes } else { 0 }
    }
}

/// A task, and its process while it runs.
type Entry = (Task, Option<Child>);

pub struct Tasks {
    limits: Limits,
    program: PathBuf,
    store: PathBuf,
    folder: PathBuf,
    /// In the order that they came.
    entries: Mutex<Vec<Entry>>,
}

impl Tasks {
    /// Makes a temporary folder, which [`Self::close`] removes.
    pub fn new(limits: Limits, store: &Path) -> Result<Self> {
        let program = tickgate_config::program::path()?;
        let (mut builder, parent) = (tempfile::Builder::new(), std::env::temp_dir());
        builder.prefix("tickgate-tasks-").permissions(Permissions::from_mode(0o700));
        let folder = parent.canonicalize().and_then(|parent| builder.tempdir_in(parent));
        let folder = folder.with_context(|| {
            format!("cannot make a folder in {}; set TMPDIR to one with room", parent.display())
        })?;
        let (store, entries) = (store.to_owned(), Mutex::default());
        Ok(Self { limits, program, store, folder: folder.keep(), entries })
    }

    /// Says why there is no room for another task, if there is none.
    pub fn require_room(&self) -> Result<()> {
        self.require_room_among(&self.entries())
    }

    fn require_room_among(&self, entries: &[Entry]) -> Result<()> {
        let Limits { max_running, max_waiting, .. } = self.limits;
        ensure!(
            entries.iter().filter(|it| !it.0.has_ended()).count() < max_running + max_waiting,
            "the server is full, with {max_running} running and {max_waiting} waiting: try again when a task has ended, or cancel one"
        );
        Ok(())
    }

    /// Gives the new task's id, unless there is no room for it.
    pub fn add(&self, order: Order) -> Result<String> {
        let mut entries = self.entries();
        self.require_room_among(&entries)?;
        let (id, state) = (format!("{:016x}", fastrand::u64(..)), State::Waiting);
        let task =
            Task { id: id.clone(), order, state, started_at: None, started: None, ended: None };
        entries.push((task, None));
        self.start_waiting(&mut entries);
        Ok(id)
    }

    /// The latest first.
    pub fn all(&self) -> Vec<Task> {
        self.entries().iter().rev().map(|(task, _)| task.clone()).collect()
    }

    pub fn get(&self, id: &str) -> Option<Task> {
        self.entries().iter().find(|it| it.0.id == id).map(|(task, _)| task.clone())
    }

    pub fn folder_of(&self, task: &Task) -> PathBuf {
        self.folder.join(&task.id)
    }

    pub fn cancel(&self, id: &str) {
        if let Some(entry) = self.entries().iter_mut().find(|it| it.0.id == id && !it.0.has_ended())
        {
            self.end(entry, State::Cancelled);
        }
    }

    /// Moves each task on, as far as it can go now.
    pub fn tend(&self) {
        let mut entries = self.entries();
        for entry in entries.iter_mut() {
            if let Some(state) = entry.1.as_mut().and_then(|child| self.ending(&entry.0, child)) {
                self.end(entry, state);
            }
        }
        self.drop_oldest(&mut entries);
        self.start_waiting(&mut entries);
    }

    /// Kills what runs and removes every file. A later task finds no folder to start in.
    pub fn close(&self) {
        let mut entries = self.entries();
        entries.clear();
        remove(&self.folder);
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The state that a running task must now end in, if any.
    fn ending(&self, task: &Task, child: &mut Child) -> Option<State> {
        let Limits { task_time, task_disk, .. } = self.limits;
        let too_large = |bytes: u64| {
            (bytes > (task_disk as u64) << 20).then(|| State::Failed(format!(
                "its files grew beyond the server's --task-disk of {task_disk} MiB: choose fewer symbols or dates"
            )))
        };
        match child.outcome() {
            Some(Ok(messages)) => {
                let folder = self.folder_of(task);
                let bytes = |name| folder.join(name).metadata().map_or(0, |file| file.len());
                let (rows_bytes, all_bytes) = (bytes(ROWS), bytes(ROWS) + bytes(PLOT));
                let is_remark =
                    |line: &str| line.starts_with("warning:") || line.starts_with("note:");
                let has_remarks = messages.lines().any(is_remark);
                too_large(all_bytes).or(Some(State::Done { has_remarks, rows_bytes, all_bytes }))
            }
            Some(Err(cause)) => Some(State::Failed(cause)),
            None if task.elapsed()? >= Duration::from_nanos(task_time.ns as u64) => {
                Some(State::TimedOut(task_time))
            }
            None => too_large(child.disk_bytes()),
        }
    }

    fn end(&self, (task, child): &mut Entry, state: State) {
        *child = None;
        if !matches!(state, State::Done { .. }) {
            remove(&self.folder_of(task));
        }
        (task.state, task.ended) = (state, Some(Instant::now()));
    }

    fn start_waiting(&self, entries: &mut [Entry]) {
        let free = self.limits.max_running - entries.iter().filter(|it| it.1.is_some()).count();
        for entry in entries.iter_mut().filter(|it| matches!(it.0.state, State::Waiting)).take(free)
        {
            let task = &mut entry.0;
            match Child::start(&self.program, &self.store, &task.order, self.folder_of(task)) {
                Ok(child) => {
                    (task.state, task.started) = (State::Running, Some(Instant::now()));
                    task.started_at = Some(Timestamp::now());
                    entry.1 = Some(child);
                }
                Err(error) => self.end(entry, State::Failed(format!("{error:#}"))),
            }
        }
    }

    fn drop_oldest(&self, entries: &mut Vec<Entry>) {
        loop {
            let ended = || entries.iter().enumerate().filter(|(_, it)| it.0.has_ended());
            let results = || ended().filter(|(_, it)| it.0.kept_bytes() > 0);
            let bytes: u64 = results().map(|(_, it)| it.0.kept_bytes()).sum();
            let oldest = if ended().count() > self.limits.keep {
                ended().min_by_key(|(_, it)| it.0.ended)
            } else if bytes > (self.limits.keep_disk as u64) << 20 && results().count() > 1 {
                results().min_by_key(|(_, it)| it.0.ended)
            } else {
                None
            };
            let Some((place, _)) = oldest else { return };
            remove(&self.folder_of(&entries.remove(place).0));
        }
    }
}

fn remove(folder: &Path) {
    if let Err(error) = fs::remove_dir_all(folder)
        && error.kind() != std::io::ErrorKind::NotFound
    {
        notify!(Warning, "cannot remove {}: {error}", folder.display());
    }
}
