//! Expressions, as instructions on registers.

use super::{Dropped, Register, ZoneOffset};
use crate::record::ABSENT;
use core::ops::{Index, IndexMut};

pub(super) const DAY_NS: i64 = 86_400_000_000_000;

/// One operation. A result that is not finite is absent, and so is most that is made from one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each reads `a`, `b` and `test`, and writes `to`")]
pub enum Instruction {
    /// A function of one value.
    Unary { op: Unary, a: Register, to: Register },
    /// A function of two.
    Binary { op: Binary, a: Register, b: Register, to: Register },
    /// `a` if `test` is true, and `b` if it is false.
    Choose { test: Register, a: Register, b: Register, to: Register },
    /// Drops the row unless `test` is true.
    Keep { test: Register, otherwise: Dropped },
    /// What `a` was so many `rows` before, which is at least one.
    Lag { a: Register, rows: u32, to: Register },
    /// The seconds since the symbol's row before.
    Elapsed { to: Register },
    /// The seconds since midnight of the row's time.
    TimeOfDay { to: Register },
    /// The weighted mean of `a` so far, and in the next register its unbiased variance.
    Weighted { a: Register, decay: Decay, to: Register },
}

/// How weights fall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decay {
    /// By this factor with each row.
    PerRow(f64),
    /// By half in this many nanoseconds.
    HalfLifeNs(f64),
}

/// A function of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are as in arithmetic")]
pub enum Unary {
    Abs,
    Sqrt,
    Ln,
    Exp,
    Floor,
    /// Whether it is not absent.
    Present,
}

/// A function of two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are as in arithmetic")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Least,
    Greatest,
    Below,
    AtMost,
    Equal,
    /// False if either is, even if the other is absent.
    And,
    /// True if either is, even if the other is absent.
    Or,
    /// The first, unless it is absent.
    Coalesce,
}

pub(super) struct Registers(pub [f64; 1 << Register::BITS]);

impl Registers {
    /// Writes `values` from `to` on.
    #[inline]
    pub fn put(&mut self, to: Register, values: impl IntoIterator<Item = f64>) {
        for (value, nth) in values.into_iter().zip(0..) {
            self[to.wrapping_add(nth)] = finite(value);
        }
    }
}

impl Index<Register> for Registers {
    type Output = f64;

    #[inline]
    fn index(&self, register: Register) -> &f64 {
        &self.0[usize::from(register)]
    }
}

impl IndexMut<Register> for Registers {
    #[inline]
    fn index_mut(&mut self, register: Register) -> &mut f64 {
        &mut self.0[usize::from(register)]
    }
}

/// The row that a step is about.
pub(super) struct Step<'p> {
    pub registers: Registers,
    /// When it became known.
    pub now_ns: i64,
    /// Its `ts`, which for a bar is its start.
    pub stamp_ns: i64,
    pub zone: &'p [ZoneOffset],
}

impl Step<'_> {
    pub fn time_of_day_ns(&self) -> i64 {
        let changes = &self.zone[..self.zone.partition_point(|it| it.from_ns <= self.stamp_ns)];
        self.stamp_ns.saturating_add(changes.last().map_or(0, |it| it.offset_ns)).rem_euclid(DAY_NS)
    }
}

/// A time in a word of state, where zero stands for none.
#[inline]
pub(super) fn keep_time(time_ns: i64) -> f64 {
    f64::from_bits((time_ns ^ i64::MIN) as u64)
}

#[inline]
pub(super) fn kept_time(word: f64) -> Option<i64> {
    (word.to_bits() != 0).then_some(word.to_bits() as i64 ^ i64::MIN)
}

#[inline]
fn finite(value: f64) -> f64 {
    if value.is_finite() { value } else { ABSENT }
}

