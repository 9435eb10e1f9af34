//! The records in the `model` section's lists: one season, covariate or event each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{List, MAX_WINDOW, Sharing, Time, within};
use crate::error::{Error, Result};

pub(crate) const MAX_HARMONICS: usize = 500;
const MAX_EVENT_WINDOW: usize = 1000;

/// The seasons that need no period, and their periods in days.
pub(crate) const USUAL_SEASONS: [(&str, f64); 3] = [("yearly", 365.25), ("weekly", 7.0), ("daily", 1.0)];

/// A season of any period.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Seasonality {
    /// Its name in the components. `yearly`, `weekly` and `daily` adjust those seasons.
    pub(crate) name: String,
    /// Its length in days, or in the times' own unit if they are plain numbers.
    pub(crate) period: Option<f64>,
    /// How many sines and cosines give it its shape.
    pub(crate) harmonics: Option<usize>,
    /// A column of `data.future`, from 0 to 1, that says how far the season applies to each row.
    pub(crate) condition: Option<String>,
    /// By default `seasonality_mode`.
    pub(crate) mode: Option<Mode>,
    /// By default `seasonality_sharing`.
    pub(crate) sharing: Option<Sharing>,
}

/// How one covariate is used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CovariateTerm {
    /// A column of `data.static`, `data.past` or `data.future`.
    pub(crate) name: String,
    /// How many values of a past covariate are read. By default `model.lags`.
    pub(crate) lags: Option<usize>,
    /// Whether the effect of a future or static covariate is an amount, or a share of the trend.
    pub(crate) mode: Mode,
    /// The cost of the mean size of its weights.
    pub(crate) penalty: f64,
    /// How a number is scaled. `auto` centres it on its median.
    pub(crate) normalization: Normalization,
}

/// Something that happens at known times, with an effect on each step around them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Event {
    /// Its name in the components.
    pub(crate) name: String,
    /// When it happens, in the past and the future. With none, the column of `data.future` that has its name says.
    pub(crate) dates: List<Time>,
    /// How many steps before it have effects of their own. Around a date these are days, unless steps are longer.
    pub(crate) before: usize,
    /// How many steps after it have effects of their own.
    pub(crate) after: usize,
    /// Whether its effects are amounts, or shares of the trend.
    pub(crate) mode: Mode,
    /// The cost of the summed size of its effects.
    pub(crate) penalty: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    #[default]
    Additive,
    Multiplicative,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Normalization {
    #[default]
    Auto,
    Soft,
    Soft1,
    Minmax,
    Standardize,
    Absolute,
    Off,
}

pub(super) fn check_penalty(key: &str, penalty: f64) -> Result<()> {
    within(key, penalty, 0.0..=1e6)
}

pub(super) fn check_window(key: &str, steps: usize) -> Result<()> {
    within(key, steps, 0..=MAX_EVENT_WINDOW)
}

/// Checks that a list's records have distinct names, and then each record.
pub(super) fn check_records<T>(
    key: &str,
    records: &[T],
    name: impl Fn(&T) -> &String,
    check: impl Fn(&T) -> Result<()>,
) -> Result<()> {
    within(&format!("the length of {key}"), records.len(), 0..=1000)?;
    for (index, record) in records.iter().enumerate() {
        let own = name(record);
        if own.is_empty() {
            return Err(Error::config(format!("{key}: item {} has no name", index + 1)));
        }
        if records[..index].iter().any(|earlier| name(earlier) == own) {
            return Err(Error::config(format!("{key} lists `{own}` twice")));
        }
        check(record).map_err(|error| error.at(format_args!("{key}: `{own}`")))?;
    }
    Ok(())
}

impl Seasonality {
    pub(super) fn check(&self) -> Result<()> {
        let usual = USUAL_SEASONS.iter().find(|(name, _)| *name == self.name);
        match (usual, self.period, self.harmonics) {
            (Some((_, days)), Some(period), _) if period != *days => {
                return Err(Error::config(format!("its period is {days} days; give another period another name")));
            }
            (None, None, _) | (None, _, None) => return Err(Error::config("it needs a period and harmonics")),
            _ => {}
        }
        self.period.map_or(Ok(()), |period| within("period", period, 1e-9..=1e5))?;
        self.harmonics.map_or(Ok(()), |harmonics| within("harmonics", harmonics, 1..=MAX_HARMONICS))
    }
}

impl CovariateTerm {
    pub(super) fn check(&self) -> Result<()> {
        self.lags.map_or(Ok(()), |lags| within("lags", lags, 1..=MAX_WINDOW))?;
        check_penalty("penalty", self.penalty)
    }
}

impl Event {
    pub(super) fn check(&self) -> Result<()> {
        check_window("before", self.before)?;
        check_window("after", self.after)?;
        check_penalty("penalty", self.penalty)
    }
}
