//! Forecasts that continue a history.

use super::Model;
use super::engine::{Engine, Request, output_columns};
use crate::config::{Config, DataConfig};
use crate::dataset::Dataset;
use crate::error::{Error, Result, Warning, listing};
use crate::loader::{Coding, Encoding, Identity};
use crate::models;
use crate::table::{Column, Table};
use crate::threads::Threads;

/// A model made ready to forecast, with no set-up left for each call. It serves one thread at a
/// time; make one for each thread from the same [`Model`].
pub struct Predictor {
    config: Config,
    engine: Engine,
}

impl Predictor {
    /// `changes` is a configuration in JSON, or empty. It may set the `run` section, how files are
    /// read, and a horizon: any for a model without lags, and otherwise up to the trained one.
    pub fn new(model: &Model, changes: &str) -> Result<Self> {
        let (own, config) = (model.config(), model.config().with_json(changes)?);
        let DataConfig { duplicates, date_format, separator, decimal, .. } = config.data.clone();
        let mut allowed = Config {
            data: DataConfig { duplicates, date_format, separator, decimal, ..own.data.clone() },
            ..own.clone()
        };
        allowed.run = config.run.clone();
        if models::reach(&config).horizon <= models::reach(own).horizon {
            allowed.model.horizon = config.model.horizon;
        }
        let fixed = config.changes_from(&allowed);
        if !fixed.is_empty() {
            return Err(Error::config(format!("these settings need a new fit: {}", fixed.join("; "))));
        }
        Ok(Self { engine: Engine::new(model, &config)?, config })
    }

    /// The model's settings, with the changes. Read history with them.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Forecasts from the end of each series in `history`. `future` gives the covariates that are
    /// known ahead.
    pub fn predict(&mut self, history: &Table, future: Option<&Table>) -> Result<Forecast> {
        let (config, blueprint) = (&self.config, self.engine.model.0.blueprint.clone());
        let (horizon, lags) = (config.model.horizon, config.model.lags);
        let dataset = Dataset::conform(history, future, &blueprint.schema, &config.data, Threads::new(&config.run))?;
        dataset.require_future(horizon)?;
        let identities = blueprint.encoding.identify(&dataset);
        let lens: Vec<usize> =
            (0..dataset.series_count()).map(|series| dataset.series(series).target().len()).collect();
        let longest = lens.iter().copied().max().unwrap_or(0);
        if longest < lags {
            let message =
                format!("too few rows: the longest series has {longest}, but the model reads {lags} (model.lags)");
            return Err(Error::data(message));
        }
        let requests: Vec<Request> = lens
            .iter()
            .enumerate()
            .map(|(series, &len)| Request { series, origins: len..len + 1, stride: 1 })
            .collect();
        let outputs = self.engine.run(&dataset, &identities, &requests)?;

        let rows = lens.iter().map(|&len| len..len + horizon);
        let table = dated_table(&dataset, rows, output_columns(&config.model, outputs))?;
        let notes: Vec<Option<Note>> =
            lens.iter().zip(&identities).map(|(&len, identity)| Note::of(len, lags, identity)).collect();
        let mut warnings = dataset.warnings().to_vec();
        warnings.extend([Note::Short, Note::Unseen].into_iter().filter_map(|note| note.warning(&dataset, &notes)));
        warnings.extend(unseen_categories(&dataset, &blueprint.encoding));
        Ok(Forecast { table, warnings, dataset, notes })
    }
}

/// The keys and times of each series' `rows`, followed by `values`.
fn dated_table(
    dataset: &Dataset,
    rows: impl Iterator<Item = std::ops::Range<usize>>,
    values: impl Iterator<Item = Column>,
) -> Result<Table> {
    let (mut series, mut steps) = (Vec::new(), Vec::new());
    for (index, rows) in rows.enumerate() {
        let start = dataset.series(index).start();
        series.resize(series.len() + rows.len(), index as u32);
        steps.extend(rows.map(|row| start + row as i64));
    }
    let mut columns = dataset.key_columns(&series)?;
    columns.push(dataset.time_column(None, &steps)?);
    values.for_each(|column| columns.push(column.apart_from(&columns)));
    Table::new(columns)
}

/// Why a series' forecast deserves less trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Note {
    Short,
    Unseen,
}

impl Note {
    fn of(rows: usize, lags: usize, identity: &Identity) -> Option<Self> {
        (rows < lags).then_some(Self::Short).or(identity.code.is_none().then_some(Self::Unseen))
    }

    fn status(self) -> &'static str {
        match self {
            Self::Short => "short",
            Self::Unseen => "unseen",
        }
    }

    fn warning(self, dataset: &Dataset, notes: &[Option<Self>]) -> Option<Warning> {
        let noted = || (0..notes.len()).filter(|&series| notes[series] == Some(self));
        noted().next()?;
        let (code, what) = match self {
            Self::Short => ("short_series", "with fewer rows than model.lags were padded"),
            Self::Unseen => (
                "unseen_series",
                "with no values in training got the average series' terms, on the scale of their own history if they have any",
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

/// A forecast, and what the user should know about it.
pub struct Forecast {
    table: Table,
    warnings: Vec<Warning>,
    dataset: Dataset,
    notes: Vec<Option<Note>>,
}

impl Forecast {
    /// The series' keys, the time, `forecast`, and a column such as `q0.9` for each quantile.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// What the user should know about the history.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// A row for each series: its keys, its size, and whether it was usable as it is.
    pub fn status(&self) -> Result<Table> {
        Ok(self.dataset.status_with(|series| self.notes[series].map(Note::status)))
    }

    /// The history as it was understood: the series' keys, the time and `actual`.
    pub fn history(&self) -> Result<Table> {
        let targets = || (0..self.dataset.series_count()).map(|series| self.dataset.series(series).target());
        let actual = Column::floats("actual", targets().flatten().copied().collect());
        dated_table(&self.dataset, targets().map(|target| 0..target.len()), [actual].into_iter())
    }
}
