//! Spells dates, times and decimals that are stored as integers or bytes.

use crate::input::lines::MAX_LINE_BYTES;
use jiff::fmt::temporal::DateTimePrinter;
use jiff::{SignedDuration, Timestamp, civil::Time, tz::Offset};
use std::io::Write;

pub const DAY_NS: i128 = 86_400_000_000_000;
const ISO_8601: DateTimePrinter = DateTimePrinter::new();

/// What a column's integers or bytes stand for.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Plain,
    Unsigned,
    Decimal { scale: usize },
    Date,
    Time { unit_ns: i128, is_utc: bool },
    Timestamp { unit_ns: i128, is_utc: bool },
    Uuid,
}

impl Meaning {
    /// Appends text that reads back to exactly `value`, unless that is out of range.
    pub fn integer(self, value: i128, text: &mut Vec<u8>) -> Option<()> {
        let civil = |ns| Some(Offset::UTC.to_datetime(Timestamp::from_nanosecond(ns).ok()?));
        let is_utc = match self {
            Self::Decimal { scale: scale @ 1.. } => {
                let sign = if value < 0 { "-" } else { "" };
                write!(text, "{sign}{:0width$}", value.unsigned_abs(), width = scale + 1).ok()?;
                text.insert(text.len() - scale, b'.');
                false
            }
            Self::Date => {
                ISO_8601.print_date(&civil(value * DAY_NS)?.date(), &mut *text).ok()?;
                false
            }
            Self::Time { unit_ns, is_utc } => {
                let since_midnight = SignedDuration::from_nanos((value * unit_ns).try_into().ok()?);
                ISO_8601
                    .print_time(&Time::MIN.checked_add(since_midnight).ok()?, &mut *text)
                    .ok()?;
                is_utc
            }
            Self::Timestamp { unit_ns, is_utc } => {
                ISO_8601.print_datetime(&civil(value * unit_ns)?, &mut *text).ok()?;
                is_utc
            }
            _ => return text.write_all(itoa::Buffer::new().format(value).as_bytes()).ok(),
        };
        text.extend(is_utc.then_some(b'Z'));
        Some(())
    }

    pub(super) fn bytes(self, bytes: &[u8], text: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Decimal { scale } => {
                let sign = -i128::from(*bytes.first()? >> 7);
                let append = |sum: i128, &byte| Some(sum.checked_mul(256)? | i128::from(byte));
                match bytes.iter().try_fold(sign, append) {
                    Some(value) => self.integer(value, text),
                    None => wide_decimal(bytes, scale, text),
                }
            }
            // Without hyphens, it fits an id.
            Self::Uuid => write!(text, "{:032x}", u128::from_be_bytes(bytes.try_into().ok()?)).ok(),
            _ if bytes.len() > MAX_LINE_BYTES || str::from_utf8(bytes).is_err() => None,
            _ => text.write_all(bytes).ok(),
        }
    }
}

/// A decimal of up to 256 bits, in two's complement with its high byte first.
fn wide_decimal(bytes: &[u8], scale: usize, text: &mut Vec<u8>) -> Option<()> {
    let is_negative = bytes[0] >= 0x80;
    let mut magnitude = [0; 32];
    let magnitude = magnitude.get_mut(..bytes.len())?;
    let mut carry = is_negative;
    for (out, &byte) in magnitude.iter_mut().zip(bytes).rev() {
        (*out, carry) = (if is_negative { !byte } else { byte }).overflowing_add(carry.into());
    }
    // Long division by ten gives the digits from the last.
    let start = text.len();
    while text.len() - start <= scale || magnitude.iter().any(|byte| *byte != 0) {
        let mut remainder = 0;
        for byte in &mut *magnitude {
            let dividend = remainder << 8 | u16::from(*byte);
            (*byte, remainder) = ((dividend / 10) as u8, dividend % 10);
        }
        text.push(b'0' + remainder as u8);
    }
    if scale > 0 {
        text.insert(start + scale, b'.');
    }
    text.extend(is_negative.then_some(b'-'));
    text[start..].reverse();
    Some(())
}
