//! Plain columns, in and out.

use std::ffi::{CString, c_void};

use super::ffi::{CText, c_string, items, untyped};
use crate::table::Values;
use crate::{Column, Error, Result, TimeUnit, memory};

/// Column type: `values` is an array of double. NaN is missing.
pub const FERROCAST_TYPE_FLOAT64: i32 = 1;
/// Column type: `values` is an array of int64_t. INT64_MIN is missing.
pub const FERROCAST_TYPE_INT64: i32 = 2;
/// Column type: `values` is an array of `const char *`. NULL is missing.
pub const FERROCAST_TYPE_TEXT: i32 = 3;
/// Column type: `values` is an array of int64_t that counts `unit` from 1970-01-01T00:00. INT64_MIN is missing.
pub const FERROCAST_TYPE_TIME: i32 = 4;

/// Time unit: dates, which have no zone.
pub const FERROCAST_UNIT_DAYS: i32 = 1;
pub const FERROCAST_UNIT_SECONDS: i32 = 2;
pub const FERROCAST_UNIT_MILLISECONDS: i32 = 3;
pub const FERROCAST_UNIT_MICROSECONDS: i32 = 4;
pub const FERROCAST_UNIT_NANOSECONDS: i32 = 5;

const UNITS: [(i32, TimeUnit); 5] = [
    (FERROCAST_UNIT_DAYS, TimeUnit::Days),
    (FERROCAST_UNIT_SECONDS, TimeUnit::Seconds),
    (FERROCAST_UNIT_MILLISECONDS, TimeUnit::Milliseconds),
    (FERROCAST_UNIT_MICROSECONDS, TimeUnit::Microseconds),
    (FERROCAST_UNIT_NANOSECONDS, TimeUnit::Nanoseconds),
];

/// A column as a plain array.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ferrocast_column {
    /// sizeof(ferrocast_column)
    pub size: usize,
    pub name: CText,
    /// One of FERROCAST_TYPE_.
    pub r#type: i32,
    /// For times, one of FERROCAST_UNIT_. Otherwise 0.
    pub unit: i32,
    /// For times, an IANA zone or an offset such as "+01:00": the values then count from midnight UTC.
    /// NULL for wall-clock times, and for other types.
    pub zone: CText,
    /// `rows` items of the column's type.
    pub values: *const c_void,
    pub rows: usize,
}

impl ferrocast_column {
    /// `values` must be NULL, or point to `rows` items of the stated type.
    pub(super) unsafe fn copy(&self) -> Result<Column> {
        let name = self.name.required("name")?;
        // SAFETY: the caller's promise. Each arm reads the items as the type that it matches.
        unsafe {
            match self.r#type {
                FERROCAST_TYPE_FLOAT64 => Ok(Column::floats(name, self.read(|&value| Ok(value))?)),
                FERROCAST_TYPE_INT64 => Ok(Column::integers(name, self.read(|&value| Ok(value))?)),
                FERROCAST_TYPE_TEXT => Ok(Column::text(name, self.read(|text: &CText| text.optional("values"))?)),
                FERROCAST_TYPE_TIME => {
                    let (_, unit) = UNITS.into_iter().find(|&(code, _)| code == self.unit).ok_or_else(|| {
                        Error::argument(format!("`unit` is {}, which is none of FERROCAST_UNIT_", self.unit))
                    })?;
                    Column::times(name, self.read(|&ticks| Ok(ticks))?, unit, self.zone.optional("zone")?)
                }
                other => Err(Error::argument(format!("`type` is {other}, which is none of FERROCAST_TYPE_"))),
            }
        }
    }

    /// `values` must be NULL, or point to `rows` items of type `T`.
    unsafe fn read<'a, T: 'a, U>(&'a self, convert: impl Fn(&'a T) -> Result<U>) -> Result<Vec<U>> {
        // SAFETY: the caller's promise.
        let values = unsafe { items(self.values, self.rows, "values") }?;
        let mut copy = memory::reserved(values.len(), "a column")?;
        for (row, value) in values.iter().enumerate() {
            copy.push(convert(value).map_err(|error| error.at(format_args!("row {}", row + 1)))?);
        }
        Ok(copy)
    }
}

/// A column as C sees it, with all that its pointers lead to. Numbers and times are not copied.
pub(super) struct Plain {
    view: ferrocast_column,
    _owners: (Column, Vec<CString>, Vec<CText>),
}

// SAFETY: the pointers lead only into heap memory that `_owners` keeps, and nothing writes through them.
unsafe impl Send for Plain {}
// SAFETY: as above.
unsafe impl Sync for Plain {}

impl Plain {
    pub(super) fn new(column: &Column) -> Result<Self> {
        let (mut strings, mut rows) = (Vec::new(), Vec::new());
        let mut keep = |text: &str| {
            let string = c_string(text);
            // SAFETY: the result of `Plain::new` owns `strings`.
            let text = unsafe { CText::new(string.as_ptr()) };
            strings.push(string);
            text
        };
        let (mut unit, mut zone) = (0, CText::NULL);
        let (r#type, values) = match column.values() {
            Values::Floats(values) => (FERROCAST_TYPE_FLOAT64, untyped(values)),
            Values::Integers(values) => (FERROCAST_TYPE_INT64, untyped(values)),
            Values::Times(times) => {
                unit = UNITS.into_iter().find(|&(_, unit)| unit == times.unit).map_or(0, |(code, _)| code);
                zone = times.zone.as_deref().map_or(CText::NULL, &mut keep);
                (FERROCAST_TYPE_TIME, untyped(&times.ticks))
            }
            Values::Text(text) => {
                let labels: Vec<CText> = text.labels.iter().map(&mut keep).collect();
                rows = memory::reserved(column.rows(), "a column")?;
                // The code of a missing value is past every label.
                rows.extend(text.codes.iter().map(|&code| labels.get(code as usize).copied().unwrap_or(CText::NULL)));
                (FERROCAST_TYPE_TEXT, untyped(&rows))
            }
            Values::Unusable { reason, .. } => {
                return Err(Error::data(format!("column `{}` has no plain form: {reason}", column.name())));
            }
        };
        let (size, name) = (size_of::<ferrocast_column>(), keep(column.name()));
        let view = ferrocast_column { size, name, r#type, unit, zone, values, rows: column.rows() };
        Ok(Self { view, _owners: (column.clone(), strings, rows) })
    }

    pub(super) fn view(&self) -> ferrocast_column {
        self.view
    }
}
