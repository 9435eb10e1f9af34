//! The forecast of a series that has no model: its latest value at the same point of the season.

use std::f64::consts::FRAC_PI_2;

use statrs::distribution::{ContinuousCDF, Normal};

use crate::forecast::metrics::{naive_error, seasonal_naive};
use crate::forecast::points::{Points, Request};

/// Each point of `request`, or one of its quantiles. Those take the changes over a season to be a normal random walk.
pub(super) fn values<'a>(
    Points { dataset, horizon, .. }: Points<'a>,
    request: &Request,
    quantile: Option<f64>,
) -> impl Iterator<Item = f64> + use<'a> {
    let (series, first) = (dataset.series(request.series), request.origins.start);
    let (target, season) = (series.target(), series.calendar().season());
    let season = if first > series.history().start + season { season } else { 1 };
    let departure = quantile.map_or(0.0, |quantile| {
        let deviation = FRAC_PI_2.sqrt() * naive_error(&target[..first], season).unwrap_or(0.0);
        deviation.min(f64::MAX) * Normal::standard().inverse_cdf(quantile)
    });
    request.origins().flat_map(move |origin| {
        (0..horizon).map(move |ahead| {
            let seasons = (1 + ahead / season) as f64;
            (seasonal_naive(&target[..origin], season, ahead) + departure * seasons.sqrt()).clamp(f64::MIN, f64::MAX)
        })
    })
}
