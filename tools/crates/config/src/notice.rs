//! What the libraries have to say besides their values and errors.
//!
//! They print nothing. A caller takes a call's notices with [`collect`], or hears them as they
//! come through [`listen`]. A page keeps its own copy in a [`Transcript`].

use crate::progress::Gauge;
use std::cell::RefCell;
use std::fmt;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, OnceLock, Weak};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// What was done, or is being done.
    Summary,
    /// An assumption that is probably right.
    Note,
    /// Something that may make a result other than the user meant.
    Warning,
}

/// One message for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub level: Level,
    pub text: String,
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.level {
            Level::Summary => f.write_str(&self.text),
            Level::Note => write!(f, "note: {}", self.text),
            Level::Warning => write!(f, "warning: {}", self.text),
        }
    }
}

/// Whoever shows a process's notices and progress to its user.
pub trait Listener: Sync {
    fn hear(&self, notice: &Notice);

    /// A gauge for work that has begun, of `total` units if that is known.
    fn watch(&self, doing: &str, total: Option<u64>) -> Arc<dyn Gauge>;
}

static LISTENER: OnceLock<&dyn Listener> = OnceLock::new();

/// With the number of notices that it had no room for.
static RELAY: Mutex<Option<(SyncSender<Notice>, u64)>> = Mutex::new(None);
const RELAYED_MOST: usize = 1024;
/// Of each level.
const TRANSCRIBED_MOST: usize = 200;
const NO_PANIC: &str = "nothing panics under this lock";

thread_local! {
    static COLLECTED: RefCell<Option<Vec<Notice>>> = const { RefCell::new(None) };
    /// Those that were started within the innermost call that collects.
    static TRANSCRIPTS: RefCell<Vec<Weak<Mutex<Copies>>>> = const { RefCell::new(Vec::new()) };
}

/// Names the process's listener. The first one stays.
pub fn listen(listener: &'static dyn Listener) {
    LISTENER.get_or_init(|| listener);
}

pub(crate) fn listener() -> Option<&'static dyn Listener> {
    LISTENER.get().copied()
}

/// What `work` gives, and the notices that it gave on this thread. The listener hears none of them.
pub fn collect<T>(work: impl FnOnce() -> T) -> (T, Vec<Notice>) {
    let outer = COLLECTED.replace(Some(Vec::new()));
    let transcripts = TRANSCRIPTS.take();
    let value = work();
    TRANSCRIPTS.set(transcripts);
    (value, COLLECTED.replace(outer).unwrap_or_default())
}

/// What `work` gives. Meanwhile the listener has a thread of its own, so that none that gives a
/// notice waits for it. Those that it is too slow for are counted.
pub fn relayed<T>(work: impl FnOnce() -> T) -> T {
    let (relay, notices) = sync_channel(RELAYED_MOST);
    *RELAY.lock().expect(NO_PANIC) = Some((relay, 0));
    let hear = |notice| listener().iter().for_each(|listener| listener.hear(&notice));
    let hearing = std::thread::spawn(move || notices.into_iter().for_each(hear));
    let value = work();
    let lost = RELAY.lock().expect(NO_PANIC).take().map_or(0, |(_, lost)| lost);
    // A listener that has panicked has said so.
    let _ = hearing.join();
    if lost > 0 {
        crate::notify!(Warning, "{lost} messages were left out, as they were not being read");
    }
    value
}

/// A copy of the notices that this thread gives while it lasts. One that an inner call collects is
/// copied only if it is given again, so the copy is of what reaches the user.
pub struct Transcript(Arc<Mutex<Copies>>);

#[derive(Default)]
struct Copies {
    kept: Vec<Notice>,
    /// Of each level, with those that were not kept.
    counts: [usize; 3],
}

impl Transcript {
    pub fn start() -> Self {
        let copies = Arc::default();
        TRANSCRIPTS.with_borrow_mut(|all| {
            all.retain(|it| it.strong_count() > 0);
            all.push(Arc::downgrade(&copies));
        });
        Self(copies)
    }

    /// The first of each level, and then a count of the others.
    pub fn notices(&self) -> Vec<Notice> {
        let Copies { kept, counts } = &*self.0.lock().expect(NO_PANIC);
        let rest = [Level::Summary, Level::Note, Level::Warning].into_iter().filter_map(|level| {
            let more = counts[level as usize].saturating_sub(TRANSCRIBED_MOST);
            (more > 0).then(|| Notice { level, text: format!("and {more} more") })
        });
        kept.iter().cloned().chain(rest).collect()
    }
}

impl Notice {
    fn transcribe(&self) {
        TRANSCRIPTS.with_borrow(|all| {
            for copies in all.iter().filter_map(Weak::upgrade) {
                let Copies { kept, counts } = &mut *copies.lock().expect(NO_PANIC);
                counts[self.level as usize] += 1;
                kept.extend(
                    (counts[self.level as usize] <= TRANSCRIBED_MOST).then(|| self.clone()),
                );
            }
        });
    }

    /// Hands it to whoever collects or listens.
    pub fn give(self) {
        self.transcribe();
        let unclaimed = COLLECTED.with_borrow_mut(|collected| match collected {
            Some(collected) => {
                collected.push(self);
                None
            }
            None => Some(self),
        });
        let Some((notice, listener)) = unclaimed.zip(listener()) else { return };
        if let Some((relay, lost)) = &mut *RELAY.lock().expect(NO_PANIC) {
            *lost += u64::from(relay.try_send(notice).is_err());
            return;
        }
        listener.hear(&notice);
    }
}

/// Gives a notice of a [`Level`], with its text as for `format!`.
#[macro_export]
macro_rules! notify {
    ($level:ident, $($text:tt)*) => {
        $crate::notice::Notice { level: $crate::notice::Level::$level, text: format!($($text)*) }.give()
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notice_goes_to_the_innermost_call_that_collects() {
        let (inner, outer) = collect(|| {
            notify!(Note, "before");
            let ((), inner) = collect(|| notify!(Warning, "{} rows", 2));
            notify!(Summary, "after");
            inner
        });
        let lines = |notices: Vec<Notice>| Vec::from_iter(notices.iter().map(Notice::to_string));
        assert_eq!(lines(inner), ["warning: 2 rows"]);
        assert_eq!(lines(outer), ["note: before", "after"]);
    }

    #[test]
    fn a_transcript_copies_what_leaves_its_own_call() {
        let (copied, given) = collect(|| {
            notify!(Warning, "too early");
            let transcript = Transcript::start();
            (0..=TRANSCRIBED_MOST).for_each(|nth| notify!(Summary, "file {nth}"));
            collect(|| notify!(Warning, "withheld"));
            collect(|| notify!(Warning, "passed on")).1.into_iter().for_each(Notice::give);
            std::thread::spawn(|| notify!(Warning, "of another job")).join().unwrap();
            transcript.notices()
        });
        let last = Vec::from_iter(copied[TRANSCRIBED_MOST..].iter().map(Notice::to_string));
        assert_eq!(last, ["warning: passed on", "and 1 more"]);
        assert_eq!(given.len(), TRANSCRIBED_MOST + 3);
    }
}
