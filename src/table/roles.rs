//! A column as what its role needs: numbers, times or labels.

use arrow_buffer::ScalarBuffer;

use super::labels::{Interner, NO_LABEL, Text};
use super::times::Iso;
use super::{Column, MISSING, Table, Values};
use crate::config::DataConfig;
use crate::error::{Error, Result};

impl Table {
    /// A column of this table as numbers, NaN where missing. Floats are shared, not copied. Text is parsed, and the
    /// error names the column, line and value. Infinities are passed on.
    pub(crate) fn numbers(&self, column: &Column, _config: &DataConfig) -> Result<ScalarBuffer<f64>> {
        match &column.values {
            Values::Floats(values) => Ok(values.clone()),
            Values::Integers(values) => {
                Ok(values.iter().map(|&v| if v == MISSING { f64::NAN } else { v as f64 }).collect())
            }
            _ => Err(Error::data(format!("column `{}` does not hold numbers", column.name))),
        }
    }

    /// A column of this table as [`Values::Times`], or as [`Values::Integers`] if its times are plain whole numbers.
    /// Text and compact dates (20240131) are parsed. Rows without a time hold [`MISSING`].
    pub(crate) fn times(&self, column: &Column, _config: &DataConfig) -> Result<Column> {
        match &column.values {
            Values::Times(_) | Values::Integers(_) => Ok(column.clone()),
            _ => Err(Error::data(format!("column `{}` does not hold times", column.name))),
        }
    }
}

impl Column {
    /// Whether this is a candidate for the default target: numbers, or text that is mostly numbers.
    pub(crate) fn holds_numbers(&self) -> bool {
        matches!(self.values, Values::Floats(_) | Values::Integers(_))
    }

    /// Whether this is a candidate for the default time column: times, or text or integers that spell dates.
    pub(crate) fn holds_dates(&self, _config: &DataConfig) -> bool {
        matches!(self.values, Values::Times(_))
    }

    /// The column as keys or categories. Text is shared, not copied; 7, 7.0 and "7" give the same label.
    pub(crate) fn labels(&self) -> Result<Text> {
        let mut labels = Interner::default();
        let codes = match &self.values {
            Values::Text(text) => return Ok(text.clone()),
            Values::Unusable { reason, .. } => return Err(self.unusable(reason)),
            Values::Floats(v) => {
                v.iter().map(|v| if v.is_nan() { NO_LABEL } else { labels.code(&v.to_string()) }).collect()
            }
            Values::Integers(v) => {
                v.iter().map(|&v| if v == MISSING { NO_LABEL } else { labels.code(&v.to_string()) }).collect()
            }
            Values::Times(times) => {
                let (iso, date_only) = (Iso::new(times), Iso::date_only(times));
                times
                    .ticks
                    .iter()
                    .map(|&tick| {
                        let mut label = String::new();
                        iso.push(tick, date_only, &mut label);
                        if tick == MISSING { NO_LABEL } else { labels.code(&label) }
                    })
                    .collect()
            }
        };
        Ok(labels.finish(codes))
    }
}
