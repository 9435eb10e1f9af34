//! The `model` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Auto, Harmonics, List, within};
use crate::error::{Error, Result};

/// The most steps that a model looks back or ahead.
pub(crate) const MAX_WINDOW: usize = 1_000_000;

/// What is fitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelConfig {
    /// The family of model.
    pub(crate) kind: ModelKind,
    /// How many steps ahead to forecast.
    pub(crate) horizon: usize,
    /// How many past steps the model looks at. With 0 the forecast comes from trend, seasons and future covariates alone.
    pub(crate) lags: usize,
    /// Quantiles to forecast beside the point forecast, each between 0 and 1.
    pub(crate) quantiles: List<f64>,
    /// Where quantiles come from: `quantile` trains them with the pinball loss, and `conformal` takes them from the errors on the validation steps.
    pub(crate) intervals: Intervals,
    /// The shape of the trend. With `off` it is a constant level.
    pub(crate) growth: Growth,
    /// How many times the trend may change its slope. `auto` is 10, and fewer on short histories.
    pub(crate) changepoints: Auto<usize>,
    /// The share of the history, from its start, over which changepoints are spread.
    pub(crate) changepoints_range: f64,
    /// Harmonics of the yearly season. `true` is 6. `auto` is that, given two years of history.
    pub(crate) yearly_seasonality: Auto<Harmonics>,
    /// Harmonics of the weekly season. `true` is 3. `auto` is that, given two weeks of history in steps shorter than a week.
    pub(crate) weekly_seasonality: Auto<Harmonics>,
    /// Harmonics of the daily season. `true` is 6. `auto` is that, given two days of history in steps shorter than a day.
    pub(crate) daily_seasonality: Auto<Harmonics>,
    /// With many series, whether each has a trend of its own (`local`) or all share one (`global`). `auto` is `local` without lags and `global` with them.
    pub(crate) trend_sharing: Sharing,
    /// With many series, whether each has seasons of its own (`local`) or all share them (`global`). `auto` is `local` without lags and `global` with them.
    pub(crate) season_sharing: Sharing,
    /// The widths of the auto-regression's hidden layers. With none it is linear.
    pub(crate) ar_layers: List<usize>,
}

impl Default for ModelConfig {
    fn default() -> Self {
        Self {
            kind: ModelKind::Additive,
            horizon: 1,
            lags: 0,
            quantiles: List::default(),
            intervals: Intervals::Quantile,
            growth: Growth::Linear,
            changepoints: Auto::Auto,
            changepoints_range: 0.8,
            yearly_seasonality: Auto::Auto,
            weekly_seasonality: Auto::Auto,
            daily_seasonality: Auto::Auto,
            trend_sharing: Sharing::Auto,
            season_sharing: Sharing::Auto,
            ar_layers: List::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ModelKind {
    Additive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Growth {
    Linear,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Intervals {
    Quantile,
    Conformal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sharing {
    Auto,
    Local,
    Global,
}

impl ModelConfig {
    pub(super) fn check(&self) -> Result<()> {
        within("model.horizon", self.horizon, 1..=MAX_WINDOW)?;
        within("model.lags", self.lags, 0..=MAX_WINDOW)?;
        within("the length of model.quantiles", self.quantiles.len(), 0..=999)?;
        for (index, quantile) in self.quantiles.iter().enumerate() {
            if !(*quantile > 0.0 && *quantile < 1.0) {
                return Err(Error::config(format!(
                    "model.quantiles: {quantile} does not lie strictly between 0 and 1"
                )));
            }
            if self.quantiles[..index].contains(quantile) {
                return Err(Error::config(format!("model.quantiles lists {quantile} twice")));
            }
        }
        if self.intervals == Intervals::Conformal && self.quantiles.is_empty() {
            return Err(Error::config("model.intervals is conformal, but model.quantiles is empty; try [0.1, 0.9]"));
        }
        if let Auto::Given(count) = self.changepoints {
            within("model.changepoints", count, 0..=1000)?;
            if count > 0 && self.growth == Growth::Off {
                return Err(Error::config("model.changepoints needs a trend, but model.growth is off"));
            }
        }
        within("model.changepoints_range", self.changepoints_range, 0.01..=1.0)?;
        if self.growth == Growth::Off && self.changepoints_range != Self::default().changepoints_range {
            return Err(Error::config("model.changepoints_range needs a trend, but model.growth is off"));
        }
        for (key, setting) in [
            ("model.yearly_seasonality", self.yearly_seasonality),
            ("model.weekly_seasonality", self.weekly_seasonality),
            ("model.daily_seasonality", self.daily_seasonality),
        ] {
            if let Auto::Given(Harmonics::Count(count)) = setting {
                within(key, count, 0..=500)?;
            }
        }
        within("the length of model.ar_layers", self.ar_layers.len(), 0..=100)?;
        for &width in self.ar_layers.iter() {
            within("each of model.ar_layers", width, 1..=65_536)?;
        }
        if self.lags == 0 && !self.ar_layers.is_empty() {
            return Err(Error::config("model.ar_layers needs lags to read; set model.lags above 0"));
        }
        Ok(())
    }
}
