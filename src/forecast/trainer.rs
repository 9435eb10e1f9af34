//! The trainer that hosts hold.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Model;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::error::{Result, Warning};
use crate::table::Table;
use crate::train::{Budget, CancelToken, Fit, Fitted, Profile, Progress, Start};

/// A fit in progress.
pub struct Trainer(Fit);

impl Trainer {
    /// Prepares a fit. The work is done by [`Trainer::advance`].
    pub fn new(dataset: &Dataset, config: &Config) -> Result<Self> {
        Fit::new(dataset, config).map(Self)
    }

    /// Prepares a fit that goes on from `model`, on newer rows or new series. The `model` section
    /// of `config` must be the model's own. Lag-Llama takes any columns and frequency: see [`Model::config_for`].
    pub fn warm(dataset: &Dataset, config: &Config, model: &Model) -> Result<Self> {
        let Fitted { blueprint, weights, summary, .. } = &*model.0;
        Fit::starting(dataset, config, Start::Warm { blueprint, weights, rate: summary.learning_rate }).map(Self)
    }

    /// Goes on from the checkpoint at `path`, which must come from the same data and settings.
    /// Only `run`, `train.max_seconds` and the checkpoint and log settings may differ.
    pub fn resume(dataset: &Dataset, config: &Config, path: &Path) -> Result<Self> {
        Fit::resume(dataset, config, path).map(Self)
    }

    /// Sets the token that stops [`Trainer::advance`].
    pub fn set_cancel_token(&mut self, token: Option<CancelToken>) {
        self.0.set_cancel_token(token);
    }

    /// Validates on every window of `table` after each epoch. Call it before the first
    /// [`Trainer::advance`], and again with the same table after [`Trainer::resume`]. With lags, the
    /// table must start with the rows that its first forecast reads.
    pub fn set_validation(&mut self, table: &Table) -> Result<()> {
        self.0.set_validation(table)
    }

    /// Takes at most `max_steps` steps, for about `max_ms` milliseconds at most. Zero is no
    /// limit. The range test's steps count against both. After a cancellation or a failed write,
    /// the fit can be advanced again.
    pub fn advance(&mut self, max_steps: u64, max_ms: u64) -> Result<Progress> {
        self.0.advance(max_steps, max_ms)
    }

    pub(super) fn spend(&mut self, budget: &mut Budget) -> Result<Progress> {
        self.0.spend(budget)
    }

    /// The model as it stands. With early stopping it has the best weights so far, and after a
    /// divergence the last that gave a finite loss.
    pub fn model(&self) -> Result<Model> {
        Ok(Model(Arc::new(self.0.fitted()?)))
    }

    /// Writes the fit's state to `path`. A failure leaves the old file whole.
    pub fn save_checkpoint(&self, path: &Path) -> Result<()> {
        self.0.save_checkpoint(path)
    }

    /// Where the fit stands.
    pub fn progress(&self) -> Progress {
        self.0.progress()
    }

    /// What the user should know about the data and the fit.
    pub fn warnings(&self) -> &[Warning] {
        self.0.warnings()
    }

    /// A row for each series: its keys, its size, and whether it was usable as it is.
    pub fn status(&self) -> Table {
        self.0.status()
    }

    /// A row for each epoch so far.
    pub fn history(&self) -> Result<Table> {
        self.0.history()
    }

    /// The range test's curve. It has no rows if the learning rate was given.
    pub fn range_test(&self) -> Result<Table> {
        self.0.range_test()
    }

    /// The fit's size, its settled choices, its losses, `device_reason` and `fit_seconds`, as a JSON object.
    pub fn summary(&self) -> Value {
        self.0.summary()
    }

    /// Where the time went, from reading the table to the end of the latest `advance`.
    pub fn profile(&self) -> Profile {
        self.0.profile()
    }

    pub(super) fn profile_after(&self, read: Duration, precompute: Duration) -> Profile {
        self.0.profile_after(read, precompute)
    }
}
