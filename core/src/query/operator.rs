//! What each operator does with a row, and with its symbol's words of state.

use super::aggregate::{Place, Sliding, add_to_group, give_group, group_words};
use super::code::{DAY_NS, Step, keep_time, kept_time};
use super::{Aggregate, Cause, Extent, Forecast, Grouping, Operator};
use crate::arena::{Arena, OutOfMemory};
use crate::arima::{Fitness, Model};
use crate::record::ABSENT;

const MODEL_WORDS: usize = size_of::<Model>() / size_of::<f64>();

/// An operator, with the memory that its symbols share.
pub(super) struct Working<'m> {
    pub operator: Operator<'m>,
    windows: &'m mut [Sliding<'m>],
    scratch: &'m mut [f64],
    group_words: usize,
    pub unconverged: u64,
}

/// What comes before an ARIMA node's ring of points.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Fitting {
    model: Model,
    /// The points in the ring, and the place of the next.
    points: f64,
    next: f64,
    /// When the latest fit was made, or the first point came; the points that it took; those since.
    fitted_at: f64,
    fitted_points: f64,
    fresh_points: f64,
}

const FITTING_WORDS: usize = MODEL_WORDS + 5;

impl Operator<'_> {
    /// The words that it keeps for each symbol. They start as zeros.
    pub(super) fn words(&self) -> usize {
        match *self {
            Self::Pass | Self::Clock { .. } => 0,
            // The time of its latest row.
            Self::Source { .. } => 1,
            Self::Match { columns, .. } => 1 + columns.len(),
            Self::Window { .. } => 2,
            Self::Group { grouping, aggregates } => {
                let groups = match grouping {
                    Grouping::TimeOfDay { interval_ns, .. } => {
                        (DAY_NS as usize).div_ceil(interval_ns as usize)
                    }
                    Grouping::All | Grouping::Interval(_) => 1,
                };
                2 + groups * group_words(aggregates)
            }
            Self::Arima(forecast) => FITTING_WORDS + forecast.history,
        }
    }

    fn shared(&self) -> (&[Aggregate], usize, usize) {
        match *self {
            Self::Window { aggregates, capacity, .. } => (aggregates, capacity, 0),
            Self::Arima(Forecast { order, history, .. }) => {
                (&[], 0, Model::scratch_len(order, history))
            }
            _ => (&[], 0, 0),
        }
    }
}

/// The seconds since a symbol's first row: small enough to keep their nanoseconds.
#[inline(always)]
fn seconds(origin: &mut f64, now_ns: i64) -> f64 {
    let origin_ns = kept_time(*origin).unwrap_or(now_ns);
    *origin = keep_time(origin_ns);
    now_ns.wrapping_sub(origin_ns) as f64 * 1e-9
}

impl<'m> Working<'m> {
    pub fn bytes_needed(operator: &Operator, seats: usize) -> usize {
        let (aggregates, capacity, scratch) = operator.shared();
        let own = Arena::bytes_for::<Sliding>(aggregates.len())
            .saturating_add(Arena::bytes_for::<f64>(scratch));
        aggregates
            .iter()
            .map(|it| Sliding::bytes_needed(*it, capacity, seats))
            .fold(own, usize::saturating_add)
    }

    pub fn new(
        operator: Operator<'m>,
        arena: &mut Arena<'m>,
        seats: usize,
    ) -> Result<Self, OutOfMemory> {
        let (aggregates, capacity, scratch) = operator.shared();
        let sliding =
            |arena: &mut _, at: usize| Sliding::new(aggregates[at], arena, capacity, seats);
        Ok(Self {
            operator,
            windows: arena.slice_with(aggregates.len(), sliding)?,
            scratch: arena.filled(scratch, 0.0)?,
            group_words: match operator {
                Operator::Group { aggregates, .. } => group_words(aggregates),
                _ => 0,
            },
            unconverged: 0,
        })
    }

