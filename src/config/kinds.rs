//! The kinds of model, and the keys of the `model` section that each has.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::ModelConfig;
use crate::error::{Error, Result, listing};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ModelKind {
    Additive,
    Dlinear,
    Nhits,
    Deepar,
    Tft,
    LagLlama,
}

impl fmt::Display for ModelKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(json!(self).as_str().unwrap_or_default())
    }
}

/// The kinds that have the setting `model.KEY`.
pub(super) fn kinds_with(key: &str) -> &'static [ModelKind] {
    use ModelKind::*;
    match key {
        "kind" | "horizon" | "lags" | "quantiles" | "normalization" => {
            &[Additive, Dlinear, Nhits, Deepar, Tft, LagLlama]
        }
        "normalization_sharing" => &[Additive, Dlinear, Nhits, Deepar, Tft],
        "intervals" => &[Additive, Dlinear, Nhits, Tft],
        "scaling" | "head" | "min_lags" => &[Dlinear, Nhits, Deepar, Tft, LagLlama],
        "hidden_size" | "layers" | "dropout" | "time_features" => &[Nhits, Deepar, Tft, LagLlama],
        "embedding_size" | "series_embedding" | "category_dropout" => &[Nhits, Deepar, Tft],
        "moving_average" => &[Dlinear],
        "pooling" | "downsampling" | "blocks" => &[Nhits],
        "lag_steps" => &[Deepar, Tft, LagLlama],
        "samples" => &[Deepar, LagLlama],
        "attention_heads" => &[Tft, LagLlama],
        "rotary_scaling" | "padding" | "augmentation" | "frequency_mask" | "frequency_mix" => &[LagLlama],
        _ => &[Additive],
    }
}

impl ModelConfig {
    /// Refuses a key that is set for a kind that does not have it.
    pub(super) fn check_keys_fit_kind(&self) -> Result<()> {
        let (given, usual) = (json!(self), json!(Self::default()));
        for (key, _) in given.as_object().into_iter().flatten().filter(|(key, value)| usual[key] != **value) {
            let kinds = kinds_with(key);
            if !kinds.contains(&self.kind) {
                let (kind, others) = (self.kind, listing(kinds));
                return Err(Error::config(format!("model.{key} is a setting of {others}, but model.kind is {kind}")));
            }
        }
        Ok(())
    }
}
