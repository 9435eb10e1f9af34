//! The values that a scale is fitted on: all of them, or a sample where they are too many to hold.

use crate::dataset::{Dataset, Series};
use crate::error::Result;
use crate::memory;
use crate::random::Random;

const MOST_VALUES: usize = 1 << 20;

/// Those of one series.
pub(super) fn of_series(values: &[f64]) -> Result<Vec<f64>> {
    let mut sample = Sample::new(values.len())?;
    sample.add(0, values);
    Ok(sample.finish())
}

/// Those of every series. They do not depend on how the series are shared among ranks.
pub(super) fn of_dataset<'a>(dataset: &'a Dataset, values: impl Fn(Series<'a>) -> &'a [f64]) -> Result<Vec<f64>> {
    let lens = dataset.census(|series| Ok(values(dataset.series(series)).len()))?;
    let (mut sample, mut start) = (Sample::new(lens.iter().sum())?, 0);
    for (place, len) in dataset.places().into_iter().zip(lens) {
        place.into_iter().for_each(|series| sample.add(start, values(dataset.series(series))));
        start += len;
    }
    let (picked, extremes) = (std::mem::take(&mut sample.picked), sample.extremes.take());
    for (picked, extremes) in dataset.gather((picked, extremes))? {
        sample.picked.extend(picked);
        extremes.into_iter().for_each(|extremes| sample.reach(&extremes));
    }
    Ok(sample.finish())
}

/// One value from each stretch of a sequence, at a random place, because a fixed one could fall in with a season.
struct Sample {
    stretch: usize,
    picked: Vec<f64>,
    /// These join a sample, so that a range is exact and a rare flag is no constant.
    extremes: Option<[f64; 2]>,
}

impl Sample {
    fn new(len: usize) -> Result<Self> {
        let stretch = len.div_ceil(MOST_VALUES).max(1);
        Ok(Self { stretch, picked: memory::reserved(len / stretch + 3, "a scale")?, extremes: None })
    }

    /// `values` lie from `start` on in the sequence.
    fn add(&mut self, start: usize, values: &[f64]) {
        let stretch = self.stretch;
        if stretch == 1 {
            return self.picked.extend(values.iter().filter(|value| !value.is_nan()));
        }
        let places = (start / stretch..(start + values.len()).div_ceil(stretch))
            .map(|number| number * stretch + Random::new(0, number as u64).below(stretch));
        let picked = places.filter_map(|place| values.get(place.checked_sub(start)?));
        self.picked.extend(picked.filter(|value| !value.is_nan()));
        self.reach(values);
    }

    fn reach(&mut self, values: &[f64]) {
        let known = self.extremes.unwrap_or([f64::NAN; 2]);
        let extremes = values.iter().fold(known, |[least, most], &value| [least.min(value), most.max(value)]);
        self.extremes = (!extremes[0].is_nan()).then_some(extremes);
    }

    fn finish(mut self) -> Vec<f64> {
        self.picked.extend(self.extremes.into_iter().flatten());
        self.picked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_is_sampled_evenly_through_its_season_and_keeps_its_extremes() {
        let mut values: Vec<f64> = (0..3 * MOST_VALUES).map(|row| (row % 3) as f64).collect();
        (values[5], values[6], values[7]) = (-9.0, f64::NAN, 9.0);
        let sample = of_series(&values).unwrap();
        assert!(sample.len() <= MOST_VALUES + 2 && sample.ends_with(&[-9.0, 9.0]));
        for phase in [0.0, 1.0, 2.0] {
            let share = sample.iter().filter(|&&value| value == phase).count() as f64 / sample.len() as f64;
            assert!((share - 1.0 / 3.0).abs() < 0.005, "{share}");
        }
    }
}
