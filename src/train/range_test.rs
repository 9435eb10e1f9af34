//! The learning-rate range test (Smith, "Cyclical Learning Rates for Training Neural Networks",
//! 2017): a short fit at an ever higher rate, whose loss shows where training turns unstable.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::table::{Column, Table};

pub(super) const STEPS: u64 = 200;
const LOWEST: f64 = 1e-5;
const HIGHEST: f64 = 10.0;

/// Each smoothed loss is the mean of this many steps on either side.
const SMOOTHING: usize = 8;

/// The losses so far. It ends early at the first that is not finite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct RangeTest {
    pub(super) losses: Vec<f32>,
}

pub(super) fn rate(step: u64) -> f64 {
    LOWEST * (HIGHEST / LOWEST).powf(step as f64 / (STEPS - 1) as f64)
}

impl RangeTest {
    /// A geometric mean, so that one batch with a spike does not decide.
    fn smoothed(&self) -> impl Iterator<Item = f64> {
        (0..self.losses.len()).map(|step| {
            let near = &self.losses[step.saturating_sub(SMOOTHING)..self.losses.len().min(step + SMOOTHING + 1)];
            (near.iter().map(|&loss| f64::from(loss).max(1e-30).ln()).sum::<f64>() / near.len() as f64).exp()
        })
    }

    pub(super) fn table(&self) -> Result<Table> {
        Table::new(vec![
            Column::floats("learning_rate", (0..self.losses.len() as u64).map(rate).collect()),
            Column::floats("loss", self.losses.iter().map(|&loss| loss.into()).collect()),
            Column::floats("smoothed", self.smoothed().collect()),
        ])
    }

    /// The rate of the lowest loss is the edge of stability, so the peak stays below it.
    /// It also stays at the model's `ample` rate, unless the fit is too short to get anywhere so.
    /// Nor does it go far below that: on spiky data the lowest loss may be only a lucky stretch.
    pub(super) fn suggestion(&self, ample: f64, total_steps: u64) -> f64 {
        let enough = (30.0 / total_steps as f64).clamp(ample, 0.1);
        let lowest = self.smoothed().zip(0..).min_by(|a, b| a.0.total_cmp(&b.0));
        (rate(lowest.map_or(0, |(_, step)| step)) / 3.0).clamp(ample / 4.0, enough)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suggestion_lies_just_below_the_bottom_of_the_valley() {
        let mut losses: Vec<f32> = (0..STEPS).map(|step| (0.1 + (rate(step) / 0.09).ln().powi(2)) as f32).collect();
        losses[20] = 1e-3;
        let test = RangeTest { losses };
        assert!((0.027..0.033).contains(&test.suggestion(0.01, 100)), "{}", test.suggestion(0.01, 100));
        assert_eq!([1500, 1_000_000].map(|steps| test.suggestion(0.01, steps)), [0.02, 0.01]);
    }
}
