//! One named, typed, immutable column.

use std::sync::Arc;

use arrow_buffer::{ArrowNativeType, ScalarBuffer};
use arrow_schema::DataType;
use serde_json::{Value, json};

use super::labels::{Interner, NO_LABEL, Text};
use super::times::{TimeUnit, Times};
use crate::calendar::Zone;
use crate::error::{Error, Result};
use crate::memory;

/// A missing integer or time. NumPy's NaT is the same number.
pub(crate) const MISSING: i64 = i64::MIN;

/// A named column of numbers, text or times. Clones share their values.
#[derive(Clone, Debug)]
pub struct Column {
    pub(super) name: Arc<str>,
    pub(super) values: Values,
    /// The Arrow type that the column came in, and so goes out in.
    pub(super) origin: Option<DataType>,
    /// Whether its times are dates, where their calendar is known. Otherwise a writer guesses from the rows at hand.
    pub(super) are_dates: Option<bool>,
}

/// The values of a column, widened to one of four types. Each dereferences to a plain slice.
#[derive(Clone, Debug)]
pub(crate) enum Values {
    /// NaN where missing.
    Floats(ScalarBuffer<f64>),
    /// [`MISSING`] where missing. Booleans are 0 and 1.
    Integers(ScalarBuffer<i64>),
    Times(Times),
    Text(Text),
    /// A column that we cannot decode, such as one of lists. Only using it is an error.
    Unusable {
        rows: usize,
        reason: Arc<str>,
    },
}

impl Column {
    /// A column of numbers. NaN is a missing value.
    pub fn floats(name: &str, values: Vec<f64>) -> Self {
        Self::new(name, Values::Floats(values.into()))
    }

    /// A column of whole numbers. `i64::MIN` is a missing value.
    pub fn integers(name: &str, values: Vec<i64>) -> Self {
        Self::new(name, Values::Integers(values.into()))
    }