    /// Takes in a row of the node's input. Nothing is fitted unless `is_watched`.
    #[inline(always)]
    pub fn take(
        &mut self,
        step: &Step,
        seat: usize,
        state: &mut [f64],
        is_watched: bool,
    ) -> Result<(), Cause> {
        match (&self.operator, state) {
            (&Operator::Window { extent, .. }, [origin, rows]) => {
                *rows += 1.0;
                let at = place(extent, step, seat, origin, *rows);
                let (Extent::Time(length) | Extent::Rows(length)) = extent;
                let entering = Some((&step.registers, at.position.saturating_add(length)));
                for window in self.windows.iter_mut() {
                    window.slide(at, entering).map_err(|_| Cause::WindowsFull)?;
                }
            }
            (&Operator::Group { grouping, aggregates }, [origin, current, groups @ ..]) => {
                let mut first = 0;
                if let Grouping::TimeOfDay { interval_ns, .. } = grouping {
                    *current = (step.time_of_day_ns() / interval_ns) as f64;
                    first = *current as usize * self.group_words;
                }
                add_to_group(
                    aggregates,
                    &mut groups[first..],
                    &step.registers,
                    seconds(origin, step.now_ns),
                );
            }
            (&Operator::Arima(forecast), state) => {
                self.take_point(forecast, step, state, is_watched)
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes in a row of the stream that a match is with.
    pub fn take_other(&self, step: &Step, state: &mut [f64]) {
        if let (Operator::Match { columns, .. }, [known_at, values @ ..]) = (&self.operator, state)
        {
            *known_at = keep_time(step.now_ns);
            values
                .iter_mut()
                .zip(*columns)
                .for_each(|(value, column)| *value = step.registers[*column]);
        }
    }

    /// Gets ready to give the rows that a timer asks for, one by one. False when none is left.
    pub fn wake(
        &mut self,
        step: &Step,
        seat: usize,
        state: &mut [f64],
        cursor: &mut usize,
        is_last: bool,
    ) -> bool {
        let first = core::mem::replace(cursor, usize::MAX);
        match (self.operator, state) {
            _ if first == usize::MAX => return false,
            (Operator::Window { extent, .. }, [origin, rows]) => {
                let at = place(extent, step, seat, origin, *rows);
                self.windows.iter_mut().for_each(|window| _ = window.slide(at, None));
            }
            (
                Operator::Group { grouping: Grouping::TimeOfDay { .. }, .. },
                [_, current, groups @ ..],
            ) => {
                let mut rows = groups.iter().step_by(self.group_words).skip(first);
                let Some(skipped) = rows.position(|rows| *rows > 0.0) else { return false };
                (*current, *cursor) = ((first + skipped) as f64, first + skipped + 1);
            }
            (Operator::Arima(forecast), state) if is_last => self.fit(forecast, step.now_ns, state),
            _ => {}
        }
        true
    }

    /// Writes its registers.
    #[inline(always)]
    pub fn give(&self, step: &mut Step, seat: usize, state: &mut [f64]) {
        match (&self.operator, state) {
            (&Operator::Match { tolerance_ns, to, .. }, [known_at, values @ ..]) => {
                let is_recent = kept_time(*known_at)
                    .is_some_and(|at_ns| step.now_ns.saturating_sub(at_ns) <= tolerance_ns);
                step.registers
                    .put(to, values.iter().map(|value| if is_recent { *value } else { ABSENT }));
            }
            (&Operator::Window { extent, .. }, [origin, rows]) => {
                let at = place(extent, step, seat, origin, *rows);
                self.windows.iter().for_each(|window| window.give(at, &mut step.registers));
            }
            (&Operator::Group { grouping, aggregates }, [origin, current, groups @ ..]) => {
                let group = &mut groups[*current as usize * self.group_words..];
                give_group(aggregates, group, &mut step.registers, seconds(origin, step.now_ns));
                match grouping {
                    Grouping::All => {}
                    Grouping::Interval(_) => group[0] = 0.0,
                    Grouping::TimeOfDay { interval_ns, to } => {
                        step.registers[to] = *current * interval_ns as f64 / 1e9
                    }
                }
            }
            (Operator::Arima(forecast), state) => give_forecast(forecast, step, fitting(state).0),
            _ => {}
        }
    }

    #[inline(never)]
    fn take_point(&mut self, forecast: Forecast, step: &Step, state: &mut [f64], is_watched: bool) {
        let (value, (it, ring)) = (step.registers[forecast.of], fitting(state));
        if value.is_nan() {
            return;
        }
        ring[it.next as usize] = value;
        it.next = ((it.next as usize + 1) % ring.len()) as f64;
        it.points = (it.points + 1.0).min(ring.len() as f64);
        it.fresh_points += 1.0;
        it.model.observe(forecast.order, value);
        let fitted_ns = kept_time(it.fitted_at).unwrap_or(step.now_ns);
        it.fitted_at = keep_time(fitted_ns);
        let is_due = match forecast.refit {
            Extent::Time(period_ns) => step.now_ns.saturating_sub(fitted_ns) >= period_ns,
            Extent::Rows(rows) => it.fresh_points >= rows as f64,
        };
        if is_due && is_watched && it.points as usize >= forecast.order.least_points() {
            self.fit(forecast, step.now_ns, state);
        }
    }

    fn fit(&mut self, forecast: Forecast, now_ns: i64, state: &mut [f64]) {
        let (it, ring) = fitting(state);
        let series = &mut ring[..it.points as usize];
        if series.len() == forecast.history {
            series.rotate_left(core::mem::take(&mut it.next) as usize);
        }
        it.model = Model::fit(forecast.order, series, self.scratch);
        (it.fitted_at, it.fitted_points, it.fresh_points) = (keep_time(now_ns), it.points, 0.0);
        self.unconverged += u64::from(it.model.fitness() == Fitness::NotConverged);
    }
}

#[inline(always)]
fn place(extent: Extent, step: &Step, seat: usize, origin: &mut f64, rows: f64) -> Place {
    let position = match extent {
        Extent::Time(_) => step.now_ns,
        Extent::Rows(_) => rows as i64,
    };
    Place { seat, position, seconds: seconds(origin, step.now_ns) }
}

fn fitting(state: &mut [f64]) -> (&mut Fitting, &mut [f64]) {
    let (head, ring) = state.split_at_mut(FITTING_WORDS);
    (bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(head)), ring)
}

#[inline(never)]
fn give_forecast(&Forecast { order, to, .. }: &Forecast, step: &mut Step, it: &Fitting) {
    let (model, fitness) = (&it.model, it.model.fitness());
    let if_fitted = |value| match fitness {
        Fitness::Converged | Fitness::NotConverged => value,
        Fitness::TooFew | Fitness::Flat => ABSENT,
    };
    let (mean, error) = model.forecast(order).unwrap_or((ABSENT, ABSENT));
    let fitted =
        model.ar(order).iter().chain(model.ma(order)).copied().chain([model.sigma2(), mean, error]);
    let converged = f64::from(u8::from(fitness == Fitness::Converged));
    let rest =
        [converged, it.fitted_points, if_fitted(model.log_likelihood()), if_fitted(model.mean())];
    step.registers.put(to, fitted.map(if_fitted).chain(rest));
}
