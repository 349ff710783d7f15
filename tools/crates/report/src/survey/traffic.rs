//! Counts tuples, and finds their busiest second.

/// A second of the clock, and its tuples.
#[derive(Clone, Copy, Debug, Default)]
pub struct Second {
    /// Since 1970.
    pub time_s: i64,
    pub tuples: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub tuples: u64,
    /// The earliest of equals.
    pub peak: Second,
    latest: Second,
}

impl Traffic {
    /// Times come in order.
    #[inline]
    pub fn add(&mut self, time_s: i64) {
        if self.latest.time_s != time_s {
            self.latest = Second { time_s, tuples: 0 };
        }
        self.tuples += 1;
        self.latest.tuples += 1;
        if self.latest.tuples > self.peak.tuples {
            self.peak = self.latest;
        }
    }

    pub fn mean_over(&self, seconds: i64) -> f64 {
        self.tuples as f64 / seconds as f64
    }
}
