//! A column's values one by one, for writing them as text.

use std::fmt::Write;

use arrow_schema::DataType;
use serde_json::Value;

use super::times::Iso;
use super::{Column, MISSING, Values};

pub(super) enum Cell<'a> {
    Missing,
    Float(f64),
    Integer(i64),
    Boolean(bool),
    Time(&'a str),
    Text(&'a str),
}

impl Cell<'_> {
    /// Spells a float with the fewest digits that read back to the same value.
    pub(super) fn push(&self, out: &mut String) {
        // Writing to a string cannot fail.
        let _ = match *self {
            Self::Missing => Ok(()),
            Self::Float(value) if value != 0.0 && !(1e-5..1e21).contains(&value.abs()) => write!(out, "{value:e}"),
            Self::Float(value) => write!(out, "{}", value + 0.0),
            Self::Integer(value) => write!(out, "{value}"),
            Self::Boolean(value) => write!(out, "{value}"),
            Self::Time(text) | Self::Text(text) => out.write_str(text),
        };
    }

    pub(super) fn to_json(&self) -> Value {
        match *self {
            Self::Missing => Value::Null,
            Self::Float(value) => value.into(),
            Self::Integer(value) => value.into(),
            Self::Boolean(value) => value.into(),
            Self::Time(text) | Self::Text(text) => text.into(),
        }
    }
}

pub(super) struct Cells<'a> {
    column: &'a Column,
    iso: Option<Iso>,
    time: String,
}

impl<'a> Cells<'a> {
    /// `as_dates` carries how times are spelled from one part of a table to the next.
    pub(super) fn new(column: &'a Column, as_dates: &mut Option<bool>) -> Self {
        let iso = match &column.values {
            Values::Times(times) => {
                let known = as_dates.or(column.are_dates).or((column.origin == Some(DataType::Date64)).then_some(true));
                Some(Iso::new(times, known))
                    .inspect(|iso| *as_dates = times.ticks.first().map(|_| iso.date_only).or(known))
            }
            _ => None,
        };
        Self { column, iso, time: String::new() }
    }

    pub(super) fn get(&mut self, row: usize) -> Cell<'_> {
        match (&self.column.values, &self.iso) {
            (Values::Floats(values), _) if !values[row].is_nan() => Cell::Float(values[row]),
            (Values::Integers(values), _) if values[row] != MISSING => match self.column.origin {
                Some(DataType::Boolean) => Cell::Boolean(values[row] != 0),
                _ => Cell::Integer(values[row]),
            },
            (Values::Times(times), Some(iso)) if times.ticks[row] != MISSING => {
                self.time.clear();
                iso.push(times.ticks[row], &mut self.time);
                Cell::Time(&self.time)
            }
            (Values::Text(text), _) => text.get(row).map_or(Cell::Missing, Cell::Text),
            _ => Cell::Missing,
        }
    }
}
