//! Forecasts from a dataset: at once, or in parts of whole series, so that any number of them fit in memory.

use std::ops::Range;

use super::notes::Note;
use super::outlook::Outlook;
use super::predictor::{Forecast, Predictor};
use crate::dataset::{Dataset, History};
use crate::error::Result;
use crate::table::Table;

/// The rows of a part, unless the host asks for another number.
const PART_ROWS: usize = 1 << 16;

/// So many rows of history count as one of the forecast, since a part reads them and copies its future covariates.
const HISTORY_PER_ROW: usize = 16;

impl Predictor {
    /// Like [`Self::predict`], from a dataset that has the model's calendar and columns. It may have more covariates.
    pub fn predict_dataset(&mut self, history: &Dataset, future: Option<&Table>) -> Result<Forecast> {
        let whole = self.part(&self.history(history, future, false)?, 0..history.series_count())?;
        self.forecast_whole(whole, false)
    }

    /// Like [`Self::hindcast`], from such a dataset.
    pub fn hindcast_dataset(&mut self, history: &Dataset) -> Result<Forecast> {
        let whole = self.part(&self.history(history, None, true)?, 0..history.series_count())?;
        self.forecast_whole(whole, true)
    }

    /// The forecast of [`Self::predict_dataset`] in parts of at most so many `rows`, or 65,536 for 0. A series is
    /// never divided, so a part may have more.
    pub fn predict_parts(&self, history: &Dataset, future: Option<&Table>, rows: usize) -> Result<Parts> {
        Parts::new(self, self.history(history, future, false)?, false, rows)
    }

    /// That of [`Self::hindcast_dataset`], likewise.
    pub fn hindcast_parts(&self, history: &Dataset, rows: usize) -> Result<Parts> {
        Parts::new(self, self.history(history, None, true)?, true, rows)
    }

    /// A table as [`Self::predict`] reads it, on the model's calendar, to forecast it in parts.
    pub fn dataset(&self, history: &Table) -> Result<Dataset> {
        self.blueprint().read(history, None, self.config())
    }

    /// Finds every fault that needs no value of the history, so that a long forecast does not end in one.
    fn history(&self, dataset: &Dataset, future: Option<&Table>, rolling: bool) -> Result<History> {
        let history = self.blueprint().history(dataset, future, self.config())?;
        if !(rolling || self.is_fleet() && future.is_some()) {
            history.require_future(self.future_steps())?;
        }
        self.check_length(dataset, rolling).map(|()| history)
    }

    fn part(&self, history: &History, series: Range<usize>) -> Result<Dataset> {
        let part = history.part(series)?;
        self.check_rows(&part).map(|()| part)
    }
}

/// A forecast that is made as its parts are asked for. One after another, their tables are that of the whole forecast,
/// bit for bit, and so are their warnings: those about the history come with the first, and the rest with the last.
/// An error ends it.
pub struct Parts {
    predictor: Predictor,
    history: History,
    outlook: Outlook,
    rows: usize,
    /// One for each series so far.
    notes: Vec<Option<Note>>,
    has_failed: bool,
}

impl Parts {
    fn new(predictor: &Predictor, history: History, rolling: bool, rows: usize) -> Result<Self> {
        let (outlook, rows) = (predictor.outlook(rolling), if rows == 0 { PART_ROWS } else { rows });
        let history = history.reaching(outlook.horizon)?;
        Ok(Self { predictor: predictor.twin()?, history, outlook, rows, notes: Vec::new(), has_failed: false })
    }

    /// Series without an origin go with their neighbours, so that no part is empty.
    fn next_series(&self) -> Range<usize> {
        let (dataset, start, Outlook { lags, horizon, .. }) = (self.history.dataset(), self.notes.len(), self.outlook);
        let mut taken = 0usize;
        let is_past_room = |&series: &usize| {
            let len = dataset.series(series).target().len();
            let rows = self.outlook.origins(len).len().saturating_mul(horizon);
            let cost = if rows == 0 { 0 } else { rows.max(len.max(lags) / HISTORY_PER_ROW) };
            let is_past_room = taken > 0 && cost > 0 && taken.saturating_add(cost) > self.rows;
            taken = taken.saturating_add(cost);
            is_past_room
        };
        start..(start..dataset.series_count()).find(is_past_room).unwrap_or(dataset.series_count())
    }

    fn forecast(&mut self, series: Range<usize>) -> Result<Forecast> {
        let (whole, rolling) = (self.history.dataset(), self.outlook.rolling);
        let part = self.predictor.part(&self.history, series.clone())?;
        let mut forecast = self.predictor.forecast(part.clone(), rolling)?;
        self.notes.extend_from_slice(&forecast.notes);
        if series.start == 0 {
            forecast.warnings.extend_from_slice(part.warnings());
        }
        if series.end == whole.series_count() {
            forecast.warnings.extend(self.predictor.warnings(whole, &self.notes, &part, rolling));
        }
        Ok(forecast)
    }
}

impl Iterator for Parts {
    type Item = Result<Forecast>;

    fn next(&mut self) -> Option<Self::Item> {
        let series = Some(self.next_series()).filter(|series| !series.is_empty() && !self.has_failed)?;
        let forecast = self.forecast(series);
        self.has_failed = forecast.is_err();
        Some(forecast)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = if self.has_failed { 0 } else { self.history.dataset().series_count() - self.notes.len() };
        (left.min(1), Some(left))
    }
}
