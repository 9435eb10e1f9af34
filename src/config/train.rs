//! The `train` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Auto, within};
use crate::error::{Error, Result};

/// How the model is fitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TrainConfig {
    /// How the parameters are found. `direct` is reweighted least squares, for models that are linear in their parameters. `auto` takes it where it applies and is quicker, unless a setting of gradient descent is given.
    pub(crate) solver: Solver,
    /// Passes over the training windows. `auto` gives small data more of them.
    pub(crate) epochs: Auto<u64>,
    /// The number of gradient steps. If `epochs` is given too, the shorter fit wins.
    pub(crate) steps: Option<u64>,
    /// The steps from one validation to the next, if an epoch is not to be one pass. `auto` is a pass for the additive model or if `epochs` is given, and otherwise a fiftieth of the fit, from 10 to 100.
    pub(crate) epoch_steps: Auto<u64>,
    /// Stops the fit after this many seconds, wherever the schedule has got to.
    pub(crate) max_seconds: Option<f64>,
    /// Windows in a batch. `auto` grows with the data for the additive model, from 8 to 2048. Each deep model has its own.
    pub(crate) batch_size: Auto<usize>,
    /// Batches whose gradients are averaged into one step.
    pub(crate) accumulate: usize,
    /// The most rows that are scaled and held at once. More are shuffled in blocks and taken a page at a time. `auto` is all of a table, and about 48 MB of a large dataset on disk.
    pub(crate) page_rows: Auto<usize>,
    /// The rule that updates the weights.
    pub(crate) optimizer: OptimiserKind,
    /// The peak learning rate. `auto` finds it with a range test for the additive model. Each deep model has its own.
    pub(crate) learning_rate: Auto<f64>,
    /// How the learning rate changes during the fit.
    pub(crate) schedule: ScheduleKind,
    /// The steps over which the `cosine` schedule rises to its peak. `auto` is a twentieth of the fit.
    pub(crate) warmup_steps: Auto<u64>,
    /// What the learning rate is multiplied by: each epoch under `exponential` (`auto` ends at a hundredth), and at each plateau under `plateau` (`auto` is 0.1).
    pub(crate) rate_decay: Auto<f64>,
    /// Epochs without improvement that the `plateau` schedule lets pass. `auto` is 5.
    pub(crate) plateau_patience: Auto<u64>,
    /// SGD's momentum, or Adam's first beta. `auto` is 0.9, and under `one_cycle` swings between 0.95 and 0.85.
    pub(crate) momentum: Auto<f64>,
    /// The strength of weight decay. The direct solver takes it as a prior on the weights.
    pub(crate) weight_decay: f64,
    /// The largest norm of the gradient. A larger one is scaled down. By default there is none for the additive model, and it is 1 for the others.
    pub(crate) clip_norm: Option<f64>,
    /// The loss of the point forecast. With `pinball` it is the median's.
    pub(crate) loss: LossKind,
    /// Where the Huber loss turns from squared to absolute error, in units of the scaled target.
    pub(crate) huber_delta: f64,
    /// How many times more the newest row weighs than the oldest.
    pub(crate) recent_weight: f64,
    /// The share of each series after which the weight starts to rise towards `recent_weight`.
    pub(crate) recent_start: f64,
    /// Steps at the end of each series that are held out to validate on. `auto` is a fifth of the typical series, or for a deep model a tenth, if early stopping or conformal intervals need them, and otherwise none. Set it to 0 to validate on a table of your own.
    pub(crate) validation: Auto<usize>,
    /// Stops after this many epochs without a better validation loss, and restores the best weights. A deep model does so by default, unless `epochs` or `steps` is given or `validation` is 0.
    pub(crate) patience: Option<u64>,
    /// Above 0, the model is a running average of each epoch's weights, which keeps this share of itself. `auto` is 0.8 for a deep model that stops early, and otherwise 0.
    pub(crate) averaging: Auto<f64>,
    /// Whether the history also gets each epoch's MAE and RMSE on the training windows.
    pub(crate) metrics: bool,
    /// The file that checkpoints are written to, during the fit and at its end.
    pub(crate) checkpoint: Option<String>,
    /// Steps between checkpoints.
    pub(crate) checkpoint_steps: Option<u64>,
    /// Seconds between checkpoints. If neither interval is given, it is 60.
    pub(crate) checkpoint_seconds: Option<f64>,
    /// A file that gets a line of JSON for each epoch.
    pub(crate) log: Option<String>,
    /// A folder that gets TensorBoard event files.
    pub(crate) tensorboard: Option<String>,
    /// Whether each series gets a model of its own. Such a fleet is fitted in parallel, kept in one file, and a series that fails does so alone.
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
            epoch_steps: Auto::Auto,
            max_seconds: None,
            batch_size: Auto::Auto,
            accumulate: 1,
            page_rows: Auto::Auto,
            optimizer: OptimiserKind::Adamw,
            learning_rate: Auto::Auto,
            schedule: ScheduleKind::OneCycle,
            warmup_steps: Auto::Auto,
            rate_decay: Auto::Auto,
            plateau_patience: Auto::Auto,
            momentum: Auto::Auto,
            weight_decay: 1e-3,
            clip_norm: None,
            loss: LossKind::Huber,
            huber_delta: 0.3,
            recent_weight: 2.0,
            recent_start: 0.0,
            validation: Auto::Auto,
            patience: None,
            averaging: Auto::Auto,
            metrics: false,
            checkpoint: None,
            checkpoint_steps: None,
            checkpoint_seconds: None,
            log: None,
            tensorboard: None,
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
    Direct,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OptimiserKind {
    Adamw,
    Adam,
    Sgd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ScheduleKind {
    OneCycle,
    Cosine,
    Exponential,
    Plateau,
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LossKind {
    Huber,
    Mse,
    Mae,
    Pinball,
}

impl TrainConfig {
    /// These settings without those that say where one run keeps its files.
    pub(crate) fn without_files(&self) -> Self {
        Self {
            checkpoint: None,
            checkpoint_steps: None,
            checkpoint_seconds: None,
            log: None,
            tensorboard: None,
            ..self.clone()
        }
    }

    /// The first of the settings that only gradient descent has which is not at its default.
    pub(crate) fn gradient_key(&self) -> Option<&'static str> {
        let usual = Self::default();
        // The schedules' own keys need a schedule that is not the default.
        let given = [
            ("epochs", self.epochs != usual.epochs),
            ("steps", self.steps != usual.steps),
            ("epoch_steps", self.epoch_steps != usual.epoch_steps),
            ("averaging", self.averaging != usual.averaging),
            ("batch_size", self.batch_size != usual.batch_size),
            ("page_rows", self.page_rows != usual.page_rows),
            ("accumulate", self.accumulate != usual.accumulate),
            ("optimizer", self.optimizer != usual.optimizer),
            ("learning_rate", self.learning_rate != usual.learning_rate),
            ("schedule", self.schedule != usual.schedule),
            ("momentum", self.momentum != usual.momentum),
            ("clip_norm", self.clip_norm != usual.clip_norm),
            ("patience", self.patience != usual.patience),
        ];
        given.into_iter().find_map(|(key, given)| given.then_some(key))
    }

    pub(super) fn check(&self) -> Result<()> {
        if let Some(key) = self.gradient_key().filter(|_| self.solver == Solver::Direct) {
            return Err(Error::config(format!(
                "train.{key} is a setting of gradient descent, but train.solver is `direct`"
            )));
        }
        if let Auto::Given(epochs) = self.epochs {
            within("train.epochs", epochs, 1..=1_000_000_000)?;
        }
        if let Some(steps) = self.steps {
            within("train.steps", steps, 1..=1_000_000_000_000)?;
        }
        within("train.epoch_steps", self.epoch_steps.given().unwrap_or(1), 1..=1_000_000_000)?;
        within("train.averaging", self.averaging.given().unwrap_or(0.0), 0.0..=0.999)?;
        if let Auto::Given(size) = self.batch_size {
            within("train.batch_size", size, 1..=1 << 24)?;
        }
        within("train.page_rows", self.page_rows.given().unwrap_or(1), 1..=1 << 31)?;
        within("train.accumulate", self.accumulate, 1..=1 << 16)?;
        for (key, value) in [
            ("train.learning_rate", self.learning_rate.given()),
            ("train.max_seconds", self.max_seconds),
            ("train.clip_norm", self.clip_norm),
            ("train.patience", self.patience.map(|epochs| epochs as f64)),
            ("train.checkpoint_steps", self.checkpoint_steps.map(|steps| steps as f64)),
            ("train.checkpoint_seconds", self.checkpoint_seconds),
        ] {
            if value.is_some_and(|value| value <= 0.0) {
                return Err(Error::config(format!("{key} must be above 0")));
            }
        }
        within("train.rate_decay", self.rate_decay.given().unwrap_or(1.0), 1e-9..=1.0)?;
        within("train.momentum", self.momentum.given().unwrap_or(0.0), 0.0..=0.9999)?;
        let decays = matches!(self.schedule, ScheduleKind::Exponential | ScheduleKind::Plateau);
        for (key, idle, needs) in [
            (
                "warmup_steps",
                self.warmup_steps != Auto::Auto && self.schedule != ScheduleKind::Cosine,
                "train.schedule: cosine",
            ),
            ("rate_decay", self.rate_decay != Auto::Auto && !decays, "train.schedule: exponential or plateau"),
            (
                "plateau_patience",
                self.plateau_patience != Auto::Auto && self.schedule != ScheduleKind::Plateau,
                "train.schedule: plateau",
            ),
            (
                "huber_delta",
                self.huber_delta != Self::default().huber_delta && self.loss != LossKind::Huber,
                "train.loss: huber",
            ),
            ("recent_start", self.recent_start > 0.0 && self.recent_weight == 1.0, "train.recent_weight above 1"),
        ] {
            if idle {
                return Err(Error::config(format!("train.{key} has no effect without {needs}")));
            }
        }
        within("train.weight_decay", self.weight_decay, 0.0..=1000.0)?;
        within("train.huber_delta", self.huber_delta, 1e-6..=1e6)?;
        within("train.recent_weight", self.recent_weight, 1.0..=1e6)?;
        within("train.recent_start", self.recent_start, 0.0..=0.999)?;
        Ok(())
    }
}
