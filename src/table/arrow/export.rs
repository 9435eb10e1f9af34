//! Narrows our columns back to the Arrow types that they came in.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{
    ArrayRef, BooleanArray, DictionaryArray, LargeStringArray, PrimitiveArray, RecordBatch, RecordBatchOptions,
    StringArray, StringViewArray,
};
use arrow_buffer::{ArrowNativeType, NullBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field, Schema};

use crate::error::{Error, ErrorKind, Result};
use crate::table::{Column, MISSING, NO_LABEL, Table, Text, TimeUnit, Times, Values};

impl Table {
    /// The table as one record batch. A column that came from Arrow keeps its type, and missing values are nulls.
    #[doc(hidden)]
    pub fn to_arrow(&self) -> Result<RecordBatch> {
        batch(self.columns(), self.rows())
    }
}

impl Column {
    /// The same column without the Arrow type that it came in, if that cannot hold its values.
    pub(crate) fn widened(self) -> Self {
        Self { origin: self.origin.clone().filter(|origin| narrowed(&self, origin).is_some()), ..self }
    }
}

pub(super) fn batch(columns: &[Column], rows: usize) -> Result<RecordBatch> {
    let arrays = columns.iter().map(array).collect::<Result<Vec<_>>>()?;
    let field = |(column, array): (&Column, &ArrayRef)| Field::new(column.name(), array.data_type().clone(), true);
    let schema = Schema::new(columns.iter().zip(&arrays).map(field).collect::<Vec<_>>());
    RecordBatch::try_new_with_options(schema.into(), arrays, &RecordBatchOptions::new().with_row_count(Some(rows)))
        .map_err(|cause| Error::new(ErrorKind::Internal, format!("cannot make a record batch: {cause}")))
}

fn array(column: &Column) -> Result<ArrayRef> {
    if let Some(array) = column.origin.as_ref().and_then(|origin| narrowed(column, origin)) {
        return Ok(array);
    }
    Ok(match &column.values {
        Values::Floats(values) => Arc::new(shared::<Float64Type>(values, f64::is_nan)),
        Values::Integers(values) => Arc::new(shared::<Int64Type>(values, |value| value == MISSING)),
        Values::Text(text) => {
            strings(rows(text), &DataType::Utf8).unwrap_or_else(|| Arc::new(rows(text).collect::<LargeStringArray>()))
        }
        Values::Times(times) => match times.unit {
            TimeUnit::Days => {
                integers::<Date32Type>(&times.ticks).ok_or_else(|| column.unusable("a date is out of range"))?
            }
            TimeUnit::Seconds => timestamps::<TimestampSecondType>(times),
            TimeUnit::Milliseconds => timestamps::<TimestampMillisecondType>(times),
            TimeUnit::Microseconds => timestamps::<TimestampMicrosecondType>(times),
            TimeUnit::Nanoseconds => timestamps::<TimestampNanosecondType>(times),
        },
        Values::Unusable { reason, .. } => return Err(column.unusable(reason)),
    })
}

