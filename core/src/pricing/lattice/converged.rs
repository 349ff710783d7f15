//! The continuous-time price and its Greeks, by explicit finite differences.
//!
//! Dividends and Bermudan dates cut the option's life into stretches. Each has a grid of its own,
//! over the prices that can be reached by its end, so every event falls exactly on a step.

use libm::{ceil, exp, log, sqrt};

use super::grid::{Axis, Curve, Diffusion, Grid};
use super::put::{Put, WORTHLESS, may_exercise_early};
use super::schedule::Dates;
use crate::pricing::{Dividend, Greeks, Problem, SimdLevel};
use crate::record::{Right, Style};

/// Under this standard deviation of the log price, chance adds less than the grid's error.
const MIN_DEVIATION: f64 = 1e-5;
/// Over this one, more adds less than the grid's error.
const MAX_DEVIATION: f64 = 1e4;
/// A grid reaches this many standard deviations each way.
const FAR: f64 = 5.5;
/// A grid follows a share down to this fraction of what it would be without its dividends.
const MIN_REMAINDER: f64 = 1e-3;
/// Time value under this share of the strike is left by interpolation: the option is exercised.
const EXERCISED: f64 = 1e-10;
/// With more Bermudan dates than this, every step counts as one.
const MAX_DATES: f64 = 4096.0;

/// The coarse grid's steps: at least so many in a stretch, and so many from now to its end.
const MIN_STEPS: f64 = 2.0;
const STEPS_TO_END: f64 = 128.0;
/// Exercise only at steps errs by the interest of one step, which these bound.
const STEPS_PER_INTEREST: f64 = 6000.0;
const MAX_STEPS: f64 = 6000.0;
/// The fine grid has this many steps for each coarse one, and half the spacing.
const REFINEMENT: u32 = 4;

/// The price, with Greeks if asked. None where the volatility is too small to tell from zero, or
/// the inputs so extreme that the grid overflows.
pub fn value(
    simd: SimdLevel,
    greeks: bool,
    problem: &Problem<'_>,
    vol: f64,
    scratch: &mut [f64],
) -> Option<(f64, Option<Greeks>)> {
    let Problem { spot, years, rate, dividend_yield, .. } = *problem;
    if vol * sqrt(years) < MIN_DEVIATION {
        return None;
    }
    let vol = vol.min(MAX_DEVIATION / sqrt(years));
    let plan = Plan::new(simd, problem, vol);
    let [price, slope, bend] = plan.solve(problem, vol, scratch);
    if !(price + slope + bend).is_finite() {
        return None;
    }
    let greeks = greeks.then(|| {
        let put = Put::equal_to(problem);
        let sign = if problem.right == Right::Call { 1.0 } else { -1.0 };
        if problem.style == Style::American
            && price - (put.strike - put.spot) < EXERCISED * put.strike
        {
            return Greeks { delta: sign, gamma: 0.0, vega: 0.0, theta: 0.0, rho: 0.0 };
        }
        // Spot × delta and spot² × gamma. A call's grid runs the other way, in units of the spot.
        let exposure = if problem.right == Right::Call { price - slope } else { slope };
        let convexity = bend - slope;
        let theta = rate * price - (rate - dividend_yield) * exposure - 0.5 * vol * vol * convexity;
        // A longer life never harms a plain American option, whatever a stencil that straddles
        // the exercise boundary makes of it.
        let only_decays = problem.style == Style::American && problem.dividends.is_empty();

        let mut price_at = |rate, vol| plan.solve(&Problem { rate, ..*problem }, vol, scratch)[0];
        let (vol_bump, rate_bump) = (0.02 * vol, (0.02 * vol / sqrt(years)).min(5e-4));
        let vega = price_at(rate, vol + vol_bump) - price_at(rate, vol - vol_bump);
        let rho = price_at(rate + rate_bump, vol) - price_at(rate - rate_bump, vol);
        Greeks {
            delta: exposure / spot,
            gamma: convexity / spot / spot,
            vega: vega / (2.0 * vol_bump),
            theta: if only_decays { theta.min(0.0) } else { theta },
            rho: rho / (2.0 * rate_bump),
        }
    });
    Some((price, greeks))
}

