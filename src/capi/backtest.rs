//! The backtest handle.

use std::ffi::c_char;

use super::cancel::ferrocast_cancel_token;
use super::config::parse;
use super::dataset::ferrocast_dataset;
use super::error::ferrocast_error;
use super::exclusive::Exclusive;
use super::ffi::{CText, free, give, give_text, guard, json, read_struct, required, shared};
use super::model::ferrocast_model;
use super::progress::{ferrocast_progress, report};
use super::table::ferrocast_table;
use crate::{Backtest, BacktestOptions, Error, Refit};

/// Refit: one fit serves every origin.
pub const FERROCAST_REFIT_NONE: i32 = 0;
/// Refit: at each origin, continue from the weights of the one before.
pub const FERROCAST_REFIT_WARM: i32 = 1;
/// Refit: at each origin, fit from the start.
pub const FERROCAST_REFIT_FULL: i32 = 2;

/// Which origins a backtest forecasts from.
#[repr(C)]
pub struct ferrocast_backtest_options {
    /// sizeof(ferrocast_backtest_options)
    pub size: usize,
    /// The steps held out at the end of each series.
    pub holdout: usize,
    /// The steps from one origin to the next, from 1 up.
    pub stride: usize,
    /// One of FERROCAST_REFIT_.
    pub refit: i32,
}

/// Fits and forecasts over rolling origins, which the host advances. Exclusive.
pub struct ferrocast_backtest(Exclusive<Backtest>);

impl From<Backtest> for ferrocast_backtest {
    fn from(inner: Backtest) -> Self {
        Self(Exclusive::new("backtest", inner))
    }
}

/// Starts a backtest. It returns quickly: all the work is done in ferrocast_backtest_advance.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_backtest_new(
    dataset: Option<&ferrocast_dataset>,
    config: CText,
    options: *const ferrocast_backtest_options,
    out: Option<&mut *mut ferrocast_backtest>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a struct that starts with its size.
    give(out, || Backtest::new(&required(dataset, "dataset")?.0, &parse(&config)?, unsafe { read_options(options) }?))
}

/// Starts a backtest of `model`, with its configuration and `changes` on top as for ferrocast_trainer_warm. With
/// FERROCAST_REFIT_NONE nothing is trained. Otherwise the model is continued before each origin, the first included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_backtest_from_model(
    dataset: Option<&ferrocast_dataset>,
    changes: CText,
    options: *const ferrocast_backtest_options,
    model: Option<&ferrocast_model>,
    out: Option<&mut *mut ferrocast_backtest>,
) -> *mut ferrocast_error {
    give(out, || {
        let (dataset, model) = (&required(dataset, "dataset")?.0, &required(model, "model")?.0);
        let config = model.config().with_json(changes.settings("changes")?)?;
        // SAFETY: the host passes NULL or a struct that starts with its size.
        Backtest::from_model(dataset, &config, unsafe { read_options(options) }?, model)
    })
}

/// `options` must be NULL, or a struct that starts with its size.
unsafe fn read_options(options: *const ferrocast_backtest_options) -> crate::Result<BacktestOptions> {
    // SAFETY: the caller's promise.
    let &ferrocast_backtest_options { holdout, stride, refit, .. } = unsafe { read_struct(options, 0, "options") }?;
    let refit = match refit {
        FERROCAST_REFIT_NONE => Refit::None,
        FERROCAST_REFIT_WARM => Refit::Warm,
        FERROCAST_REFIT_FULL => Refit::Full,
        _ => return Err(Error::argument(format!("`refit` is {refit}, which is none of FERROCAST_REFIT_"))),
    };
    Ok(BacktestOptions::new(holdout).with_stride(stride).with_refit(refit))
}

/// Makes the backtest watch `token`, or no token if it is NULL. The token's handle may be freed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_backtest_set_cancel_token(
    backtest: *mut ferrocast_backtest,
    token: Option<&ferrocast_cancel_token>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let backtest = unsafe { shared(backtest) };
    guard(|| {
        required(backtest, "backtest")?.0.change(|backtest| {
            backtest.set_cancel_token(token.map(|token| token.0.clone()));
            Ok(())
        })
    })
}

/// Like ferrocast_trainer_advance. The results below are ready once the phase is FERROCAST_PHASE_DONE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_backtest_advance(
    backtest: *mut ferrocast_backtest,
    max_steps: u64,
    max_ms: u64,
    progress: *mut ferrocast_progress,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let backtest = unsafe { shared(backtest) };
    let advance = || required(backtest, "backtest")?.0.change(|backtest| backtest.advance(max_steps, max_ms));
    // SAFETY: the host passes NULL or a struct that starts with its size.
    guard(|| unsafe { report(progress, advance) })
}

/// The warnings so far, as a JSON array of {code, message}.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_backtest_warnings(
    backtest: Option<&ferrocast_backtest>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || required(backtest, "backtest")?.0.read(|backtest| Ok(json(backtest.warnings()))))
}

/// The overall metrics, as a JSON object: mae, mse, rmse, smape, mase, baseline, fit_seconds and more.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_backtest_summary(
    backtest: Option<&ferrocast_backtest>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || required(backtest, "backtest")?.0.read(|backtest| backtest.summary().map(json)))
}

/// Every forecast: the series columns, origin, the time column, step, actual, forecast, then the quantiles.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_backtest_forecasts(
    backtest: Option<&ferrocast_backtest>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(backtest, "backtest")?.0.read(Backtest::forecasts))
}

/// The metrics of each series.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_backtest_by_series(
    backtest: Option<&ferrocast_backtest>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(backtest, "backtest")?.0.read(Backtest::by_series))
}

/// The metrics of each step ahead.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_backtest_by_step(
    backtest: Option<&ferrocast_backtest>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(backtest, "backtest")?.0.read(Backtest::by_step))
}

/// Like ferrocast_trainer_profile.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_backtest_profile(
    backtest: Option<&ferrocast_backtest>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || required(backtest, "backtest")?.0.read(|backtest| Ok(backtest.profile().to_json())))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_backtest_free(backtest: Option<Box<ferrocast_backtest>>) {
    free(backtest);
}
