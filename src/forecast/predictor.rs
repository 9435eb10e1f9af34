//! Forecasts that continue a history.

use std::ops::Range;
use std::sync::Arc;

use super::engine::{Engine, output_columns};
use super::points::{Points, Request};
use super::{Model, components, explanation};
use crate::config::{Config, DataConfig};
use crate::dataset::{Dataset, Series};
use crate::error::{Error, Result, Warning, listing};
use crate::loader::{Coding, Encoding, Identity};
use crate::models::{Blueprint, Geometry};
use crate::table::Table;

/// A model made ready to forecast, with no set-up left for each call. It serves one thread at a
/// time; make one for each thread from the same [`Model`].
pub struct Predictor {
    config: Arc<Config>,
    engine: Engine,
}

impl Predictor {
    /// `changes` is a configuration in JSON, or empty. It may set the `run` section, how files are read, and what
    /// needs no new fit: the dates of events, a distribution's quantiles, the number and the seed of sample paths,
    /// and a horizon. That is any for a model that goes step by step, and otherwise up to the trained one.
    /// For Lag-Llama it may also set `model.lags`, and say which columns to read.
    pub fn new(model: &Model, changes: &str) -> Result<Self> {
        let config = model.config().with_json(changes)?;
        let model = model.adapted(&config)?;
        let own = model.config();
        let DataConfig { duplicates, date_format, separator, decimal, table, .. } = config.data.clone();
        let mut allowed = Config {
            data: DataConfig { duplicates, date_format, separator, decimal, table, ..own.data.clone() },
            ..own.clone()
        };
        if model.0.blueprint.is_general() {
            let DataConfig { statics, past, future, categorical, .. } = allowed.data;
            allowed.data = DataConfig { statics, past, future, categorical, ..config.data.clone() };
        }
        allowed.run = config.run.clone();
        allowed.model.horizon = config.model.horizon.min(own.model.horizon);
        let fixed = config.changes_from(&allowed);
        if !fixed.is_empty() {
            return Err(Error::config(format!("these settings need a new fit: {}", fixed.join("; "))));
        }
        Ok(Self { engine: Engine::new(&model, &config)?, config: Arc::new(config) })
    }

    /// The model's settings, with the changes. Read history with them.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Forecasts from the end of each series in `history`. `future` gives the covariates that are
    /// known ahead.
    pub fn predict(&mut self, history: &Table, future: Option<&Table>) -> Result<Forecast> {
        let dataset = self.conform(history, future)?;
        dataset.require_future(self.future_steps())?;
        self.forecast_whole(dataset, false)
    }

    /// Forecasts from every origin whose lags and horizon lie within `history`, as if the rows after
    /// it were still to come. A model without lags forecasts each row once.
    pub fn hindcast(&mut self, history: &Table) -> Result<Forecast> {
        self.forecast_whole(self.conform(history, None)?, true)
    }

    /// Another one with the same model and settings.
    pub(super) fn twin(&self) -> Result<Self> {
        Ok(Self { engine: Engine::new(self.engine.model(), &self.config)?, config: self.config.clone() })
    }

    pub(super) fn blueprint(&self) -> &Blueprint {
        &self.engine.model().0.blueprint
    }

    /// The steps past each series for which the future covariates must be known.
    pub(super) fn future_steps(&self) -> usize {
        self.blueprint().steps_read(self.config.model.horizon)
    }

    fn conform(&self, history: &Table, future: Option<&Table>) -> Result<Dataset> {
        let dataset = self.blueprint().read(history, future, &self.config)?;
        self.blueprint().check_rows(&dataset).map(|()| dataset)
    }

    pub(super) fn outlook(&self, rolling: bool) -> Outlook {
        let Geometry { lags, min_lags, .. } = self.blueprint().geometry();
        let horizon = if rolling && lags == 0 { 1 } else { self.config.model.horizon };
        Outlook { lags, horizon, rolling, masks: min_lags.is_some() && !rolling }
    }

