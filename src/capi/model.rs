//! The model handle.

use std::ffi::{c_char, c_void};

use super::config::parse;
use super::dataset::ferrocast_dataset;
use super::error::ferrocast_error;
use super::ffi::{CText, free, give, give_bytes, give_text, guard, items, json, required};
use super::forecast::ferrocast_forecast;
use super::table::ferrocast_table;
use crate::Model;

/// A fitted model. It holds no history. Immutable.
pub struct ferrocast_model(pub(super) Model);

impl From<Model> for ferrocast_model {
    fn from(inner: Model) -> Self {
        Self(inner)
    }
}

/// Reads a model file.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_load(path: CText, out: Option<&mut *mut ferrocast_model>) -> *mut ferrocast_error {
    give(out, || Model::load(path.path()?))
}

/// Reads the contents of a model file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_model_from_bytes(
    bytes: *const c_void,
    size: usize,
    out: Option<&mut *mut ferrocast_model>,
) -> *mut ferrocast_error {
    // SAFETY: the host lends `size` bytes for the call.
    give(out, || Model::from_bytes(unsafe { items(bytes, size, "bytes") }?))
}

/// Makes a Lag-Llama from its settings and the contents of a safetensors file, which holds each parameter as an f32
/// matrix under the name that it has in a model file. Missing, misshapen and unexpected tensors are refused by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_model_from_tensors(
    config: CText,
    bytes: *const c_void,
    size: usize,
    out: Option<&mut *mut ferrocast_model>,
) -> *mut ferrocast_error {
    // SAFETY: the host lends `size` bytes for the call.
    give(out, || Model::from_tensors(&parse(&config)?, unsafe { items(bytes, size, "bytes") }?))
}

/// Writes a model file. A failure leaves an older file whole.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_save(model: Option<&ferrocast_model>, path: CText) -> *mut ferrocast_error {
    guard(|| required(model, "model")?.0.save(path.path()?))
}

/// The contents of a model file, for ferrocast_bytes_free to release.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_to_bytes(
    model: Option<&ferrocast_model>,
    out: Option<&mut *mut u8>,
    size: Option<&mut usize>,
) -> *mut ferrocast_error {
    give_bytes(out, size, || required(model, "model")?.0.to_bytes())
}

/// Every setting of the model as JSON. It is also the `config` with which to read newer history.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_config(
    model: Option<&ferrocast_model>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(required(model, "model")?.0.config().to_json()))
}

/// The model's settings with `changes` on top, for a dataset of `table` on which to continue or backtest it. For
/// Lag-Llama, a column that its own settings name and the table lacks goes back to its default.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_config_for(
    model: Option<&ferrocast_model>,
    table: Option<&ferrocast_table>,
    changes: CText,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || {
        let (model, table) = (&required(model, "model")?.0, &required(table, "table")?.table);
        Ok(model.config_for(table, &model.config().with_json(changes.settings("changes")?)?).to_json())
    })
}

/// A dataset of `table` on which to continue or backtest the model, with the settings of ferrocast_model_config_for.
/// The rows are read on the model's calendar, so they may be too few to show it.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_dataset(
    model: Option<&ferrocast_model>,
    table: Option<&ferrocast_table>,
    changes: CText,
    out: Option<&mut *mut ferrocast_dataset>,
) -> *mut ferrocast_error {
    give(out, || {
        let (model, table) = (&required(model, "model")?.0, &required(table, "table")?.table);
        model.dataset(table, &model.config().with_json(changes.settings("changes")?)?)
    })
}

/// What the model holds, as JSON.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_describe(
    model: Option<&ferrocast_model>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(json(required(model, "model")?.0.describe())))
}

/// A row for each fitted number: output, component, series, feature, step, value, and effect in the data's units.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_parameters(
    model: Option<&ferrocast_model>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(model, "model")?.0.parameters())
}

/// The curve of each season over one period: output, component, series, position, value, effect.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_seasons(
    model: Option<&ferrocast_model>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(model, "model")?.0.seasons())
}

/// Forecasts from one step after the last row of each series in `history`. `future` holds the covariates that
/// are known ahead, and may be NULL. For repeated calls, a predictor is quicker.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_predict(
    model: Option<&ferrocast_model>,
    history: Option<&ferrocast_table>,
    future: Option<&ferrocast_table>,
    out: Option<&mut *mut ferrocast_forecast>,
) -> *mut ferrocast_error {
    give(out, || {
        required(model, "model")?.0.predict(&required(history, "history")?.table, future.map(|future| &future.table))
    })
}

/// The model's loss and errors over every window of `table`, as a JSON object.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_evaluate(
    model: Option<&ferrocast_model>,
    table: Option<&ferrocast_table>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || required(model, "model")?.0.evaluate(&required(table, "table")?.table).map(json))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_model_free(model: Option<Box<ferrocast_model>>) {
    free(model);
}
