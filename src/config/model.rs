//! The `model` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::terms::{check_penalty, check_records, check_window};
use super::{
    Auto, CovariateTerm, Event, Harmonics, List, MAX_HARMONICS, Mode, ModelKind, Normalization, Seasonality, Time,
    TimeFeature, WindowScaling, within,
};
use crate::error::{Error, Result};

/// The most steps that a model looks back or ahead.
pub(crate) const MAX_WINDOW: usize = 1_000_000;
pub(crate) const MAX_CHANGEPOINTS: usize = 1000;

/// What is fitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelConfig {
    /// The family of model.
    pub(crate) kind: ModelKind,
    /// How many steps ahead to forecast.
    pub(crate) horizon: usize,
    /// How many past steps the model looks at. `auto` is 0 for the additive model, whose forecast then comes from trend, seasons and future covariates alone. The others choose from the horizon, the season and the series' lengths.
    pub(crate) lags: Auto<usize>,
    /// Quantiles to forecast beside the point forecast, each between 0 and 1.
    pub(crate) quantiles: List<f64>,
    /// Where quantiles come from: `quantile` trains them with the pinball loss, and `conformal` takes them from the errors on the validation steps.
    pub(crate) intervals: Intervals,
    /// How the target is scaled. `auto` resists spikes, and `absolute` also keeps 0 where it is. The others are NeuralProphet's.
    pub(crate) normalization: Normalization,
    /// Whether each series has scales of its own (`local`) or all share them (`global`). `auto` is `local` for the target and `global` for covariates.
    pub(crate) normalization_sharing: Sharing,
    /// The shape of the trend. With `discontinuous` it may jump at changepoints, and with `off` it is a constant level. `auto` is `linear`, but `discontinuous` for a fleet's series of up to 365 steps, given no lags and no other setting of the trend.
    pub(crate) growth: Growth,
    /// How many times the trend may change its slope. `auto` is 10, and fewer on short histories. A trend that jumps gets at most one for each period of the longest season.
    pub(crate) changepoints: Auto<usize>,
    /// The share of the history, from its start, over which changepoints are spread. `auto` is 0.8, and 1 where `growth: auto` makes the trend discontinuous.
    pub(crate) changepoint_range: Auto<f64>,
    /// The times at which the trend may change, in place of evenly spread ones.
    pub(crate) changepoint_times: List<Time>,
    /// The cost of the summed size of the trend's changes. It sets needless ones to zero.
    pub(crate) trend_penalty: f64,
    /// The size up to which a change of the trend costs nothing.
    pub(crate) trend_penalty_threshold: f64,
    /// With many series, whether each has a trend of its own (`local`) or all share one (`global`). `auto` is `local` without lags or with a sharing penalty, and otherwise `global`.
    pub(crate) trend_sharing: Sharing,
    /// The cost of the mean squared departure of local trends from the shared one.
    pub(crate) trend_sharing_penalty: f64,
    /// Whether the trend's time spans the whole `panel`, or each `series`' own history. With `auto`, local trends line up at their series' ends.
    pub(crate) time_axis: TimeAxis,
    /// Harmonics of the yearly season. `true` is 6. `auto` is that, given two years of history.
    pub(crate) yearly_seasonality: Auto<Harmonics>,
    /// Harmonics of the weekly season. `true` is 3. `auto` is that, given two weeks of history in steps shorter than a week.
    pub(crate) weekly_seasonality: Auto<Harmonics>,
    /// Harmonics of the daily season. `true` is 6. `auto` is that, given two days of history in steps shorter than a day.
    pub(crate) daily_seasonality: Auto<Harmonics>,
    /// Seasons of other periods, and seasons that hold only under a condition.
    pub(crate) seasonalities: List<Seasonality>,
    /// Whether seasons are amounts, or shares of the trend.
    pub(crate) seasonality_mode: Mode,
    /// The cost of the mean size of each season's weights.
    pub(crate) seasonality_penalty: f64,
    /// With many series, whether each has seasons of its own (`local`) or all share them (`global`). `auto` chooses as for the trend.
    pub(crate) seasonality_sharing: Sharing,
    /// The cost of the mean squared departure of local seasons from the shared ones.
    pub(crate) seasonality_sharing_penalty: f64,
    /// Events, each with an effect on the steps around it.
    pub(crate) events: List<Event>,
    /// The countries or regions whose public holidays are events, such as `US` or `DE-BY`.
    pub(crate) holidays: List<String>,
    /// How many days before each holiday have effects of their own. Steps, if those are longer.
    pub(crate) holiday_before: usize,
    /// How many days after each holiday have effects of their own. Steps, if those are longer.
    pub(crate) holiday_after: usize,
    /// Whether holidays' effects are amounts, or shares of the trend.
    pub(crate) holiday_mode: Mode,
    /// The cost of the summed size of the holidays' effects.
    pub(crate) holiday_penalty: f64,
    /// The widths of the auto-regression's hidden layers. With none it is linear.
    pub(crate) ar_layers: List<usize>,
    /// The cost of the auto-regression's weights. It sets those of needless lags to zero.
    pub(crate) ar_penalty: f64,
    /// Settings for single covariates.
    pub(crate) covariates: List<CovariateTerm>,
    /// The widths of the hidden layers that read all past covariates. With none, each is linear.
    pub(crate) past_layers: List<usize>,
    /// The widths of the hidden layers that read numeric future covariates. With none, each is linear.
    pub(crate) future_layers: List<usize>,
    /// Whether future covariates have `separate` networks, a `shared` one, or a shared one that gives their `coefficients`.
    pub(crate) future_network: FutureNetwork,
    /// How each window is scaled by its own look-back. `auto` is `mean` for counts and for DeepAR, unless the series hardly vary, `interquartile` for Lag-Llama, and otherwise `standard`.
    pub(crate) scaling: Auto<WindowScaling>,
    /// What the network forecasts: a `point`, that and each `quantile`, or a distribution, whose median is the point forecast. `auto` is `student_t` for DeepAR and Lag-Llama, but `negative_binomial` for DeepAR on counts that are often 0, and otherwise `quantile` if there are quantiles to train.
    pub(crate) head: Auto<Head>,
    /// The fewest past steps that a training window has. The rest are masked. `auto` is a third of `lags`, and 1 for DeepAR and Lag-Llama.
    pub(crate) min_lags: Auto<usize>,
    /// The width of the hidden layers. `auto` is 256 for N-HiTS, 40 for DeepAR, 16 for the TFT and 144 for Lag-Llama.
    pub(crate) hidden_size: Auto<usize>,
    /// The hidden layers of an N-HiTS block (`auto` is 2), the LSTM layers of DeepAR (2) or the TFT (1), or Lag-Llama's blocks (8).
    pub(crate) layers: Auto<usize>,
    /// The share of hidden values that are dropped in training. `auto` is 0.1 for the TFT, and otherwise 0.
    pub(crate) dropout: Auto<f64>,
    /// Places in the calendar that are read as future covariates. `auto` is none for N-HiTS, the six from `second_of_minute` to `day_of_year` for Lag-Llama, and otherwise `[auto]`: those that suit the frequency.
    pub(crate) time_features: Auto<List<TimeFeature>>,
    /// The width of each category's embedding, and in the TFT of each number's. `auto` grows with the number of categories, and is 8 for numbers.
    pub(crate) embedding_size: Auto<usize>,
    /// Whether each series has an embedding of its own, as if its key were a static category.
    pub(crate) series_embedding: bool,
    /// The share of training windows in which a category counts as unknown. That trains the embedding which unseen ones get.
    pub(crate) category_dropout: f64,
    /// The steps over which DLinear averages to find the trend. It is odd.
    pub(crate) moving_average: usize,
    /// For each stack of N-HiTS, how many past steps are pooled into one input.
    pub(crate) pooling: List<usize>,
    /// For each stack of N-HiTS, how many steps ahead are interpolated from one output.
    pub(crate) downsampling: List<usize>,
    /// The blocks in each stack of N-HiTS.
    pub(crate) blocks: usize,
    /// How far back the values lie that each step reads. `auto` is, for DeepAR, the last 7 and those around whole seasons, for the TFT one season, and for Lag-Llama its published 84.
    pub(crate) lag_steps: Auto<List<usize>>,
    /// The sample paths that a forecast draws. The point forecast and the quantiles come from them.
    pub(crate) samples: usize,
    /// The heads of attention, which share `hidden_size` evenly. `auto` is 2 for the TFT, and for Lag-Llama one for every 16.
    pub(crate) attention_heads: Auto<usize>,
    /// What Lag-Llama's positions are divided by. `auto` squeezes a longer context into the one that it was first trained on.
    pub(crate) rotary_scaling: Auto<f64>,
    /// What Lag-Llama reads for a missing value: the window's `level`, or `zero`, as the published model did.
    pub(crate) padding: Padding,
    /// The share of Lag-Llama's training windows whose frequencies are masked and mixed. `auto` is 0.5 on a corpus, and 0 on one table.
    pub(crate) augmentation: Auto<f64>,
    /// The share of an augmented window's own frequencies that are removed.
    pub(crate) frequency_mask: f64,
    /// The share of an augmented window's frequencies that come from another window.
    pub(crate) frequency_mix: f64,
}