#[inline]
fn truth(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

/// The words that `code` keeps for each symbol. They start as zeros.
pub(super) fn words(code: &[Instruction]) -> usize {
    code.iter().map(Instruction::words).sum()
}

impl Instruction {
    #[inline]
    fn words(&self) -> usize {
        match *self {
            Self::Lag { rows, .. } => 1 + rows as usize,
            Self::Elapsed { .. } => 1,
            Self::Weighted { .. } => 5,
            _ => 0,
        }
    }
}

#[inline(always)]
pub(super) fn run(
    code: &[Instruction],
    step: &mut Step,
    mut state: &mut [f64],
) -> Result<(), Dropped> {
    for instruction in code {
        let values = &mut step.registers;
        match *instruction {
            Instruction::Unary { op, a, to } => values[to] = finite(op.of(values[a])),
            Instruction::Binary { op, a, b, to } => {
                values[to] = finite(op.of(values[a], values[b]))
            }
            Instruction::Choose { test, a, b, to } => {
                let chosen = values[if values[test] == 1.0 { a } else { b }];
                values[to] = if values[test].is_nan() { ABSENT } else { chosen };
            }
            Instruction::Keep { test, otherwise } if values[test] != 1.0 => return Err(otherwise),
            Instruction::Keep { .. } => {}
            _ => {
                let own = state.split_off_mut(..instruction.words());
                remember(instruction, step, own.expect("the state was sized by the code"));
            }
        }
    }
    Ok(())
}

/// Runs an instruction that needs more than the registers.
fn remember(instruction: &Instruction, step: &mut Step, state: &mut [f64]) {
    let now_ns = step.now_ns;
    let since_ns = |word: &mut f64| {
        kept_time(core::mem::replace(word, keep_time(now_ns)))
            .map(|then| now_ns.abs_diff(then) as f64)
    };
    match (*instruction, state) {
        (Instruction::Lag { a, to, .. }, [seen, ring @ ..]) => {
            let (place, is_full) = (*seen as usize % ring.len(), *seen >= ring.len() as f64);
            let old = core::mem::replace(&mut ring[place], step.registers[a]);
            step.registers[to] = if is_full { old } else { ABSENT };
            *seen += 1.0;
        }
        (Instruction::Elapsed { to }, [last]) => {
            step.registers[to] = since_ns(last).map_or(ABSENT, |ns| ns / 1e9);
        }
        (Instruction::TimeOfDay { to }, _) => {
            step.registers[to] = step.time_of_day_ns() as f64 / 1e9
        }
        // `pairs` is (Σw)² − Σw² over Σw, kept as such since the difference would cancel.
        (Instruction::Weighted { a, decay, to }, [last, weight, pairs, mean, squares]) => {
            let factor = match decay {
                Decay::PerRow(factor) => factor,
                Decay::HalfLifeNs(half_ns) => libm::exp2(-since_ns(last).unwrap_or(0.0) / half_ns),
            };
            [*weight, *pairs, *squares] = [*weight, *pairs, *squares].map(|it| it * factor);
            let value = step.registers[a];
            if !value.is_nan() {
                let (gap, older_share) = (value - *mean, *weight / (*weight + 1.0));
                *mean = value - gap * older_share;
                *squares += gap * gap * older_share;
                *pairs = (*pairs + 2.0) * older_share;
                *weight += 1.0;
            }
            step.registers.put(to, [if *weight > 0.0 { *mean } else { ABSENT }, *squares / *pairs]);
        }
        _ => unreachable!("the others need only the registers"),
    }
}

impl Unary {
    #[inline]
    fn of(self, a: f64) -> f64 {
        match self {
            Self::Abs => a.abs(),
            Self::Sqrt => libm::sqrt(a),
            Self::Ln => libm::log(a),
            Self::Exp => libm::exp(a),
            Self::Floor => libm::floor(a),
            Self::Present => truth(!a.is_nan()),
        }
    }
}

impl Binary {
    #[inline(always)]
    fn of(self, a: f64, b: f64) -> f64 {
        let if_both = |value| if a.is_nan() || b.is_nan() { ABSENT } else { value };
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => if_both(libm::pow(a, b)),
            Self::Least => if_both(if b < a { b } else { a }),
            Self::Greatest => if_both(if b > a { b } else { a }),
            Self::Below => if_both(truth(a < b)),
            Self::AtMost => if_both(truth(a <= b)),
            Self::Equal => if_both(truth(a == b)),
            Self::And if a == 0.0 || b == 0.0 => 0.0,
            Self::And => if_both(1.0),
            Self::Or if a == 1.0 || b == 1.0 => 1.0,
            Self::Or => if_both(0.0),
            Self::Coalesce if a.is_nan() => b,
            Self::Coalesce => a,
        }
    }
}