/// The column in the type `kind`, if that is not its own and can hold it.
fn narrowed(column: &Column, kind: &DataType) -> Option<ArrayRef> {
    use DataType::*;
    match (&column.values, kind) {
        (Values::Integers(values), Int8) => integers::<Int8Type>(values),
        (Values::Integers(values), Int16) => integers::<Int16Type>(values),
        (Values::Integers(values), Int32) => integers::<Int32Type>(values),
        (Values::Integers(values), UInt8) => integers::<UInt8Type>(values),
        (Values::Integers(values), UInt16) => integers::<UInt16Type>(values),
        (Values::Integers(values), UInt32) => integers::<UInt32Type>(values),
        (Values::Integers(values), UInt64) => integers::<UInt64Type>(values),
        (Values::Integers(values), Boolean) => {
            Some(Arc::new(present(values).map(|value| value.map(|value| value != 0)).collect::<BooleanArray>()))
        }
        (Values::Integers(values), Decimal128(..)) => {
            converted::<Decimal128Type, _>(present(values), kind, |value| Some(value.into()))
        }
        (Values::Integers(values), Float64) => {
            converted::<Float64Type, _>(present(values), kind, |value| Some(value as f64))
        }
        (Values::Floats(values), Float32) => {
            converted::<Float32Type, _>(numbers(values), kind, |value| Some(value as f32))
        }
        (Values::Floats(values), Decimal128(_, scale)) => {
            converted::<Decimal128Type, _>(numbers(values), kind, |value| {
                Some((value * 10f64.powi((*scale).into())).round() as i128)
            })
        }
        (Values::Times(Times { ticks, unit: TimeUnit::Milliseconds, zone: None }), Date64) => {
            integers::<Date64Type>(ticks)
        }
        (Values::Text(text), UInt64) => converted::<UInt64Type, _>(rows(text), kind, |label| label.parse().ok()),
        (Values::Text(text), Utf8 | LargeUtf8 | Utf8View) => strings(rows(text), kind),
        (_, Dictionary(keys, values)) => {
            let text = column.labels().ok()?;
            let values = match &column.values {
                Values::Text(_) => strings(text.labels.iter().map(Some), values)?,
                _ => {
                    // These codes are given in order of first appearance.
                    let mut firsts = Vec::new();
                    for (row, &code) in text.codes.iter().enumerate() {
                        firsts.extend((code as usize == firsts.len()).then_some(row));
                    }
                    array(&Column { origin: Some((**values).clone()), ..column.take(&firsts).ok()? }).ok()?
                }
            };
            let dictionary = match **keys {
                Int8 => dictionary::<Int8Type>,
                Int16 => dictionary::<Int16Type>,
                Int32 => dictionary::<Int32Type>,
                UInt8 => dictionary::<UInt8Type>,
                UInt16 => dictionary::<UInt16Type>,
                UInt32 => dictionary::<UInt32Type>,
                UInt64 => dictionary::<UInt64Type>,
                _ => dictionary::<Int64Type>,
            };
            dictionary(&text, values)
        }
        _ => None,
    }
}

fn present(values: &[i64]) -> impl Iterator<Item = Option<i64>> {
    values.iter().map(|&value| (value != MISSING).then_some(value))
}

fn numbers(values: &[f64]) -> impl Iterator<Item = Option<f64>> {
    values.iter().map(|&value| (!value.is_nan()).then_some(value))
}

fn rows(text: &Text) -> impl Iterator<Item = Option<&str>> + Clone {
    (0..text.codes.len()).map(|row| text.get(row))
}

/// An array over the column's own memory.
fn shared<T: ArrowPrimitiveType>(
    values: &ScalarBuffer<T::Native>,
    is_missing: impl Fn(T::Native) -> bool,
) -> PrimitiveArray<T> {
    let nulls = || values.iter().map(|&value| !is_missing(value)).collect::<NullBuffer>();
    PrimitiveArray::new(values.clone(), values.iter().any(|&value| is_missing(value)).then(nulls))
}

fn timestamps<T: ArrowTimestampType>(times: &Times) -> ArrayRef {
    Arc::new(shared::<T>(&times.ticks, |tick| tick == MISSING).with_timezone_opt(times.zone.clone()))
}

fn converted<T: ArrowPrimitiveType, V>(
    values: impl Iterator<Item = Option<V>>,
    kind: &DataType,
    convert: impl Fn(V) -> Option<T::Native>,
) -> Option<ArrayRef> {
    let values = values.map(|value| value.map_or(Some(None), |value| convert(value).map(Some)));
    Some(Arc::new(values.collect::<Option<PrimitiveArray<T>>>()?.with_data_type(kind.clone())))
}

fn integers<T: ArrowPrimitiveType<Native: TryFrom<i64>>>(values: &[i64]) -> Option<ArrayRef> {
    converted::<T, _>(present(values), &T::DATA_TYPE, |value| value.try_into().ok())
}

fn strings<'a>(values: impl Iterator<Item = Option<&'a str>> + Clone, kind: &DataType) -> Option<ArrayRef> {
    let fits = || i32::try_from(values.clone().flatten().map(str::len).sum::<usize>()).is_ok();
    match kind {
        DataType::Utf8 if fits() => Some(Arc::new(values.collect::<StringArray>())),
        DataType::LargeUtf8 => Some(Arc::new(values.collect::<LargeStringArray>())),
        DataType::Utf8View => Some(Arc::new(values.collect::<StringViewArray>())),
        _ => None,
    }
}

fn dictionary<K: ArrowDictionaryKeyType>(text: &Text, values: ArrayRef) -> Option<ArrayRef> {
    let key = |&code: &u32| if code == NO_LABEL { Some(None) } else { K::Native::from_usize(code as usize).map(Some) };
    let keys = text.codes.iter().map(key).collect::<Option<PrimitiveArray<K>>>()?;
    Some(Arc::new(DictionaryArray::try_new(keys, values).ok()?))
}
