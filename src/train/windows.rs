//! Splits each series in time, and lists the windows to train and to validate on.

use std::ops::Range;
use std::sync::Arc;

use crate::config::{Auto, Config, Intervals};
use crate::dataset::{Dataset, Series};
use crate::error::{Error, Result, Warning, listing};
use crate::loader::{Frame, Identity, Layout, Reach, Rows};
use crate::memory;
use crate::models::{self, Blueprint};
use crate::random::Random;

/// A trend through fewer points than this says nothing.
const MIN_OBSERVATIONS: usize = 3;

/// Windows to score, with the frame that holds their rows.
#[derive(Clone, Default)]
pub(crate) struct Windows {
    pub(super) frame: Arc<Frame>,
    pub(super) origins: Vec<u32>,
    /// Each series' first row in the frame, and the width of its scale.
    pub(super) widths: Arc<[(u32, f64)]>,
}

impl Windows {
    pub(super) fn new(frame: Arc<Frame>, origins: Vec<u32>, layout: &Layout, identities: &[Identity]) -> Self {
        let widths = layout
            .extents
            .iter()
            .map(|extent| (extent.frame_row(extent.rows.start.max(0) as usize), identities[extent.series].scale.width));
        Self { frame, origins, widths: widths.collect() }
    }

    /// Every window of a dataset that the model did not train on, under the model's own scalers, and what
    /// the user should know about them.
    pub(crate) fn of(dataset: &Dataset, blueprint: &Blueprint) -> Result<(Self, Vec<Warning>)> {
        blueprint.check_rows(dataset)?;
        let (reach, encoding) = (models::reach(&blueprint.config), &blueprint.encoding);
        let lens = || (0..dataset.series_count()).map(|series| dataset.series(series).target().len());
        let longest = lens().max().unwrap_or(0);
        if longest < reach.rows() {
            let Reach { lags, horizon } = reach;
            let needs = format!("model.lags ({lags}) and model.horizon ({horizon}) need {}", reach.rows());
            return Err(Error::data(format!("too few rows: the longest series has {longest}, but {needs}")));
        }
        let layout = Layout::new(reach, lens().map(|len| origins(len, reach)).enumerate())?;
        let mut listed = memory::reserved(lens().sum(), "the list of windows")?;
        for extent in &layout.extents {
            let series = dataset.series(extent.series);
            let observed = with_targets(series, origins(series.target().len(), reach), reach.horizon);
            listed.extend(observed.map(|origin| extent.frame_row(origin)));
        }
        if listed.is_empty() {
            return Err(Error::data("no window has an observed target with a weight above 0 to score"));
        }
        // Recency only steers a fit, so here all rows count alike.
        let mut evenly = blueprint.clone();
        evenly.config.train.recent_weight = 1.0;
        let identities = encoding.identify(dataset);
        let rows = Rows { dataset, encoding, identities: &identities, layout: &layout, trained: Some(dataset) };
        let windows = Self::new(Arc::new(evenly.network().recipe.frame(&rows)?), listed, &layout, &identities);
        let unseen = (0..identities.len()).filter(|&series| identities[series].code.is_none());
        let unseen = (unseen.clone().count() > 0).then(|| {
            let names = listing(unseen.map(|series| dataset.series(series).label()));
            Warning::new(
                "unseen_series",
                format!("series with no values in training got the average series' terms: {names}"),
            )
        });
        Ok((windows, dataset.warnings().iter().cloned().chain(unseen).collect()))
    }

    pub(crate) fn len(&self) -> usize {
        self.origins.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.origins.is_empty()
    }

    /// Other windows of the same frame.
    pub(super) fn at(&self, origins: Vec<u32>) -> Self {
        Self { frame: self.frame.clone(), origins, widths: self.widths.clone() }
    }

    /// At most `count` of these, evenly spread. Each is drawn from its own stretch, because a fixed
    /// stride could fall in with a season.
    pub(super) fn sample(&self, count: usize) -> Self {
        let (count, mut random) = (count.min(self.len()), Random::new(0, 0));
        let bound = |part: usize| (part as u64 * self.len() as u64 / count as u64) as usize;
        let stretches = (0..count).map(|part| &self.origins[bound(part)..bound(part + 1)]);
        self.at(stretches.map(|stretch| stretch[random.below(stretch.len())]).collect())
    }

    pub(super) fn width(&self, origin: u32) -> f64 {
        self.widths[self.widths.partition_point(|&(first, _)| first <= origin) - 1].1
    }
}

pub(super) struct Split {
    /// The dataset without its validation steps.
    pub(super) trained: Dataset,
    pub(super) layout: Layout,
    pub(super) training: Vec<u32>,
    pub(super) validation: Vec<u32>,
    /// The series that are shorter than one window, and so are padded.
    pub(super) short: Vec<usize>,
    pub(super) warnings: Vec<Warning>,
}

