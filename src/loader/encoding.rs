//! Scalers and vocabularies. They are fitted on the training rows alone, and saved with the model.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Recoding, Scale, pooled};
use crate::calendar::Calendar;
use crate::config::{ModelConfig, Normalization, Sharing};
use crate::dataset::{Dataset, Role, Schema, Series, Spellings};
use crate::error::{Error, Result};

/// Codes travel as f32, which counts exactly up to here.
const MAX_CODES: usize = 1 << 24;

/// What a model knows about one series.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// Its row in the tables of local parameters. A series unseen in training has none.
    pub(crate) code: Option<u32>,
    pub(crate) scale: Scale,
    /// The calendar steps of its first and its last observation in training.
    pub(crate) first: i64,
    pub(crate) last: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Coding {
    Scaled(Scale),
    /// The categories seen in training. Any other counts as missing.
    Levels(Vec<String>),
}

impl Coding {
    pub(crate) fn levels(&self) -> Option<&[String]> {
        match self {
            Self::Scaled(_) => None,
            Self::Levels(levels) => Some(levels),
        }
    }
}

/// How scales are found. By default each series' target has its own, and covariates share theirs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    pub(crate) target: Normalization,
    covariates: Vec<Normalization>,
    sharing: Sharing,
    /// Whether each window is scaled again, so that the target may grow far beyond its series' scale.
    by_window: bool,
}

impl Scaling {
    pub(crate) fn new(target: Normalization, by_window: bool, config: &ModelConfig, schema: &Schema) -> Self {
        let covariates = schema.covariates.iter().map(|covariate| config.covariate(&covariate.name).normalization);
        Self { target, covariates: covariates.collect(), sharing: config.normalization_sharing, by_window }
    }

    /// A target in its series' `scale`.
    #[inline]
    pub(super) fn apply(&self, scale: Scale, value: f64) -> f32 {
        if self.by_window { scale.apply_widely(self.target, value) } else { scale.apply(self.target, value) }
    }

    pub(crate) fn covariate(&self, index: usize) -> Normalization {
        self.covariates.get(index).copied().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Encoding {
    pub(crate) scaling: Scaling,
    /// By [`Series::id`].
    pub(crate) series: BTreeMap<String, Identity>,
    /// The scale that all series share, or else that of the median one, for a series with no observation.
    pub(crate) typical: Scale,
    /// The calendar steps from the first observation to the last.
    pub(crate) steps: Range<i64>,
    /// The most steps that one series' observations span.
    pub(crate) longest: usize,
    pub(crate) covariates: Vec<Coding>,
    /// With local scaling, by series code: a scale of its own for each covariate that has one.
    local_scales: Vec<Vec<Option<Scale>>>,
}

/// The rows from a series' first observation to its last.
pub(super) fn observed_rows(series: Series) -> Option<Range<usize>> {
    let observed = |value: &f64| !value.is_nan();
    Some(series.target().iter().position(observed)?..series.target().iter().rposition(observed)? + 1)
}

fn observed_steps(series: Series) -> Option<Range<i64>> {
    observed_rows(series).map(|rows| series.start() + rows.start as i64..series.start() + rows.end as i64)
}

/// What a series that is new, or was constant, adds to an encoding.
#[derive(Serialize, Deserialize)]
struct Newcomer {
    id: String,
    scale: Scale,
    steps: Range<i64>,
    local_scales: Option<Vec<Option<Scale>>>,
}

/// A covariate's values on the rows that have targets.
fn alongside_target<'a>(series: Series<'a>, covariate: usize) -> &'a [f64] {
    let values = series.covariate(covariate);
    &values[..values.len().min(series.target().len())]
}

impl Encoding {
    /// It knows no series, so each is always scaled by its own history.
    pub(crate) fn anonymous(scaling: Scaling) -> Self {
        let (series, covariates, local_scales) = Default::default();
        Self { scaling, series, typical: Scale::NONE, steps: 0..0, longest: 0, covariates, local_scales }
    }

    /// That of a fit of one series.
    pub(crate) fn lone(scaling: Scaling, id: &str, identity: Identity, typical: Scale, covariates: &[Coding]) -> Self {
        let (series, steps) = (BTreeMap::from([(id.to_owned(), identity)]), identity.first..identity.last + 1);
        let (longest, covariates) = ((steps.end - steps.start) as usize, covariates.to_vec());
        Self { series, typical, steps, longest, covariates, ..Self::anonymous(scaling) }
    }

    pub(crate) fn fit(dataset: &Dataset, scaling: Scaling) -> Result<Self> {
        let spans = dataset.census(|series| Ok(observed_steps(dataset.series(series))))?;
        let spans: Vec<Range<i64>> = spans.into_iter().flatten().collect();
        let covariates = dataset.schema().covariates.iter().map(|covariate| match covariate.categorical {
            true => Coding::Levels(Vec::new()),
            false => Coding::Scaled(Scale::NONE),
        });
        let mut encoding = Self {
            steps: spans.iter().map(|span| span.start).min().unwrap_or(0)
                ..spans.iter().map(|span| span.end).max().unwrap_or(0),
            longest: spans.iter().map(|span| (span.end - span.start) as usize).max().unwrap_or(0),
            covariates: covariates.collect(),
            ..Self::anonymous(scaling)
        };
        encoding.extend(dataset)?;
        let mut scales: Vec<Scale> = encoding.series.values().map(|identity| identity.scale).collect();
        scales.sort_by(|a, b| (a.shift + a.width).total_cmp(&(b.shift + b.width)));
        encoding.typical = scales.get(scales.len() / 2).copied().unwrap_or(encoding.typical);
        Ok(encoding)
    }

