//! A gate's reading end: the merge of all lanes.

use super::lane::{CLOSED, Receiver};
use super::{Keyed, Pause};

/// Reads every lane's tuples, in order of (key, lane).
pub struct Reader<'m, T> {
    lanes: &'m mut [Receiver<'m, T>],
}

/// What one [`Reader::read`] came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Batch {
    /// The tuples taken.
    pub taken: usize,
    /// Why no more were ready, if that is what ended the batch.
    pub pause: Option<Pause>,
}

impl<'m, T: Keyed> Reader<'m, T> {
    pub(super) fn new(lanes: &'m mut [Receiver<'m, T>]) -> Self {
        Self { lanes }
    }

    /// Takes the next tuple.
    #[inline]
    pub fn try_pop(&mut self) -> Result<T, Pause> {
        let mut next = None;
        let batch = self.read(1, |tuple| next.replace(*tuple).is_none());
        next.ok_or(batch.pause.unwrap_or(Pause::Waiting))
    }

    /// Offers up to `limit` ready tuples to `take`, in place and in order, then frees the slots of
    /// those taken. A tuple that `take` declines ends the batch, and is the first of the next.
    #[inline]
    pub fn read(&mut self, limit: usize, mut take: impl FnMut(&T) -> bool) -> Batch {
        let mut batch = Batch { taken: 0, pause: None };
        while batch.taken < limit {
            let (first, last_key) = self.first_lane();
            let lane = &mut self.lanes[first];
            if lane.has_tuple() {
                let (taken, declined) = lane.read(limit - batch.taken, last_key, &mut take);
                batch.taken += taken;
                if declined {
                    break;
                }
            } else if batch.taken > 0 {
                // Each look at a lane takes a cache line from its writer, so it waits for the next batch.
                break;
            } else if !lane.refresh() {
                batch.pause = Some(match lane.least_key() {
                    CLOSED => Pause::Ended,
                    _ if lane.is_cut() => Pause::Cut,
                    _ => Pause::Waiting,
                });
                break;
            }
        }
        self.lanes.iter_mut().for_each(Receiver::release);
        batch
    }

    /// The least key that this reader may still see.
    #[inline]
    pub fn watermark(&self) -> i64 {
        self.lanes[self.first_lane().0].least_key()
    }

    /// The lane with the least (key, lane), be that a tuple's or a watermark's, and the greatest key
    /// with which it stays ahead of the others.
    #[inline]
    fn first_lane(&self) -> (usize, i64) {
        let (mut first, mut least, mut last_key) = (0, self.lanes[0].least_key(), i64::MAX);
        for (index, lane) in self.lanes.iter().enumerate().skip(1) {
            // A tie goes to the earlier lane.
            if lane.least_key() < least {
                (first, last_key, least) = (index, least - 1, lane.least_key());
            } else {
                last_key = last_key.min(lane.least_key());
            }
        }
        (first, last_key)
    }
}
