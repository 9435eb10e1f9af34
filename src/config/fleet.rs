//! What `train.per_series` means for the other settings.

use super::{Auto, Config, DataConfig, Duplicates, Growth, Sharing, TimeAxis};
use crate::error::{Error, Result};

impl DataConfig {
    /// As the user gave them, before [`Config::data_for_history`].
    pub(crate) fn as_given(&self) -> Self {
        let is_marking = self.duplicates == Duplicates::Mark;
        Self { duplicates: if is_marking { Duplicates::Error } else { self.duplicates }, ..self.clone() }
    }
}

impl Config {
    /// Refuses what only a model of several series, or a single fit, can use.
    pub(super) fn check_fleet(&self) -> Result<()> {
        let Self { model, train, .. } = self;
        let between_series = [
            ("model.normalization_sharing: global", model.normalization_sharing == Sharing::Global),
            ("model.trend_sharing: global", model.trend_sharing == Sharing::Global),
            ("model.seasonality_sharing: global", model.seasonality_sharing == Sharing::Global),
            ("a season's `sharing: global`", model.seasonalities.iter().any(|it| it.sharing == Some(Sharing::Global))),
            ("model.trend_sharing_penalty", model.trend_sharing_penalty > 0.0),
            ("model.seasonality_sharing_penalty", model.seasonality_sharing_penalty > 0.0),
            ("model.time_axis: panel", model.time_axis == TimeAxis::Panel),
            ("model.series_embedding", model.series_embedding),
        ];
        let of_epochs = [
            ("train.log", train.log.is_some()),
            ("train.tensorboard", train.tensorboard.is_some()),
            ("train.metrics", train.metrics),
        ];
        let rules = [(&between_series[..], "whose models share nothing"), (&of_epochs, "which keeps no epochs")];
        for (keys, cause) in rules.into_iter().filter(|_| train.per_series) {
            if let Some((key, _)) = keys.iter().find(|(_, is_set)| *is_set) {
                return Err(Error::config(format!("{key} has no effect: train.per_series makes a fleet, {cause}")));
            }
        }
        Ok(())
    }

    /// The settings to put a history's rows in order with. In a fleet, a repeated time is its own series' fault.
    pub(crate) fn data_for_history(&self) -> DataConfig {
        let marks = self.train.per_series && self.data.duplicates == Duplicates::Error;
        DataConfig { duplicates: if marks { Duplicates::Mark } else { self.data.duplicates }, ..self.data.clone() }
    }

    /// Whether it is a fleet's, with no lags to follow a series' level and no setting of the trend.
    pub(crate) fn leaves_trend_to_fleet(&self) -> bool {
        let model = &self.model;
        (model.growth, model.changepoints, model.changepoint_range) == (Growth::Auto, Auto::Auto, Auto::Auto)
            && (model.ar_lags(), model.trend_penalty) == (0, 0.0)
            && model.changepoint_times.is_empty()
            && self.train.per_series
    }
}
