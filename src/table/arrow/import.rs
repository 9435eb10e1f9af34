//! Widens Arrow arrays to our four types.

use std::sync::Arc;
use std::time::Instant;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader, downcast_dictionary_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{ArrowError, DataType, Field, Schema};

use super::period;
use crate::calendar::Zone;
use crate::error::{Error, Result};
use crate::table::labels::{Interner, TextBuilder};
use crate::table::limits::{check_shape, grow};
use crate::table::read::Sink;
use crate::table::{Column, Contents, Format, MISSING, NO_LABEL, Table, TimeUnit, Times, Values};

impl Table {
    /// Copies Arrow record batches. A column of a type that ferrocast has no use for is an error only if it is used.
    #[doc(hidden)]
    pub fn from_arrow(batches: impl RecordBatchReader) -> Result<Self> {
        let started = Instant::now();
        let failed = |cause| Error::data(format!("cannot read the Arrow stream: {cause}"));
        let contents = Contents::from_source(import(&batches.schema(), batches, failed)?, Format::Memory);
        Ok(Self(Arc::new(Contents { read_time: started.elapsed(), ..contents })))
    }
}

/// Hands all but the last chunk to the sink. Without one, there is only that chunk.
pub(super) fn import_in_chunks(
    schema: &Schema,
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
    failed: impl Fn(ArrowError) -> Error,
    contents: impl Fn(Vec<Column>) -> Contents,
    sink: Option<&mut Sink>,
) -> Result<Contents> {
    let Some(sink) = sink else { return import(schema, batches, failed).map(contents) };
    let rows = sink.cells.div_ceil(schema.fields().len().max(1));
    let slices = |batch: Result<RecordBatch, ArrowError>| {
        let (batch, failure) = batch.map_or_else(|cause| (None, Some(Err(cause))), |batch| (Some(batch), None));
        let starts = (0..batch.as_ref().map_or(0, RecordBatch::num_rows)).step_by(rows);
        let slice = move |start| batch.as_ref().map(|batch| Ok(batch.slice(start, rows.min(batch.num_rows() - start))));
        starts.filter_map(slice).chain(failure)
    };
    let (mut batches, mut taken) = (batches.flat_map(slices).peekable(), 0);
    loop {
        check_shape(taken, 1)?;
        let end = taken + rows;
        let some = std::iter::from_fn(|| {
            let batch = batches.next_if(|_| taken < end)?;
            taken += batch.as_ref().map_or(0, RecordBatch::num_rows);
            Some(batch)
        });
        let chunk = contents(import(schema, some, &failed)?);
        if batches.peek().is_none() {
            return Ok(chunk);
        }
        (sink.accept)(chunk)?;
    }
}

fn import(
    schema: &Schema,
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
    failed: impl Fn(ArrowError) -> Error,
) -> Result<Vec<Column>> {
    fn tail<T: Copy + Default>(values: &mut Vec<T>, more: usize) -> Result<&mut [T]> {
        grow(values, more)?;
        let start = values.len();
        values.resize(start + more, T::default());
        Ok(&mut values[start..])
    }
    let fields = schema.fields();
    check_shape(0, fields.len())?;
    let mut columns: Vec<_> = fields.iter().map(|field| (Storage::of(field.data_type()), Coder::default())).collect();
    let mut rows = 0usize;
    for batch in batches {
        let batch = batch.map_err(&failed)?;
        if !batch.columns().iter().map(Array::data_type).eq(fields.iter().map(|field| field.data_type())) {
            return Err(Error::data("a batch of the Arrow stream does not have the stream's column types"));
        }
        let more = batch.num_rows();
        rows = rows.saturating_add(more);
        check_shape(rows, fields.len())?;
        for ((storage, coder), array) in columns.iter_mut().zip(batch.columns()) {
            let decoded = match storage {
                Storage::Floats(values) => floats(array, tail(values, more)?),
                Storage::Integers(values) => integers(array, tail(values, more)?),
                Storage::Codes(codes) => coder.code(array, tail(codes, more)?),
                Storage::Unusable(_) => Ok(()),
            };
            if let Err(reason) = decoded {
                *storage = Storage::Unusable(reason.into());
            }
        }
    }
    fields.iter().zip(columns).map(|(field, (storage, coder))| storage.finish(field, rows, coder.labels)).collect()
}

/// A column's values while they are decoded.
pub(super) enum Storage {
    Floats(Vec<f64>),
    /// Times too.
    Integers(Vec<i64>),
    Codes(Vec<u32>),
    Unusable(String),
}

/// Why a column's values cannot be used.
pub(super) type Decoded = Result<(), &'static str>;

