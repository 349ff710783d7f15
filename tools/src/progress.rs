//! A progress bar on stderr: only on a terminal, and only once the work has lasted a moment.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use std::time::Duration;

const QUIET: Duration = Duration::from_millis(500);

/// Clones move the same bar, from any thread. It is wiped when the last one is dropped.
///
/// Each update reads the clock, so update once a block and not once a record.
#[derive(Clone)]
pub struct Progress(ProgressBar);

impl Progress {
    /// A bar for `total` units of work, such as records or bytes.
    pub fn new(doing: impl Into<String>, total: u64) -> Self {
        Self::styled("{msg} {wide_bar} {percent:>3}%, {eta} left", doing.into(), total)
    }

    /// A bare count, for work whose total is not known.
    pub fn counter(label: impl Into<String>) -> Self {
        Self::styled("{msg} {human_pos}", label.into(), u64::MAX)
    }

    fn styled(template: &str, message: String, total: u64) -> Self {
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden());
        Self(bar.with_style(style).with_message(message).with_finish(ProgressFinish::AndClear))
    }

    /// A bar that never shows.
    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    /// Says how much is done in all.
    pub fn set(&self, done: u64) {
        // The stderr target hides itself unless stderr is a terminal.
        if self.0.length().is_some() && self.0.is_hidden() && self.0.elapsed() >= QUIET {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.0.set_position(done);
    }

    /// Says how much more is done.
    pub fn add(&self, more: u64) {
        self.set(self.0.position() + more);
    }

    /// For a loop over records: moves the bar at every few thousandth `done`.
    #[inline]
    pub fn count(&self, done: u64) {
        if done.is_multiple_of(4096) {
            self.set(done);
        }
    }
}
