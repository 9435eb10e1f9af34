//! The shift and width that bring a column's values near the range from 0 to 1.

use serde::{Deserialize, Serialize};

use crate::config::Normalization;

/// Scaled values are cut off here, so that one wild value can overflow neither f32 nor a gradient.
const MAX_SCALED: f64 = 1e3;
const MAX_RESCALED: f64 = 1e6;
const MAX_UNSCALED: f64 = 1e15;

/// `value = shift + width × scaled`. A constant has no width.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub(crate) shift: f64,
    pub(crate) width: f64,
}

impl Scale {
    pub(super) const NONE: Self = Self { shift: 0.0, width: 0.0 };

    /// The scale of a target, or `None` if nothing is observed.
    pub(super) fn of_target(normalization: Normalization, values: Vec<f64>) -> Option<Self> {
        Self::fit(normalization, values, Self::resisting_spikes)
    }

    pub(super) fn of_covariate(normalization: Normalization, values: Vec<f64>) -> Self {
        Self::fit(normalization, values, Self::around_median).unwrap_or(Self::NONE)
    }

    fn fit(normalization: Normalization, mut observed: Vec<f64>, automatic: fn(&mut [f64]) -> Self) -> Option<Self> {
        observed.retain(|value| !value.is_nan());
        if observed.is_empty() {
            return None;
        }
        let scale = match normalization {
            Normalization::Auto => automatic(&mut observed),
            Normalization::Soft => Self::up_to(0.95, &mut observed),
            Normalization::Soft1 => {
                let (Self { shift, width }, whole) = (Self::up_to(0.9, &mut observed), Self::up_to(1.0, &mut observed));
                let width = if quantile(&mut observed, 0.9) > shift { width } else { whole.width / 1.25 };
                Self { shift: (shift - width / 8.0).max(f64::MIN), width: 1.25 * width }
            }
            Normalization::Minmax => Self::up_to(1.0, &mut observed),
            Normalization::Standardize => {
                let mean = observed
                    .iter()
                    .zip(1u64..)
                    .fold(0.0, |mean, (value, count)| mean + (value / count as f64 - mean / count as f64));
                Self::around(mean, &observed)
            }
            Normalization::Absolute if observed.iter().all(|&value| value == observed[0]) => {
                Self::up_to(1.0, &mut observed)
            }
            Normalization::Absolute => {
                observed.iter_mut().for_each(|value| *value = value.abs());
                let Self { shift, width } = Self::resisting_spikes(&mut observed);
                Self { shift: 0.0, width: shift + width }
            }
            Normalization::Off => Self { shift: 0.0, width: 1.0 },
        };
        Some(Self { width: scale.width.min(f64::MAX), ..scale })
    }

    /// Maps the minimum to 0 and a quantile to 1. The maximum stands in for a quantile that is
    /// the minimum, and for that of a flag.
    fn up_to(level: f64, observed: &mut [f64]) -> Self {
        let [min, top, max] = [0.0, level, 1.0].map(|level| quantile(observed, level));
        let is_flag = observed.iter().all(|&value| value == min || value == max);
        Self { shift: min, width: if is_flag || top == min { max - min } else { top - min } }
    }

    /// Maps the minimum to 0 and the 95th percentile to 1, so stray spikes do not flatten the rest.
    fn resisting_spikes(observed: &mut [f64]) -> Self {
        let last = observed.len() - 1;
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
        Self { shift, width: (top - shift).max(often / 4.0).max(thrice / 100.0) }
    }

    /// A flag that is seldom set stays 0 elsewhere, so its weight is learnt without disturbing the level.
    fn around_median(observed: &mut [f64]) -> Self {
        let median = *observed.select_nth_unstable_by((observed.len() - 1) / 2, f64::total_cmp).1;
        Self::around(median, observed)
    }

    /// Maps `shift` to 0, and the root mean square distance from it to 1.
    fn around(shift: f64, observed: &[f64]) -> Self {
        // Halved distances in units of the largest cannot overflow.
        let halves = || observed.iter().map(|value| value / 2.0 - shift / 2.0);
        let unit = halves().fold(f64::MIN_POSITIVE, |unit, half| unit.max(half.abs()));
        let mean_square = halves().map(|half| (half / unit).powi(2)).sum::<f64>() / observed.len() as f64;
        Self { shift, width: 2.0 * mean_square.sqrt() * unit }
    }

    /// A missing value stays NaN. Values that the user left unscaled may be far larger than the rest.
    #[inline]
    pub(crate) fn apply(self, normalization: Normalization, value: f64) -> f32 {
        self.apply_up_to(MAX_SCALED, normalization, value)
    }

    /// The same, for values that are scaled again before a model reads them.
    #[inline]
    pub(super) fn apply_widely(self, normalization: Normalization, value: f64) -> f32 {
        self.apply_up_to(MAX_RESCALED, normalization, value)
    }

