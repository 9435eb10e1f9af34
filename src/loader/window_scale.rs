//! The location and scale of one window. `standard` and `robust` are neuralforecast's, and `mean` is GluonTS's.

use crate::config::WindowScaling;

/// Added to a standard or robust scale, but never more than a thousandth of it, so that tiny values scale too.
const EPSILON: f64 = 1e-6;
/// The median absolute deviation of a standard normal.
const NORMAL_MAD: f64 = 0.674_489_750_196_081_7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WindowScale {
    pub(crate) loc: f64,
    pub(crate) scale: f64,
}

impl WindowScale {
    /// From the values that are not NaN. Where they have no spread, the scale is 1. `scratch` saves an allocation.
    pub(crate) fn of<T: Copy + Into<f64>>(scaling: WindowScaling, values: &[T], scratch: &mut Vec<f64>) -> Self {
        let or_one = |scale: f64| if scale > 0.0 { scale } else { 1.0 };
        let padded = |scale: f64| or_one(scale) + EPSILON.min(or_one(scale) / 1000.0);
        let (loc, scale) = match scaling {
            WindowScaling::None => (0.0, 1.0),
            WindowScaling::Mean => (0.0, or_one(moments(values, f64::abs).0)),
            WindowScaling::Standard => {
                let (mean, deviation) = mean_and_deviation(values);
                (mean, padded(deviation))
            }
            WindowScaling::Robust => {
                scratch.clear();
                scratch.extend(values.iter().map(|&value| value.into()).filter(|value: &f64| !value.is_nan()));
                let centre = lower_median(scratch);
                scratch.iter_mut().for_each(|value| *value = (*value - centre).abs());
                let spread = lower_median(scratch);
                (centre, padded(if spread > 0.0 { spread } else { NORMAL_MAD * mean_and_deviation(values).1 }))
            }
        };
        Self { loc, scale }
    }
}

fn mean_and_deviation<T: Copy + Into<f64>>(values: &[T]) -> (f64, f64) {
    // Measured from one of the values, a high level cancels nothing, and a constant has a variance of exactly 0.
    let first = values.iter().map(|&value| value.into()).find(|value: &f64| !value.is_nan()).unwrap_or(0.0);
    let (mean, square) = moments(values, |value| value - first);
    (first + mean, (square - mean * mean).max(0.0).sqrt())
}

/// The mean of `term` and of its square, over the values that are not NaN.
#[inline]
fn moments<T: Copy + Into<f64>>(values: &[T], term: impl Fn(f64) -> f64) -> (f64, f64) {
    // Sums that are independent can share a vector.
    const LANES: usize = 4;
    let [mut counts, mut sums, mut squares] = [[0.0; LANES]; 3];
    let mut add = |lane: usize, value: f64| {
        let (count, term) = if value.is_nan() { (0.0, 0.0) } else { (1.0, term(value)) };
        counts[lane] += count;
        sums[lane] += term;
        squares[lane] += term * term;
    };
    let (blocks, rest) = values.as_chunks::<LANES>();
    blocks.iter().for_each(|block| (0..LANES).for_each(|lane| add(lane, block[lane].into())));
    rest.iter().for_each(|&value| add(0, value.into()));
    let [count, sum, square] = [counts, sums, squares].map(|lanes| lanes.iter().sum::<f64>());
    (sum / count.max(1.0), square / count.max(1.0))
}

fn lower_median(values: &mut [f64]) -> f64 {
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by((values.len() - 1) / 2, f64::total_cmp).1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scales_match_hand_calculations() {
        let nan = f64::NAN;
        for (scaling, values, loc, scale) in [
            (WindowScaling::Standard, &[2.0, 4.0, nan, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0][..], 5.0, 2.0),
            (WindowScaling::Standard, &[1e12 + 1.0, 1e12 - 1.0], 1e12, 1.0),
            (WindowScaling::Standard, &[0.1; 7], 0.1, 1.0),
            (WindowScaling::Robust, &[100.0, 1.0, nan, 3.0, 6.0], 3.0, 2.0),
            (WindowScaling::Robust, &[0.0, 0.0, 0.0, 0.0, 10.0], 0.0, 4.0 * NORMAL_MAD),
            (WindowScaling::Robust, &[nan], 0.0, 1.0),
            (WindowScaling::Mean, &[-3.0, nan, 1.0], 0.0, 2.0),
            (WindowScaling::Mean, &[0.0, 0.0], 0.0, 1.0),
        ] {
            let found = WindowScale::of(scaling, values, &mut Vec::new());
            assert!((found.loc - loc).abs() < 1e-9 && (found.scale - scale).abs() < 2e-6, "{values:?}: {found:?}");
        }
    }

    #[test]
    fn tiny_values_get_a_scale_of_their_own_size() {
        for scaling in [WindowScaling::Standard, WindowScaling::Robust, WindowScaling::Mean] {
            let found = WindowScale::of(scaling, &[-1e-15, 0.0, 1e-15], &mut Vec::new());
            assert!((0.6e-15..1.1e-15).contains(&found.scale), "{scaling:?}: {found:?}");
        }
    }
}
