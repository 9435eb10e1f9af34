//! Lists of windows to train on or to score.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::dataset::{Dataset, Series};
use crate::error::{Error, Result, Warning, listing};
use crate::group::Group;
use crate::loader::{Frame, Identity, Layout, Rows, Stratum};
use crate::memory;
use crate::models::{Blueprint, Geometry};
use crate::random::Random;

/// In place of the origin of a window that another rank holds.
pub(super) const ELSEWHERE: u32 = u32::MAX;

/// How the ranks of a group, which all list the same windows, divide the work on them.
#[derive(Clone)]
pub(super) struct Sharing {
    pub(super) group: Group,
    /// Otherwise each rank holds all the rows.
    pub(super) are_shards: bool,
}

impl Sharing {
    pub(super) fn own<'a>(&self, origins: &'a [u32]) -> impl Iterator<Item = u32> + use<'a> {
        let (rank, ranks) = if self.are_shards { (0, 1) } else { (self.group.rank(), self.group.world_size()) };
        let [start, end] = [rank, rank + 1].map(|rank| origins.len() * rank / ranks);
        origins[start..end].iter().copied().filter(|&origin| origin != ELSEWHERE)
    }
}

/// Windows to score, with the frame that holds their rows.
#[derive(Clone, Default)]
pub(crate) struct Windows {
    pub(super) frame: Arc<Frame>,
    pub(super) origins: Vec<u32>,
    /// In a corpus, each table's part of them.
    pub(super) strata: Vec<Stratum>,
    /// Each series' first row in the frame, and the width of its scale.
    pub(super) widths: Arc<[(u32, f64)]>,
    pub(super) sharing: Option<Sharing>,
}

impl Windows {
    pub(super) fn new(frame: Arc<Frame>, origins: Vec<u32>, layout: &Layout, identities: &[Identity]) -> Self {
        let widths = layout
            .extents
            .iter()
            .map(|extent| (extent.frame_row(extent.rows.start.max(0) as usize), identities[extent.series].scale.width));
        Self { frame, origins, strata: Vec::new(), widths: widths.collect(), sharing: None }
    }

    /// The same windows, divided as the series of `dataset` are.
    pub(super) fn shared_as(self, dataset: &Dataset) -> Self {
        let sharing = dataset.group().map(|group| Sharing { group: group.clone(), are_shards: dataset.is_shard() });
        Self { sharing, ..self }
    }

    /// Those that this rank works on.
    pub(super) fn own(&self) -> Cow<'_, [u32]> {
        self.sharing.as_ref().map_or(Cow::Borrowed(&self.origins), |sharing| sharing.own(&self.origins).collect())
    }

    /// What each rank found in its own.
    pub(super) fn gather<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<Vec<T>> {
        match &self.sharing {
            Some(sharing) => sharing.group.gather(&value),
            None => Ok(vec![value]),
        }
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
        Self {
            frame: self.frame.clone(),
            origins,
            strata: Vec::new(),
            widths: self.widths.clone(),
            sharing: self.sharing.clone(),
        }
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
        while next < target.len().min(origin + horizon)
            && (target[next].is_nan() || weight.is_some_and(|weight| weight[next] == 0.0))
        {
            next += 1;
        }
        next < target.len().min(origin + horizon)
    })
}