    #[inline]
    fn apply_up_to(self, limit: f64, normalization: Normalization, value: f64) -> f32 {
        let limit = if normalization == Normalization::Off { MAX_UNSCALED } else { limit };
        let width = if self.width > 0.0 { self.width } else { f64::INFINITY };
        ((value - self.shift).clamp(f64::MIN, f64::MAX) / width).clamp(-limit, limit) as f32
    }

    /// How far zero lies below the scaled zero.
    pub(crate) fn lift(self) -> f32 {
        if self.width > 0.0 { (self.shift / self.width).clamp(-1e6, 1e6) as f32 } else { 0.0 }
    }

    pub(crate) fn undo(self, scaled: f32) -> f64 {
        (self.shift + self.width * f64::from(scaled)).clamp(f64::MIN, f64::MAX)
    }
}

/// Interpolated between the two nearest values.
fn quantile(values: &mut [f64], level: f64) -> f64 {
    let rank = level * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    if low == high { low } else { low * (1.0 - rank.fract()) + high * rank.fract() }
}

#[cfg(test)]
mod tests {
    use super::Normalization::*;
    use super::*;

    fn of_target(normalization: Normalization, values: &[f64]) -> Option<Scale> {
        Scale::of_target(normalization, values.to_vec())
    }

    #[test]
    fn each_named_normalization_gives_what_a_hand_calculation_does() {
        let (squares, rare): (Vec<f64>, _) =
            ((0..=10).map(|n| f64::from(2 + n * n)).collect(), [[1.0; 19].as_slice(), &[5.0]].concat());
        for (normalization, values, shift, width) in [
            (Soft, &squares, 2.0, 90.5),
            (Soft1, &squares, 2.0 - 10.125, 101.25),
            (Minmax, &squares, 2.0, 100.0),
            (Standardize, &squares, 37.0, 1078f64.sqrt()),
            (Off, &squares, 0.0, 1.0),
            (Absolute, &vec![-8.0, 2.0, 5.0], 0.0, 8.0),
            (Soft, &rare, 1.0, 4.0),
            (Soft1, &rare, 0.6, 4.0),
        ] {
            let scale = of_target(normalization, values).unwrap();
            assert!((scale.shift - shift).abs() + (scale.width - width).abs() < 1e-9, "{normalization:?}: {scale:?}");
        }
        for normalization in [Auto, Soft, Soft1, Minmax, Standardize, Absolute] {
            assert_eq!(of_target(normalization, &[0.1; 7]), Some(Scale { shift: 0.1, width: 0.0 }));
            let huge = of_target(normalization, &[f64::MIN, 0.0, f64::MAX]).unwrap();
            assert!(huge.shift.is_finite() && huge.width.is_finite(), "{normalization:?}: {huge:?}");
        }
    }

    #[test]
    fn spikes_in_either_direction_leave_the_scale_alone() {
        let mut values: Vec<f64> = (0..=100).map(f64::from).collect();
        assert_eq!(of_target(Auto, &values), Some(Scale { shift: 0.0, width: 95.0 }));
        (values[0], values[100]) = (-1e12, 1e12);
        assert_eq!(of_target(Auto, &values), Some(Scale { shift: 5.0, width: 90.0 }));
    }

    #[test]
    fn spikes_that_recur_widen_the_scale() {
        for peak in [1000.0, -1000.0] {
            let values: Vec<f64> = (0..560).map(|day| if day % 28 == 0 { peak } else { f64::from(day % 2) }).collect();
            assert_eq!(of_target(Auto, &values), Some(Scale { shift: 0.0, width: 250.0 }));
        }
    }

    #[test]
    fn sparse_constant_and_missing_series_have_a_scale_or_none() {
        let mut sparse = vec![0.0; 100];
        sparse[7] = 4.0;
        assert_eq!(of_target(Auto, &sparse), Some(Scale { shift: 0.0, width: 4.0 }));
        let constant = of_target(Auto, &[3.0, f64::NAN, 3.0]).unwrap();
        assert_eq!((constant.apply(Auto, 3.0), constant.undo(0.7)), (0.0, 3.0));
        assert!(constant.apply(Auto, f64::NAN).is_nan());
        assert_eq!(of_target(Auto, &[f64::NAN]), None);
    }

    #[test]
    fn covariates_are_scaled_at_any_magnitude() {
        for unit in [1e-300, 1.0, 1e307] {
            let values = [2.0, 4.0, f64::NAN, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0].map(|value| value * unit);
            let Scale { shift, width } = Scale::of_covariate(Auto, values.to_vec());
            assert!((shift / unit - 4.0).abs() < 1e-12 && (width / unit - 5f64.sqrt()).abs() < 1e-12, "{unit}");
        }
        assert_eq!(Scale::of_covariate(Auto, vec![0.1; 7]).width, 0.0);
    }
}