/// How time is divided. It stays the same under the bumps for vega and rho.
struct Plan {
    simd: SimdLevel,
    /// The coarse steps from now to a stretch's end, were all as long as its own.
    steps_to_end: f64,
    /// Bermudan dates that each end a stretch.
    dates: Option<Dates>,
    /// Whether exercise is open at any time, if only of use just before a dividend.
    is_american: bool,
    /// The coarse steps a year that exercise between events needs, where that can pay.
    exercise_steps_per_year: Option<f64>,
}

impl Plan {
    fn new(simd: SimdLevel, problem: &Problem<'_>, vol: f64) -> Self {
        let (put, is_early) = (Put::equal_to(problem), may_exercise_early(problem));
        let dates = Dates::of(problem).filter(|dates| is_early && dates.count() <= MAX_DATES);
        let is_american = is_early && dates.is_none();
        let interest = put.rate - put.dividend_yield.min(0.0);
        let per_year = (STEPS_PER_INTEREST * interest).min(MAX_STEPS / problem.years);
        let exercise_steps_per_year = (is_american && put.gains_by_haste()).then_some(per_year);
        // The grid's error is in proportion to the deviation of the log price.
        let steps_to_end = STEPS_TO_END * (3.0 * vol * sqrt(problem.years)).clamp(1.0, 8.0);
        Self { simd, steps_to_end, dates, is_american, exercise_steps_per_year }
    }

    /// The price, and the first two derivatives of the equal put in its log price.
    fn solve(&self, problem: &Problem<'_>, vol: f64, scratch: &mut [f64]) -> [f64; 3] {
        let path = Path::new(problem, vol);
        let mut fine = self.induct(&path, REFINEMENT, Grid::new(scratch));
        if self.exercise_steps_per_year.is_some() {
            // Richardson's extrapolation removes the error that is proportional to the step.
            let coarse = self.induct(&path, 1, Grid::new(scratch));
            let is_exercised = fine[0] - (1.0 - exp(path.start)) < EXERCISED;
            if !is_exercised {
                fine[0] += (fine[0] - coarse[0]) / f64::from(REFINEMENT - 1);
            }
        }
        fine.map(|value| value * path.put.strike)
    }

    fn induct(&self, path: &Path<'_>, refinement: u32, mut grid: Grid<'_>) -> [f64; 3] {
        let Problem { years, dividends, .. } = *path.problem;
        let (mut pending, at_expiry) =
            dividends.split_at(dividends.partition_point(|dividend| dividend.years < years));
        let mut paid = pending.iter().fold([0.0; 2], |paid, next| path.add(paid, next, 1.0));
        let mut dates = self.dates.into_iter().flat_map(|dates| {
            (1..dates.count() as u32).map(move |number| dates.years_to(f64::from(number)))
        });
        let (mut next_date, mut end, mut event) = (dates.next(), years, Event::Expiry);
        // A put's value on a share that has paid out all it had.
        let mut on_nothing: f64 = 1.0;
        loop {
            let last_dividend = pending.last().map_or(0.0, |dividend| dividend.years);
            let start = last_dividend.max(next_date.unwrap_or(0.0));
            let per_year =
                (self.steps_to_end / end).max(self.exercise_steps_per_year.unwrap_or(0.0));
            let coarse_steps = ceil(per_year * (end - start) - 1e-9).clamp(MIN_STEPS, MAX_STEPS);
            let steps = refinement * coarse_steps as u32;
            let step_years = (end - start) / f64::from(steps);
            let variance = path.vol * (path.vol * step_years);
            let axis = Axis::new(path.range(end, paid), path.start + path.drift * end, variance);

            match event {
                Event::Expiry => {
                    let is_dodged = self.is_american && path.problem.right == Right::Call;
                    let amount = at_expiry.iter().map(|dividend| dividend.amount).sum();
                    let share = if is_dodged { 0.0 } else { path.share_of_strike(amount) };
                    grid.resample(axis, |_, _| WORTHLESS);
                    grid.exercise(|spot| match path.problem.right {
                        Right::Put => 1.0 - (spot - share).max(0.0),
                        Right::Call => 1.0 - spot * (1.0 + share),
                    });
                }
                Event::Date => {
                    grid.resample(axis, |later, log_spot| later.at(log_spot));
                    grid.exercise(|spot| 1.0 - spot);
                    on_nothing = on_nothing.max(1.0);
                }
                Event::Dividend(amount) => {
                    let share = path.share_of_strike(amount);
                    grid.resample(axis, |later, at| path.before_drop(later, at, share, on_nothing));
                    if self.is_american && path.problem.right == Right::Call {
                        grid.exercise(|spot| 1.0 - spot);
                    }
                }
            }
            let is_american = self.exercise_steps_per_year.is_some();
            let (drift, discount) = (path.drift * step_years, exp(-path.put.rate * step_years));
            let grid = &mut grid;
            self.simd.run(Diffusion { grid, steps, drift, variance, discount, is_american });
            on_nothing *= exp(-path.put.rate * (end - start));
            on_nothing = if is_american { on_nothing.max(1.0) } else { on_nothing };

            // A date on an ex-date sees the price after the drop, as expiry does.
            if next_date == Some(start) {
                (event, next_date) = (Event::Date, dates.next());
            } else if let Some(dividend) = pending.split_off_last() {
                (event, paid) = (Event::Dividend(dividend.amount), path.add(paid, dividend, -1.0));
            } else {
                return derivatives(grid);
            }
            end = start;
        }
    }
}