impl Storage {
    pub(super) fn of(kind: &DataType) -> Self {
        use DataType::*;
        match *kind {
            Dictionary(_, ref values) => Self::of(values),
            Utf8 | LargeUtf8 | Utf8View => Self::Codes(Vec::new()),
            // Databases export their integer keys as decimals.
            Decimal128(_, 0) | Boolean | Date32 | Date64 | Timestamp(..) => Self::Integers(Vec::new()),
            _ if kind.is_integer() => Self::Integers(Vec::new()),
            _ if kind.is_numeric() || kind.is_null() => Self::Floats(Vec::new()),
            _ => Self::Unusable(format!("it has the type {kind}; cast it to numbers, text or times")),
        }
    }

    pub(super) fn finish(self, field: &Field, rows: usize, labels: Interner) -> Result<Column> {
        let kind = match field.data_type() {
            DataType::Dictionary(_, values) => values,
            kind => kind,
        };
        let times = |ticks: Vec<i64>, unit, zone: Option<&Arc<str>>| {
            let zone = zone.filter(|zone| !zone.is_empty());
            match zone.map(|zone| Zone::named(zone)) {
                Some(Err(error)) => Values::Unusable { rows, reason: error.message().into() },
                _ => Values::Times(Times { ticks: ticks.into(), unit, zone: zone.cloned() }),
            }
        };
        let values = match (self, kind) {
            (Self::Integers(ordinals), _) if period::is_period(field) => {
                let reason = "its periods cannot be told as times; convert them with to_timestamp".into();
                let values = period::starts(field, ordinals).map_or(Values::Unusable { rows, reason }, Values::Times);
                return Ok(Column::new(field.name(), values));
            }
            (Self::Unusable(reason), _) => Values::Unusable { rows, reason: reason.into() },
            (Self::Floats(values), _) => Values::Floats(values.into()),
            (Self::Codes(codes), _) => Values::Text(labels.finish(codes)),
            (Self::Integers(ticks), DataType::Date32) => times(ticks, TimeUnit::Days, None),
            (Self::Integers(ticks), DataType::Date64) => times(ticks, TimeUnit::Milliseconds, None),
            (Self::Integers(ticks), DataType::Timestamp(unit, zone)) => {
                let unit = match unit {
                    arrow_schema::TimeUnit::Second => TimeUnit::Seconds,
                    arrow_schema::TimeUnit::Millisecond => TimeUnit::Milliseconds,
                    arrow_schema::TimeUnit::Microsecond => TimeUnit::Microseconds,
                    arrow_schema::TimeUnit::Nanosecond => TimeUnit::Nanoseconds,
                };
                times(ticks, unit, zone.as_ref())
            }
            // Hashes serve as keys, and half of them are past the signed range. As text they keep every digit.
            (Self::Integers(values), DataType::UInt64) if values.iter().any(|&value| value < 0 && value != MISSING) => {
                let mut text = TextBuilder::default();
                for value in values {
                    text.push((value != MISSING).then(|| value.cast_unsigned().to_string()).as_deref())?;
                }
                Values::Text(text.finish())
            }
            (Self::Integers(values), _) => Values::Integers(values.into()),
        };
        Ok(Column { origin: Some(field.data_type().clone()), ..Column::new(field.name(), values) })
    }
}

fn widen<T: ArrowPrimitiveType, U>(array: &dyn Array, out: &mut [U], convert: impl Fn(T::Native) -> U) {
    out.iter_mut().zip(array.as_primitive::<T>().values()).for_each(|(out, &value)| *out = convert(value));
}

fn mask<T: Copy>(array: &dyn Array, out: &mut [T], missing: T) {
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        out.iter_mut().zip(nulls).filter(|(_, valid)| !valid).for_each(|(out, _)| *out = missing);
    }
}

/// Looks up the keys of a dictionary array in its decoded `values`. The key of a null may be anything.
fn look_up<T: Copy>(array: &dyn Array, values: &[T], out: &mut [T], missing: T) {
    downcast_dictionary_array! {
        array => for (out, key) in out.iter_mut().zip(array.keys().values()) {
            *out = values.get(key.as_usize()).copied().unwrap_or(missing);
        },
        _ => out.fill(missing)
    }
}

fn through_dictionary<T: Copy>(
    array: &dyn Array,
    out: &mut [T],
    missing: T,
    decode: fn(&dyn Array, &mut [T]) -> Decoded,
) -> Decoded {
    let dictionary = array.as_any_dictionary().values();
    let mut values = vec![missing; dictionary.len()];
    decode(dictionary, &mut values).map(|()| look_up(array, &values, out, missing))
}

