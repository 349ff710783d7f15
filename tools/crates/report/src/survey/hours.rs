//! When a market was open: from its first tuple to its last, but for the nights that charts cut out.

use crate::page::NIGHT_S;
use std::ops::Range;

#[derive(Default)]
pub struct Hours {
    /// In seconds since 1970.
    sessions: Vec<Range<i64>>,
}

impl Hours {
    /// Times come in order.
    #[inline]
    pub fn add(&mut self, time_s: i64) {
        match self.sessions.last_mut() {
            Some(session) if time_s + 1 - session.end < NIGHT_S => session.end = time_s + 1,
            _ => self.sessions.push(time_s..time_s + 1),
        }
    }

    pub fn has_nights(&self) -> bool {
        self.sessions.len() > 1
    }

    /// `span_s` without its closed ends, and the seconds of it that were open.
    pub fn within(&self, span_s: &Range<i64>) -> (Range<i64>, i64) {
        let cut = |it: &Range<i64>| it.start.max(span_s.start)..it.end.min(span_s.end);
        let open: Vec<_> = self.sessions.iter().map(cut).filter(|it| !it.is_empty()).collect();
        let ends = open.first().zip(open.last());
        let seconds = open.iter().map(|it| it.end - it.start).sum();
        (ends.map_or(span_s.start..span_s.start, |(first, last)| first.start..last.end), seconds)
    }
}
