//! Splits each series in time, and lists the windows to train and to validate on.

use std::ops::Range;
use std::sync::Arc;

use super::catalogue::{Catalogue, Encoder};
use super::regimen::stops_early_by_default;
use super::windows::{Windows, whole_origins};
use crate::config::{Auto, Config, Intervals};
use crate::dataset::{Dataset, Part};
use crate::error::{Error, Result, Warning, listing};
use crate::loader::Recipe;
use crate::models::{Blueprint, Geometry};

/// A trend through fewer points than this says nothing.
const MIN_OBSERVATIONS: usize = 3;

pub(super) struct Split {
    dataset: Dataset,
    geometry: Geometry,
    /// The dataset without its validation steps.
    pub(super) trained: Dataset,
    /// How many those are.
    pub(super) held_out: usize,
    /// Whether the settings ask for them, so that they must yield windows to validate on.
    is_owed: bool,
    /// The series that are shorter than one window, and so are padded.
    pub(super) short: Vec<usize>,
    pub(super) warnings: Vec<Warning>,
}

impl Split {
    pub(super) fn new(dataset: &Dataset, config: &Config, geometry: Geometry, is_warm: bool) -> Result<Self> {
        let (Geometry { lags, min_lags, .. }, horizon) = (geometry, geometry.reach.horizon);
        let needed = (min_lags.map_or(lags, |_| 1) + horizon).max(MIN_OBSERVATIONS);
        let longest = dataset.longest();
        let (held_out, is_owed) = held_out_steps(dataset, config, geometry, is_warm)?;
        if longest < needed.saturating_add(held_out) {
            let mut reasons = match (lags, min_lags) {
                (0, _) => format!("a fit needs {needed}"),
                (_, Some(_)) => format!("model.horizon ({horizon}) needs {needed}"),
                (_, None) => format!("model.lags ({lags}) and model.horizon ({horizon}) need {needed}"),
            };
            if held_out > 0 {
                reasons += &format!(", and train.validation holds out {held_out} more");
            }
            return Err(Error::data(format!(
                "too few rows: the longest series has {longest} to train on, but {reasons}"
            )));
        }
        let mut held = vec![held_out; dataset.series_count()];
        for part in dataset.parts() {
            held[part.series.clone()].fill(held_out_steps(&part.dataset, config, geometry, is_warm)?.0);
        }
        let cuts: Vec<usize> = dataset
            .all_series()
            .zip(held)
            .map(|(series, held)| rows_to_train_on(series.target(), needed, held))
            .collect();
        let trained = dataset.truncated(&cuts);
        let observed = |target: &[f64]| target.iter().filter(|value| !value.is_nan()).take(MIN_OBSERVATIONS).count();
        if !trained.anywhere(trained.all_series().any(|series| observed(series.target()) == MIN_OBSERVATIONS))? {
            return Err(Error::data(format!(
                "too few rows: no series has the {MIN_OBSERVATIONS} observed values that a fit needs"
            )));
        }

        // Where padded windows are the rule, a series is short only if its forecast will be padded too.
        let (rows, what) = if min_lags.is_some() { (lags, "model.lags") } else { (lags + horizon, "one window") };
        let len = |series: usize| min_lags.map_or(cuts[series], |_| dataset.series(series).history().len());
        let is_short = |&series: &usize| (1..rows).contains(&len(series));
        let short: Vec<usize> = (0..cuts.len()).filter(is_short).collect();
        let padded = (!short.is_empty()).then(|| {
            let (count, names) = (short.len(), listing(short.iter().map(|&series| dataset.series(series).label())));
            Warning::new(
                "short_series",
                format!("{count} series with fewer than the {rows} rows of {what} were padded: {names}"),
            )
        });
        let unread = (held_out > 0 && lags == 0 && config.train.validation == Auto::Auto).then(|| {
            let advice = "set train.validation or model.lags to change that";
            Warning::new(
                "held_out",
                format!(
                    "the last {held_out} steps are held out to validate on and do not shape the forecast; {advice}"
                ),
            )
        });
        let warnings = padded.into_iter().chain(unread).collect();
        Ok(Self { dataset: dataset.clone(), geometry, trained, held_out, is_owed, short, warnings })
    }

