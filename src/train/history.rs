//! The losses of each epoch, and the best of them.

use serde::{Deserialize, Serialize};

use super::scorer::Score;
use crate::error::Result;
use crate::table::{Column, Table};

const MAX_EPOCHS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Epoch {
    /// Counted from 1.
    pub(super) number: u64,
    pub(super) step: u64,
    pub(super) seconds: f64,
    pub(super) learning_rate: Option<f64>,
    pub(super) loss: f64,
    /// What the penalties add to the loss as the epoch ends.
    pub(super) penalty: f64,
    /// With `train.metrics`, the errors on the training windows as the epoch ends.
    pub(super) training: Option<Score>,
    pub(super) validation: Option<Score>,
}

impl Epoch {
    const MEASURES: [&str; 13] = [
        "seconds",
        "learning_rate",
        "loss",
        "penalty",
        "mae",
        "rmse",
        "scaled_mae",
        "scaled_rmse",
        "validation_loss",
        "validation_mae",
        "validation_rmse",
        "validation_scaled_mae",
        "validation_scaled_rmse",
    ];

    /// NaN stands for what was not measured.
    pub(super) fn measures(&self) -> [(&'static str, f64); Self::MEASURES.len()] {
        let [training, validation] = [self.training, self.validation].map(|score| {
            score
                .map_or([f64::NAN; 5], |score| [score.loss, score.mae, score.rmse, score.scaled_mae, score.scaled_rmse])
        });
        let own = [self.seconds, self.learning_rate.unwrap_or(f64::NAN), self.loss, self.penalty];
        let mut values = own.iter().chain(&training[1..]).chain(&validation);
        Self::MEASURES.map(|name| (name, values.next().copied().unwrap_or(f64::NAN)))
    }

    /// The loss that schedules and early stopping watch.
    pub(super) fn watched(&self) -> f64 {
        self.validation.map_or(self.loss, |score| score.loss)
    }
}

/// Makes room, so that no epoch of the fit allocates.
pub(super) fn reserve(epochs: &mut Vec<Epoch>, total: u64) {
    epochs.reserve_exact((total.min(MAX_EPOCHS as u64) as usize).saturating_sub(epochs.len()));
}

/// A full history drops every second epoch, so neither memory nor checkpoints grow without end.
pub(super) fn append(epochs: &mut Vec<Epoch>, epoch: Epoch) {
    if epochs.len() >= MAX_EPOCHS {
        let mut keep = false;
        epochs.retain(|_| {
            keep = !keep;
            keep
        });
    }
    epochs.push(epoch);
}

pub(super) fn table(epochs: &[Epoch]) -> Result<Table> {
    let mut columns = vec![
        Column::integers("epoch", epochs.iter().map(|epoch| epoch.number as i64).collect()),
        Column::integers("step", epochs.iter().map(|epoch| epoch.step as i64).collect()),
    ];
    for (index, name) in Epoch::MEASURES.into_iter().enumerate() {
        columns.push(Column::floats(name, epochs.iter().map(|epoch| epoch.measures()[index].1).collect()));
    }
    Table::new(columns)
}