    pub(super) fn forecast_whole(&mut self, dataset: Dataset, rolling: bool) -> Result<Forecast> {
        self.outlook(rolling).check_length(&dataset)?;
        let mut forecast = self.forecast(dataset, rolling)?;
        let dataset = &forecast.occasion.dataset;
        forecast.warnings = [dataset.warnings(), &self.warnings(dataset, &forecast.notes, dataset, rolling)].concat();
        Ok(forecast)
    }

    /// Of a whole history or of a part, of which some series must have an origin. It has no warnings yet.
    pub(super) fn forecast(&mut self, dataset: Dataset, rolling: bool) -> Result<Forecast> {
        let (model, outlook) = (self.engine.model().clone(), self.outlook(rolling));
        let (encoding, Outlook { lags, horizon, masks, .. }) = (&model.0.blueprint.encoding, outlook);
        let lens = dataset.all_series().map(|series| series.target().len());
        let requests =
            lens.enumerate().map(|(series, rows)| Request { series, origins: outlook.origins(rows), stride: 1 });
        let requests: Vec<Request> = requests.filter(|request| !request.origins.is_empty()).collect();
        let (points, identities) =
            (Points { dataset: &dataset, requests: &requests, horizon }, encoding.identify(&dataset));
        let outputs = output_columns(&self.config.model, self.engine.run(points, &identities)?);
        let table = points.table(rolling, rolling.then(|| points.actual()).transpose()?.into_iter().chain(outputs))?;

        let note = |(series, identity): (Series, &Identity)| {
            let target = series.target();
            let is_short = if masks { series.history().len() } else { target.len() } < outlook.rows_needed();
            let is_stale = masks && !is_short && target[target.len() - lags..].iter().all(|value| value.is_nan());
            let notes =
                [(is_short, Note::Short), (is_stale, Note::Stale), (encoding.is_unseen(identity), Note::Unseen)];
            notes.into_iter().find_map(|(holds, note)| holds.then_some(note))
        };
        let notes: Vec<Option<Note>> = dataset.all_series().zip(&identities).map(note).collect();
        let occasion = Occasion { model, config: self.config.clone(), dataset, identities, requests, horizon };
        Ok(Forecast { table, warnings: Vec::new(), notes, occasion, rolling })
    }

    /// What forecasting found, given the `notes` on all of `dataset`'s series, and any `part` for the categories.
    pub(super) fn warnings(
        &self,
        dataset: &Dataset,
        notes: &[Option<Note>],
        part: &Dataset,
        rolling: bool,
    ) -> Vec<Warning> {
        let kinds = [Note::Short, Note::Stale, Note::Unseen].into_iter();
        let mut warnings: Vec<Warning> = kinds.filter_map(|note| note.warning(dataset, notes, rolling)).collect();
        warnings.extend(unseen_categories(part, &self.blueprint().encoding));
        self.engine.warn(&mut warnings);
        warnings
    }
}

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
    /// Those of a series with so many rows.
    pub(super) fn origins(self, rows: usize) -> Range<usize> {
        if self.rolling { self.lags..(rows + 1).saturating_sub(self.horizon) } else { rows..rows + 1 }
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

/// Why a series' forecast deserves less trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Note {
    Short,
    Stale,
    Unseen,
}

impl Note {
    fn status(self) -> &'static str {
        match self {
            Self::Short => "short",
            Self::Stale => "stale",
            Self::Unseen => "unseen",
        }
    }

    fn warning(self, dataset: &Dataset, notes: &[Option<Self>], rolling: bool) -> Option<Warning> {
        let noted = || (0..notes.len()).filter(|&series| notes[series] == Some(self));
        noted().next()?;
        let (code, what) = match self {
            Self::Short if rolling => ("short_series", "with fewer rows than one window were left out"),
            Self::Short => ("short_series", "with fewer rows than model.lags were padded"),
            Self::Stale => ("stale_series", "with no value in their last model.lags rows go on from their last one"),
            Self::Unseen => (
                "unseen_series",
                "with no values in training count as an average or unknown series, on the scale of their own history if they have any",
            ),
        };
        let names = listing(noted().map(|series| dataset.series(series).label()));
        Some(Warning::new(code, format!("{} series {what}: {names}", noted().count())))
    }
}