/// The value at the anchor, and its first two derivatives.
fn derivatives(grid: &Grid<'_>) -> [f64; 3] {
    let Axis { anchor, spacing, len, .. } = grid.axis;
    let near = &grid.values()[anchor.clamp(2, len - 3) - 2..];
    let slope = (8.0 * (near[3] - near[1]) - (near[4] - near[0])) / (12.0 * spacing);
    let bends = [near[3] + near[1], near[4] + near[0]].map(|pair| pair - 2.0 * near[2]);
    [near[2], slope, (16.0 * bends[0] - bends[1]) / (12.0 * spacing * spacing)]
}

/// What ends a stretch.
#[derive(Clone, Copy)]
enum Event {
    Expiry,
    Date,
    Dividend(f64),
}

/// How the equal put's log price moves.
struct Path<'a> {
    problem: &'a Problem<'a>,
    put: Put,
    start: f64,
    drift: f64,
    vol: f64,
    /// 1 if it rises with the share's price, or −1 for a call.
    direction: f64,
}

impl<'a> Path<'a> {
    fn new(problem: &'a Problem<'a>, vol: f64) -> Self {
        let put = Put::equal_to(problem);
        let drift = put.rate - put.dividend_yield - 0.5 * vol * vol;
        let direction = if problem.right == Right::Put { 1.0 } else { -1.0 };
        Self { problem, put, start: put.log_moneyness(), drift, vol, direction }
    }

    /// The lowest and the highest move that matter by `years`, leaving dividends aside.
    fn moves(&self, years: f64) -> [f64; 2] {
        [-FAR, FAR].map(|far| self.drift * years + far * self.vol * sqrt(years))
    }

    /// Counts a dividend, `times` over, in the fractions of the share paid out on those two paths.
    fn add(&self, paid: [f64; 2], dividend: &Dividend, times: f64) -> [f64; 2] {
        let (log_share, moves) =
            (log(dividend.amount / self.problem.spot), self.moves(dividend.years));
        [0, 1]
            .map(|edge| paid[edge] + times * exp(log_share - self.direction * moves[edge]).min(1.0))
    }

    /// The log prices that matter at `years`.
    fn range(&self, years: f64, paid: [f64; 2]) -> [f64; 2] {
        let (moves, drops) = (self.moves(years), paid.map(|x| log((1.0 - x).max(MIN_REMAINDER))));
        [0, 1].map(|edge| self.start + moves[edge] + self.direction * drops[edge])
    }

    fn share_of_strike(&self, amount: f64) -> f64 {
        (amount / self.problem.strike).min(f64::MAX)
    }

    /// The value just before the spot drops by `share` of the strike, or to zero.
    fn before_drop(&self, later: &Curve<'_>, log_spot: f64, share: f64, on_nothing: f64) -> f64 {
        let lost = if share > 0.0 { share * exp(-self.direction * log_spot) } else { 0.0 };
        let kept = (1.0 - lost).max(0.0);
        let dropped = log_spot + self.direction * log(kept);
        let value = later.at(dropped);
        match self.problem.right {
            // Its unit, the share, shrinks too.
            Right::Call => (value * kept).max(WORTHLESS),
            // Under the grid a put is linear in the spot.
            Right::Put if dropped < later.axis.lowest => {
                on_nothing + (value - on_nothing) * exp(dropped - later.axis.lowest)
            }
            Right::Put => value,
        }
    }
}
