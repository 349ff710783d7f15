//! What each of Arrow's types is to tickgate's readers.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayAccessor, ArrowPrimitiveType};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, TimeUnit};
use std::ops::Range;
use tickgate_data::loan::{Meaning, Value};

type Take<'t> = &'t mut dyn FnMut(Value<'_>);

pub fn read(array: &dyn Array, rows: Range<usize>, take: Take) {
    use {DataType::*, TimeUnit::*};
    let time = |unit| Meaning::Time { unit_ns: nanoseconds(unit), is_utc: false };
    match array.data_type() {
        Float64 => each(array.as_primitive::<Float64Type>(), rows, take, Value::Number),
        Float32 => floats::<Float32Type>(array, rows, take),
        Float16 => floats::<Float16Type>(array, rows, take),
        Int8 => integers::<Int8Type>(array, rows, take, Meaning::Plain),
        Int16 => integers::<Int16Type>(array, rows, take, Meaning::Plain),
        Int32 => integers::<Int32Type>(array, rows, take, Meaning::Plain),
        Int64 => integers::<Int64Type>(array, rows, take, Meaning::Plain),
        UInt8 => integers::<UInt8Type>(array, rows, take, Meaning::Plain),
        UInt16 => integers::<UInt16Type>(array, rows, take, Meaning::Plain),
        UInt32 => integers::<UInt32Type>(array, rows, take, Meaning::Plain),
        UInt64 => integers::<UInt64Type>(array, rows, take, Meaning::Plain),
        Boolean => each(array.as_boolean(), rows, take, Value::Flag),
        Utf8 => each(array.as_string::<i32>(), rows, take, Value::Text),
        LargeUtf8 => each(array.as_string::<i64>(), rows, take, Value::Text),
        Utf8View => each(array.as_string_view(), rows, take, Value::Text),
        Binary => each(array.as_binary::<i32>(), rows, take, text),
        LargeBinary => each(array.as_binary::<i64>(), rows, take, text),
        BinaryView => each(array.as_binary_view(), rows, take, text),
        &Decimal32(_, scale @ 0..) => integers::<Decimal32Type>(array, rows, take, decimal(scale)),
        &Decimal64(_, scale @ 0..) => integers::<Decimal64Type>(array, rows, take, decimal(scale)),
        &Decimal128(_, scale @ 0..) => {
            integers::<Decimal128Type>(array, rows, take, decimal(scale))
        }
        Date32 => integers::<Date32Type>(array, rows, take, Meaning::Date),
        Date64 => each(array.as_primitive::<Date64Type>(), rows, take, |ms| {
            Value::Integer(ms.div_euclid(86_400_000).into(), Meaning::Date)
        }),
        Time32(Second) => integers::<Time32SecondType>(array, rows, take, time(Second)),
        Time32(unit) => integers::<Time32MillisecondType>(array, rows, take, time(*unit)),
        Time64(Nanosecond) => integers::<Time64NanosecondType>(array, rows, take, time(Nanosecond)),
        Time64(unit) => integers::<Time64MicrosecondType>(array, rows, take, time(*unit)),
        Timestamp(unit, zone) => {
            // With any zone, Arrow counts from the epoch in UTC.
            let meaning =
                Meaning::Timestamp { unit_ns: nanoseconds(*unit), is_utc: zone.is_some() };
            match unit {
                Second => integers::<TimestampSecondType>(array, rows, take, meaning),
                Millisecond => integers::<TimestampMillisecondType>(array, rows, take, meaning),
                Microsecond => integers::<TimestampMicrosecondType>(array, rows, take, meaning),
                Nanosecond => integers::<TimestampNanosecondType>(array, rows, take, meaning),
            }
        }
        Dictionary(..) => arrow_array::downcast_dictionary_array!(
            array => {
                let (values, words) = (array.values(), array.values().as_string_opt::<i32>());
                for row in rows {
                    match (array.keys().is_valid(row).then(|| array.keys().value(row).as_usize()), words) {
                        (Some(key), Some(words)) if words.is_valid(key) => take(Value::Text(words.value(key))),
                        (Some(key), _) => read(values, key..key + 1, take),
                        (None, _) => take(Value::Absent),
                    }
                }
            }
            _ => unreachable!("it is a dictionary")
        ),
        List(_) => rows.for_each(|row| list(array, row, &array.as_list::<i32>().value(row), take)),
        LargeList(_) => {
            rows.for_each(|row| list(array, row, &array.as_list::<i64>().value(row), take))
        }
        Null => rows.for_each(|_| take(Value::Absent)),
        _ => {
            rows.for_each(|row| take(if array.is_null(row) { Value::Absent } else { Value::Other }))
        }
    }
}

/// Appends the text that stands for `value` in a file, if it has any.
pub fn spell(value: Value, text: &mut Vec<u8>) -> Option<()> {
    match value {
        Value::Absent => {}
        Value::Number(number) => text.extend(format!("{number:?}").bytes()),
        Value::Integer(integer, meaning) => meaning.integer(integer, text)?,
        Value::Flag(flag) => text.extend(flag.to_string().bytes()),
        Value::Text(word) => text.extend(word.bytes()),
        Value::List(_) | Value::Other => return None,
    }
    Some(())
}

#[inline]
fn each<'a, A: ArrayAccessor>(
    array: A,
    rows: Range<usize>,
    take: Take,
    value: impl Fn(A::Item) -> Value<'a>,
) {
    let nulls = array.nulls();
    for row in rows {
        let is_null = nulls.is_some_and(|nulls| nulls.is_null(row));
        take(if is_null { Value::Absent } else { value(array.value(row)) });
    }
}

fn floats<T: ArrowPrimitiveType<Native: Into<f64>>>(
    array: &dyn Array,
    rows: Range<usize>,
    take: Take,
) {
    each(array.as_primitive::<T>(), rows, take, |float| Value::Number(float.into()));
}

fn integers<T: ArrowPrimitiveType<Native: Into<i128>>>(
    array: &dyn Array,
    rows: Range<usize>,
    take: Take,
    meaning: Meaning,
) {
    each(array.as_primitive::<T>(), rows, take, |integer| Value::Integer(integer.into(), meaning));
}

fn text(bytes: &[u8]) -> Value<'_> {
    str::from_utf8(bytes).map_or(Value::Other, Value::Text)
}

fn list(lists: &dyn Array, row: usize, items: &dyn Array, take: Take) {
    let (mut text, mut is_plain) = (Vec::new(), true);
    read(items, 0..items.len(), &mut |item| {
        text.extend((!text.is_empty()).then_some(b','));
        is_plain &= spell(item, &mut text).is_some();
    });
    take(match str::from_utf8(&text) {
        _ if lists.is_null(row) => Value::Absent,
        Ok(items) if is_plain => Value::List(items),
        _ => Value::Other,
    });
}

fn decimal(scale: i8) -> Meaning {
    Meaning::Decimal { scale: scale.unsigned_abs().into() }
}

fn nanoseconds(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}
