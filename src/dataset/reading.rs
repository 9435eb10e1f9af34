//! Times such as 01/02/2024 or 200101 in a table that is too short to tell what they are, read by what came before it.

use super::grid::Span;
use super::rows::Rows;
use super::timeline::adopt;
use crate::calendar::Calendar;
use crate::config::DataConfig;
use crate::error::{Result, Warning};
use crate::table::{Column, DateOrder, Table};
use crate::threads::Threads;

/// What is known of a table's times before they are read.
pub(super) struct Precedent<'a> {
    pub(super) calendar: &'a Calendar,
    /// The series that the table is to continue.
    pub(super) continued: &'a [Span],
    pub(super) order: Option<DateOrder>,
}

impl Precedent<'_> {
    /// The column as times. Where it has several readings, the calendar, the series that it continues and the order of
    /// earlier files each drop those that do not fit them, until one is left.
    pub(super) fn times(
        &self,
        table: &Table,
        column: &Column,
        config: &DataConfig,
        warnings: &mut Vec<Warning>,
    ) -> Result<Column> {
        if self.calendar.is_integers()
            && let Some(counts) = column.counts(config)?
        {
            return Ok(counts);
        }
        let error = match table.times(column, config) {
            Ok(times) => return Ok(times),
            Err(error) => error,
        };
        let mut readings = column.readings(config);
        if readings.len() < 2 {
            return Err(error);
        }
        let steps = |times: &Column| -> Option<Vec<i64>> {
            let mut rows = Rows::new(table, times.clone(), &[], config, Threads::ONE).ok()?;
            adopt(&mut rows, self.calendar, &[], &mut Vec::new()).ok()?;
            let locator = rows.locator(self.calendar).ok()?;
            // Only a future table may hold weekends that the calendar lacks.
            let counted = rows.ticks.iter().filter(|&&tick| self.continued.is_empty() || !locator.is_day_off(tick));
            let mut steps: Vec<i64> = counted.map(|&tick| locator.step(tick)).collect::<Option<_>>()?;
            steps.sort_unstable();
            Some(steps)
        };
        let continues = |steps: Vec<i64>| self.continued.iter().any(|span| steps.binary_search(&span.end()).is_ok());
        let mut prefer = |passes: &dyn Fn(&(DateOrder, Column)) -> bool| {
            if readings.iter().any(passes) {
                readings.retain(passes);
            }
            readings.len() == 1
        };
        prefer(&|(_, times)| steps(times).is_some());
        if !prefer(&|(_, times)| steps(times).is_some_and(continues)) {
            if !prefer(&|(order, _)| Some(*order) == self.order) {
                return Err(error);
            }
            let message = format!(
                "column `{}` does not tell the day from the month, and is read with {} as in the earlier data; \
                 data.date_format overrides this",
                column.name(),
                readings[0].0
            );
            warnings.push(Warning::new("date_order", message));
        }
        Ok(readings.swap_remove(0).1)
    }
}
