//! Series of any length, in a fixed amount of memory.

/// About one for each column of pixels.
const MAX_BUCKETS: usize = 512;

type Point = (i64, f64);

#[derive(Clone, Copy)]
struct Bucket {
    least: Point,
    greatest: Point,
}

impl Bucket {
    fn absorb(&mut self, other: Self) {
        if other.least.1 < self.least.1 {
            self.least = other.least;
        }
        // The later of equals, so that a flat series reaches its end.
        if other.greatest.1 >= self.greatest.1 {
            self.greatest = other.greatest;
        }
    }
}

/// Keeps the least and the greatest point of each bucket, so no spike is lost. Buckets double in
/// width as needed, and only those with points count, so nights cost nothing. At most 32 KiB.
#[derive(Clone, Default)]
pub struct Thinned {
    width_log2: u32,
    buckets: Vec<Bucket>,
}

impl Thinned {
    /// Points may come in any order. One whose `y` is not finite is left out.
    pub fn add(&mut self, x: i64, y: f64) {
        if !y.is_finite() {
            return;
        }
        let new = Bucket { least: (x, y), greatest: (x, y) };
        let key = |bucket: &Bucket| bucket.least.0 >> self.width_log2;
        let place = match self.buckets.last() {
            Some(last) if key(last) == key(&new) => Ok(self.buckets.len() - 1),
            _ => self.buckets.binary_search_by_key(&key(&new), key),
        };
        match place {
            Ok(place) => self.buckets[place].absorb(new),
            Err(place) => self.buckets.insert(place, new),
        }
        while self.buckets.len() > MAX_BUCKETS {
            self.width_log2 += 1;
            self.buckets.dedup_by(|later, kept| {
                let joins = later.least.0 >> self.width_log2 == kept.least.0 >> self.width_log2;
                if joins {
                    kept.absorb(*later);
                }
                joins
            });
        }
    }

    /// In order of `x`.
    pub fn points(&self) -> Vec<(f64, f64)> {
        let mut points: Vec<Point> =
            self.buckets.iter().flat_map(|bucket| [bucket.least, bucket.greatest]).collect();
        points.sort_by_key(|point| point.0);
        points.dedup();
        points.into_iter().map(|(x, y)| (x as f64, y)).collect()
    }
}

/// A series, some of whose values are still warming.
#[derive(Clone, Default)]
pub struct Course {
    pub good: Thinned,
    pub warming: Thinned,
}

impl Course {
    pub fn add(&mut self, x: i64, y: f64, is_warming: bool) {
        if is_warming { &mut self.warming } else { &mut self.good }.add(x, y);
    }
}

/// An amount a second, measured over each period and then thinned.
#[derive(Clone)]
pub struct Rate {
    period_ns: i64,
    /// The latest period's start, and its amount so far.
    open: Option<Point>,
    closed: Thinned,
}

impl Rate {
    pub fn new(period_ns: i64) -> Self {
        Self { period_ns, open: None, closed: Thinned::default() }
    }

    /// A time before the latest period counts in that period.
    pub fn add(&mut self, time_ns: i64, amount: f64) {
        let per_second = amount * 1e9 / self.period_ns as f64;
        if let Some((start_ns, sum)) = &mut self.open
            && time_ns.saturating_sub(*start_ns) < self.period_ns
        {
            *sum += per_second;
            return;
        }
        let next_ns = time_ns.saturating_sub(time_ns.rem_euclid(self.period_ns));
        if let Some((start_ns, sum)) = self.open.replace((next_ns, per_second)) {
            self.closed.add(start_ns, sum);
            if start_ns + self.period_ns < next_ns {
                self.closed.add(start_ns + self.period_ns, 0.0);
                self.closed.add(next_ns - self.period_ns, 0.0);
            }
        }
    }

    /// Each period's start and rate.
    pub fn points(&self) -> Vec<(f64, f64)> {
        let open = self.open.map(|(start_ns, sum)| (start_ns as f64, sum));
        self.closed.points().into_iter().chain(open).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_spikes_in_any_order() {
        let mut points: Vec<Point> = (-50_000..50_000).map(|x| (x, (x % 7) as f64)).collect();
        (points[123].1, points[77_777].1, points[5].1) = (1e6, -1e6, f64::NAN);
        for _ in 0..2 {
            let mut thinned = Thinned::default();
            points.iter().for_each(|&(x, y)| thinned.add(x, y));
            let kept = thinned.points();
            assert!((MAX_BUCKETS..=2 * MAX_BUCKETS).contains(&kept.len()));
            assert!(kept.contains(&(-49_877.0, 1e6)) && kept.contains(&(27_777.0, -1e6)));
            assert!(kept.is_sorted_by_key(|point| point.0));
            fastrand::Rng::with_seed(1).shuffle(&mut points);
        }
    }

    #[test]
    fn a_rate_falls_to_zero_in_a_pause() {
        let mut rate = Rate::new(100);
        [0, 99, 100, 550].into_iter().for_each(|time_ns| rate.add(time_ns, 1.0));
        let wanted = [(0.0, 2e7), (100.0, 1e7), (200.0, 0.0), (400.0, 0.0), (500.0, 1e7)];
        assert_eq!(rate.points(), wanted);
    }
}
