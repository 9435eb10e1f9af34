//! What a dataset gives back: keys and times for output tables, and an account of itself.

use serde_json::{Value, json};

use super::rows::{self, Rows};
use super::schema::TARGET_KEY;
use super::{Dataset, Series};
use crate::calendar::{Calendar, Clock, Zone};
use crate::error::Result;
use crate::memory;
use crate::table::{Column, Table, TimeUnit, Times, Values};

/// The most series that [`Dataset::describe`] names in one list.
const SERIES_NAMED: usize = 100;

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
        Ok(match name {
            Some(name) => column.renamed(name),
            None => column,
        })
    }

    /// A row for each series: its keys, its `rows` in the table, its `missing` values (gaps included) and its `status`.
    /// That is `empty` if it has no value, `short` if it has fewer steps than lags and horizon together, else `ok`.
    pub fn status(&self) -> Table {
        self.status_by(|series| self.status_of(self.series(series)))
    }

    /// The status table with a fit's or a forecast's own `note` on each series that is not empty.
    pub(crate) fn status_with(&self, note: impl Fn(usize) -> Option<&'static str>) -> Table {
        self.status_by(|series| if self.series(series).is_empty() { "empty" } else { note(series).unwrap_or("ok") })
    }

    fn status_by(&self, status: impl Fn(usize) -> &'static str) -> Table {
        let all = || self.all_series();
        let keys = match &self.corpus {
            Some(corpus) => Ok(corpus.key_columns()),
            None => self.key_columns(&(0..self.series_count() as u32).collect::<Vec<_>>()),
        };
        let table = keys.and_then(|keys| {
            let facts = [
                Column::integers("rows", all().map(|series| series.span().rows as i64).collect()),
                Column::integers("missing", all().map(|series| series.missing() as i64).collect()),
                Column::text("status", (0..self.series_count()).map(status)),
            ];
            let facts = facts.map(|column| column.apart_from(&keys));
            Table::new(keys.into_iter().chain(facts).collect())
        });
        table.expect("the columns have distinct names and one row for each series")
    }

    fn status_of(&self, series: Series) -> &'static str {
        match series.target().len() {
            _ if series.is_empty() => "empty",
            steps if steps < self.contents.window.max(2) => "short",
            _ => "ok",
        }
    }

    /// How the table was understood: roles, calendar, series, gaps and warnings. A corpus lists those of its `tables`.
    pub fn describe(&self) -> Value {
        if let Some(corpus) = &self.corpus {
            return corpus.describe();
        }
        let (schema, spans) = (self.schema(), &self.contents.spans);
        let calendar = &schema.calendar;
        let all = || self.all_series();
        let lengths = || all().map(|series| series.target().len());
        let with_status = |status: &str| {
            let chosen = || all().filter(|&series| self.status_of(series) == status);
            let names: Vec<_> = chosen().take(SERIES_NAMED).map(Series::label).collect();
            json!({ "count": chosen().count(), "series": names })
        };
        let covariates = schema.covariates.iter().enumerate().map(|(c, covariate)| {
            let categories = covariate.categorical.then(|| self.categories(c).len());
            json!({ "name": covariate.name, "role": covariate.role, "categories": categories })
        });
        json!({
            "roles": {
                "time": schema.time,
                "target": schema.targets,
                "series": schema.series,
                "covariates": covariates.collect::<Vec<_>>(),
                "weight": schema.weight,
            },
            "frequency": calendar.to_string(),
            "timezone": calendar.zone().map(Zone::name),
            "start": spans.iter().map(|span| span.start).min().map(|step| calendar.describe(step)),
            "end": spans.iter().map(|span| span.end() - 1).max().map(|step| calendar.describe(step)),
            "rows": spans.iter().map(|span| span.rows).sum::<usize>(),
            "series": self.series_count(),
            "steps": lengths().sum::<usize>(),
            "shortest": lengths().min(),
            "longest": lengths().max(),
            "gaps": self.contents.gaps,
            "missing": all().map(Series::missing).sum::<usize>(),
            "short": with_status("short"),
            "empty": with_status("empty"),
            "bytes": self.contents.bytes(),
            "warnings": self.warnings(),
        })
    }
}
