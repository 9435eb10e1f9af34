//! A dataset's account of itself: the status of each series, and how its table was understood.

use serde_json::{Value, json};

use super::{Dataset, Series};
use crate::calendar::Zone;
use crate::table::{Column, Table};

/// The most series that [`Dataset::describe`] names in one list.
const SERIES_NAMED: usize = 100;

impl Dataset {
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
