//! Which values are forecast, and the columns that say so in a table.

use std::ops::Range;

use crate::dataset::Dataset;
use crate::error::Result;
use crate::memory;
use crate::table::{Column, Table};

/// Forecasts of one series: from every `stride`th of `origins`, which are its row numbers.
#[derive(Clone, Debug)]
pub(super) struct Request {
    pub(super) series: usize,
    pub(super) origins: Range<usize>,
    pub(super) stride: usize,
}

impl Request {
    pub(super) fn origins(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        self.origins.clone().step_by(self.stride)
    }
}

/// One forecast value's place.
pub(super) struct Point {
    pub(super) request: usize,
    pub(super) series: usize,
    pub(super) origin: usize,
    /// Counted from 0.
    pub(super) ahead: usize,
}

/// Every step ahead of every origin of every request, in that order. No request is empty.
#[derive(Clone, Copy)]
pub(super) struct Points<'a> {
    pub(super) dataset: &'a Dataset,
    pub(super) requests: &'a [Request],
    pub(super) horizon: usize,
}

impl Points<'_> {
    pub(super) fn origins(self) -> usize {
        self.requests.iter().map(|request| request.origins().len()).sum()
    }

    pub(super) fn len(self) -> usize {
        self.origins().saturating_mul(self.horizon)
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Point> {
        self.requests.iter().enumerate().flat_map(move |(index, request)| {
            let series = request.series;
            request.origins().flat_map(move |origin| {
                (0..self.horizon).map(move |ahead| Point { request: index, series, origin, ahead })
            })
        })
    }

    fn collect<T>(self, value: impl Fn(Point) -> T) -> Result<Vec<T>> {
        let mut values = memory::reserved(self.len(), "the forecasts")?;
        self.iter().for_each(|point| values.push(value(point)));
        Ok(values)
    }

    fn times(self, name: Option<&str>, row: impl Fn(&Point) -> i64) -> Result<Column> {
        self.dataset.time_column(name, &self.collect(|point| self.dataset.series(point.series).start() + row(&point))?)
    }

    /// What happened at each point, all of which lie within the series.
    pub(super) fn actual(self) -> Result<Column> {
        let values = self.collect(|point| self.dataset.series(point.series).target()[point.origin + point.ahead])?;
        Ok(Column::floats("actual", values))
    }

    /// The keys and the time, followed by `values`. If `rolling`, the time stands between `origin`,
    /// the last time that the forecast could see, and `step`.
    pub(super) fn table(self, rolling: bool, values: impl IntoIterator<Item = Column>) -> Result<Table> {
        let mut columns = self.dataset.key_columns(&self.collect(|point| point.series as u32)?)?;
        columns.push(self.times(None, |point| (point.origin + point.ahead) as i64)?);
        if rolling {
            let origin = self.times(Some("origin"), |point| point.origin as i64 - 1)?;
            columns.insert(columns.len() - 1, origin.apart_from(&columns));
            columns.push(Column::integers("step", self.collect(|point| point.ahead as i64 + 1)?).apart_from(&columns));
        }
        values.into_iter().for_each(|column| columns.push(column.apart_from(&columns)));
        Table::new(columns)
    }
}
