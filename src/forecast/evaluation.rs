//! A model's loss and errors on a table, measured as validation measures them.

use serde_json::{Value, json};

use super::{Model, fleet};
use crate::dataset::Dataset;
use crate::device::Choice;
use crate::error::Result;
use crate::table::Table;
use crate::train::{Fitted, Scorer, Windows};

impl Model {
    /// Scores every window of `table`. The JSON object has their number, the `loss` on the scaled
    /// target, the weights' `penalty`, and the point forecast's `mae`, `rmse`, `scaled_mae` and `scaled_rmse`.
    /// Its `warnings` are about the table.
    pub fn evaluate(&self, table: &Table) -> Result<Value> {
        let dataset = self.0.blueprint.read(table, None, self.config())?;
        self.fleet().map_or_else(|| self.score(&dataset), |all| fleet::evaluate(all, &self.0.blueprint, &dataset))
    }

    pub(super) fn score(&self, dataset: &Dataset) -> Result<Value> {
        let (Fitted { blueprint, weights, .. }, config) = (&*self.0, self.config());
        let ((windows, warnings), network) = (Windows::of(dataset, blueprint)?, blueprint.network());
        let mut score = json!(Scorer::new(&Choice::to_forecast(&config.run)?, &network)?.score(weights, &windows)?);
        score["penalty"] = json!(network.graph.penalty(weights));
        score["windows"] = json!(windows.len());
        score["warnings"] = json!(warnings);
        Ok(score)
    }
}
