//! The dates on which a Bermudan option can be exercised.

use libm::ceil;

use crate::pricing::Problem;
use crate::record::Style;

/// A date this close to now has passed: rounding must not decide that.
const INSTANT_YEARS: f64 = 1e-12;

/// Evenly spaced dates, numbered back from expiry, which is date 0.
#[derive(Clone, Copy)]
pub struct Dates {
    years: f64,
    per_year: f64,
}

impl Dates {
    pub fn of(problem: &Problem<'_>) -> Option<Self> {
        let Style::Bermudan { exercises_per_year } = problem.style else { return None };
        Some(Self { years: problem.years, per_year: f64::from(exercises_per_year) })
    }

    /// How many are still to come.
    pub fn count(self) -> f64 {
        ceil((self.years - INSTANT_YEARS) * self.per_year).max(1.0)
    }

    /// Years from now to a date.
    pub fn years_to(self, number: f64) -> f64 {
        self.years - number / self.per_year
    }

    /// The number of the last date that is no later than `years` from now.
    pub fn last_by(self, years: f64) -> f64 {
        ceil((self.years - years) * self.per_year)
    }
}
