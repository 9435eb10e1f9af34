//! Stored elements as a column.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, BooleanArray, PrimitiveArray, RecordBatch, RecordBatchIterator};
use arrow_buffer::{ArrowNativeType, MutableBuffer};

use super::Strided;
use crate::arrays::hdf5::{Dataset, Element};
use crate::arrays::{Kind, Number};
use crate::error::{Error, Result};
use crate::memory;
use crate::table::labels::TextBuilder;
use crate::table::roles::map;
use crate::table::{Column, MISSING, Table, TimeUnit, Times, Values};

/// A reference to text: its length, the address of a heap, and an index into that.
const REFERENCE_BYTES: usize = 16;

impl<'a> Strided<'a> {
    fn elements(self, size: usize) -> Result<impl Iterator<Item = &'a [u8]>> {
        if self.rows > 0 && self.start + (self.rows - 1) * self.stride + size > self.bytes.len() {
            return Err(Error::data("the file is damaged (a field lies outside its record)"));
        }
        Ok((0..self.rows).map(move |row| &self.bytes[self.start + row * self.stride..][..size]))
    }
}

pub(super) fn column(name: &str, dataset: &Dataset, element: &Element, strided: Strided) -> Result<Column> {
    let unusable = |reason: String| Column::new(name, Values::Unusable { rows: strided.rows, reason: reason.into() });
    let mut text = TextBuilder::default();
    // Whether the bytes were UTF-8.
    let mut push = |bytes: &[u8]| match str::from_utf8(bytes) {
        Ok(label) => text.push(Some(label).filter(|label| !label.is_empty())).map(|()| true),
        Err(_) => Ok(false),
    };
    let mut valid = true;
    match *element {
        Element::Number(number) => return numbers(name, number, strided),
        Element::Datetime(number, ref unit) => {
            return match datetime_unit(unit) {
                Some((unit, scale)) => {
                    times(name, numbers(name, number, strided)?.as_integers().unwrap_or_default(), unit, scale)
                }
                None => Ok(unusable(format!("it is datetime64[{unit}]; save it as datetime64[D] or finer"))),
            };
        }
        Element::Enumeration(number, ref names) => {
            for value in strided.elements(number.bytes)? {
                let found = names.binary_search_by(|(stored, _)| stored[..].cmp(value));
                push(found.map_or(&[], |index| names[index].1.as_bytes()))?;
            }
        }
        Element::FixedText { bytes, space_padded } => {
            for padded in strided.elements(bytes)? {
                let label = &padded[..memchr::memchr(0, padded).unwrap_or(bytes)];
                valid &= push(if space_padded { label.trim_ascii_end() } else { label })?;
            }
        }
        Element::VariableText => {
            for reference in strided.elements(REFERENCE_BYTES.min(strided.stride))? {
                valid &= push(&dataset.resolve(reference).map_err(|error| dataset.blame(error))?)?;
            }
        }
        Element::Compound(_) | Element::Unsupported(_) => {
            return Ok(unusable(format!("it holds {}; save it as numbers or text", element.description())));
        }
    }
    Ok(if valid { Column::new(name, Values::Text(text.finish())) } else { unusable("its text is not UTF-8".into()) })
}

/// By way of Arrow, so that each type is widened as it is from any other file, and keys go out in their own type.
fn numbers(name: &str, number: Number, strided: Strided) -> Result<Column> {
    fn array<T: ArrowPrimitiveType>(number: Number, strided: Strided) -> Result<ArrayRef> {
        let size = size_of::<T::Native>();
        let mut values = MutableBuffer::from(memory::filled(strided.rows, T::Native::usize_as(0), "a column")?);
        values.chunks_exact_mut(size).zip(strided.elements(size)?).for_each(|(to, from)| to.copy_from_slice(from));
        number.make_native(&mut values);
        Ok(Arc::new(PrimitiveArray::<T>::new(values.into(), None)))
    }
    let array = match (number.kind, number.bytes) {
        (Kind::Boolean, _) => Ok(Arc::new(strided.elements(1)?.map(|flag| flag != [0]).collect::<BooleanArray>()) as _),
        (Kind::Signed, 1) => array::<Int8Type>(number, strided),
        (Kind::Signed, 2) => array::<Int16Type>(number, strided),
        (Kind::Signed, 4) => array::<Int32Type>(number, strided),
        (Kind::Signed, _) => array::<Int64Type>(number, strided),
        (Kind::Unsigned, 1) => array::<UInt8Type>(number, strided),
        (Kind::Unsigned, 2) => array::<UInt16Type>(number, strided),
        (Kind::Unsigned, 4) => array::<UInt32Type>(number, strided),
        (Kind::Unsigned, _) => array::<UInt64Type>(number, strided),
        (Kind::Float, 2) => array::<Float16Type>(number, strided),
        (Kind::Float, 4) => array::<Float32Type>(number, strided),
        (Kind::Float, _) => array::<Float64Type>(number, strided),
    }?;
    let batch = RecordBatch::try_from_iter([(name, array)]).map_err(|cause| Error::data(cause.to_string()))?;
    let schema = batch.schema();
    Ok(Table::from_arrow(RecordBatchIterator::new([Ok(batch)], schema))?.columns()[0].clone())
}

/// Our unit for one of NumPy's, and how many of ours make one of those.
fn datetime_unit(unit: &str) -> Option<(TimeUnit, i64)> {
    Some(match unit {
        "W" => (TimeUnit::Days, 7),
        "D" => (TimeUnit::Days, 1),
        "h" => (TimeUnit::Seconds, 3600),
        "m" => (TimeUnit::Seconds, 60),
        "s" => (TimeUnit::Seconds, 1),
        "ms" => (TimeUnit::Milliseconds, 1),
        "us" => (TimeUnit::Microseconds, 1),
        "ns" => (TimeUnit::Nanoseconds, 1),
        _ => return None,
    })
}

fn times(name: &str, counts: &[i64], unit: TimeUnit, scale: i64) -> Result<Column> {
    let ticks = map(counts, |count| if count == MISSING { count } else { count.saturating_mul(scale) })?;
    Ok(Column::new(name, Values::Times(Times { ticks, unit, zone: None })))
}
