//! Measures of forecast error, and the naive forecasts that they are compared with.

/// Sums over the forecasts whose actual value is known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Errors {
    pub(super) count: f64,
    absolute: f64,
    squared: f64,
    symmetric: f64,
    /// Errors in units of their series' naive error, and how many had one.
    scaled: (f64, f64),
}

impl Errors {
    /// `unit` is [`naive_error`] of the series' training rows.
    pub(super) fn add(&mut self, actual: f64, forecast: f64, unit: Option<f64>) {
        let error = (actual - forecast).abs();
        self.count += 1.0;
        self.absolute += error;
        self.squared += error * error;
        if error > 0.0 {
            self.symmetric += 200.0 * error / (actual.abs() + forecast.abs());
        }
        if let Some(unit) = unit {
            self.scaled = (self.scaled.0 + error / unit, self.scaled.1 + 1.0);
        }
    }

    /// NaN where there is nothing to measure.
    pub(super) fn measures(&self) -> [(&'static str, f64); 5] {
        let mse = self.squared / self.count;
        [
            ("mae", self.absolute / self.count),
            ("mse", mse),
            ("rmse", mse.sqrt()),
            ("smape", self.symmetric / self.count),
            ("mase", self.scaled.0 / self.scaled.1),
        ]
    }
}

/// Sums over the quantile forecasts whose actual value is known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct QuantileErrors {
    pinball: (f64, f64),
    covered: (f64, f64),
}

impl QuantileErrors {
    /// `forecasts` pairs each quantile with its value.
    pub(super) fn add(&mut self, actual: f64, forecasts: impl Iterator<Item = (f64, f64)>) {
        let (mut low, mut high, mut count) = (f64::INFINITY, f64::NEG_INFINITY, 0);
        for (quantile, value) in forecasts {
            let loss = (quantile * (actual - value)).max((1.0 - quantile) * (value - actual));
            self.pinball = (self.pinball.0 + loss, self.pinball.1 + 1.0);
            (low, high, count) = (low.min(value), high.max(value), count + 1);
        }
        if count >= 2 {
            self.covered = (self.covered.0 + f64::from((low..=high).contains(&actual)), self.covered.1 + 1.0);
        }
    }

    /// The mean pinball loss, and the share of values between the outermost quantiles.
    pub(super) fn measures(&self) -> [(&'static str, f64); 2] {
        [("pinball", self.pinball.0 / self.pinball.1), ("coverage", self.covered.0 / self.covered.1)]
    }
}

/// The mean absolute change over one season, which is MASE's unit. A history without a whole
/// season uses one step. `None` if it never changes.
pub(super) fn naive_error(history: &[f64], season: usize) -> Option<f64> {
    let over = |lag: usize| {
        let changes = history.iter().zip(history.get(lag..)?).map(|(before, after)| (after - before).abs());
        let (sum, count) = changes
            .filter(|change| !change.is_nan())
            .fold((0.0, 0.0), |(sum, count), change| (sum + change, count + 1.0));
        (count > 0.0).then(|| sum / count)
    };
    over(season).or_else(|| over(1)).filter(|&error| error > 0.0)
}

/// The latest value observed at the same point of the season as `ahead` steps past the end of
/// `history` (counted from 0), or failing that the latest at all.
pub(super) fn seasonal_naive(history: &[f64], season: usize, ahead: usize) -> f64 {
    let same_point = history.iter().rev().skip(season - 1 - ahead % season).step_by(season);
    same_point.chain(history.iter().rev()).copied().find(|value| !value.is_nan()).unwrap_or(f64::NAN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_match_a_hand_calculation() {
        let mut errors = Errors::default();
        for (actual, forecast) in [(10.0, 8.0), (0.0, 0.0), (5.0, 9.0)] {
            errors.add(actual, forecast, Some(4.0));
        }
        let smape = 200.0 * (2.0 / 18.0 + 4.0 / 14.0) / 3.0;
        for ((name, value), expected) in
            errors.measures().into_iter().zip([2.0, 20.0 / 3.0, (20f64 / 3.0).sqrt(), smape, 0.5])
        {
            assert!((value - expected).abs() < 1e-12, "{name} is {value}");
        }
    }

    #[test]
    fn quantile_errors_match_a_hand_calculation() {
        let mut errors = QuantileErrors::default();
        for actual in [5.0, 12.0] {
            errors.add(actual, [(0.25, 1.0), (0.75, 8.0)].into_iter());
        }
        assert_eq!(errors.measures(), [("pinball", (1.0 + 0.75 + 2.75 + 3.0) / 4.0), ("coverage", 0.5)]);
    }

    #[test]
    fn the_naive_forecast_skips_missing_values() {
        let history = [1.0, 2.0, 3.0, 4.0, f64::NAN, 8.0];
        assert_eq!([0, 1, 2, 3].map(|ahead| seasonal_naive(&history, 3, ahead)), [4.0, 2.0, 8.0, 4.0]);
        assert_eq!(seasonal_naive(&history, 12, 0), 8.0);
        assert_eq!(naive_error(&history, 3), Some(4.0));
        assert_eq!(naive_error(&history, 12), Some(1.0));
        assert_eq!(naive_error(&[2.0; 5], 1), None);
    }
}
