//! American and Bermudan options on the CRR tree, visiting only the nodes that matter.
//!
//! The tree is walked in blocks of levels, each with one window of prices. Node `n` of an even
//! level stands 2n jumps above the root. A node outside the window counts as exercised.

use core::ops::Range;

use libm::{ceil, exp, expm1, floor, log, sqrt};

use super::band::Band;
use super::put::{Ladder, Put, WORTHLESS};
use super::sweep::{CountLanes, MAX_LANES, Sweep};
use crate::pricing::{Problem, SimdLevel};
use crate::record::Style;

/// The levels in a block: one for each bit of [`Sweep::exercise`].
const DEPTH: u32 = u128::BITS;
/// A smaller weight changes no price, and could not be divided by.
const MIN_WEIGHT: f64 = 1e-30;

const fn max_window(steps: u32) -> usize {
    Band::max_nodes(steps, DEPTH).next_multiple_of(MAX_LANES)
}

/// Four windows, starting on a cache line.
pub const fn scratch_len(steps: u32) -> usize {
    4 * max_window(steps) + MAX_LANES
}

pub struct Tree {
    put: Put,
    band: Band,
    log_moneyness: f64,
    /// The logarithm of the upward move.
    jump: f64,
    /// The discounted probabilities of the two moves.
    down: f64,
    up: f64,
    /// The levels between a Bermudan option's dates.
    period: Option<f64>,
}

/// The tree's memory.
struct Windows<'a> {
    lanes: usize,
    /// The nodes in `settled`, unless no block is done yet.
    nodes: Option<Range<i32>>,
    /// The values at the end of the last block, lowest first.
    settled: &'a mut [f64],
    /// These three are in the rows of a [`Sweep`].
    values: &'a mut [f64],
    even_payoffs: &'a mut [f64],
    odd_payoffs: &'a mut [f64],
}

impl Tree {
    pub fn new(steps: u32, problem: &Problem<'_>, vol: f64) -> Option<Self> {
        let put = Put::equal_to(problem);
        let step_years = problem.years / f64::from(steps);
        let jump = (vol * sqrt(step_years)).min(1e300);
        let drift = (put.rate - put.dividend_yield) * step_years;
        let has_tree = drift.abs() < jump && problem.dividends.is_empty();
        has_tree.then(|| {
            let down = (expm1(drift - jump) / expm1(-2.0 * jump)).max(MIN_WEIGHT);
            let discount = exp(-put.rate * step_years).max(MIN_WEIGHT);
            let log_moneyness = put.log_moneyness();
            let band = Band { steps, tilt: 1.0 - 2.0 * down, strike_height: -log_moneyness / jump };
            let period = match problem.style {
                Style::Bermudan { exercises_per_year } => {
                    Some(f64::from(steps) / (f64::from(exercises_per_year) * problem.years))
                }
                _ => None,
            };
            let (down, up) = (discount * down, discount * (1.0 - down));
            Self { put, band, log_moneyness, jump, down, up, period }
        })
    }

    pub fn price(&self, simd: SimdLevel, scratch: &mut [f64]) -> f64 {
        let steps = self.band.steps;
        let mut windows = Windows::new(simd, steps, scratch);
        let mut boundary = self.boundary_at_expiry();
        let mut late = steps & !1;
        loop {
            let early = late.saturating_sub(DEPTH);
            let (low, high) = self.band.between(early, late);
            // The boundary sinks with the root of the time left, seldom faster than this.
            let sinking = 2.0 * (sqrt(f64::from(steps - early)) - sqrt(f64::from(steps - late)));
            let guess = boundary.map_or(low, |node| (node - sinking as i32 - 1).clamp(low, high));

            // A price at which the put is exercised now is one at which it would be later, too. So
            // if the window's lowest node ends up exercised, all under it were, all along.
            let mut nodes = self.sweep(simd, &mut windows, guess..high + 1, early..late);
            if guess > low && !windows.is_exercised(0) {
                nodes = self.sweep(simd, &mut windows, low..high + 1, early..late);
            }
            let exercised = windows.settle(nodes.clone());
            boundary = boundary.map(|node| node.min(nodes.start + exercised - 1));
            if early == 0 {
                return self.put.strike * windows.settled_at(0).unwrap_or(self.payoff(0));
            }
            late = early;
        }
    }

    /// The node under which an American put is exercised just before expiry.
    ///
    /// There is none at a negative rate, when the put is held again at low enough prices.
    fn boundary_at_expiry(&self) -> Option<i32> {
        let Put { rate, dividend_yield, .. } = self.put;
        let log_price = if dividend_yield > rate { log(rate / dividend_yield) } else { 0.0 };
        let height = (log_price - self.log_moneyness) / self.jump;
        let steps = f64::from(self.band.steps);
        (self.period.is_none() && rate >= 0.0).then(|| (0.5 * height.clamp(-steps, steps)) as i32)
    }

