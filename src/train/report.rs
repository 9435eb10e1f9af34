//! What a trainer tells its host.

use std::sync::Arc;

use serde_json::{Value, json};

use super::course::Summary;
use super::history;
use super::progress::{Phase, Progress};
use super::trainer::Fit;
use crate::config::Intervals;
use crate::error::{Error, Result, Warning};
use crate::memory;
use crate::models::Blueprint;
use crate::table::Table;

/// What a fit has learnt.
pub(crate) struct Fitted {
    pub(crate) blueprint: Arc<Blueprint>,
    pub(crate) weights: Vec<f32>,
    /// For conformal intervals: `[quantiles, steps ahead]` to add to the scaled point forecast.
    pub(crate) offsets: Vec<f32>,
    pub(crate) summary: Summary,
}

impl Fit {
    /// Where the fit stands.
    pub(crate) fn progress(&self) -> Progress {
        let (position, latest) = (&self.position, self.position.epochs.last());
        Progress {
            phase: match (&self.ending, position.rate) {
                (Some(_), _) => Phase::Done,
                (None, None) if position.direct.is_none() => Phase::RangeTest,
                (None, _) => Phase::Training,
            },
            step: position.step,
            total_steps: self.course.total_steps,
            epoch: position.epoch(),
            total_epochs: self.course.total_epochs(),
            loss: match position.epoch_loss {
                (_, 0) => latest.map_or(f64::NAN, |epoch| epoch.loss),
                (sum, windows) => sum / windows as f64,
            },
            validation_loss: latest.and_then(|epoch| epoch.validation).map_or(f64::NAN, |score| score.loss),
            learning_rate: position.latest_rate.unwrap_or(f64::NAN),
            seconds: self.seconds(),
        }
    }

    /// What the user should know about the data and the fit.
    pub(crate) fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// A row for each series: its keys, its size, and whether it was usable as it is.
    pub(crate) fn status(&self) -> Table {
        self.dataset.status_with(|series| self.short.binary_search(&series).is_ok().then_some("short"))
    }

    /// A row for each epoch so far.
    pub(crate) fn history(&self) -> Result<Table> {
        history::table(&self.position.epochs)
    }

    /// The range test's curve. It has no rows if the learning rate was given.
    pub(crate) fn range_test(&self) -> Result<Table> {
        self.position.range_test.table()
    }

    /// The fit's size, its settled choices, its losses, `device_reason` and `fit_seconds`, as a JSON object.
    pub(crate) fn summary(&self) -> Value {
        let mut summary = json!(self.record());
        summary["device_reason"] = json!(self.device.decision().reason);
        summary["fit_seconds"] = json!(self.dataset.timings().precompute.as_secs_f64() + self.seconds());
        summary
    }

    fn record(&self) -> Summary {
        let (progress, best) = (self.progress(), self.position.best);
        let known = |loss: f64| loss.is_finite().then_some(loss);
        Summary {
            solver: self.method.solver(),
            parameters: self.graph.parameter_count(),
            series: match self.blueprint.is_general() {
                true => self.dataset.places().len(),
                false => self.blueprint.encoding.series.len(),
            },
            windows: self.course.windows,
            batch_size: self.course.batch_size,
            steps: progress.step,
            epochs: progress.epoch,
            learning_rate: self.position.rate,
            loss: known(best.map_or(progress.loss, |best| best.loss)),
            validation_loss: known(best.map_or(progress.validation_loss, |best| best.watched())),
            best_epoch: best.map(|best| best.number),
            device: self.device.decision().device,
        }
    }

    /// The current weights or, with early stopping, the best so far.
    pub(crate) fn fitted(&self) -> Result<Fitted> {
        let offsets = match (&self.offsets, self.dataset.group(), self.config.model.intervals) {
            (Some(offsets), ..) => offsets.clone(),
            (None, Some(_), Intervals::Conformal) => {
                return Err(Error::argument(
                    "in a group, a model with conformal intervals exists once the fit is done",
                ));
            }
            (None, ..) => self.calibrate()?,
        };
        let weights = self.model_weights()?;
        Ok(Fitted { blueprint: self.blueprint.clone(), weights, offsets, summary: self.record() })
    }

    fn model_weights(&self) -> Result<Vec<f32>> {
        let mut weights = memory::copied(self.chosen_weights(), "the parameters")?;
        self.graph.centre_embeddings(&mut weights);
        Ok(weights)
    }

    pub(super) fn calibrate(&self) -> Result<Vec<f32>> {
        let quantiles = &self.config.model.quantiles;
        match self.config.model.intervals {
            Intervals::Quantile => Ok(Vec::new()),
            Intervals::Conformal => {
                self.scorer.borrow_mut().calibrate(&self.model_weights()?, &self.validation, quantiles)
            }
        }
    }
}
