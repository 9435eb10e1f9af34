//! The forecast handle.

use std::ffi::c_char;

use super::error::ferrocast_error;
use super::ffi::{free, give, give_text, json, required};
use super::table::ferrocast_table;
use crate::Forecast;

/// A forecast, with its warnings and the status of each series. Immutable.
pub struct ferrocast_forecast(Forecast);

impl From<Forecast> for ferrocast_forecast {
    fn from(inner: Forecast) -> Self {
        Self(inner)
    }
}

/// The series columns, the time column under its own name, `forecast`, then `q0.1` and so on. Nothing is copied.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_forecast_table(
    forecast: Option<&ferrocast_forecast>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || Ok(required(forecast, "forecast")?.0.table().clone()))
}

/// The forecast's rows, with `forecast` and then a column for each term of the model, which sum to it. `quantile` is
/// NAN for the point forecast; a trained quantile gives its column, and the terms of its distance from the forecast.
/// Of the deep models, DLinear and N-HiTS have terms, for the point forecast.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_forecast_components(
    forecast: Option<&ferrocast_forecast>,
    quantile: f64,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(forecast, "forecast")?.0.components((!quantile.is_nan()).then_some(quantile)))
}

/// The forecast's rows, with the sample paths of DeepAR or Lag-Llama that it came from: `path_1`, `path_2` and so on.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_forecast_paths(
    forecast: Option<&ferrocast_forecast>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(forecast, "forecast")?.0.paths())
}

/// How much a TFT relied on each input: the series columns, `role`, `variable`, `importance`. For each series, those of
/// one role add up to 1.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_forecast_importances(
    forecast: Option<&ferrocast_forecast>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(forecast, "forecast")?.0.importances())
}

/// Where a TFT looked: the series columns, `step`, `attended_step`, `attention`. Steps count from the last row of the
/// history, which is 0. For each series and `step`, attention adds up to 1.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_forecast_attention(
    forecast: Option<&ferrocast_forecast>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(forecast, "forecast")?.0.attention())
}

/// The warnings about the history and the forecast, as a JSON array of {code, message}.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_forecast_warnings(
    forecast: Option<&ferrocast_forecast>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(json(required(forecast, "forecast")?.0.warnings())))
}

/// A row for each series, which says how it was forecast.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_forecast_status(
    forecast: Option<&ferrocast_forecast>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(forecast, "forecast")?.0.status())
}

/// The history as it was understood, for plots: the series columns, the time column, `actual`.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_forecast_history(
    forecast: Option<&ferrocast_forecast>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(forecast, "forecast")?.0.history())
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_forecast_free(forecast: Option<Box<ferrocast_forecast>>) {
    free(forecast);
}
