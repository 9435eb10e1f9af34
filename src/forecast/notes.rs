//! What a forecast notices about each series, and the warnings that sum that up.

use std::ops::Range;

use super::outlook::Outlook;
use crate::config::Normalization;
use crate::dataset::{Dataset, Schema, Series};
use crate::error::{Warning, listing};
use crate::loader::{Coding, Encoding, Identity, Recoding};
use crate::models::{Blueprint, Geometry};
use crate::train::fleet::Status;

/// Why a series' forecast deserves less trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Note {
    Short,
    Stale,
    Unseen,
    /// The model's covariate of this number lies far outside its training values.
    Far(u32),
    /// In a fleet: it has a category that its own training rows lacked.
    NewCategory,
    /// In a fleet: its model is of a constant, or no model of its own could forecast it.
    InFleet(Status),
}

impl Note {
    /// Of the first number that the windows at `origins` read and that no training row can have come near.
    pub(super) fn far(
        encoding: &Encoding,
        identity: &Identity,
        series: Series,
        outlook: Outlook,
        origins: &Range<usize>,
    ) -> Option<Self> {
        use Normalization::{Auto, Minmax, Standardize};
        // A model keeps no range. But of n values none lies more than √n root mean squares out, not even a lone flag.
        let limit = 2.0 * (encoding.longest as f64 * encoding.series.len() as f64).sqrt().max(10.0);
        let is_far = |(index, coding): (usize, &Coding)| {
            let Coding::Scaled(shared) = *coding else { return false };
            let scale = encoding.local_scale(identity, index).unwrap_or(shared);
            let is_out = |value: &f64| (value - scale.shift).abs() > limit * scale.width;
            // A constant has no effect, and a width that is a percentile or 1 bounds nothing.
            scale.width > 0.0
                && matches!(encoding.scaling.covariate(index), Auto | Standardize | Minmax)
                && outlook.values_read(series, index, origins).iter().any(is_out)
        };
        encoding.covariates.iter().enumerate().position(is_far).map(|index| Self::Far(index as u32))
    }

    /// If it changes the series' status.
    pub(super) fn status(self) -> Option<&'static str> {
        match self {
            Self::Short => Some("short"),
            Self::Stale => Some("stale"),
            Self::Unseen => Some("unseen"),
            Self::Far(_) => None,
            Self::NewCategory => Some("ok"),
            Self::InFleet(status) => Some(status.name()),
        }
    }

    /// About the `noted` series of `dataset`, if there are any. `schema` is the model's.
    pub(super) fn warning(
        self,
        schema: &Schema,
        dataset: &Dataset,
        noted: impl Iterator<Item = usize> + Clone,
        rolling: bool,
    ) -> Option<Warning> {
        noted.clone().next()?;
        let far;
        let (code, what) = match self {
            Self::InFleet(status) => return status.warning(dataset, noted, !rolling),
            Self::NewCategory => {
                ("unseen_category", "have categories that their own training did not see, which count as unknown")
            }
            Self::Short if rolling => ("short_series", "with fewer rows than one window were left out"),
            Self::Short => ("short_series", "with fewer rows than model.lags were padded"),
            Self::Stale => ("stale_series", "with no value in their last model.lags rows go on from their last one"),
            Self::Unseen => (
                "unseen_series",
                "with no values in training count as an average or unknown series, on the scale of their own history if they have any",
            ),
            Self::Far(index) => {
                let name = &schema.covariates[index as usize].name;
                far = format!("have values of `{name}` far outside those in training, so their forecasts may be wild");
                ("far_covariate", &*far)
            }
        };
        let (count, names) = (noted.clone().count(), listing(noted.map(|series| dataset.series(series).label())));
        Some(Warning::new(code, format!("{count} series {what}: {names}")))
    }
}

/// One for each kind among the `notes` on `dataset`'s series.
pub(super) fn warnings(schema: &Schema, dataset: &Dataset, notes: &[Option<Note>], rolling: bool) -> Vec<Warning> {
    let kinds = [Note::Short, Note::Stale, Note::Unseen, Note::NewCategory].into_iter();
    let kinds = kinds.chain(Status::ALL.map(Note::InFleet)).chain((0..schema.covariates.len() as u32).map(Note::Far));
    let noted = |note| (0..notes.len()).filter(move |&series| notes[series] == Some(note));
    kinds.filter_map(|note| note.warning(schema, dataset, noted(note), rolling)).collect()
}

/// For a history that has `lags` rows, but fewer than the windows reach back and had in training. A general model is
/// meant for series of any length.
pub(super) fn short_history(blueprint: &Blueprint, dataset: &Dataset) -> Option<Warning> {
    let Geometry { lags, reach, .. } = blueprint.geometry();
    let wanted = reach.lags.min(blueprint.encoding.longest);
    if wanted <= lags || blueprint.is_general() {
        return None;
    }
    let longest = dataset.all_series().map(|series| series.target().len()).max()?;
    (lags..wanted).contains(&longest).then(|| {
        let why =
            format!("the longest series has {longest} rows, but with model.lag_steps the model reads {}", reach.lags);
        Warning::new("short_history", format!("{why}; it forecasts better from more"))
    })
}

pub(super) fn unseen_categories(dataset: &Dataset, encoding: &Encoding) -> impl Iterator<Item = Warning> {
    encoding.covariates.iter().enumerate().filter_map(|(index, coding)| {
        let (levels, labels) = (coding.levels()?, dataset.categories(index));
        let coded = labels.iter().zip(Recoding::of_labels(levels, labels.iter()));
        let unseen = listing(coded.filter(|(_, code)| code.is_nan()).map(|(label, _)| label));
        let name = &dataset.schema().covariates[index].name;
        let message = || format!("categories of `{name}` that training did not see count as unknown: {unseen}");
        (!unseen.is_empty()).then(|| Warning::new("unseen_category", message()))
    })
}