fn unseen_categories(dataset: &Dataset, encoding: &Encoding) -> impl Iterator<Item = Warning> {
    encoding.covariates.iter().enumerate().filter_map(|(index, coding)| {
        let Coding::Levels(levels) = coding else { return None };
        let labels = dataset.categories(index);
        let unseen = listing(
            labels
                .iter()
                .zip(Encoding::recode(levels, labels))
                .filter(|(_, code)| code.is_nan())
                .map(|(label, _)| label),
        );
        let name = &dataset.schema().covariates[index].name;
        (!unseen.is_empty()).then(|| {
            Warning::new(
                "unseen_category",
                format!("categories of `{name}` that training did not see count as unknown: {unseen}"),
            )
        })
    })
}

/// What a forecast was made from, to take it apart later.
pub(super) struct Occasion {
    pub(super) model: Model,
    pub(super) config: Arc<Config>,
    pub(super) identities: Vec<Identity>,
    pub(super) horizon: usize,
    dataset: Dataset,
    requests: Vec<Request>,
}

impl Occasion {
    pub(super) fn points(&self) -> Points<'_> {
        Points { dataset: &self.dataset, requests: &self.requests, horizon: self.horizon }
    }
}

/// A forecast, and what the user should know about it.
pub struct Forecast {
    table: Table,
    pub(super) warnings: Vec<Warning>,
    pub(super) notes: Vec<Option<Note>>,
    occasion: Occasion,
    /// Whether it is a hindcast.
    rolling: bool,
}

impl Forecast {
    /// The series' keys, the time, `forecast`, and a column such as `q0.9` for each quantile. A
    /// hindcast adds `origin`, `step` and `actual`, as a backtest does.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The same rows, with `forecast` and then a column for each term that it is the sum of. For a
    /// trained `quantile`: its column, and the terms of its distance from the forecast.
    pub fn components(&self, quantile: Option<f64>) -> Result<Table> {
        let terms = components::terms(&self.occasion, quantile)?;
        let (columns, levels) = (self.table.columns(), &self.occasion.config.model.quantiles);
        let output = levels.iter().position(|&level| Some(level) == quantile).map_or(0, |index| 1 + index);
        let total = columns[columns.len() - 1 - levels.len() + output].clone();
        self.occasion.points().table(self.rolling, [total].into_iter().chain(terms))
    }

    /// The same rows, with the sample paths of DeepAR or Lag-Llama that the forecast came from: `path_1`, `path_2`
    /// and so on.
    pub fn paths(&self) -> Result<Table> {
        self.occasion.points().table(self.rolling, components::paths(&self.occasion)?)
    }

    /// How much a TFT relied on each input: the series' keys, `role`, `variable` and `importance`. For each
    /// series, those of one role add up to 1.
    pub fn importances(&self) -> Result<Table> {
        explanation::importances(&self.occasion)
    }

    /// Where a TFT looked: the series' keys, `step`, `attended_step` and `attention`. Both count from the last row of
    /// the history, which is 0. For each series and `step`, attention adds up to 1.
    pub fn attention(&self) -> Result<Table> {
        explanation::attention(&self.occasion)
    }

    /// What the user should know about the history.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// A row for each series: its keys, its size, and whether it was usable as it is.
    pub fn status(&self) -> Result<Table> {
        Ok(self.occasion.dataset.status_with(|series| self.notes[series].map(Note::status)))
    }

    /// The history as it was understood: the series' keys, the time and `actual`.
    pub fn history(&self) -> Result<Table> {
        let dataset = &self.occasion.dataset;
        let whole = |series| Request { series, origins: 0..dataset.series(series).target().len(), stride: 1 };
        let requests: Vec<Request> = (0..dataset.series_count()).map(whole).collect();
        let points = Points { dataset, requests: &requests, horizon: 1 };
        points.table(false, [points.actual()?])
    }
}