pub(super) fn floats(array: &dyn Array, out: &mut [f64]) -> Decoded {
    // Dividing by an exact power of ten rounds once, as parsing the digits would.
    let scaled = |scale: i8| {
        let power = 10f64.powi(i32::from(scale).abs());
        move |value: f64| if scale < 0 { value * power } else { value / power }
    };
    match *array.data_type() {
        DataType::Float64 => widen::<Float64Type, _>(array, out, |value| value),
        DataType::Float32 => widen::<Float32Type, _>(array, out, f64::from),
        DataType::Float16 => widen::<Float16Type, _>(array, out, f64::from),
        DataType::Decimal32(_, scale) => widen::<Decimal32Type, _>(array, out, |value| scaled(scale)(value.into())),
        DataType::Decimal64(_, scale) => widen::<Decimal64Type, _>(array, out, |value| scaled(scale)(value as f64)),
        DataType::Decimal128(_, scale) => widen::<Decimal128Type, _>(array, out, |value| scaled(scale)(value as f64)),
        DataType::Decimal256(_, scale) => widen::<Decimal256Type, _>(array, out, |value| {
            let (low, high) = value.to_parts();
            scaled(scale)(value.to_i128().map_or(high as f64 * 2f64.powi(128) + low as f64, |small| small as f64))
        }),
        DataType::Dictionary(..) => through_dictionary(array, out, f64::NAN, floats)?,
        _ => out.fill(f64::NAN),
    }
    mask(array, out, f64::NAN);
    Ok(())
}

pub(super) fn integers(array: &dyn Array, out: &mut [i64]) -> Decoded {
    use arrow_schema::TimeUnit::*;
    match array.data_type() {
        DataType::Int8 => widen::<Int8Type, _>(array, out, i64::from),
        DataType::Int16 => widen::<Int16Type, _>(array, out, i64::from),
        DataType::Int32 => widen::<Int32Type, _>(array, out, i64::from),
        DataType::Int64 => widen::<Int64Type, _>(array, out, i64::from),
        DataType::UInt8 => widen::<UInt8Type, _>(array, out, i64::from),
        DataType::UInt16 => widen::<UInt16Type, _>(array, out, i64::from),
        DataType::UInt32 => widen::<UInt32Type, _>(array, out, i64::from),
        DataType::UInt64 => widen::<UInt64Type, _>(array, out, u64::cast_signed),
        DataType::Date32 => widen::<Date32Type, _>(array, out, i64::from),
        DataType::Date64 => widen::<Date64Type, _>(array, out, i64::from),
        DataType::Timestamp(Second, _) => widen::<TimestampSecondType, _>(array, out, i64::from),
        DataType::Timestamp(Millisecond, _) => widen::<TimestampMillisecondType, _>(array, out, i64::from),
        DataType::Timestamp(Microsecond, _) => widen::<TimestampMicrosecondType, _>(array, out, i64::from),
        DataType::Timestamp(Nanosecond, _) => widen::<TimestampNanosecondType, _>(array, out, i64::from),
        DataType::Boolean => out.iter_mut().zip(array.as_boolean().values()).for_each(|(out, bit)| *out = bit.into()),
        DataType::Decimal128(..) => {
            if array.as_primitive::<Decimal128Type>().iter().flatten().any(|value| i64::try_from(value).is_err()) {
                return Err("its whole numbers do not fit in 64 bits; cast it to text or to floats");
            }
            widen::<Decimal128Type, _>(array, out, |value| value as i64);
        }
        DataType::Dictionary(..) => through_dictionary(array, out, MISSING, integers)?,
        _ => out.fill(MISSING),
    }
    mask(array, out, MISSING);
    Ok(())
}

/// Codes the text of one column, batch after batch.
#[derive(Default)]
pub(super) struct Coder {
    pub(super) labels: Interner,
    /// The last dictionary and its codes, since batches mostly share theirs.
    dictionary: Option<(ArrayRef, Vec<u32>)>,
}

impl Coder {
    pub(super) fn code(&mut self, array: &dyn Array, out: &mut [u32]) -> Decoded {
        fn each<'a>(values: impl IntoIterator<Item = Option<&'a str>>, labels: &mut Interner, out: &mut [u32]) {
            out.iter_mut()
                .zip(values)
                .for_each(|(out, value)| *out = value.map_or(NO_LABEL, |label| labels.code(label)));
        }
        match array.data_type() {
            DataType::Utf8 => each(array.as_string::<i32>(), &mut self.labels, out),
            DataType::LargeUtf8 => each(array.as_string::<i64>(), &mut self.labels, out),
            DataType::Utf8View => each(array.as_string_view(), &mut self.labels, out),
            DataType::Dictionary(..) => {
                let values = array.as_any_dictionary().values();
                let codes = match self.dictionary.take() {
                    Some((last, codes)) if last.to_data().ptr_eq(&values.to_data()) => codes,
                    _ => {
                        let mut codes = vec![NO_LABEL; values.len()];
                        self.code(values, &mut codes)?;
                        codes
                    }
                };
                look_up(array, &codes, out, NO_LABEL);
                mask(array, out, NO_LABEL);
                self.dictionary = Some((values.clone(), codes));
            }
            _ => out.fill(NO_LABEL),
        }
        Ok(())
    }
}
