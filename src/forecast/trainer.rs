//! The trainer that hosts hold.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::Model;
use crate::cancel::CancelToken;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::table::Table;
use crate::train::fleet::{FleetFit, Origin};
use crate::train::{Budget, Fit, Fitted, Profile, Progress, Start};

/// A fit in progress: of one model or, with `train.per_series`, of a fleet. A fleet's step is a whole series.
pub struct Trainer {
    work: Work,
    cancel: Option<CancelToken>,
}

enum Work {
    Single(Box<Fit>),
    Fleet(Box<FleetFit>),
}

/// Evaluates an expression that reads the same for either kind of work.
macro_rules! either {
    ($work:expr, $fit:ident => $expression:expr) => {
        match $work {
            Work::Single($fit) => $expression,
            Work::Fleet($fit) => $expression,
        }
    };
}

/// The other ranks may have asked for one model, and must hear of it.
fn refuse_fleet_in_group(dataset: &Dataset, is_fleet: bool) -> Result<()> {
    if is_fleet { dataset.together(|| dataset.refuse_group("train.per_series")) } else { Ok(()) }
}

impl Trainer {
    fn single(fit: Fit) -> Self {
        Self { work: Work::Single(Box::new(fit)), cancel: None }
    }

    fn fleet(fit: FleetFit) -> Self {
        Self { work: Work::Fleet(Box::new(fit)), cancel: None }
    }

    /// Prepares a fit. The work is done by [`Trainer::advance`].
    pub fn new(dataset: &Dataset, config: &Config) -> Result<Self> {
        refuse_fleet_in_group(dataset, config.train.per_series)?;
        match config.train.per_series {
            false => Fit::new(dataset, config).map(Self::single),
            true => FleetFit::new(dataset, config, Origin::Nothing).map(Self::fleet),
        }
    }

    /// Prepares a fit that goes on from `model`, on newer rows or new series. The `model` section
    /// of `config` must be the model's own. Lag-Llama takes any columns and frequency: see [`Model::config_for`].
    pub fn warm(dataset: &Dataset, config: &Config, model: &Model) -> Result<Self> {
        let Fitted { blueprint, weights, summary, .. } = &*model.0;
        let start = Start::Warm { blueprint, weights, rate: summary.learning_rate };
        refuse_fleet_in_group(dataset, config.train.per_series || model.fleet().is_some())?;
        match (config.train.per_series, model.fleet()) {
            (false, None) => Fit::starting(dataset, config, start).map(Self::single),
            (false, Some(_)) => {
                Err(Error::config("the model is a fleet, so a warm start needs train.per_series: true"))
            }
            (true, None) => FleetFit::new(dataset, config, Origin::Model(&model.0)).map(Self::fleet),
            (true, Some(fleet)) => FleetFit::new(dataset, config, Origin::Fleet(blueprint, fleet)).map(Self::fleet),
        }
    }

    /// Goes on from the checkpoint at `path`, which must come from the same data and settings.
    /// Only `run`, `train.max_seconds` and the checkpoint and log settings may differ.
    pub fn resume(dataset: &Dataset, config: &Config, path: &Path) -> Result<Self> {
        refuse_fleet_in_group(dataset, config.train.per_series)?;
        match config.train.per_series {
            false => Fit::resume(dataset, config, path).map(Self::single),
            true => FleetFit::resume(dataset, config, path).map(Self::fleet),
        }
    }

    /// Sets the token that stops [`Trainer::advance`].
    pub fn set_cancel_token(&mut self, token: Option<CancelToken>) {
        self.cancel = token;
    }

    /// Validates on every window of `table` after each epoch. Call it before the first
    /// [`Trainer::advance`], and again with the same table after [`Trainer::resume`]. With lags, the
    /// table must start with the rows that its first forecast reads.
    pub fn set_validation(&mut self, table: &Table) -> Result<()> {
        match &mut self.work {
            Work::Single(fit) => fit.set_validation(table),
            Work::Fleet(_) => Err(Error::config(
                "train.per_series takes no validation table; set train.validation to hold out each series' last steps",
            )),
        }
    }

    /// Takes at most `max_steps` steps, for about `max_ms` milliseconds at most. Zero is no
    /// limit. The range test's steps count against both. After a cancellation or a failed write,
    /// the fit can be advanced again.
    pub fn advance(&mut self, max_steps: u64, max_ms: u64) -> Result<Progress> {
        self.spend(&mut Budget::new(max_steps, max_ms, self.cancel.clone()))
    }

    /// Ranks hear of each other only within [`Trainer::advance`], so one that stops by itself cancels a last one.
    pub(crate) fn cancel_other_ranks(&mut self) -> Result<()> {
        let token = CancelToken::new();
        token.cancel();
        match self.spend(&mut Budget::new(1, 0, Some(token))) {
            Err(error) if error.kind() != ErrorKind::Cancelled => Err(error),
            _ => Ok(()),
        }
    }

    pub(super) fn spend(&mut self, budget: &mut Budget) -> Result<Progress> {
        either!(&mut self.work, fit => fit.spend(budget))
    }

    /// The model as it stands. With early stopping it has the best weights so far, and after a
    /// divergence the last that gave a finite loss.
    pub fn model(&self) -> Result<Model> {
        match &self.work {
            Work::Single(fit) => fit.fitted().map(Model::single),
            Work::Fleet(fit) => {
                let (common, fleet) = fit.fitted();
                Ok(Model::of_fleet(common, fleet))
            }
        }
    }

    /// Writes the fit's state to `path`. A failure leaves the old file whole.
    pub fn save_checkpoint(&self, path: &Path) -> Result<()> {
        either!(&self.work, fit => fit.save_checkpoint(path))
    }

    /// Where the fit stands.
    pub fn progress(&self) -> Progress {
        either!(&self.work, fit => fit.progress())
    }

    /// What the user should know about the data and the fit.
    pub fn warnings(&self) -> &[Warning] {
        either!(&self.work, fit => fit.warnings())
    }

    /// A row for each series: its keys, its size, and whether it was usable as it is. A fleet adds the `reason`.
    pub fn status(&self) -> Table {
        either!(&self.work, fit => fit.status())
    }

    /// A row for each epoch so far. A fleet has none.
    pub fn history(&self) -> Result<Table> {
        either!(&self.work, fit => fit.history())
    }

    /// The range test's curve. It has no rows if the learning rate was given, or for a fleet.
    pub fn range_test(&self) -> Result<Table> {
        either!(&self.work, fit => fit.range_test())
    }

    /// The fit's size, its settled choices, its losses, `device_reason` and `fit_seconds`, as a JSON object.
    pub fn summary(&self) -> Value {
        either!(&self.work, fit => fit.summary())
    }

    /// Where the time went, from reading the table to the end of the latest `advance`.
    pub fn profile(&self) -> Profile {
        either!(&self.work, fit => fit.profile())
    }

    pub(super) fn profile_after(&self, read: Duration, precompute: Duration) -> Profile {
        either!(&self.work, fit => fit.profile_after(read, precompute))
    }
}
