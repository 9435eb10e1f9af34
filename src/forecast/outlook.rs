//! The origins of a forecast or a hindcast, and the rows that a series needs for them.

use std::ops::Range;

use super::notes::Note;
use crate::dataset::{Dataset, Series};
use crate::error::{Error, Result};
use crate::models::{Blueprint, Geometry};

/// From where, and how far, each series is forecast.
#[derive(Clone, Copy)]
pub(super) struct Outlook {
    pub(super) lags: usize,
    pub(super) horizon: usize,
    /// Whether it is a hindcast.
    pub(super) rolling: bool,
    /// Whether the rows that a series lacks are masked, so that any length will do.
    masks: bool,
}

impl Outlook {
    pub(super) fn new(blueprint: &Blueprint, horizon: usize, rolling: bool) -> Self {
        let Geometry { lags, min_lags, .. } = blueprint.geometry();
        let horizon = if rolling && lags == 0 { 1 } else { horizon };
        Self { lags, horizon, rolling, masks: min_lags.is_some() && !rolling }
    }

    /// Whether a series lacks the rows or the values that its windows read.
    pub(super) fn note(self, series: Series) -> Option<Note> {
        let target = series.target();
        if (if self.masks { series.history().len() } else { target.len() }) < self.rows_needed() {
            return Some(Note::Short);
        }
        (self.masks && target[target.len() - self.lags..].iter().all(|value| value.is_nan())).then_some(Note::Stale)
    }

    /// Those of a series with so many rows.
    pub(super) fn origins(self, rows: usize) -> Range<usize> {
        if self.rolling { self.lags..(rows + 1).saturating_sub(self.horizon) } else { rows..rows + 1 }
    }

    /// The values of a covariate that the windows at `origins` can read.
    pub(super) fn values_read<'a>(self, series: Series<'a>, covariate: usize, origins: &Range<usize>) -> &'a [f64] {
        let values = series.covariate(covariate);
        let first = if values.len() == 1 { 0 } else { origins.start.saturating_sub(self.lags) };
        values.get(first..values.len().min(origins.end + self.horizon - 1)).unwrap_or_default()
    }

    fn rows_needed(self) -> usize {
        if self.rolling { self.lags + self.horizon } else { self.lags }
    }

    pub(super) fn check_length(self, history: &Dataset) -> Result<()> {
        let Self { lags, horizon, rolling, masks } = self;
        let longest = history.all_series().map(|series| series.target().len()).max().unwrap_or(0);
        if longest < self.rows_needed() && !masks {
            let ahead = if rolling { format!(" and forecasts {horizon} (model.horizon)") } else { String::new() };
            return Err(Error::data(format!(
                "too few rows: the longest series has {longest}, but the model reads {lags} (model.lags){ahead}"
            )));
        }
        Ok(())
    }
}
