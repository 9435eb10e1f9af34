//! The location and scale of one window. `standard` and `robust` are neuralforecast's, `mean` is GluonTS's, and
//! `interquartile` is Lag-Llama's.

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
        if matches!(scaling, WindowScaling::Robust | WindowScaling::Interquartile) {
            scratch.resize(values.len(), 0.0);
        }
        Self::within(scaling, values, 1.0, scratch)
    }

    /// The same, with `flat` in place of that 1. For a scaling that takes a median, `scratch` has room for all the values.
    // Inlined, its sums take the vectors of the kernel that calls it.
    #[inline(always)]
    pub(crate) fn within<T: Copy + Into<f64>>(
        scaling: WindowScaling,
        values: &[T],
        flat: f64,
        scratch: &mut [f64],
    ) -> Self {
        let or_flat = |scale: f64| if scale > 0.0 { scale } else { flat };
        let padded = |scale: f64| or_flat(scale) + EPSILON.min(or_flat(scale) / 1000.0);
        let (loc, scale) = match scaling {
            WindowScaling::None => (0.0, 1.0),
            WindowScaling::Mean => (0.0, or_flat(moments(values, f64::abs).0)),
            WindowScaling::Standard => {
                let (mean, deviation) = mean_and_deviation(values);
                (mean, padded(deviation))
            }
            WindowScaling::Robust => {
                let keys = keys_of(values, scratch);
                let centre = lower_median(keys);
                keys.iter_mut().for_each(|key| *key = to_key((from_key(*key) - centre).abs()));
                let spread = lower_median(keys);
                (centre, padded(if spread > 0.0 { spread } else { NORMAL_MAD * mean_and_deviation(values).1 }))
            }
            WindowScaling::Interquartile => {
                let keys = keys_of(values, scratch);
                let (centre, spread) = (lower_median(keys), quartile(keys, 3) - quartile(keys, 1));
                (centre, or_flat(if spread > 0.0 { spread } else { mean_and_deviation(values).1 }))
            }
        };
        Self { loc, scale }
    }
}

#[inline(always)]
fn mean_and_deviation<T: Copy + Into<f64>>(values: &[T]) -> (f64, f64) {
    // Measured from one of the values, a high level cancels nothing, and a constant has a variance of exactly 0.
    let first = values.iter().map(|&value| value.into()).find(|value: &f64| !value.is_nan()).unwrap_or(0.0);
    let (mean, square) = moments(values, |value| value - first);
    (first + mean, (square - mean * mean).max(0.0).sqrt())
}

/// The mean of `term` and of its square, over the values that are not NaN.
#[inline(always)]
fn moments<T: Copy + Into<f64>>(values: &[T], term: impl Fn(f64) -> f64) -> (f64, f64) {
    // Sums that are independent can share a vector.
    const LANES: usize = 8;
    let [mut sums, mut squares] = [[0.0; LANES]; 2];
    let (blocks, rest) = values.as_chunks::<LANES>();
    // Most windows have no gap, and are much quicker without a look at each value.
    for block in blocks {
        for lane in 0..LANES {
            let term = term(block[lane].into());
            sums[lane] += term;
            squares[lane] += term * term;
        }
    }
    let (mut count, mut sum, mut square) =
        ((blocks.len() * LANES) as f64, sums.iter().sum::<f64>(), squares.iter().sum::<f64>());
    let mut left = rest;
    if sum.is_nan() {
        (count, sum, square, left) = (0.0, 0.0, 0.0, values);
    }
    for value in left.iter().map(|&value| value.into()) {
        let (one, term) = if f64::is_nan(value) { (0.0, 0.0) } else { (1.0, term(value)) };
        (count, sum, square) = (count + one, sum + term, square + term * term);
    }
    (sum / count.max(1.0), square / count.max(1.0))
}

/// An integer that sorts as `value` does, and is quicker to compare.
fn to_key(value: f64) -> i64 {
    flip_if_negative(value.to_bits() as i64)
}

fn from_key(key: i64) -> f64 {
    f64::from_bits(flip_if_negative(key) as u64)
}

fn flip_if_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// The keys of the values that are not NaN.
fn keys_of<'a, T: Copy + Into<f64>>(values: &[T], scratch: &'a mut [f64]) -> &'a mut [i64] {
    let (keys, mut count) = (bytemuck::cast_slice_mut(scratch), 0);
    for value in values.iter().map(|&value| value.into()) {
        keys[count] = to_key(value);
        count += usize::from(!value.is_nan());
    }
    &mut keys[..count]
}

fn lower_median(keys: &mut [i64]) -> f64 {
    if keys.is_empty() { 0.0 } else { from_key(*keys.select_nth_unstable((keys.len() - 1) / 2).1) }
}

/// Between two values, it lies on the line from one to the other.
fn quartile(keys: &mut [i64], number: usize) -> f64 {
    let Some(quarters) = keys.len().checked_sub(1).map(|last| number * last) else { return 0.0 };
    let (_, &mut below, rest) = keys.select_nth_unstable(quarters / 4);
    let (below, above) = (from_key(below), from_key(rest.iter().copied().min().unwrap_or(below)));
    below + (above - below) * (quarters % 4) as f64 / 4.0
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
            (WindowScaling::Interquartile, &[100.0, -1.0, nan, 3.0, 6.0], 3.0, 29.5 - 2.0),
            (WindowScaling::Interquartile, &[0.0, 0.0, 0.0, 0.0, 10.0], 0.0, 4.0),
            (WindowScaling::Interquartile, &[7.0], 7.0, 1.0),
            (WindowScaling::Interquartile, &[nan], 0.0, 1.0),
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
