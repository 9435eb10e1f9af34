//! Forecasts that continue a history.

use std::sync::Arc;

use super::engine::{Engine, output_columns};
use super::fleet::Verdict;
use super::notes::{self, Note, unseen_categories};
use super::outlook::Outlook;
use super::points::{Points, Request};
use super::{Model, components, explanation};
use crate::config::{Config, DataConfig};
use crate::dataset::{Dataset, Series};
use crate::error::{Error, Result, Warning};
use crate::loader::Identity;
use crate::models::Blueprint;
use crate::table::Table;
use crate::train::fleet::with_reasons;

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
        if !(self.is_fleet() && future.is_some()) {
            dataset.require_future(self.future_steps())?;
        }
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
        self.check_rows(&dataset).map(|()| dataset)
    }

    /// In a fleet each series is checked on its own, and fails alone.
    pub(super) fn is_fleet(&self) -> bool {
        matches!(self.engine, Engine::Fleet(_))
    }

    pub(super) fn check_rows(&self, history: &Dataset) -> Result<()> {
        if self.is_fleet() { Ok(()) } else { self.blueprint().check_rows(history) }
    }

    pub(super) fn check_length(&self, history: &Dataset, rolling: bool) -> Result<()> {
        if self.is_fleet() { Ok(()) } else { self.outlook(rolling).check_length(history) }
    }

    pub(super) fn outlook(&self, rolling: bool) -> Outlook {
        Outlook::new(self.blueprint(), self.config.model.horizon, rolling)
    }

    pub(super) fn forecast_whole(&mut self, dataset: Dataset, rolling: bool) -> Result<Forecast> {
        self.check_length(&dataset, rolling)?;
        let mut forecast = self.forecast(dataset, rolling)?;
        let dataset = &forecast.occasion.dataset;
        forecast.warnings = [dataset.warnings(), &self.warnings(dataset, &forecast.notes, dataset, rolling)].concat();
        Ok(forecast)
    }

    /// Of a whole history or of a part, of which some series must have an origin. It has no warnings yet.
    pub(super) fn forecast(&mut self, dataset: Dataset, rolling: bool) -> Result<Forecast> {
        let (model, outlook) = (self.engine.model().clone(), self.outlook(rolling));
        let (encoding, horizon) = (&model.0.blueprint.encoding, outlook.horizon);
        let (requests, outputs, identities, notes, verdicts) = match &mut self.engine {
            Engine::Single(engine) => {
                let lens = dataset.all_series().map(|series| series.target().len());
                let requests = lens.enumerate().map(|(series, rows)| Request {
                    series,
                    origins: outlook.origins(rows),
                    stride: 1,
                });
                let requests: Vec<Request> = requests.filter(|request| !request.origins.is_empty()).collect();
                let identities = encoding.identify(&dataset);
                let outputs = engine.run(Points { dataset: &dataset, requests: &requests, horizon }, &identities)?;
                let note = |(series, identity): (Series, _)| {
                    let far =
                        || Note::far(encoding, identity, series, outlook, &outlook.origins(series.target().len()));
                    outlook.note(series).or(encoding.is_unseen(identity).then_some(Note::Unseen)).or_else(far)
                };
                let notes = dataset.all_series().zip(&identities).map(note).collect();
                (requests, outputs, identities, notes, Vec::new())
            }
            Engine::Fleet(engine) => {
                let all = engine.forecast(&dataset, outlook)?;
                let note = |verdict: &Verdict| {
                    verdict.as_ref().map_or_else(|fault| Some(Note::InFleet(fault.status)), |note| *note)
                };
                (all.requests, all.outputs, Vec::new(), all.verdicts.iter().map(note).collect(), all.verdicts)
            }
        };
        let points = Points { dataset: &dataset, requests: &requests, horizon };
        let outputs = output_columns(&self.config.model, outputs);
        let table = points.table(rolling, rolling.then(|| points.actual()).transpose()?.into_iter().chain(outputs))?;
        let occasion =
            Occasion { model, config: self.config.clone(), dataset, identities, requests, horizon, verdicts };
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
        let mut warnings = notes::warnings(&self.blueprint().schema, dataset, notes, rolling);
        if !self.is_fleet() {
            warnings.extend(unseen_categories(part, &self.blueprint().encoding));
            warnings.extend(notes::short_history(self.blueprint(), dataset));
        }
        self.engine.warn(&mut warnings);
        warnings
    }
}

/// What a forecast was made from, to take it apart later.
pub(super) struct Occasion {
    pub(super) model: Model,
    pub(super) config: Arc<Config>,
    pub(super) identities: Vec<Identity>,
    pub(super) horizon: usize,
    pub(super) dataset: Dataset,
    pub(super) requests: Vec<Request>,
    /// A fleet has one for each series, in place of `identities`.
    pub(super) verdicts: Vec<Verdict>,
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

    /// A row for each series: its keys, its size, and whether it was usable as it is. A fleet adds the `reason`.
    pub fn status(&self) -> Result<Table> {
        let Occasion { model, dataset, verdicts, .. } = &self.occasion;
        let table = dataset.status_with(|series| self.notes[series].and_then(Note::status));
        let reasons = verdicts.iter().map(|verdict| verdict.as_ref().err().map(|fault| &*fault.reason));
        Ok(if model.fleet().is_some() { with_reasons(&table, reasons) } else { table })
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
