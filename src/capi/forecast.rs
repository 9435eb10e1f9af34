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
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_forecast_components(
    forecast: Option<&ferrocast_forecast>,
    quantile: f64,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(forecast, "forecast")?.0.components((!quantile.is_nan()).then_some(quantile)))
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