impl Split {
    pub(super) fn new(dataset: &Dataset, config: &Config, reach: Reach) -> Result<Self> {
        let all = || dataset.all_series();
        let needed = reach.rows().max(MIN_OBSERVATIONS);
        let longest = all().map(|series| series.target().len()).max().unwrap_or(0);
        let held_out = held_out_steps(dataset, config, reach)?;
        if longest < needed.saturating_add(held_out) {
            let mut reasons = match reach.lags {
                0 => format!("a fit needs {needed}"),
                lags => format!("model.lags ({lags}) and model.horizon ({}) need {needed}", reach.horizon),
            };
            if held_out > 0 {
                reasons += &format!(", and train.validation holds out {held_out} more");
            }
            return Err(Error::data(format!(
                "too few rows: the longest series has {longest} to train on, but {reasons}"
            )));
        }
        let cuts: Vec<usize> = all().map(|series| rows_to_train_on(series.target(), needed, held_out)).collect();
        let trained = dataset.truncated(&cuts);
        let observed = |series: usize| {
            trained.series(series).target().iter().filter(|value| !value.is_nan()).take(MIN_OBSERVATIONS).count()
        };
        if (0..cuts.len()).all(|series| observed(series) < MIN_OBSERVATIONS) {
            return Err(Error::data(format!(
                "too few rows: no series has the {MIN_OBSERVATIONS} observed values that a fit needs"
            )));
        }

        let origins = |len: usize| origins(len, reach);
        let layout = Layout::new(reach, all().map(|series| origins(series.target().len())).enumerate())?;
        let mut training = memory::reserved(cuts.iter().map(|&cut| origins(cut).len()).sum(), "the list of windows")?;
        let mut validation = Vec::new();
        for extent in &layout.extents {
            let (series, cut) = (dataset.series(extent.series), cuts[extent.series]);
            training.extend(with_targets(series, origins(cut), reach.horizon).map(|origin| extent.frame_row(origin)));
            let held = with_targets(series, cut..origins(series.target().len()).end, reach.horizon);
            validation.extend(held.map(|origin| extent.frame_row(origin)));
        }
        if training.is_empty() {
            return Err(Error::data("no window has an observed target with a weight above 0 to train on"));
        }
        if held_out > 0 && validation.is_empty() {
            return Err(Error::data(format!(
                "train.validation: the last {held_out} steps hold no observed target, or the series is constant before them"
            )));
        }

        let short: Vec<usize> = (0..cuts.len()).filter(|&series| (1..reach.rows()).contains(&cuts[series])).collect();
        let padded = (!short.is_empty()).then(|| {
            let names = listing(short.iter().map(|&series| dataset.series(series).label()));
            Warning::new(
                "short_series",
                format!(
                    "{} series with fewer than the {} rows of one window were padded: {names}",
                    short.len(),
                    reach.rows()
                ),
            )
        });
        let unread = (held_out > 0 && reach.lags == 0 && config.train.validation == Auto::Auto).then(|| {
            let advice = "set train.validation or model.lags to change that";
            Warning::new(
                "held_out",
                format!(
                    "the last {held_out} steps are held out to validate on and do not shape the forecast; {advice}"
                ),
            )
        });
        Ok(Self { trained, layout, training, validation, short, warnings: padded.into_iter().chain(unread).collect() })
    }
}

/// The origins of a series of `len` rows. One that is shorter than a window is padded.
fn origins(len: usize, reach: Reach) -> Range<usize> {
    if len >= reach.rows() { reach.lags..len - reach.horizon + 1 } else { 0..len }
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

fn held_out_steps(dataset: &Dataset, config: &Config, reach: Reach) -> Result<usize> {
    let conformal = config.model.intervals == Intervals::Conformal;
    match config.train.validation {
        Auto::Given(steps) if (1..reach.horizon).contains(&steps) => {
            Err(Error::config(format!("train.validation ({steps}) must cover model.horizon ({})", reach.horizon)))
        }
        Auto::Given(steps) => Ok(steps),
        Auto::Auto if conformal || config.train.patience.is_some() => {
            let mut lengths: Vec<usize> =
                (0..dataset.series_count()).map(|series| dataset.series(series).target().len()).collect();
            lengths.sort_unstable();
            Ok((lengths.get(lengths.len() / 2).unwrap_or(&0) / 5).max(reach.horizon))
        }
        Auto::Auto => Ok(0),
    }
}

/// The `origins` whose horizon holds something to learn from.
fn with_targets(series: Series<'_>, origins: Range<usize>, horizon: usize) -> impl Iterator<Item = usize> {
    let (target, weight) = (series.target(), series.weight());
    let mut next = origins.start;
    origins.filter(move |&origin| {
        next = next.max(origin);
        while next < target.len() && (target[next].is_nan() || weight.is_some_and(|weight| weight[next] == 0.0)) {
            next += 1;
        }
        next < target.len().min(origin + horizon)
    })
}