impl Default for ModelConfig {
    fn default() -> Self {
        Self {
            kind: ModelKind::Additive,
            horizon: 1,
            lags: Auto::Auto,
            quantiles: List::default(),
            intervals: Intervals::Quantile,
            normalization: Normalization::Auto,
            normalization_sharing: Sharing::Auto,
            growth: Growth::Auto,
            changepoints: Auto::Auto,
            changepoint_range: Auto::Auto,
            changepoint_times: List::default(),
            trend_penalty: 0.0,
            trend_penalty_threshold: 0.0,
            trend_sharing: Sharing::Auto,
            trend_sharing_penalty: 0.0,
            time_axis: TimeAxis::Auto,
            yearly_seasonality: Auto::Auto,
            weekly_seasonality: Auto::Auto,
            daily_seasonality: Auto::Auto,
            seasonalities: List::default(),
            seasonality_mode: Mode::Additive,
            seasonality_penalty: 0.0,
            seasonality_sharing: Sharing::Auto,
            seasonality_sharing_penalty: 0.0,
            events: List::default(),
            holidays: List::default(),
            holiday_before: 0,
            holiday_after: 0,
            holiday_mode: Mode::Additive,
            holiday_penalty: 0.0,
            ar_layers: List::default(),
            ar_penalty: 0.0,
            covariates: List::default(),
            past_layers: List::default(),
            future_layers: List::default(),
            future_network: FutureNetwork::Separate,
            scaling: Auto::Auto,
            head: Auto::Auto,
            min_lags: Auto::Auto,
            hidden_size: Auto::Auto,
            layers: Auto::Auto,
            dropout: Auto::Auto,
            time_features: Auto::Auto,
            embedding_size: Auto::Auto,
            series_embedding: false,
            category_dropout: 0.02,
            moving_average: 25,
            pooling: List(vec![2, 2, 1]),
            downsampling: List(vec![4, 2, 1]),
            blocks: 1,
            lag_steps: Auto::Auto,
            samples: 100,
            attention_heads: Auto::Auto,
            rotary_scaling: Auto::Auto,
            padding: Padding::Level,
            augmentation: Auto::Auto,
            frequency_mask: 0.5,
            frequency_mix: 0.25,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Head {
    Point,
    Quantile,
    Normal,
    StudentT,
    NegativeBinomial,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Padding {
    Level,
    Zero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Growth {
    Auto,
    Linear,
    Discontinuous,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Intervals {
    Quantile,
    Conformal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sharing {
    #[default]
    Auto,
    Local,
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TimeAxis {
    Auto,
    Panel,
    Series,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FutureNetwork {
    Separate,
    Shared,
    Coefficients,
}

impl ModelConfig {
    /// The lags of the additive model's auto-regression.
    pub(crate) fn ar_lags(&self) -> usize {
        self.lags.given().unwrap_or(0)
    }

    /// The most past steps that any part of the additive model reads.
    pub(crate) fn look_back(&self) -> usize {
        self.covariates.iter().filter_map(|covariate| covariate.lags).fold(self.ar_lags(), usize::max)
    }

    /// The settings of the covariate `name`, whether or not any are given.
    pub(crate) fn covariate(&self, name: &str) -> CovariateTerm {
        self.covariates.iter().find(|covariate| covariate.name == name).cloned().unwrap_or_default()
    }

    /// Takes the dates of `newer`'s events. No weight depends on them, so a fitted model may be told more.
    pub(crate) fn adopt_dates(&mut self, newer: &Self) {
        for (event, newer) in self.events.0.iter_mut().zip(newer.events.iter()) {
            if event.name == newer.name && !event.dates.is_empty() && !newer.dates.is_empty() {
                event.dates = newer.dates.clone();
            }
        }
    }

    /// The keys that ask for each of the usual seasons, in their order.
    pub(crate) fn usual_seasons(&self) -> [(&'static str, Auto<Harmonics>); 3] {
        [
            ("model.yearly_seasonality", self.yearly_seasonality),
            ("model.weekly_seasonality", self.weekly_seasonality),
            ("model.daily_seasonality", self.daily_seasonality),
        ]
    }

    pub(super) fn check(&self) -> Result<()> {
        within("model.horizon", self.horizon, 1..=MAX_WINDOW)?;
        within("model.lags", self.ar_lags(), 0..=MAX_WINDOW)?;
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
        self.check_keys_fit_kind()?;
        self.check_terms()?;
        self.check_use()?;
        self.check_every_key_counts()
    }

    /// The settings of deep models that do not shape their parameters. Each model checks the rest.
    fn check_use(&self) -> Result<()> {
        within(
            "model.min_lags",
            self.min_lags.given().unwrap_or(1),
            1..=self.lags.given().unwrap_or(MAX_WINDOW).max(1),
        )?;
        within("model.dropout", self.dropout.given().unwrap_or(0.0), 0.0..=0.95)?;
        within("model.category_dropout", self.category_dropout, 0.0..=0.95)?;
        within("model.augmentation", self.augmentation.given().unwrap_or(0.0), 0.0..=1.0)?;
        within("model.frequency_mask", self.frequency_mask, 0.0..=0.95)?;
        within("model.frequency_mix", self.frequency_mix, 0.0..=1.0)?;
        within("model.samples", self.samples, 1..=10_000)?;
        within("model.rotary_scaling", self.rotary_scaling.given().unwrap_or(1.0), 1.0..=1e4)
    }

    fn check_terms(&self) -> Result<()> {
        within("model.changepoints", self.changepoints.given().unwrap_or(0), 0..=MAX_CHANGEPOINTS)?;
        within("the length of model.changepoint_times", self.changepoint_times.len(), 0..=MAX_CHANGEPOINTS)?;
        within("model.changepoint_range", self.changepoint_range.given().unwrap_or(1.0), 0.01..=1.0)?;
        for (key, setting) in self.usual_seasons() {
            if let Auto::Given(Harmonics::Count(count)) = setting {
                within(key, count, 0..=MAX_HARMONICS)?;
            }
        }
        for (key, layers) in [
            ("model.ar_layers", &self.ar_layers),
            ("model.past_layers", &self.past_layers),
            ("model.future_layers", &self.future_layers),
        ] {
            within(&format!("the length of {key}"), layers.len(), 0..=100)?;
            layers.iter().try_for_each(|&width| within(&format!("each of {key}"), width, 1..=65_536))?;
        }
        for (key, penalty) in [
            ("model.trend_penalty", self.trend_penalty),
            ("model.trend_penalty_threshold", self.trend_penalty_threshold),
            ("model.trend_sharing_penalty", self.trend_sharing_penalty),
            ("model.seasonality_penalty", self.seasonality_penalty),
            ("model.seasonality_sharing_penalty", self.seasonality_sharing_penalty),
            ("model.holiday_penalty", self.holiday_penalty),
            ("model.ar_penalty", self.ar_penalty),
        ] {
            check_penalty(key, penalty)?;
        }
        check_window("model.holiday_before", self.holiday_before)?;
        check_window("model.holiday_after", self.holiday_after)?;
        check_records("model.seasonalities", &self.seasonalities, |season| &season.name, Seasonality::check)?;
        check_records("model.covariates", &self.covariates, |covariate| &covariate.name, CovariateTerm::check)?;
        check_records("model.events", &self.events, |event| &event.name, Event::check)
    }

    /// Refuses a key that is set while another leaves it nothing to do.
    fn check_every_key_counts(&self) -> Result<()> {
        let spread = [
            ("changepoints", self.changepoints.given().is_some_and(|count| count > 0)),
            ("changepoint_range", self.changepoint_range != Auto::Auto),
        ];
        let times = ("changepoint_times", !self.changepoint_times.is_empty());
        let trend_tie = ("trend_sharing_penalty", self.trend_sharing_penalty > 0.0);
        let trend = [times, ("trend_penalty", self.trend_penalty > 0.0), trend_tie];
        let holiday = [
            ("holiday_before", self.holiday_before > 0),
            ("holiday_after", self.holiday_after > 0),
            ("holiday_mode", self.holiday_mode != Mode::Additive),
            ("holiday_penalty", self.holiday_penalty > 0.0),
        ];
        let ar = [("ar_layers", !self.ar_layers.is_empty()), ("ar_penalty", self.ar_penalty > 0.0)];
        let threshold = [("trend_penalty_threshold", self.trend_penalty_threshold > 0.0)];
        let season_tie = [("seasonality_sharing_penalty", self.seasonality_sharing_penalty > 0.0)];
        let network = [("future_network", self.future_network != FutureNetwork::Separate)];
        let seasons_shared = self.seasonality_sharing == Sharing::Global
            && self.seasonalities.iter().all(|season| season.sharing.is_none_or(|own| own == Sharing::Global));
        let rules = [
            (self.growth == Growth::Off, "model.growth is off", &spread[..]),
            (self.growth == Growth::Off, "model.growth is off", &trend),
            (times.1, "model.changepoint_times is given", &spread),
            (self.trend_penalty == 0.0, "model.trend_penalty is 0", &threshold),
            (self.trend_sharing == Sharing::Global, "model.trend_sharing is global", &[trend_tie]),
            (seasons_shared, "model.seasonality_sharing is global", &season_tie),
            (self.holidays.is_empty(), "model.holidays is empty", &holiday),
            (self.ar_lags() == 0, "model.lags is 0", &ar),
            (self.future_layers.is_empty(), "model.future_layers is empty", &network),
        ];
        for (_, cause, keys) in rules.into_iter().filter(|(holds, ..)| *holds) {
            if let Some((key, _)) = keys.iter().find(|(_, is_set)| *is_set) {
                return Err(Error::config(format!("model.{key} has no effect: {cause}")));
            }
        }
        Ok(())
    }
}
