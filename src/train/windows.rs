//! Lists of windows to train on or to score.

use std::ops::Range;
use std::sync::Arc;

use crate::dataset::{Dataset, Series};
use crate::error::{Error, Result, Warning, listing};
use crate::loader::{Frame, Identity, Layout, Rows};
use crate::memory;
use crate::models::{Blueprint, Geometry};
use crate::random::Random;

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
        let (geometry @ Geometry { reach, lags, min_lags }, encoding) = (blueprint.geometry(), &blueprint.encoding);
        let lens = || dataset.all_series().map(|series| series.target().len());
        let (longest, horizon) = (lens().max().unwrap_or(0), reach.horizon);
        if longest < lags + horizon && min_lags.is_none() {
            let needs = format!("model.lags ({lags}) and model.horizon ({horizon}) need {}", lags + horizon);
            return Err(Error::data(format!("too few rows: the longest series has {longest}, but {needs}")));
        }
        let layout = Layout::new(reach, lens().map(|len| whole_origins(len, geometry)).enumerate())?;
        let mut listed = memory::reserved(lens().sum(), "the list of windows")?;
        for extent in &layout.extents {
            let series = dataset.series(extent.series);
            let observed = with_targets(series, whole_origins(series.target().len(), geometry), horizon);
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
                format!("series with no values in training count as an average or unknown series: {names}"),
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

    /// Those of series that are not constant, if there are any. A constant's forecast needs no model, and its
    /// likelihood has no bound.
    pub(super) fn varying(mut self) -> Self {
        let mut origins = std::mem::take(&mut self.origins);
        if origins.iter().any(|&origin| self.width(origin) > 0.0) {
            origins.retain(|&origin| self.width(origin) > 0.0);
        }
        Self { origins, ..self }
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

/// The origins of a series of `len` rows that need no padding. If there are none, all are padded.
pub(super) fn whole_origins(len: usize, Geometry { reach, lags, .. }: Geometry) -> Range<usize> {
    if len >= lags + reach.horizon { lags..len - reach.horizon + 1 } else { 0..len }
}

/// The `origins` whose horizon holds something to learn from.
pub(super) fn with_targets(series: Series<'_>, origins: Range<usize>, horizon: usize) -> impl Iterator<Item = usize> {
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