    /// A column of text, from `&str`, or from `Option<&str>` where some is missing.
    pub fn text<'a>(name: &str, values: impl IntoIterator<Item = impl Into<Option<&'a str>>>) -> Self {
        let mut labels = Interner::default();
        let codes = values.into_iter().map(|value| value.into().map_or(NO_LABEL, |label| labels.code(label))).collect();
        Self::new(name, Values::Text(labels.finish(codes)))
    }

    /// A column of text, from each row's index into `labels`. `u32::MAX` is a missing value.
    pub(crate) fn coded<'a>(
        name: &str,
        mut codes: Vec<u32>,
        labels: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        let mut distinct = Interner::default();
        let recoded: Vec<u32> = labels.into_iter().map(|label| distinct.code(label)).collect();
        for (row, code) in codes.iter_mut().enumerate().filter(|(_, code)| **code != NO_LABEL) {
            *code = *recoded.get(*code as usize).ok_or_else(|| {
                let count = recoded.len();
                Error::data(format!("column `{name}`, row {}: code {code} is past its {count} labels", row + 1))
            })?;
        }
        Ok(Self::new(name, Values::Text(distinct.finish(codes))))
    }

    /// A column of times, as ticks since 1970-01-01. With a `zone` (an IANA name, or an offset such as `+01:00`) they
    /// count in UTC, and without one on the wall clock. `i64::MIN` is a missing value.
    pub fn times(name: &str, ticks: Vec<i64>, unit: TimeUnit, zone: Option<&str>) -> Result<Self> {
        if let Some(zone) = zone {
            if unit == TimeUnit::Days {
                return Err(Error::data(format!("column `{name}` holds dates, which have no zone; set data.timezone")));
            }
            Zone::named(zone).map_err(|error| error.at(format_args!("column `{name}`")))?;
        }
        Ok(Self::new(name, Values::Times(Times { ticks: ticks.into(), unit, zone: zone.map(Arc::from) })))
    }

    pub(crate) fn new(name: &str, values: Values) -> Self {
        Self { name: name.into(), values, origin: None, are_dates: None }
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match &self.values {
            Values::Floats(values) => values.len(),
            Values::Integers(values) | Values::Times(Times { ticks: values, .. }) => values.len(),
            Values::Text(text) => text.codes.len(),
            Values::Unusable { rows, .. } => *rows,
        }
    }

    /// The values of a column of floats.
    pub fn as_floats(&self) -> Option<&[f64]> {
        match &self.values {
            Values::Floats(values) => Some(values),
            _ => None,
        }
    }

    /// The values of a column of whole numbers.
    pub fn as_integers(&self) -> Option<&[i64]> {
        match &self.values {
            Values::Integers(values) => Some(values),
            _ => None,
        }
    }

    /// The ticks, unit and zone of a column of times.
    pub fn as_times(&self) -> Option<(&[i64], TimeUnit, Option<&str>)> {
        match &self.values {
            Values::Times(times) => Some((&times.ticks, times.unit, times.zone.as_deref())),
            _ => None,
        }
    }

    /// The values of a column of text.
    pub fn as_text(&self) -> Option<impl ExactSizeIterator<Item = Option<&str>>> {
        match &self.values {
            Values::Text(text) => Some((0..text.codes.len()).map(|row| text.get(row))),
            _ => None,
        }
    }

    pub(crate) fn values(&self) -> &Values {
        &self.values
    }

    pub(crate) fn renamed(&self, name: &str) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// A column of ours that is to stand beside the user's, with underscores after its name until none of them has it.
    pub(crate) fn apart_from(mut self, others: &[Self]) -> Self {
        while others.iter().any(|other| other.name == self.name) {
            self.name = format!("{}_", self.name).into();
        }
        self
    }

    /// Other values under the same name. They go out in this column's Arrow type, if that can hold them.
    pub(crate) fn with_values(&self, values: Values) -> Self {
        Self { name: self.name.clone(), values, origin: self.origin.clone(), are_dates: self.are_dates }
    }

    /// The same column, whose times are known to be dates, or known not to be.
    pub(crate) fn of_dates(self, are_dates: bool) -> Self {
        Self { are_dates: Some(are_dates), ..self }
    }

    /// The given rows, in the given order, keeping the Arrow type. The rows must exist.
    pub(crate) fn take(&self, rows: &[usize]) -> Result<Self> {
        fn gather<T: ArrowNativeType>(values: &[T], rows: &[usize]) -> Result<ScalarBuffer<T>> {
            let mut taken = memory::reserved(rows.len(), "a column")?;
            taken.extend(rows.iter().map(|&row| values[row]));
            Ok(taken.into())
        }
        Ok(self.with_values(match &self.values {
            Values::Floats(values) => Values::Floats(gather(values, rows)?),
            Values::Integers(values) => Values::Integers(gather(values, rows)?),
            Values::Times(times) => Values::Times(Times { ticks: gather(&times.ticks, rows)?, ..times.clone() }),
            Values::Text(text) => Values::Text(Text { codes: gather(&text.codes, rows)?, labels: text.labels.clone() }),
            Values::Unusable { reason, .. } => Values::Unusable { rows: rows.len(), reason: reason.clone() },
        }))
    }

    pub(super) fn describe(&self) -> Value {
        let absent = |values: &[i64]| values.iter().filter(|value| **value == MISSING).count();
        let (kind, missing) = match &self.values {
            Values::Floats(values) => ("float", values.iter().filter(|value| value.is_nan()).count()),
            Values::Integers(values) if self.origin == Some(DataType::Boolean) => ("boolean", absent(values)),
            Values::Integers(values) => ("integer", absent(values)),
            Values::Times(times) if times.unit == TimeUnit::Days => ("date", absent(&times.ticks)),
            Values::Times(times) => ("time", absent(&times.ticks)),
            Values::Text(text) => ("text", text.codes.iter().filter(|code| **code == NO_LABEL).count()),
            Values::Unusable { .. } => ("unusable", 0),
        };
        let mut description = json!({ "name": self.name(), "type": kind, "missing": missing });
        if let Some((_, _, Some(zone))) = self.as_times() {
            description["zone"] = zone.into();
        }
        description
    }

    pub(super) fn unusable(&self, reason: &str) -> Error {
        Error::data(format!("column `{}` cannot be used: {reason}", self.name))
    }
}