    /// Adds the series and categories of `dataset` that are new. The known ones keep their codes
    /// and scales, so trained weights stay valid. What was constant had no scale to keep.
    pub(crate) fn extend(&mut self, dataset: &Dataset) -> Result<()> {
        if self.scaling.sharing == Sharing::Global && self.typical.width == 0.0 {
            let scale = Scale::of_target(self.scaling.target, pooled::of_dataset(dataset, Series::target)?);
            self.typical = scale.unwrap_or(self.typical);
        }
        let spellings = Spellings::of(self.series.keys().zip(self.series.keys()));
        let newcomers = dataset.census(|series| self.newcomer(dataset, series, &spellings))?;
        for Newcomer { id, scale, steps, local_scales } in newcomers.into_iter().flatten() {
            let fresh =
                Identity { code: Some(self.series.len() as u32), scale, first: steps.start, last: steps.end - 1 };
            self.local_scales.extend(local_scales);
            self.series.entry(id).or_insert(fresh).scale = scale;
        }
        let mut codes = self.series.len();
        for (index, coding) in self.covariates.iter_mut().enumerate() {
            let values = move |series| alongside_target(series, index);
            let levels = match coding {
                Coding::Levels(levels) => levels,
                Coding::Scaled(scale) => {
                    if scale.width == 0.0 {
                        *scale =
                            Scale::of_covariate(self.scaling.covariate(index), pooled::of_dataset(dataset, values)?);
                    }
                    continue;
                }
            };
            let new = Recoding::new(levels, dataset, index).unseen(dataset.all_series().flat_map(values));
            let new: Vec<String> = new.into_iter().cloned().collect();
            levels.extend(dataset.gather(new)?.into_iter().flatten().collect::<BTreeSet<_>>());
            codes = codes.max(levels.len());
        }
        if codes > MAX_CODES {
            return Err(Error::limit(format!("there are {codes} series or categories; the limit is {MAX_CODES}")));
        }
        Ok(())
    }

    fn newcomer(&self, dataset: &Dataset, series: usize, spellings: &Spellings<&String>) -> Result<Option<Newcomer>> {
        let series = dataset.series(series);
        let (id, Some(steps)) = (series.id(), observed_steps(series)) else { return Ok(None) };
        let id = spellings.find(&id).cloned().unwrap_or(id);
        let known = self.series.get(&id);
        if known.is_some_and(|known| known.scale.width > 0.0) {
            return Ok(None);
        }
        let is_local = known.is_none() && self.scaling.sharing == Sharing::Local;
        let local_scales = is_local.then(|| self.own_covariate_scales(series, dataset.schema())).transpose()?;
        Ok(Some(Newcomer { id, scale: self.target_scale(series)?.unwrap_or(self.typical), steps, local_scales }))
    }

    fn target_scale(&self, series: Series) -> Result<Option<Scale>> {
        match self.scaling.sharing {
            Sharing::Global => Ok(Some(self.typical)),
            Sharing::Auto | Sharing::Local => {
                Ok(Scale::of_target(self.scaling.target, pooled::of_series(series.target())?))
            }
        }
    }

    /// A covariate that is constant within the series has no scale there, and takes the shared one.
    fn own_covariate_scales(&self, series: Series, schema: &Schema) -> Result<Vec<Option<Scale>>> {
        let scales = schema.covariates.iter().enumerate().map(|(index, covariate)| {
            if covariate.categorical || covariate.role == Role::Static {
                return Ok(None);
            }
            let values = pooled::of_series(alongside_target(series, index))?;
            let scale = Scale::of_covariate(self.scaling.covariate(index), values);
            Ok((scale.width > 0.0).then_some(scale))
        });
        scales.collect()
    }

    /// The scale that one series has for a numeric covariate, if it is not the shared one.
    pub(crate) fn local_scale(&self, identity: &Identity, covariate: usize) -> Option<Scale> {
        *self.local_scales.get(identity.code? as usize)?.get(covariate)?
    }

    /// Whether the steps of one from a file are times that data can have.
    pub(crate) fn lies_on(&self, calendar: &Calendar) -> bool {
        let ends = self.series.values().map(|identity| (identity.first, identity.last));
        let panel = self.steps.end.checked_sub(1).map(|last| (self.steps.start, last));
        panel.is_some_and(|panel| {
            let mut spans = ends.chain((!self.series.is_empty()).then_some(panel));
            spans.all(|(first, last)| calendar.can_span(first, last, self.longest))
        })
    }

    /// Whether all series were observed from the same step to the same step.
    pub(crate) fn is_aligned(&self) -> bool {
        self.series.values().all(|identity| (identity.first..identity.last + 1) == self.steps)
    }

    /// Each series' identity. One that was unseen or constant in training is scaled by its own
    /// `history`.
    pub(crate) fn identify(&self, history: &Dataset) -> Vec<Identity> {
        let spellings = LazyCell::new(|| Spellings::of(self.series.iter()));
        let find = |id: &str| self.series.get(id).or_else(|| spellings.find(id));
        let unseen = Identity { code: None, scale: self.typical, first: self.steps.start, last: self.steps.end - 1 };
        let identify = |series: Series| match find(&series.id()) {
            Some(&known) if known.scale.width > 0.0 => known,
            known => {
                let fallback = known.copied().unwrap_or(unseen);
                Identity { scale: self.target_scale(series).ok().flatten().unwrap_or(fallback.scale), ..fallback }
            }
        };
        (0..history.series_count()).map(|index| identify(history.series(index))).collect()
    }

    /// Whether a series is new to a model that tells series apart.
    pub(crate) fn is_unseen(&self, identity: &Identity) -> bool {
        identity.code.is_none() && !self.series.is_empty()
    }
}
