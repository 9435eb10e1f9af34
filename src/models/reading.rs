//! How a model reads a table. Most hold it to the columns and the calendar of their fit. A general model, one that
//! knows no series and no frequency, takes each table as it comes.
//!
//! A table with the columns of a general model's fit keeps that fit's calendar if its rows lie on it with no more gaps,
//! so a few rows are enough. The fit's `timezone`, `date_format` and `duplicates` go with those columns: a table that
//! lacks them loses these too. Its `separator`, `decimal` and `table` are never kept.

use super::Blueprint;
use crate::config::{Auto, Config};
use crate::dataset::{Dataset, History, Schema};
use crate::error::{Error, Result};
use crate::table::Table;
use crate::threads::Threads;

impl Blueprint {
    /// Without the columns that a general model's own settings name and `table` lacks.
    pub(crate) fn config_for(&self, table: &Table, config: &Config) -> Config {
        let (own, mut data) = (&self.config.data, config.data.clone());
        if !self.is_general() {
            return config.clone();
        }
        let lacks = |names: &[String]| names.iter().any(|name| table.column(name).is_none());
        if data.time == own.time && lacks(own.time.as_slice()) {
            data.time = None;
        }
        if data.target == own.target && lacks(&own.target) {
            data.target = Default::default();
        }
        // A table with one series says nothing of the keys of the next.
        let is_foreign = data != config.data;
        let fits = |names: &[String]| !(lacks(names) || names.is_empty() && is_foreign);
        if data.series == own.series && !own.series.as_deref().is_some_and(fits) {
            data.series = None;
        }
        // Without their key, different series would be taken for duplicates and merged.
        if data != config.data && data.duplicates == own.duplicates {
            data.duplicates = Default::default();
        }
        if data.weight == own.weight && lacks(own.weight.as_slice()) {
            data.weight = None;
        }
        if is_foreign && data.timezone == own.timezone {
            data.timezone = None;
        }
        if is_foreign && data.date_format == own.date_format {
            data.date_format = Auto::Auto;
        }
        Config { data, ..config.clone() }
    }

    /// A dataset to train on or to backtest on. Settings of the calendar that differ from the model's are not overruled.
    pub(crate) fn dataset(&self, table: &Table, config: &Config) -> Result<Dataset> {
        let (own, given) = (&self.config.data, &config.data);
        if self.is_general() || (&own.frequency, &own.timezone) != (&given.frequency, &given.timezone) {
            return Dataset::new(table, &self.config_for(table, config));
        }
        Dataset::continuing(table, &self.schema, config)
    }

    /// A dataset to forecast from.
    pub(crate) fn history(&self, dataset: &Dataset, future: Option<&Table>, config: &Config) -> Result<History> {
        let threads = Threads::new(&config.run);
        if !self.is_general() {
            return History::new(dataset, future, &self.schema, &config.data, threads);
        }
        refuse_future(future)?;
        dataset.check_settings(&config.data, Some(&self.config.data))?;
        let schema = Schema { covariates: Vec::new(), ..dataset.schema().clone() };
        History::new(dataset, None, &schema, &config.data, threads)
    }

    /// Rows to forecast from or to score.
    pub(crate) fn read(&self, history: &Table, future: Option<&Table>, config: &Config) -> Result<Dataset> {
        if !self.is_general() {
            return Dataset::conform(
                history,
                future,
                &self.schema,
                &config.data_for_history(),
                Threads::new(&config.run),
            );
        }
        refuse_future(future)?;
        let mut config = self.config_for(history, config);
        // Weights matter only in training.
        config.data.weight = None;
        Dataset::adapt(history, &self.schema, &config)
    }
}

fn refuse_future(future: Option<&Table>) -> Result<()> {
    match future.is_some_and(|table| table.rows() > 0) {
        true => Err(Error::config("there is a future table, but lag_llama reads no covariates")),
        false => Ok(()),
    }
}