    /// Steps at least `nodes` back through `levels`, and says which nodes it took.
    fn sweep(
        &self,
        simd: SimdLevel,
        windows: &mut Windows<'_>,
        nodes: Range<i32>,
        levels: Range<u32>,
    ) -> Range<i32> {
        let len = nodes.len().next_multiple_of(MAX_LANES);
        let nodes = nodes.start..nodes.start + len as i32;
        let (lanes, per_down) = (windows.lanes, 1.0 / self.down);
        let starts_before_expiry = windows.nodes.is_none() && levels.end < self.band.steps;

        let mut even_spots = Ladder::new(self.log_spot(2 * nodes.start), 2.0 * self.jump);
        let mut odd_spots = Ladder::new(self.log_spot(2 * nodes.start + 1), 2.0 * self.jump);
        let below = self.payoff(2 * nodes.start - 1);
        let rows = len / lanes;
        let (evens, odds) = (&mut windows.even_payoffs[..len], &mut windows.odd_payoffs[..len]);
        let (values, mut under) = (&mut windows.values[..len], below);
        for lane in 0..lanes {
            let mut at = lane;
            while at < len {
                let (even, over) = (payoff(even_spots.climb()), payoff(odd_spots.climb()));
                (evens[at], odds[at], values[at]) = (even, over * per_down, even);
                if starts_before_expiry {
                    let held = self.down * under + self.up * over;
                    values[at] =
                        if self.allows_exercise(levels.end) { held.max(even) } else { held };
                }
                (at, under) = (at + lanes, over);
            }
        }
        windows.resume(nodes.start, rows);
        simd.run(Sweep {
            values: &mut windows.values[..len],
            even_payoffs: &windows.even_payoffs[..len],
            odd_payoffs: &windows.odd_payoffs[..len],
            below: below * per_down,
            above: payoff(even_spots.climb()),
            down: self.down,
            up: self.up,
            depth: levels.end - levels.start,
            exercise: match self.period {
                None => u128::MAX,
                Some(_) => levels
                    .fold(0, |bits, level| bits << 1 | u128::from(self.allows_exercise(level))),
            },
        });
        nodes
    }

    /// Whether this level is the nearest to some date after now. A tie goes to the earlier level.
    fn allows_exercise(&self, level: u32) -> bool {
        // Rounding must not decide a tie, nor whether a date that falls now is still to come.
        const NUDGE: f64 = 1e-6;
        self.period.is_none_or(|period| {
            let left = f64::from(self.band.steps - level);
            let date = ceil((left - 0.5 - NUDGE) / period) * period;
            floor(date + 0.5 + NUDGE) <= left && date < f64::from(self.band.steps) - NUDGE
        })
    }

    fn log_spot(&self, height: i32) -> f64 {
        self.log_moneyness + self.jump * f64::from(height)
    }

    fn payoff(&self, height: i32) -> f64 {
        payoff(exp(self.log_spot(height)))
    }
}

fn payoff(spot: f64) -> f64 {
    if 1.0 - spot > WORTHLESS { 1.0 - spot } else { WORTHLESS }
}

impl<'a> Windows<'a> {
    fn new(simd: SimdLevel, steps: u32, scratch: &'a mut [f64]) -> Self {
        let skip = scratch.as_ptr().addr().wrapping_neg() / size_of::<f64>() % MAX_LANES;
        let len = max_window(steps);
        let (settled, rest) = scratch[skip..].split_at_mut(len);
        let (values, rest) = rest.split_at_mut(len);
        let (even_payoffs, odd_payoffs) = rest.split_at_mut(len);
        let lanes = simd.run(CountLanes);
        Self { lanes, nodes: None, settled, values, even_payoffs, odd_payoffs }
    }

    fn settled_at(&self, node: i32) -> Option<f64> {
        let nodes = self.nodes.as_ref().filter(|nodes| nodes.contains(&node))?;
        Some(self.settled[(node - nodes.start) as usize])
    }

    /// Copies what is settled of the window that starts at node `first`.
    fn resume(&mut self, first: i32, rows: usize) {
        let Some(settled) = self.nodes.clone() else { return };
        for (lane, start) in (0..self.lanes).zip((first..).step_by(rows)) {
            let run = start.max(settled.start)..(start + rows as i32).min(settled.end);
            if !run.is_empty() {
                let from = &self.settled[(run.start - settled.start) as usize..][..run.len()];
                let to = self.values[(run.start - start) as usize * self.lanes..]
                    .chunks_exact_mut(self.lanes);
                to.zip(from).for_each(|(row, value)| row[lane] = *value);
            }
        }
    }

    fn is_exercised(&self, at: usize) -> bool {
        self.values[at] == self.even_payoffs[at] && self.values[at] > WORTHLESS
    }

    /// Keeps the values of a finished block, and counts the exercised nodes at its foot.
    fn settle(&mut self, nodes: Range<i32>) -> i32 {
        let (lanes, rows) = (self.lanes, nodes.len() / self.lanes);
        for (lane, run) in self.settled[..nodes.len()].chunks_exact_mut(rows).enumerate() {
            for (row, settled) in run.iter_mut().enumerate() {
                *settled = self.values[row * lanes + lane];
            }
        }
        self.nodes = Some(nodes);
        let places = (0..lanes).flat_map(|lane| (0..rows).map(move |row| row * lanes + lane));
        places.take_while(|&at| self.is_exercised(at)).count() as i32
    }
}