    /// The windows to train on, and those to validate on: all, or a page of them.
    pub(super) fn windows(
        &self,
        blueprint: &Arc<Blueprint>,
        recipe: &Recipe,
        page_rows: Option<usize>,
    ) -> Result<(Catalogue, Windows)> {
        let Self { dataset, trained, geometry, .. } = self;
        let len = |dataset: &Dataset, series: usize| dataset.series(series).target().len();
        let (recipe, identities) = (recipe.for_parts_of(trained)?, blueprint.encoding.identify(trained));
        let (blueprint, total_rows) = (blueprint.clone(), dataset.whole_lengths().iter().sum());
        let encoder =
            Arc::new(Encoder { blueprint, recipe, trained: trained.clone(), identities, page_rows, total_rows });
        // Some windows run past the cut, so their frame must end there.
        let training = match geometry.min_lags {
            None => Catalogue::new(&encoder, trained, |series| whole_origins(len(trained, series), *geometry))?,
            Some(least) => {
                // Some window must reach the last step ahead.
                let longest = trained.all_series().map(|series| series.history().len()).max().unwrap_or(0);
                let longest = trained.gather(longest)?.into_iter().max().unwrap_or(0);
                let least = least.min(longest.saturating_sub(geometry.reach.horizon));
                Catalogue::new(&encoder, trained, |series| {
                    let Range { start, end } = trained.series(series).history();
                    start + least.min((end - start) / 2).max(1)..end
                })?
            }
        };
        if let Some(idle) = training.idle_part() {
            return Err(Error::data("no series is long enough to train on, and varies").at(Part::place(idle)));
        }
        if training.len() == 0 {
            return Err(Error::data("no window has an observed target with a weight above 0 to train on"));
        }
        let held = |series| len(trained, series)..(len(dataset, series) + 1).saturating_sub(geometry.reach.horizon);
        let validation = Catalogue::new(&encoder, dataset, held)?;
        if self.is_owed && self.held_out > 0 && validation.len() == 0 {
            return Err(Error::data(format!(
                "train.validation: the last {} steps hold no observed target, or the series is constant before them",
                self.held_out
            )));
        }
        Ok((training, if validation.len() == 0 { Windows::default() } else { validation.some()?.in_proportion()? }))
    }
}

/// A series keeps its validation steps to train on if it is too short to spare them, or if it
/// only starts to vary in them, so that the rest would give it no scale.
fn rows_to_train_on(target: &[f64], needed: usize, held_out: usize) -> usize {
    let varies = |values: &[f64]| {
        let mut observed = values.iter().filter(|value| !value.is_nan());
        observed.next().is_some_and(|first| observed.any(|value| value != first))
    };
    let cut = target.len().saturating_sub(held_out);
    if cut >= needed && (varies(&target[..cut]) || !varies(target)) { cut } else { target.len() }
}

/// The steps to hold out, and whether the settings ask for them. A warm start is there for the newest rows, so
/// it keeps them unless asked.
fn held_out_steps(dataset: &Dataset, config: &Config, geometry: Geometry, is_warm: bool) -> Result<(usize, bool)> {
    let horizon = geometry.reach.horizon;
    let is_asked = config.model.intervals == Intervals::Conformal || config.train.patience.is_some();
    match config.train.validation {
        Auto::Given(steps) if (1..horizon).contains(&steps) => {
            Err(Error::config(format!("train.validation ({steps}) must cover model.horizon ({horizon})")))
        }
        Auto::Given(steps) => Ok((steps, true)),
        Auto::Auto if is_asked || (stops_early_by_default(config) && !is_warm) => {
            let typical = dataset.typical_length();
            let steps = (typical / if geometry.min_lags.is_some() { 10 } else { 5 }).max(horizon);
            Ok((if is_asked || typical >= 4 * steps { steps } else { 0 }, is_asked))
        }
        Auto::Auto => Ok((0, false)),
    }
}
