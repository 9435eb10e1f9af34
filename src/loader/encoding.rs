//! Scalers and vocabularies. They are fitted on the training rows alone, and saved with the model.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::spellings::Spellings;
use crate::dataset::{Dataset, Series};
use crate::error::{Error, Result};
use crate::memory;

/// Scaled values are cut off here, so that one wild value can overflow neither f32 nor a gradient.
const MAX_SCALED: f64 = 1e3;

/// Codes travel as f32, which counts exactly up to here.
const MAX_CODES: usize = 1 << 24;

/// `value = shift + width × scaled`. A constant has no width.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub(crate) shift: f64,
    pub(crate) width: f64,
}

impl Scale {
    const NONE: Self = Self { shift: 0.0, width: 0.0 };

    /// Maps the minimum to 0 and the 95th percentile to 1, so stray spikes do not flatten the rest.
    /// `None` if nothing is observed.
    fn of_target(values: &[f64]) -> Option<Self> {
        let mut observed: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        let last = observed.len().checked_sub(1)?;
        // The values that `count` others lie below, and above.
        let mut tails = |count: usize| {
            let count = count.min(last / 2);
            [count, last - count].map(|rank| *observed.select_nth_unstable_by(rank, f64::total_cmp).1)
        };
        let ([min, max], [low, high]) = (tails(0), tails(last / 20));
        // A plunge far below everything else is a spike too.
        let shift = if high > low && low - min > 10.0 * (high - low) { low } else { min };
        // Most of a sparse series is one value, perhaps with rounding noise.
        let top = if high - shift > 1e-9 * high.abs() { high } else { max };
        // Spikes that recur are signal, and must stay within a gradient descent's reach.
        let [often, thrice] =
            [(last / 100).max(2), 2].map(&mut tails).map(|[low, high]| (high - shift).max(shift - low));
        Some(Self { shift, width: (top - shift).max(often / 4.0).max(thrice / 100.0).min(f64::MAX) })
    }

    /// Maps the median to 0, and the root mean square distance from it to 1. A flag that is seldom
    /// set stays 0 elsewhere, so its weight is learnt without disturbing the level.
    fn of_covariate(values: impl Iterator<Item = f64> + Clone) -> Result<Self> {
        let mut observed = memory::reserved(values.clone().count(), "a covariate's scale")?;
        observed.extend(values.filter(|value| !value.is_nan()));
        let Some(last) = observed.len().checked_sub(1) else { return Ok(Self::NONE) };
        let shift = *observed.select_nth_unstable_by(last / 2, f64::total_cmp).1;
        // Halved distances in units of the largest cannot overflow.
        let halves = || observed.iter().map(|value| value / 2.0 - shift / 2.0);
        let unit = halves().fold(f64::MIN_POSITIVE, |unit, half| unit.max(half.abs()));
        let mean_square = halves().map(|half| (half / unit).powi(2)).sum::<f64>() / observed.len() as f64;
        Ok(Self { shift, width: (2.0 * mean_square.sqrt() * unit).min(f64::MAX) })
    }

    /// A missing value stays NaN.
    #[inline]
    pub(crate) fn apply(self, value: f64) -> f32 {
        let width = if self.width > 0.0 { self.width } else { f64::INFINITY };
        ((value - self.shift).clamp(f64::MIN, f64::MAX) / width).clamp(-MAX_SCALED, MAX_SCALED) as f32
    }

    pub(crate) fn undo(self, scaled: f32) -> f64 {
        (self.shift + self.width * f64::from(scaled)).clamp(f64::MIN, f64::MAX)
    }
}

/// What a model knows about one series.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// Its row in the tables of local parameters. A series unseen in training has none.
    pub(crate) code: Option<u32>,
    pub(crate) scale: Scale,
    /// The calendar step of its last observation in training.
    pub(crate) last: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Coding {
    Scaled(Scale),
    /// The categories seen in training. Any other counts as missing.
    Levels(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Encoding {
    /// By [`Series::id`].
    pub(crate) series: BTreeMap<String, Identity>,
    /// For a series with no observation at all: the scale of the median series.
    pub(crate) typical: Scale,
    /// The calendar steps from the first observation to the last.
    pub(crate) steps: Range<i64>,
    /// The most steps that one series' observations span.
    pub(crate) longest: usize,
    pub(crate) covariates: Vec<Coding>,
}

/// The rows from a series' first observation to its last.
pub(super) fn observed_rows(series: Series) -> Option<Range<usize>> {
    let observed = |value: &f64| !value.is_nan();
    Some(series.target().iter().position(observed)?..series.target().iter().rposition(observed)? + 1)
}

/// A covariate's values on the rows that have targets.
fn alongside_target<'a>(series: Series<'a>, covariate: usize) -> &'a [f64] {
    let values = series.covariate(covariate);
    &values[..values.len().min(series.target().len())]
}

