//! Lists of windows to train on or to score.

use std::ops::Range;
use std::sync::Arc;

use crate::dataset::{Dataset, Part, Series};
use crate::error::{Error, Result, Warning, listing};
use crate::loader::{Frame, Identity, Layout, Rows, Stratum};
use crate::memory;
use crate::models::{Blueprint, Geometry};
use crate::random::Random;

/// Windows to score, with the frame that holds their rows.
#[derive(Clone, Default)]
pub(crate) struct Windows {
    pub(super) frame: Arc<Frame>,
    pub(super) origins: Vec<u32>,
    /// In a corpus, each table's part of them.
    pub(super) strata: Vec<Stratum>,
    /// Each series' first row in the frame, and the width of its scale.
    pub(super) widths: Arc<[(u32, f64)]>,
}

impl Windows {
    pub(super) fn new(frame: Arc<Frame>, origins: Vec<u32>, layout: &Layout, identities: &[Identity]) -> Self {
        let widths = layout
            .extents
            .iter()
            .map(|extent| (extent.frame_row(extent.rows.start.max(0) as usize), identities[extent.series].scale.width));
        Self { frame, origins, strata: Vec::new(), widths: widths.collect() }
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
        // Recency only steers a fit, so here all rows count alike.
        let mut evenly = blueprint.clone();
        evenly.config.train.recent_weight = 1.0;
        let recipe = evenly.network().recipe;
        let layout = recipe.layout(reach, lens().map(|len| whole_origins(len, geometry)).enumerate())?;
        let mut listed = memory::reserved(lens().sum(), "the list of windows")?;
        for extent in &layout.extents {
            let series = dataset.series(extent.series);
            let observed = with_targets(series, whole_origins(series.target().len(), geometry), horizon);
            listed.extend(observed.map(|origin| extent.frame_row(origin)));
        }
        if listed.is_empty() {
            return Err(Error::data("no window has an observed target with a weight above 0 to score"));
        }
        let identities = encoding.identify(dataset);
        let rows = Rows { dataset, encoding, identities: &identities, layout: &layout, trained: Some(dataset) };
        let windows = Self::new(Arc::new(recipe.frame(&rows)?), listed, &layout, &identities);
        let unseen = (0..identities.len()).filter(|&series| encoding.is_unseen(&identities[series]));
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
        Self { frame: self.frame.clone(), origins, strata: Vec::new(), widths: self.widths.clone() }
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

    /// The windows of each of `parts`, which may have none.
    pub(super) fn by_part(&self, parts: &[Part], layout: &Layout) -> Vec<Range<usize>> {
        let place = |series: usize| {
            let next = layout.extents.get(layout.extents.partition_point(|extent| extent.series < series));
            let row = next.map_or(u32::MAX, |extent| extent.frame_row(extent.rows.start.max(0) as usize));
            self.origins.partition_point(|&origin| origin < row)
        };
        parts.iter().map(|part| place(part.series.start)..place(part.series.end)).collect()
    }

    /// The same windows, to be drawn by their tables' shares.
    pub(super) fn stratified(self, parts: &[Part], layout: &Layout) -> Self {
        let (mut strata, mut up_to) = (Vec::new(), 0.0);
        for (windows, part) in self.by_part(parts, layout).into_iter().zip(parts).filter(|(it, _)| !it.is_empty()) {
            up_to += part.share;
            strata.push(Stratum { windows, up_to });
        }
        strata.iter_mut().for_each(|stratum| stratum.up_to /= up_to);
        Self { strata, ..self }
    }

    /// As many windows, of which each stratum has its share, so that a plain mean weighs them as training does.
    pub(super) fn in_proportion(mut self) -> Result<Self> {
        if !self.strata.is_empty() {
            let (mut origins, mut random) = (memory::reserved(self.len(), "the list of windows")?, Random::new(0, 1));
            let shares = (0..self.len()).map(|at| (at as f64 + random.uniform()) / self.len() as f64);
            origins.extend(shares.map(|share| self.origins[Stratum::place(&self.strata, share)]));
            self = self.at(origins);
        }
        Ok(self)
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
