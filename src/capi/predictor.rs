//! The predictor handle.

use std::ffi::c_char;

use super::dataset::ferrocast_dataset;
use super::error::ferrocast_error;
use super::exclusive::Exclusive;
use super::ffi::{CText, free, give, give_text, required, shared};
use super::forecast::ferrocast_forecast;
use super::model::ferrocast_model;
use super::table::ferrocast_table;
use crate::Predictor;

/// A model made ready to forecast with no set-up in each call. Exclusive: keep one for each thread.
pub struct ferrocast_predictor(pub(super) Exclusive<Predictor>);

impl From<Predictor> for ferrocast_predictor {
    fn from(inner: Predictor) -> Self {
        Self(Exclusive::new("predictor", inner))
    }
}

/// `changes` may set the `run` section, how files are read, and what needs no new fit: model.horizon where the model
/// allows it, the dates of events, a distribution's model.quantiles, and model.samples and train.seed for sample paths.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_predictor_new(
    model: Option<&ferrocast_model>,
    changes: CText,
    out: Option<&mut *mut ferrocast_predictor>,
) -> *mut ferrocast_error {
    give(out, || Predictor::new(&required(model, "model")?.0, changes.settings("changes")?))
}

/// Like ferrocast_model_predict. `future` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_predictor_predict(
    predictor: *mut ferrocast_predictor,
    history: Option<&ferrocast_table>,
    future: Option<&ferrocast_table>,
    out: Option<&mut *mut ferrocast_forecast>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let predictor = unsafe { shared(predictor) };
    give(out, || {
        required(predictor, "predictor")?.0.change(|predictor| {
            predictor.predict(&required(history, "history")?.table, future.map(|future| &future.table))
        })
    })
}

/// Forecasts `history` itself, from every origin whose lags and horizon lie inside it. The table has the series
/// columns, `origin`, the time column, `step`, `actual`, `forecast`, then the quantiles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_predictor_hindcast(
    predictor: *mut ferrocast_predictor,
    history: Option<&ferrocast_table>,
    out: Option<&mut *mut ferrocast_forecast>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let predictor = unsafe { shared(predictor) };
    give(out, || {
        required(predictor, "predictor")?.0.change(|predictor| predictor.hindcast(&required(history, "history")?.table))
    })
}

/// Like ferrocast_predictor_predict, from a dataset that has the model's calendar and columns. It may have more
/// covariates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_predictor_predict_dataset(
    predictor: *mut ferrocast_predictor,
    history: Option<&ferrocast_dataset>,
    future: Option<&ferrocast_table>,
    out: Option<&mut *mut ferrocast_forecast>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let predictor = unsafe { shared(predictor) };
    give(out, || {
        required(predictor, "predictor")?.0.change(|predictor| {
            predictor.predict_dataset(&required(history, "history")?.0, future.map(|future| &future.table))
        })
    })
}

/// Like ferrocast_predictor_hindcast, from such a dataset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_predictor_hindcast_dataset(
    predictor: *mut ferrocast_predictor,
    history: Option<&ferrocast_dataset>,
    out: Option<&mut *mut ferrocast_forecast>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let predictor = unsafe { shared(predictor) };
    give(out, || required(predictor, "predictor")?.0.change(|it| it.hindcast_dataset(&required(history, "history")?.0)))
}

/// A table as ferrocast_predictor_predict reads it, on the model's calendar, to forecast it in parts.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_predictor_dataset(
    predictor: Option<&ferrocast_predictor>,
    history: Option<&ferrocast_table>,
    out: Option<&mut *mut ferrocast_dataset>,
) -> *mut ferrocast_error {
    give(out, || required(predictor, "predictor")?.0.read(|it| it.dataset(&required(history, "history")?.table)))
}

/// Every setting as JSON: the model's, with the changes.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_predictor_config(
    predictor: Option<&ferrocast_predictor>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || required(predictor, "predictor")?.0.read(|predictor| Ok(predictor.config().to_json())))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_predictor_free(predictor: Option<Box<ferrocast_predictor>>) {
    free(predictor);
}
