//! Keys and times for output tables, in the types that they came in.

use super::Dataset;
use super::rows::{self, Rows};
use super::schema::TARGET_KEY;
use crate::calendar::{Calendar, Clock};
use crate::error::Result;
use crate::memory;
use crate::table::{Column, TimeUnit, Times, Values};

/// The type and zone in which times go out.
#[derive(Clone, Debug)]
pub(super) struct TimeFormat {
    /// A column of that type, with no rows.
    pub(super) column: Column,
    clock: Clock,
}

impl TimeFormat {
    /// That of the rows, unless it is too coarse: one row at midnight looks like a date, even on an hourly calendar.
    pub(super) fn new(rows: &Rows, calendar: &Calendar) -> Result<Self> {
        use TimeUnit::{Microseconds, Milliseconds, Nanoseconds, Seconds};
        let (mut column, mut clock) = (rows.time.take(&[])?, rows.clock.clone());
        if let Values::Times(times) = column.values()
            && !calendar.fits_ticks(times.unit.nanos())
        {
            let mut finer = [Seconds, Milliseconds, Microseconds].into_iter();
            let unit = finer.find(|unit| calendar.fits_ticks(unit.nanos())).unwrap_or(Nanoseconds);
            clock.tick_nanos = Some(unit.nanos());
            column = Column::new(column.name(), Values::Times(Times { unit, ..times.clone() }));
        }
        Ok(Self { column, clock })
    }

    /// That of a column of times or integers.
    pub(super) fn of(column: Column) -> Result<Self> {
        Ok(Self { clock: rows::read(&column)?.1, column })
    }

    pub(super) fn can_tell(&self, calendar: &Calendar, steps: [i64; 2]) -> bool {
        calendar.is_integers() == self.clock.tick_nanos.is_none()
            && calendar.fits_ticks(self.clock.tick_nanos.unwrap_or(1))
            && calendar.ticks(&steps, &self.clock).is_ok()
    }
}

impl Dataset {
    /// The key columns of an output table whose rows belong to the given series.
    pub(crate) fn key_columns(&self, series: &[u32]) -> Result<Vec<Column>> {
        let (keys, targets) = (&self.contents.key_columns, &self.schema().targets);
        let places = || series.iter().map(|&index| self.shown.start + index as usize);
        let mut columns = Vec::new();
        if !keys.is_empty() {
            let mut rows = memory::reserved(series.len(), "the key columns")?;
            rows.extend(places().map(|place| place / targets.len()));
            columns = keys.iter().map(|column| column.take(&rows)).collect::<Result<_>>()?;
        }
        if targets.len() > 1 {
            let mut codes = memory::reserved(series.len(), "the key columns")?;
            codes.extend(places().map(|place| (place % targets.len()) as u32));
            columns.push(Column::coded(TARGET_KEY, codes, targets.iter().map(String::as_str))?);
        }
        Ok(columns)
    }

    /// The times of calendar steps, as a column like the one that they came in, under its name unless one is given.
    pub(crate) fn time_column(&self, name: Option<&str>, steps: &[i64]) -> Result<Column> {
        let TimeFormat { column, clock } = &self.contents.time;
        let ticks = self.schema().calendar.ticks(steps, clock)?.into();
        let column = column.with_values(match column.values() {
            Values::Times(times) => Values::Times(Times { ticks, ..times.clone() }),
            _ => Values::Integers(ticks),
        });
        let column = column.of_dates(self.schema().calendar.fits_ticks(TimeUnit::Days.nanos()));
        Ok(match name {
            Some(name) => column.renamed(name),
            None => column,
        })
    }
}
