//! The options of a loader for the host's own model. They are flat, and no part of a job's configuration.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Auto, List, MAX_THREADS, entries, in_plain_words, within};
use crate::error::{Error, Result, nearest};

const MAX_STEPS: usize = 1 << 24;

/// The options of a loader, which [`super::Config::loading_schema`] describes.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) struct Loading {
    window: WindowOptions,
    loader: LoaderOptions,
}

/// Which windows of a dataset a loader gives, and what it gives of each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WindowOptions {
    /// The steps before a window's origin.
    pub(crate) lags: usize,
    /// The steps from a window's origin on.
    pub(crate) horizon: usize,
    /// The fewest steps that a series must have before an origin. The rest are padding. By default `lags`.
    pub(crate) min_lags: Option<usize>,
    /// The fewest steps that a series must have from an origin on. By default `horizon`. With 0, each series' last window is the one to forecast.
    pub(crate) min_horizon: Option<usize>,
    /// Whether to cut each look-back to a random length from `min_lags` up, anew each time.
    pub(crate) random_lags: bool,
    /// The steps between origins, counted back from each series' last.
    pub(crate) stride: usize,
    /// The steps at the end of each series that are set aside for validation.
    pub(crate) holdout: usize,
    /// `train` gives the windows that end before the holdout, `holdout` those whose origin lies in it.
    pub(crate) split: Split,
    /// How each window's target is scaled by its own look-back.
    pub(crate) scaling: WindowScaling,
    /// For each of these numbers, every step also gets the target of so many steps earlier.
    pub(crate) lag_features: List<usize>,
    /// The calendar features of every step. `auto` stands for those that suit the frequency.
    pub(crate) time_features: List<TimeFeature>,
}

impl Default for WindowOptions {
    fn default() -> Self {
        Self {
            lags: 0,
            horizon: 1,
            min_lags: None,
            min_horizon: None,
            random_lags: false,
            stride: 1,
            holdout: 0,
            split: Split::Train,
            scaling: WindowScaling::None,
            lag_features: List::default(),
            time_features: List::default(),
        }
    }
}

impl WindowOptions {
    pub(crate) fn check(&self) -> Result<()> {
        within("lags", self.lags, 0..=MAX_STEPS)?;
        within("horizon", self.horizon, 1..=MAX_STEPS)?;
        within("min_lags", self.min_lags.unwrap_or(0), 0..=self.lags)?;
        within("min_horizon", self.min_horizon.unwrap_or(0), 0..=self.horizon)?;
        within("stride", self.stride, 1..=usize::MAX)?;
        self.lag_features.iter().try_for_each(|&lag| within("lag_features", lag, 1..=MAX_STEPS))?;
        let fault = match self {
            Self { random_lags: true, min_lags: None, .. } => "random_lags needs min_lags",
            Self { split: Split::Holdout, holdout: 0, .. } => "split is `holdout`, but holdout is 0",
            Self { lags: 0, scaling, .. } if *scaling != WindowScaling::None => {
                "scaling needs a look-back, but lags is 0"
            }
            _ => return Ok(()),
        };
        Err(Error::config(fault))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Split {
    Train,
    Holdout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WindowScaling {
    None,
    Standard,
    Robust,
    Mean,
    Interquartile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TimeFeature {
    Auto,
    SecondOfMinute,
    MinuteOfHour,
    HourOfDay,
    DayOfWeek,
    DayOfMonth,
    DayOfYear,
    WeekOfYear,
    MonthOfYear,
}

/// How a loader puts items into batches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LoaderOptions {
    /// The items in a batch, on each rank.
    pub(crate) batch_size: usize,
    /// The order of the items. `by_series` and `weighted` draw with replacement, and `last` gives each series' last window.
    pub(crate) sampler: Sampling,
    /// With the epoch, it decides every random choice. Give all ranks the same.
    pub(crate) seed: u64,
    /// Whether to leave out a last batch that is not full.
    pub(crate) drop_last: bool,
    /// A fixed number of full batches for each epoch, which carries on where the one before stopped. By default an epoch is one pass.
    pub(crate) batches_per_epoch: Option<u64>,
    /// Which share of each epoch to give, from 0.
    pub(crate) rank: usize,
    /// The number of ranks that share each epoch.
    pub(crate) world_size: usize,
    /// The threads that gather batches. `auto` is one for each core, up to 4. With 0 the caller gathers each batch when it asks.
    pub(crate) threads: Auto<usize>,
    /// The most batches to have ready or under way. `auto` goes by their size.
    pub(crate) prefetch: Auto<usize>,
    /// Where the batches are: `cpu`, `cuda`, or `cuda:N` for GPU number N.
    pub(crate) device: String,
}

impl Default for LoaderOptions {
    fn default() -> Self {
        Self {
            batch_size: 32,
            sampler: Sampling::Shuffled,
            seed: 0,
            drop_last: false,
            batches_per_epoch: None,
            rank: 0,
            world_size: 1,
            threads: Auto::Auto,
            prefetch: Auto::Auto,
            device: "cpu".into(),
        }
    }
}

impl LoaderOptions {
    pub(crate) fn check(&self) -> Result<()> {
        within("batch_size", self.batch_size, 1..=u32::MAX as usize)?;
        within("batches_per_epoch", self.batches_per_epoch.unwrap_or(1), 1..=u32::MAX.into())?;
        within("world_size", self.world_size, 1..=1 << 24)?;
        within("rank", self.rank, 0..=self.world_size - 1)?;
        within("threads", self.threads.given().unwrap_or(0), 0..=MAX_THREADS)?;
        within("prefetch", self.prefetch.given().unwrap_or(1), 1..=1024)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sampling {
    Shuffled,
    InOrder,
    BySeries,
    Weighted,
    Last,
}

/// Reads flat options. Empty text and nulls give the defaults.
pub(crate) fn parse_options<T: Default + Serialize + DeserializeOwned>(json: &str) -> Result<T> {
    if json.trim().is_empty() {
        return Ok(T::default());
    }
    let given = serde_json::from_str(json)
        .map_err(|cause| Error::config(format!("the options are not valid JSON: {cause}")))?;
    let mut merged = entries("the defaults", serde_json::json!(T::default()))?;
    for (key, value) in entries("the options", given)? {
        let Some(known) = merged.get_mut(&key) else {
            let keys: Vec<&str> = merged.keys().map(String::as_str).collect();
            return Err(Error::config(match nearest(&key, keys.iter().copied()) {
                Some(near) => format!("unknown option `{key}`; did you mean `{near}`?"),
                None => format!("unknown option `{key}`; the options are {}", keys.join(", ")),
            }));
        };
        if !value.is_null() {
            *known = value;
        }
    }
    serde_path_to_error::deserialize(serde_json::Value::Object(merged))
        .map_err(|cause| Error::config(in_plain_words(&cause.to_string())))
}