impl Encoding {
    pub(crate) fn fit(dataset: &Dataset) -> Result<Self> {
        let all = || (0..dataset.series_count()).map(|index| dataset.series(index));
        let spans: Vec<Range<i64>> = all()
            .filter_map(|series| {
                observed_rows(series).map(|rows| series.start() + rows.start as i64..series.start() + rows.end as i64)
            })
            .collect();
        let covariates = dataset.schema().covariates.iter().map(|covariate| match covariate.categorical {
            true => Coding::Levels(Vec::new()),
            false => Coding::Scaled(Scale::NONE),
        });
        let mut encoding = Self {
            series: BTreeMap::new(),
            typical: Scale::NONE,
            steps: spans.iter().map(|span| span.start).min().unwrap_or(0)
                ..spans.iter().map(|span| span.end).max().unwrap_or(0),
            longest: spans.iter().map(|span| (span.end - span.start) as usize).max().unwrap_or(0),
            covariates: covariates.collect(),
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
        let all = || (0..dataset.series_count()).map(|index| dataset.series(index));
        let ids: Vec<String> = self.series.keys().cloned().collect();
        let spellings = Spellings::of(ids.iter().zip(&ids));
        for series in all() {
            let (id, Some(rows)) = (series.id(), observed_rows(series)) else { continue };
            let id = spellings.find(&id).cloned().unwrap_or(id);
            let known = self.series.get(&id).copied();
            if known.is_none_or(|known| known.scale.width == 0.0) {
                let scale = Scale::of_target(series.target()).unwrap_or(self.typical);
                let fresh = Identity {
                    code: Some(self.series.len() as u32),
                    scale,
                    last: series.start() + rows.end as i64 - 1,
                };
                self.series.insert(id, Identity { scale, ..known.unwrap_or(fresh) });
            }
        }
        let mut codes = self.series.len();
        for (index, coding) in self.covariates.iter_mut().enumerate() {
            let values = || all().flat_map(move |series| alongside_target(series, index)).copied();
            let levels = match coding {
                Coding::Levels(levels) => levels,
                Coding::Scaled(scale) => {
                    if scale.width == 0.0 {
                        *scale = Scale::of_covariate(values())?;
                    }
                    continue;
                }
            };
            let labels = dataset.categories(index);
            let mut new = vec![false; labels.len()];
            for code in values().filter(|code| !code.is_nan()) {
                new[code as usize] = true;
            }
            new.iter_mut().zip(Self::recode(levels, labels)).for_each(|(new, code)| *new &= code.is_nan());
            levels.extend(labels.iter().zip(new).filter(|(_, new)| *new).map(|(label, _)| label.clone()));
            codes = codes.max(levels.len());
        }
        if codes > MAX_CODES {
            return Err(Error::limit(format!("there are {codes} series or categories; the limit is {MAX_CODES}")));
        }
        Ok(())
    }

    /// Each series' identity. One that was unseen or constant in training is scaled by its own
    /// `history`.
    pub(crate) fn identify(&self, history: &Dataset) -> Vec<Identity> {
        let spellings = LazyCell::new(|| Spellings::of(self.series.iter()));
        let find = |id: &str| self.series.get(id).or_else(|| spellings.find(id));
        let identify = |series: Series| match find(&series.id()) {
            Some(&known) if known.scale.width > 0.0 => known,
            known => {
                let fallback =
                    known.copied().unwrap_or(Identity { code: None, scale: self.typical, last: self.steps.end - 1 });
                Identity { scale: Scale::of_target(series.target()).unwrap_or(fallback.scale), ..fallback }
            }
        };
        (0..history.series_count()).map(|index| identify(history.series(index))).collect()
    }

    /// The model's code for each of a dataset's categories, NaN for those it has not seen.
    pub(crate) fn recode(levels: &[String], labels: &[String]) -> Vec<f32> {
        let mut codes = vec![f32::NAN; labels.len()];
        for (code, level) in levels.iter().enumerate() {
            if let Ok(position) = labels.binary_search(level) {
                codes[position] = code as f32;
            }
        }
        let spellings = LazyCell::new(|| Spellings::of(levels.iter().zip(0u32..)));
        for (code, label) in codes.iter_mut().zip(labels).filter(|(code, _)| code.is_nan()) {
            *code = spellings.find(label).map_or(f32::NAN, |code| code as f32);
        }
        codes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spikes_in_either_direction_leave_the_scale_alone() {
        let mut values: Vec<f64> = (0..=100).map(f64::from).collect();
        assert_eq!(Scale::of_target(&values), Some(Scale { shift: 0.0, width: 95.0 }));
        (values[0], values[100]) = (-1e12, 1e12);
        assert_eq!(Scale::of_target(&values), Some(Scale { shift: 5.0, width: 90.0 }));
    }

    #[test]
    fn spikes_that_recur_widen_the_scale() {
        for peak in [1000.0, -1000.0] {
            let values: Vec<f64> = (0..560).map(|day| if day % 28 == 0 { peak } else { f64::from(day % 2) }).collect();
            assert_eq!(Scale::of_target(&values), Some(Scale { shift: 0.0, width: 250.0 }));
        }
    }

    #[test]
    fn sparse_constant_and_missing_series_have_a_scale_or_none() {
        let mut sparse = vec![0.0; 100];
        sparse[7] = 4.0;
        assert_eq!(Scale::of_target(&sparse), Some(Scale { shift: 0.0, width: 4.0 }));
        let constant = Scale::of_target(&[3.0, f64::NAN, 3.0]).unwrap();
        assert_eq!((constant.apply(3.0), constant.undo(0.7)), (0.0, 3.0));
        assert!(constant.apply(f64::NAN).is_nan());
        assert_eq!(Scale::of_target(&[f64::NAN]), None);
    }

    #[test]
    fn covariates_are_scaled_at_any_magnitude() {
        for unit in [1e-300, 1.0, 1e307] {
            let values = [2.0, 4.0, f64::NAN, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0].map(|value| value * unit);
            let Scale { shift, width } = Scale::of_covariate(values.into_iter()).unwrap();
            assert!((shift / unit - 4.0).abs() < 1e-12 && (width / unit - 5f64.sqrt()).abs() < 1e-12, "{unit}");
        }
        assert_eq!(Scale::of_covariate([0.1; 7].into_iter()).unwrap().width, 0.0);
    }
}
