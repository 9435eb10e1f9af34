//! The `train` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Auto, within};
use crate::error::{Error, Result};

/// How the model is fitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TrainConfig {
    /// How the parameters are found. Both choices mean gradient descent.
    pub(crate) solver: Solver,
    /// Passes over the training windows. `auto` gives small data more of them.
    pub(crate) epochs: Auto<u64>,
    /// The number of gradient steps, in place of `epochs`.
    pub(crate) steps: Option<u64>,
    /// Windows in a batch. `auto` grows with the data, from 8 to 2048.
    pub(crate) batch_size: Auto<usize>,
    /// The peak learning rate. `auto` finds it with a range test.
    pub(crate) learning_rate: Auto<f64>,
    /// The strength of weight decay.
    pub(crate) weight_decay: f64,
    /// Where the Huber loss turns from squared to absolute error, in units of the scaled target.
    pub(crate) huber_delta: f64,
    /// How many times more the newest row weighs than the oldest.
    pub(crate) recent_weight: f64,
    /// Steps at the end of each series that are held out to validate on. `auto` holds out none.
    pub(crate) validation: Auto<usize>,
    /// Whether each series gets a model of its own. Only `false` is supported.
    pub(crate) per_series: bool,
    /// Seeds the initial weights and the order of the windows.
    pub(crate) seed: u64,
}

impl Default for TrainConfig {
    fn default() -> Self {
        Self {
            solver: Solver::Auto,
            epochs: Auto::Auto,
            steps: None,
            batch_size: Auto::Auto,
            learning_rate: Auto::Auto,
            weight_decay: 1e-3,
            huber_delta: 0.3,
            recent_weight: 2.0,
            validation: Auto::Auto,
            per_series: false,
            seed: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Solver {
    Auto,
    Gradient,
}

impl TrainConfig {
    pub(super) fn check(&self) -> Result<()> {
        if let Auto::Given(epochs) = self.epochs {
            within("train.epochs", epochs, 1..=1_000_000_000)?;
            if self.steps.is_some() {
                return Err(Error::config("train.epochs and train.steps both set the length of the fit; keep one"));
            }
        }
        if let Some(steps) = self.steps {
            within("train.steps", steps, 1..=1_000_000_000_000)?;
        }
        if let Auto::Given(size) = self.batch_size {
            within("train.batch_size", size, 1..=1 << 24)?;
        }
        if self.learning_rate.given().is_some_and(|rate| rate <= 0.0) {
            return Err(Error::config("train.learning_rate must be above 0"));
        }
        within("train.weight_decay", self.weight_decay, 0.0..=1000.0)?;
        within("train.huber_delta", self.huber_delta, 1e-6..=1e6)?;
        within("train.recent_weight", self.recent_weight, 1.0..=1e6)?;
        if self.per_series {
            return Err(Error::config(
                "train.per_series: one model for each series is not supported; fit each series on its own",
            ));
        }
        Ok(())
    }
}
