//! Numbers as people read them.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    /// `0.25`, `1500`
    Plain,
    /// `1.5k`, `20M`
    Count,
    /// Of nanoseconds: `250 ns`, `1.5 ms`
    Nanos,
    /// Of a fraction: `25%`
    Percent,
}

impl Unit {
    /// `value` to three significant digits.
    pub fn show(self, value: f64) -> String {
        self.to_digits(value, 3)
    }

    /// To the digits that one reads off a chart.
    pub(super) fn in_full(self, value: f64) -> String {
        match self {
            Self::Count if (1e3..1e18).contains(&value.abs()) => {
                let sign = if value < 0.0 { "-" } else { "" };
                format!("{sign}{}", indicatif::HumanCount(value.abs().round() as u64))
            }
            Self::Plain => self.to_digits(value, if value.abs() < 100.0 { 5 } else { 7 }),
            Self::Count | Self::Percent => self.to_digits(value, 4),
            Self::Nanos => self.show(value),
        }
    }

    pub(super) fn to_digits(self, value: f64, digits: usize) -> String {
        let rounded = |value: f64| format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
        let steps: &[(f64, &str)] = match self {
            Self::Plain => &[(1.0, "")],
            Self::Count => &[(1.0, ""), (1e3, "k"), (1e6, "M"), (1e9, "G")],
            Self::Nanos if value == 0.0 => &[(1.0, "")],
            Self::Nanos => &[(1.0, " ns"), (1e3, " µs"), (1e6, " ms"), (1e9, " s")],
            Self::Percent => &[(0.01, "%")],
        };
        let step = steps.iter().rfind(|(size, _)| rounded(value).abs() >= *size);
        let (size, suffix) = step.unwrap_or(&steps[0]);
        // Adding zero drops the sign of a negative zero.
        match rounded(value / size) + 0.0 {
            number if number == 0.0 || (1e-4..1e9).contains(&number.abs()) => {
                format!("{number}{suffix}")
            }
            number => format!("{number:e}{suffix}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Unit::*;

    #[test]
    fn rounds_before_it_picks_a_unit() {
        for (unit, value, shown) in [
            (Nanos, 999_700.0, "1 ms"),
            (Nanos, 1_234.0, "1.23 µs"),
            (Count, 20e6, "20M"),
            (Percent, 0.07, "7%"),
            (Plain, -0.0, "0"),
            (Plain, 3.21e-9, "3.21e-9"),
        ] {
            assert_eq!(unit.show(value), shown);
        }
    }
}
