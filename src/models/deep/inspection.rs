//! Refuses settings and rows that a deep model cannot use.

use super::{Body, Deep, MAX_HORIZON, MAX_LAGS, head, lag_llama};
use crate::config::{
    Auto, Config, Head, Intervals, LossKind, ModelConfig, Normalization, TimeFeature, TrainConfig, WindowScaling,
    within,
};
use crate::dataset::{Covariate, Dataset};
use crate::error::{Error, Result, Warning, listing};
use crate::loader::Coding;
use crate::models::Blueprint;

/// f32 counts exactly up to here.
const MAX_COUNT: f64 = (1u32 << f32::MANTISSA_DIGITS) as f64;

pub(super) fn is_count(value: f64) -> bool {
    (0.0..=MAX_COUNT).contains(&value) && value.fract() == 0.0
}

/// A number that never varied in training has no scale, and reads as 0 ever after.
pub(in crate::models) fn constant_covariates(blueprint: &Blueprint) -> Option<Warning> {
    let codings = blueprint.schema.covariates.iter().zip(&blueprint.encoding.covariates);
    let constant = codings.filter(|(_, coding)| matches!(coding, Coding::Scaled(scale) if scale.width == 0.0));
    let names = listing(constant.map(|(covariate, _)| &covariate.name));
    let advice = "if they vary only in the last steps, set train.validation to 0";
    (!names.is_empty()).then(|| {
        Warning::new(
            "constant_covariate",
            format!("covariates that never vary in the training rows have no effect: {names}; {advice}"),
        )
    })
}

impl Deep {
    pub(in crate::models) fn check(&self, config: &Config, covariates: &[Covariate]) -> Result<()> {
        let (model, (kind, roles, _)) = (&config.model, self.body.traits());
        let lags = model.lags.given().unwrap_or(self.lags);
        if kind != model.kind || self.time_features.contains(&TimeFeature::Auto) {
            return Err(Error::format("its architecture does not match its settings"));
        }
        [self.lags, lags].into_iter().try_for_each(|lags| within("model.lags", lags, 1..=MAX_LAGS))?;
        within("model.horizon", model.horizon, 1..=MAX_HORIZON)?;
        within("model.min_lags", model.min_lags.given().unwrap_or(1), 1..=lags)?;
        within("model.embedding_size", model.embedding_size.given().unwrap_or(1), 1..=1024)?;
        within("the length of model.time_features", self.time_features.len(), 0..=16)?;
        self.body.check()?;
        lag_llama::check_augmentation(model, self.geometry(model).reach)?;
        if let Some(Covariate { name, role, .. }) = covariates.iter().find(|covariate| !roles.contains(&covariate.role))
        {
            let setting = role.setting();
            return Err(Error::config(format!(
                "{setting} names `{name}`, but {kind} reads no such covariates; nhits and tft do"
            )));
        }
        self.check_every_key_counts(model, covariates)?;
        self.check_head(config)
    }

    fn check_every_key_counts(&self, model: &ModelConfig, covariates: &[Covariate]) -> Result<()> {
        let embeds = model.series_embedding || covariates.iter().any(|covariate| covariate.categorical);
        let (key, cause) = match &self.body {
            _ if !embeds
                && model.category_dropout != ModelConfig::default().category_dropout
                && model.category_dropout > 0.0 =>
            {
                ("category_dropout", "no covariate holds categories")
            }
            Body::Nhits(_) | Body::Deepar(_) if !embeds && model.embedding_size != Auto::Auto => {
                ("embedding_size", "no covariate holds categories")
            }
            Body::Deepar(_)
                if model.layers == Auto::Given(1) && model.dropout.given().is_some_and(|rate| rate > 0.0) =>
            {
                ("dropout", "it acts between layers, and model.layers is 1")
            }
            Body::Tft(_)
                if model
                    .lag_steps
                    .clone()
                    .given()
                    .is_some_and(|steps| steps.iter().any(|&step| step >= self.lags + model.horizon)) =>
            {
                ("lag_steps", "the TFT reads no further back than model.lags")
            }
            _ => return Ok(()),
        };
        Err(Error::config(format!("model.{key} has no effect: {cause}")))
    }

    fn check_head(&self, Config { model, train, .. }: &Config) -> Result<()> {
        let (is_distribution, is_count) =
            (head::distribution(self.head).is_some(), self.head == Head::NegativeBinomial);
        let trains_quantiles = !model.quantiles.is_empty() && model.intervals == Intervals::Quantile;
        let sets_loss = train.loss != LossKind::Huber || train.huber_delta != TrainConfig::default().huber_delta;
        let fault = if self.draws_paths() && !is_distribution {
            "model.head must be a distribution to draw sample paths from: normal, student_t or negative_binomial"
        } else if self.head == Head::Point && trains_quantiles {
            "model.head is point, which gives no quantiles; choose another head, or set model.intervals to conformal"
        } else if self.head == Head::Quantile && !trains_quantiles {
            "model.head is quantile, but there are none to train; set model.quantiles, and leave model.intervals alone"
        } else if is_distribution && sets_loss {
            "train.loss and train.huber_delta have no effect: model.head is a distribution, trained on its likelihood"
        } else if is_count && !matches!(self.scaling, WindowScaling::Mean | WindowScaling::None) {
            "model.head is negative_binomial, so model.scaling must be mean or none"
        } else if is_count && !matches!(model.normalization, Normalization::Auto | Normalization::Off) {
            "model.head is negative_binomial, so model.normalization must be auto or off"
        } else {
            return Ok(());
        };
        Err(Error::config(fault))
    }

    pub(in crate::models) fn check_rows(&self, dataset: &Dataset) -> Result<()> {
        for series in dataset.all_series().filter(|_| self.head == Head::NegativeBinomial) {
            if let Some(row) = series.target().iter().position(|&value| !value.is_nan() && !is_count(value)) {
                let (value, place) = (series.target()[row], dataset.place(series, series.start() + row as i64));
                return Err(Error::data(format!(
                    "the target is {value} {place}, but model.head is negative_binomial, which needs whole numbers from 0 to {MAX_COUNT}"
                )));
            }
        }
        Ok(())
    }
}
